"""Judges one sealed trial, and counts what its report states."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from decorbench.judging.evidence import Call, Evidence
from decorbench.judging.judges import Judge
from decorbench.judging.running import Check, run_judges
from decorbench.ledger.account import Account
from decorbench.ledger.cost import cost_of
from decorbench.ledger.events import CommandStarted, DependenciesChanged, Event, ProgramRan
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.harness import acts, edit_use
from decorbench.ledger.stages import course_of
from decorbench.plan.task import EARLIER_TESTS, HIDDEN_TESTS, Task
from decorbench.probes.round_trip import WRITE_AND_READ
from decorbench.reporting.caveats import caveats
from decorbench.reporting.credit import credit_generators, right_name
from decorbench.reporting.explanation import explain
from decorbench.reporting.limits import limit_caveats
from decorbench.reporting.quality import quality_checks, with_findings
from decorbench.reporting.report import FeatureResult, Gap, GeneratorCalls, Manual, TrialReport
from decorbench.reporting.stages import workflow_checks
from decorbench.sandbox.database import Engine
from decorbench.schema.comparison import ASK_OF, Comparison
from decorbench.trials.feature import tested
from decorbench.trials.sealed import TrialFolder, Work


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
    course = course_of(events)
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


def _changed_nothing(account: Account, events: Sequence[Event]) -> bool:
    writers = {event.call for event in events if isinstance(event, DependenciesChanged)}
    generated = any(call.id in writers for call in account.generator_calls)
    return account.final == account.scaffold and not generated


def _of_an_idle_agent(check: Check) -> Check:
    """A proof cannot know that a scaffold alone satisfies a check. But idleness breaks no test."""
    if check.verdict != "pass" or check.id == "regressions":
        return check
    return Check(check.id, "fail", "the agent changed nothing")


def _evidence(
    folder: TrialFolder, task: Task, database: Engine, work: Work, events: Sequence[Event]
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


def _feature_result(evidence: Evidence, work: Work) -> FeatureResult:
    hidden, earlier = evidence.hidden, evidence.earlier
    result = FeatureResult(hidden.passed, len(hidden.tests), len(hidden.failures))
    if EARLIER_TESTS not in work.observations:
        return result
    return replace(result, earlier_tests=len(earlier.tests), regressions=len(earlier.failures))


def _generator_calls(account: Account) -> GeneratorCalls:
    outcomes = Counter(call.outcome for call in account.generator_calls)
    return GeneratorCalls(outcomes["ok"], outcomes["empty"], outcomes["failed"], outcomes["help"])


def _manual(account: Account) -> Manual:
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
