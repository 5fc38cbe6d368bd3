"""The to-do list: what the generators did not give in a task, what came of it, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from decorbench.exploring.findings import Exploration
from decorbench.plan.task import Task
from decorbench.scoring.causes import Calls, Causes, Decision
from decorbench.scoring.detail import MissingObject
from decorbench.scoring.report import (
    CAUSE_OF,
    COMMAND_CHECKS,
    Happened,
    Report,
    TodoEntry,
    TodoObject,
    TrialReport,
)

#: An entry names so many of its objects. Its count is always whole.
_MOST_OBJECTS = 20

Gap = tuple[TrialReport, MissingObject, Decision]


def todo_entries(
    report: Report, tasks: Sequence[Task], exploration: Exploration | None
) -> list[TodoEntry]:
    references = {trial.task: trial for trial in report.scripted_reference}
    if report.agent.agent == "reference":
        references = {trial.task: trial for trial in reversed(report.trials)}
    entries: list[TodoEntry] = []
    for task in tasks:
        trials = [t for t in report.trials if t.task == task.name and t.gaps is not None]
        causes = Causes(task, report.engine, trials, references.get(task.name), exploration)
        found = (
            *_broken_app(trials, is_change=task.start.schema is not None),
            *_lost_rows(trials, causes),
            *_gaps(trials, causes),
            *_failed_commands(trials, causes),
        )
        entries += (replace(entry, of_trials=len(trials)) for entry in found)
    return sorted(entries, key=_urgency)


def _urgency(entry: TodoEntry) -> tuple[bool, bool, bool, int, int]:
    """A broken app, lost rows, what was written by hand with no call, and then the rest."""
    went_round = entry.is_absent and entry.happened == "by_hand"
    rank = ("generator", "usage", "unknown").index(entry.cause)
    first = entry.feature != "broken_app", entry.feature != "lost_rows", not went_round
    return *first, rank, -entry.count


def _happened(by_hand: bool) -> Happened:
    return "by_hand" if by_hand else "missing"


def _broken_app(trials: Sequence[TrialReport], *, is_change: bool) -> Iterator[TodoEntry]:
    if affected := [trial for trial in trials if trial.broken]:
        first = affected[0].broken[0]
        calls = list(dict.fromkeys(call.typed for trial in affected for call in trial.broken))
        yield TodoEntry(
            *(affected[0].task, "broken_app", "generator", len(calls)),
            call=first.typed,
            error=first.error,
            happened=_happened(all(trial.broken[0].by_hand for trial in affected)),
            basis="broke the app",
            action="migrate the existing database" * is_change,
            objects=tuple(map(TodoObject, calls[:_MOST_OBJECTS])),
            trials=len(affected),
        )


def _lost_rows(trials: Sequence[TrialReport], causes: Causes) -> Iterator[TodoEntry]:
    if affected := [trial for trial in trials if trial.lost]:
        lost = {found.place: found for trial in reversed(affected) for found in trial.lost}
        first, safe = affected[0].lost[0], causes.calls_that_give_all()
        yield TodoEntry(
            *(affected[0].task, "lost_rows", "usage" if safe else "generator", len(lost)),
            call=_script(safe) if safe else first.typed,
            happened=_happened(all(found.by_hand for found in lost.values())),
            basis="best calls" if safe else "lost rows",
            losing_call=first.typed,
            objects=tuple(map(TodoObject, lost))[:_MOST_OBJECTS],
            trials=len(affected),
        )


def _failed_commands(trials: Sequence[TrialReport], causes: Causes) -> Iterator[TodoEntry]:
    """Where the schema is wrong, these commands may fail for that reason, which has its entry."""
    for feature, id in COMMAND_CHECKS.items():
        failures = (trial.failed(id) for trial in trials if _has_the_schema(trial))
        if checks := list(filter(None, failures)):
            decision = causes.of_check(id)
            yield TodoEntry(
                *(trials[0].task, feature, CAUSE_OF[decision.basis], 1),
                call=_script([decision.calls]) if decision.calls else None,
                error="\n".join(checks[0].details),
                happened="missing",
                basis=decision.basis,
                trials=len(checks),
            )


def _has_the_schema(trial: TrialReport) -> bool:
    failed = {check.id for check in trial.checks if check.verdict == "fail"}
    return not any(id.startswith("schema.") for id in failed - {*COMMAND_CHECKS.values()})


def _gaps(trials: Sequence[TrialReport], causes: Causes) -> Iterator[TodoEntry]:
    alike = defaultdict[object, list[Gap]](list)
    for trial in trials:
        for found in trial.shortfalls:
            decision = causes.of(found)
            if not found.follows or CAUSE_OF[decision.basis] == "generator":
                kind = (
                    found.feature,
                    found.action,
                    found.is_unwanted,
                    found.is_absent,
                    found.follows,
                )
                # Calls from different trials may not work together, so each has its own entry.
                source = decision.calls.source if decision.calls else None
                alike[kind, found.by_hand, decision.basis, source].append((trial, found, decision))
    return map(_entry, alike.values())


def _entry(gaps: Sequence[Gap]) -> TodoEntry:
    trial, first, decision = gaps[0]
    objects = {
        found.place: TodoObject(found.place, found.wanted, found.built) for _, found, _ in gaps
    }
    # Calls that give the facts make one script. Of calls that did harm, one is shown.
    gives = decision.basis in ("best calls", "at a price", "no call found")
    calls = [each.calls for _, _, each in (gaps if gives else gaps[:1]) if each.calls]
    return TodoEntry(
        *(trial.task, first.feature, CAUSE_OF[decision.basis], len(objects)),
        call=_script(calls) or None,
        happened=_happened(first.by_hand),
        basis=decision.basis,
        action=first.action,
        is_absent=first.is_absent and not first.follows,
        is_unwanted=first.is_unwanted,
        made_no_call=all(_made_no_call(trial) for trial, _, _ in gaps),
        follows=first.follows,
        price=tuple(dict.fromkeys(feature for gap in gaps for feature in _price(*gap))),
        tried=decision.tried,
        became=decision.became,
        lines_by_hand=_lines_by_hand(trial) if first.by_hand and trial.feature else {},
        objects=tuple(objects.values())[:_MOST_OBJECTS],
        trials=len({trial.number for trial, _, _ in gaps}),
    )


def _price(trial: TrialReport, found: MissingObject, decision: Decision) -> Sequence[str]:
    """Even the best calls may lack a fact that the trial's own calls gave."""
    if decision.basis == "best calls" and decision.calls and found.table in trial.got:
        lost = set(trial.got[found.table].facts) - decision.calls.facts
        return sorted(label.split()[0] for label in lost)
    return decision.price


def _lines_by_hand(trial: TrialReport) -> dict[str, int]:
    lines = Counter[str]()
    for edit in trial.edits:
        if edit.kind != "input":
            lines[edit.path] += edit.size
    return dict(lines.most_common())


def _made_no_call(trial: TrialReport) -> bool:
    calls = trial.generator_calls
    return calls is not None and not (calls.ok or calls.empty or calls.failed or trial.undeclared)


def _script(calls: Sequence[Calls]) -> str:
    return "\n".join(
        text for _, text in sorted({command for each in calls for command in each.commands})
    )
