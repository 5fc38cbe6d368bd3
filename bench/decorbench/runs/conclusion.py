"""Judges whatever a run's folder holds, and concludes its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from decorbench.comparing.gate import GateConfig, apply_gate
from decorbench.judging.judges import Judge
from decorbench.ledger.cost import Cost, cost_of
from decorbench.runs.folder import RunFolder
from decorbench.scoring.caveats import model_warnings
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.todo import todo_entries
from decorbench.scoring.trial import judge_trial
from decorbench.text import counted
from decorbench.trials.evidence import TrialFolder

_CUT_SHORT = "the run ended before this trial did."


def conclude(
    report: Report,
    folder: RunFolder,
    judges: Sequence[Judge],
    terms: GateConfig,
    known: Mapping[tuple[str, int], TrialReport] | None = None,
) -> Report:
    """`known` holds the trials that have been judged already."""
    schedule, known = folder.schedule(), known or {}
    cause = (report.cause or _CUT_SHORT).splitlines()[0]

    def judged(trial: TrialFolder) -> TrialReport:
        if trial.is_sealed:
            return judge_trial(trial, schedule.tasks, report.database, judges)
        return unjudged(trial, cause)

    trials = tuple(known.get(place) or judged(folder.trial(*place)) for place in schedule.places())
    references = (folder.reference(task.name) for task in schedule.tasks)
    whole = all(
        trial.status == "judged" and all(check.verdict != "skip" for check in trial.checks)
        for trial in trials
    )
    set_aside = attempts_set_aside(folder)
    report = replace(
        report,
        status="complete" if whole else "incomplete",
        trials=trials,
        set_aside=set_aside,
        warnings=(
            *model_warnings(report.agent.model, trials),
            *_sittings(set_aside, schedule.drift),
        ),
        scripted_reference=tuple(judged(trial) for trial in references if trial.is_sealed),
    )
    report = replace(report, todo=tuple(todo_entries(report)))
    if schedule.shard:
        notice = (
            f"This is shard {schedule.shard} of a run: its numbers are partial, and no gate is "
            "applied. `bench merge` joins the shards."
        )
        return replace(report, warnings=(notice, *report.warnings))
    return replace(report, gate=apply_gate(report, terms))


def unjudged(trial: TrialFolder, cause: str) -> TrialReport:
    """What was paid for is known even where nothing was sealed."""
    (task, number), events = trial.place, trial.salvage()
    cost = cost_of(events) if events else None
    return TrialReport(task=task, number=number, status="not_judgeable", cause=cause, cost=cost)


def attempts_set_aside(folder: RunFolder) -> tuple[TrialReport, ...]:
    return tuple(unjudged(t, t.cause or _CUT_SHORT) for t in folder.attempts_set_aside())


def _sittings(set_aside: Sequence[TrialReport], drift: Sequence[str]) -> Iterator[str]:
    if set_aside:
        line = f"The run set aside {counted(len(set_aside), 'attempt')} that could not be judged."
        paid = sum((t.cost for t in set_aside if t.cost and t.cost.turns), Cost())
        tokens = "unknown" if paid.tokens is None else paid.tokens
        money = "money unknown" if paid.money is None else f"${paid.money:.4f}"
        cost = (
            f" Paid for beside the trials: {counted(paid.turns, 'turn')}, {tokens} tokens, {money}."
        )
        yield line + (cost if paid.turns else "")
    if drift:
        yield f"Third parties changed between the run's sittings or machines: {'; '.join(drift)}."
