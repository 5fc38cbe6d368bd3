"""Judges one sealed trial, and counts what its report states."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from decorbench.databases.database import Engine
from decorbench.judging.evidence import Call, Evidence
from decorbench.judging.judges import Judge
from decorbench.judging.running import Check, run_judges
from decorbench.kinds.feature.kind import tested
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.cost import cost_of
from decorbench.ledger.events import CommandStarted, DependenciesChanged, Event, ProgramRan
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.harness import acts, edit_use
from decorbench.ledger.stages import workflow_record
from decorbench.plan.task import EARLIER_TESTS, HIDDEN_TESTS, Task
from decorbench.probes.round_trip import WRITE_AND_READ
from decorbench.schema.comparison import ASK_OF, Comparison
from decorbench.scoring.caveats import caveats, limit_caveats
from decorbench.scoring.checks import quality_checks, with_findings, workflow_checks
from decorbench.scoring.detail import BrokenCall, GridRow
from decorbench.scoring.friction import find_friction
from decorbench.scoring.from_generators import Credit, credit_generators, right_name
from decorbench.scoring.grid import Side, find_rows
from decorbench.scoring.missing_objects import find_got, find_shortfalls, given_by, read_asking
from decorbench.scoring.report import FeatureResult, Gap, GeneratorCalls, Manual, TrialReport
from decorbench.scoring.timeline import find_steps, find_touched
from decorbench.text import clip
from decorbench.trials.evidence import TrialFolder, TrialRecord


def judge_trial(
    folder: TrialFolder, tasks: Sequence[Task], database: Engine, judges: Sequence[Judge]
) -> TrialReport:
    sealed, events = folder.open()
    task, work = next(task for task in tasks if task.name == sealed.task), sealed.work
    if work is None:
        return TrialReport(
            task=task.name,
            number=sealed.number,
            status="not_judgeable",
            cause=sealed.cause,
            cost=cost_of(events),
            harness=acts(events),
        )
    evidence = _evidence(folder, task, database, work, events)
    course = workflow_record(events)
    checks = (*run_judges(judges, evidence), *quality_checks(work.quality))
    account = work.account
    if _changed_nothing(account, events):
        checks = tuple(map(_of_an_idle_agent, checks))
    checks += tuple(workflow_checks(course))  # an idle agent broke no rule
    credit, own = credit_generators(task, work), work.control.tables if work.control else {}
    counted = TrialReport(
        task=task.name,
        number=sealed.number,
        status="judged",
        finished=all(check.verdict == "pass" for check in checks),
        from_generators=credit.share if credit else None,
        facts_by_feature=credit.by_feature if credit else {},
        generator_calls=_generator_calls(account),
        manual=_manual(account),
        manual_is_lower_bound=bool(account.undeclared) or any(c.ambiguous for c in account.calls),
        undeclared=account.undeclared,
        right_name=None if task.feature else right_name(evidence.comparison, own),
        gaps=_gaps(task, credit.comparison) if credit else None,
        gaps_unknown=work.built_alone.error,
        checks=checks,
        seed=sealed.seed,
        seconds=sealed.seconds,
        caveats=(*caveats(task, work, events), *limit_caveats(events)),
        disagreements=work.built.disagreements,
        sources=work.sources,
        cost=cost_of(events),
        harness=acts(events),
        edit_use=edit_use(events),
        quality=with_findings(work.quality, checks),
        course=course,
        feature=_feature_result(evidence, work) if task.feature else None,
    )
    return explain(counted, task, work, credit, events, evidence, folder.store)


def _changed_nothing(account: Attribution, events: Sequence[Event]) -> bool:
    writers = {event.call for event in events if isinstance(event, DependenciesChanged)}
    generated = any(call.id in writers for call in account.generator_calls)
    return account.final == account.scaffold and not generated


def _of_an_idle_agent(check: Check) -> Check:
    """A proof cannot know that a scaffold alone satisfies a check. But idleness breaks no test."""
    if check.verdict != "pass" or check.id == "regressions":
        return check
    return Check(check.id, "fail", "the agent changed nothing")


def _evidence(
    folder: TrialFolder, task: Task, database: Engine, work: TrialRecord, events: Sequence[Event]
) -> Evidence:
    files = _texts(work.account.final, folder.store)
    evidence = Evidence(
        task=task.name,
        asks=task.asks,
        database=database,
        wanted=task.wanted,
        built=work.built.schema,
        build_error=work.built.error,
        files={path: text for path, text in files.items() if "\0" not in text},
        calls=tuple(Call(c.name, c.args, c.outcome) for c in work.account.generator_calls),
        commands=tuple(event.text for event in events if isinstance(event, CommandStarted)),
        observations=work.observations,
    )
    if (trips := work.built.round_trips) is not None:
        evidence = replace(evidence, asks=(*task.asks, WRITE_AND_READ), round_trips=trips)
    if task.feature is None:
        return evidence
    earlier = tested(work.observations, EARLIER_TESTS)
    return replace(
        evidence,
        asks=(*task.asks, EARLIER_TESTS) if earlier.tests else task.asks,
        wanted=None,
        files=files,
        hidden=tested(work.observations, HIDDEN_TESTS),
        earlier=earlier,
        starting_files=_texts(work.account.scaffold, folder.store),
        programs=tuple(event.program for event in events if isinstance(event, ProgramRan)),
        discoveries=task.feature.probes,
    )


def _texts(tree: Tree, store: Store) -> dict[str, str]:
    files = (path for path, entry in tree.items() if entry.kind in ("file", "executable"))
    return {path: store.get(tree[path]).decode(errors="replace") for path in files}


def _feature_result(evidence: Evidence, work: TrialRecord) -> FeatureResult:
    hidden, earlier = evidence.hidden, evidence.earlier
    result = FeatureResult(hidden.passed, len(hidden.tests), len(hidden.failures))
    if EARLIER_TESTS not in work.observations:
        return result
    return replace(result, earlier_tests=len(earlier.tests), regressions=len(earlier.failures))


def _generator_calls(account: Attribution) -> GeneratorCalls:
    outcomes = Counter(call.outcome for call in account.generator_calls)
    return GeneratorCalls(outcomes["ok"], outcomes["empty"], outcomes["failed"], outcomes["help"])


def _manual(account: Attribution) -> Manual:
    lines = Counter[str]()
    for edit in account.edits:
        lines[edit.kind] += edit.size
    corrections = sum(edit.kind != "input" for edit in account.edits)
    return Manual(corrections, lines["corrected"], lines["handwritten"], lines["input"])


def _gaps(task: Task, alone: Comparison) -> tuple[Gap, ...]:
    # What was never made lacks its name, and says nothing about lengths or keys.
    features = Counter(
        difference.feature
        for difference in alone.differences
        if ASK_OF[difference.feature] in task.asks
        and (not difference.absent or difference.feature in ("table_name", "column_name"))
    )
    return tuple(Gap(feature, count) for feature, count in features.most_common())


T = TypeVar("T")


def explain(
    trial: TrialReport,
    task: Task,
    work: TrialRecord,
    credit: Credit | None,
    events: Sequence[Event],
    evidence: Evidence,
    store: Store,
) -> TrialReport:
    cuts = []

    def first(most: int, items: Iterable[T], noun: str) -> tuple[T, ...]:
        if len(every := tuple(items)) > most:
            cuts.append(f"Only the first {most} of {len(every)} {noun} are in this report.")
        return every[:most]

    account, edits = work.account, first(500, work.account.edits, "edits")
    alone_side = None
    if credit:
        alone_side = Side(task, credit.schema, credit.comparison)
        asking = read_asking(task, work, events, store, credit.comparison)
        got = find_got(credit, asking, account.calls)
        typed = {call.id: clip(shlex.join(call.args), 400) for call in account.calls}
        trial = replace(
            trial,
            shortfalls=tuple(
                find_shortfalls(task, credit.comparison, asking, edits, evidence.files)
            ),
            got=got,
            given_by=(given := given_by(task, credit, got)),
            given=tuple(sorted(given)),
            broken=tuple(BrokenCall(b.call, typed[b.call], b.error) for b in work.alone.broken),
        )
    tables = task.wanted.tables
    names = {*tables, *(column.name for table in tables.values() for column in table.columns)}
    friction = find_friction(events, account.calls, names)
    rows: Iterable[GridRow] = ()
    if task.kind == "schema":
        rows = find_rows(task, alone_side, Side(task, work.built.schema, evidence.comparison))
    return replace(
        trial,
        edits=edits,
        calls=first(500, account.calls, "calls"),
        friction=replace(friction, stumbles=first(200, friction.stumbles, "entries of friction")),
        timeline=first(200, find_steps(events, account.calls), "steps of the timeline"),
        files=first(100, find_touched(account, evidence.files), "touched files"),
        grid=first(1000, rows, "rows of the grid"),
        cuts=tuple(cuts),
    )
