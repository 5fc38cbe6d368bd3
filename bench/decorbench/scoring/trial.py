"""Runs the judges on one sealed trial, and counts what every kind of task has in common."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from decorbench.channels.use import channel_use
from decorbench.databases.registry import Engine
from decorbench.judging.evidence import Call, Evidence
from decorbench.judging.judges import Check, Judge, run_judges
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.events import CommandEnded, CommandStarted, DependenciesChanged, Event
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.summaries import checked_steps, cost_of, count_harness_actions, edit_use
from decorbench.plan.task import Task
from decorbench.scoring.caveats import caveats, limit_caveats
from decorbench.scoring.friction import find_friction
from decorbench.scoring.report import GeneratorCalls, Manual, TrialReport
from decorbench.scoring.timeline import find_steps, find_touched
from decorbench.trials.evidence import SealedTrial, TrialRecord
from decorbench.trials.quality import quality_checks
from decorbench.workflows.checks import workflow_checks
from decorbench.workflows.record import workflow_record

T = TypeVar("T")
MOST_EDITS = 500


@dataclass(frozen=True)
class StoredTrial:
    """A trial as it is read back from its folder. Scoring reads nothing else."""

    task: Task
    database: Engine
    sealed: SealedTrial
    record: TrialRecord
    events: Sequence[Event]
    store: Store
    attribution: Attribution

    def texts(self, tree: Tree) -> dict[str, str]:
        return {path: self.store.text(entry) for path, entry in tree.items() if entry.is_file}


def common_evidence(trial: StoredTrial) -> Evidence:
    """What the judges are shown in every kind of task."""
    attribution = trial.attribution
    return Evidence(
        task=trial.task.name,
        asks=trial.task.asks,
        database=trial.database,
        files=trial.texts(attribution.final),
        calls=tuple(Call(c.name, c.args, c.outcome) for c in attribution.generator_calls),
        commands=tuple(event.text for event in trial.events if isinstance(event, CommandStarted)),
        observations=trial.record.observations,
    )


def not_judgeable(sealed: SealedTrial, events: Sequence[Event]) -> TrialReport:
    return TrialReport(
        task=sealed.task,
        number=sealed.number,
        status="not_judgeable",
        cause=sealed.cause,
        cost=cost_of(events),
        harness=count_harness_actions(events),
        channels=channel_use(events),
    )


def score_trial(trial: StoredTrial, evidence: Evidence, judges: Sequence[Judge]) -> TrialReport:
    record, events, attribution = trial.record, trial.events, trial.attribution
    workflow = workflow_record(events)
    checks = (*run_judges(judges, evidence), *quality_checks(record.quality))
    if _changed_nothing(attribution, events):
        specs = (spec for judge in judges for spec in judge.check_specs)
        met_by_idling = {spec.id for spec in specs if spec.asked_by in trial.task.idle_asks}
        checks = tuple(c if c.id in met_by_idling else _fail_if_passed(c) for c in checks)
    checks += workflow_checks(workflow)  # an agent that did nothing broke none of these rules
    tables = trial.task.wanted.tables
    names = {*tables, *(column.name for table in tables.values() for column in table.columns)}
    friction = find_friction(events, attribution.calls, names)
    generators = [each.name for each in record.rules.declared if each.role == "generator"]
    spans = (span for own in attribution.authors.values() for span in own)
    cuts: list[str] = []
    return TrialReport(
        task=trial.task.name,
        number=trial.sealed.number,
        status="judged",
        finished=all(check.verdict == "pass" for check in checks),
        generator_calls=_generator_calls(attribution),
        calls_by_generator={
            name: _generator_calls(attribution, name) for name in dict.fromkeys(generators)
        },
        generated_lines=sum(span.lines for span in spans if span.author.kind == "generator"),
        manual=_manual(attribution),
        deleted_files=sum(e.deletes_file and e.kind != "input" for e in attribution.edits),
        manual_is_lower_bound=attribution.is_lower_bound,
        undeclared=attribution.undeclared,
        checks=checks,
        script_failed=_script_failed(events),
        seed=trial.sealed.seed,
        seconds=trial.sealed.seconds,
        caveats=(*caveats(trial.task, record, attribution, events), *limit_caveats(events)),
        sources=record.sources,
        cost=cost_of(events),
        harness=count_harness_actions(events),
        edit_use=edit_use(events),
        checked_steps=checked_steps(events),
        quality=record.quality,
        course=workflow,
        channels=channel_use(events),
        edits=first(MOST_EDITS, attribution.edits, "edits", cuts),
        calls=first(500, attribution.calls, "calls", cuts),
        friction=replace(
            friction, stumbles=first(200, friction.stumbles, "entries of friction", cuts)
        ),
        timeline=first(200, find_steps(events, attribution.calls), "steps of the timeline", cuts),
        files=first(100, find_touched(attribution, evidence.files), "touched files", cuts),
        cuts=tuple(cuts),
    )


def first(most: int, items: Iterable[T], noun: str, cuts: list[str]) -> tuple[T, ...]:
    """Bound the size of a list in the report. If any item is left out, `cuts` says so."""
    if len(every := tuple(items)) > most:
        cuts.append(f"Only the first {most} of {len(every)} {noun} are in this report.")
    return every[:most]


def _script_failed(events: Sequence[Event]) -> bool:
    is_script = any(isinstance(event, CommandStarted) and event.is_script for event in events)
    return is_script and any(isinstance(e, CommandEnded) and e.exit_code != 0 for e in events)


def _changed_nothing(attribution: Attribution, events: Sequence[Event]) -> bool:
    writers = {event.call for event in events if isinstance(event, DependenciesChanged)}
    generated = any(call.id in writers for call in attribution.generator_calls)
    return attribution.final == attribution.scaffold and not generated


def _fail_if_passed(check: Check) -> Check:
    """The scaffold alone may satisfy a check, and doing nothing must not earn a pass."""
    if check.verdict != "pass":
        return check
    return Check(check.id, "fail", "the agent changed nothing")


def _generator_calls(attribution: Attribution, name: str | None = None) -> GeneratorCalls:
    outcomes = Counter(c.outcome for c in attribution.generator_calls if name in (None, c.name))
    return GeneratorCalls(outcomes["ok"], outcomes["empty"], outcomes["failed"], outcomes["help"])


def _manual(attribution: Attribution) -> Manual:
    lines = Counter[str]()
    for edit in attribution.edits:
        lines[edit.kind] += edit.size
    corrections = sum(edit.kind != "input" for edit in attribution.edits)
    return Manual(corrections, lines["corrected"], lines["handwritten"], lines["input"])
