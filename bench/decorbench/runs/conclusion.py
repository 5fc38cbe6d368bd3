"""Judges whatever a run's folder holds, and puts its report together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from decorbench.comparing.gate import GateConfig, apply_gate
from decorbench.judging.judges import Judge
from decorbench.kinds.registry import kind_of
from decorbench.ledger.summaries import Cost, cost_of
from decorbench.plan.task import Task
from decorbench.runs.folder import RunFolder
from decorbench.scoring.caveats import model_warnings
from decorbench.scoring.matrix import Matrix, gather
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.stored import find_matrix, load_report
from decorbench.scoring.todo import todo_entries
from decorbench.text import counted
from decorbench.trials.evidence import TrialFolder

_CUT_SHORT = "the run ended before this trial did."


@dataclass(frozen=True)
class RunResult:
    """The reports of a run's cells, by their folders."""

    folder: RunFolder
    cells: Mapping[RunFolder, Report]
    #: A sentence for each task that a subject did not get.
    left_out: tuple[str, ...] = ()

    @classmethod
    def like(
        cls, stored: RunFolder, folder: RunFolder, cells: Mapping[RunFolder, Report]
    ) -> "RunResult":
        """New reports for the cells of a stored run."""
        matrix = find_matrix(stored.path) if folder not in cells else None
        return cls(folder, cells, matrix.left_out if matrix else ())

    @cached_property
    def overall(self) -> Report | Matrix:
        """What the report.json at the top of the run's folder holds."""
        if self.folder in self.cells:
            return self.cells[self.folder]
        return gather(
            {cell.path.name: report for cell, report in self.cells.items()}, self.left_out
        )

    def save_matrix(self) -> None:
        """Each cell has saved its own report. This brings the matrix above them up to date."""
        if isinstance(self.overall, Matrix):
            self.folder.save_matrix(self.overall, self.cells)
            return
        # A cell can also be resumed or judged again by itself.
        path = self.folder.path.resolve()
        above = RunFolder(path.parent)
        if RunFolder(path) in above.cell_folders() and find_matrix(above.path):
            reports = {cell: load_report(cell.path) for cell in above.cell_folders()}
            RunResult.like(above, above, reports).save_matrix()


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

    tasks = {task.name: task for task in schedule.tasks}

    def judged(task: Task, trial: TrialFolder) -> TrialReport:
        if trial.is_sealed:
            return kind_of(task).judge(trial, task, report.database, judges)
        return unjudged(trial, cause)

    trials = tuple(
        known.get((name, number)) or judged(tasks[name], folder.trial(name, number))
        for name, number in schedule.places()
    )
    references = ((task, folder.reference(task.name)) for task in schedule.tasks)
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
            *_resuming_warnings(set_aside, schedule.drift),
        ),
        scripted_reference=tuple(
            judged(task, trial) for task, trial in references if trial.is_sealed
        ),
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
    """The report of a trial that left no seal. Its log still shows what it cost."""
    (task, number), events = trial.place, trial.readable_events()
    cost = cost_of(events) if events else None
    return TrialReport(task=task, number=number, status="not_judgeable", cause=cause, cost=cost)


def attempts_set_aside(folder: RunFolder) -> tuple[TrialReport, ...]:
    return tuple(unjudged(t, t.cause or _CUT_SHORT) for t in folder.attempts_set_aside())


def _resuming_warnings(set_aside: Sequence[TrialReport], drift: Sequence[str]) -> Iterator[str]:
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
