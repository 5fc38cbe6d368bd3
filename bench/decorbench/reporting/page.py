"""Prepares what a run's HTML page shows beyond the other formats: its figures and its trials."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.kinds.registry import stored_kind
from decorbench.reporting import diffs
from decorbench.reporting.document import Page
from decorbench.scoring import todo
from decorbench.scoring.friction import friction_log
from decorbench.scoring.grid import overview
from decorbench.scoring.measures import headlines_of
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.task_summary import HeadlineNumber, TaskSummary, outcome
from decorbench.scoring.trial_notes import source_lines
from decorbench.text import counted

#: Every trial has a row. Only this many also have their timeline and diffs, so the page opens fast.
MOST_IN_FULL = 40
_MOST_FIGURES_IN_A_ROW = 4


@dataclass(frozen=True)
class Dot:
    """The trials that share one value."""

    #: Its place on the scale, in percent.
    at: float
    radius: float
    title: str
    #: The value is a lower bound.
    hollow: bool


@dataclass(frozen=True)
class Figure:
    """A headline number, drawn with every trial on one scale from 0 to `top`."""

    number: HeadlineNumber
    dots: tuple[Dot, ...]
    top: int
    #: The same number for the reference script, and its place on the scale.
    reference: HeadlineNumber | None
    reference_at: float | None


def run_page(report: Report, summaries: Sequence[TaskSummary]) -> Page:
    # Trials are sorted by number, so that every task has its share of those shown in full.
    trials = sorted(report.trials, key=lambda trial: trial.number)
    in_full = [*trials[:MOST_IN_FULL], *report.scripted_reference]
    references = {id(trial) for trial in report.scripted_reference}
    anchors = {id(trial): f"trial-{place}" for place, trial in enumerate(in_full, 1)}
    headlines = {task.name: headlines_of(stored_kind(task).measures) for task in report.tasks}

    def name(trial: TrialReport) -> str:
        if id(trial) in references:
            return f"{trial.task}, reference script (scripted)"
        return f"{trial.task}, trial {trial.number}"

    def folder(trial: TrialReport) -> str:
        if id(trial) in references:
            return f"reference/{trial.task}"
        return f"trials/{trial.task}-{trial.number}"

    def counts(trial: TrialReport) -> str:
        return " · ".join(
            "at least " * measure.is_lower_bound(trial)
            + headline.in_one_trial(value, headline.total(trial) if headline.total else None)
            for measure, headline in headlines.get(trial.task, ())
            if headline.in_one_trial and (value := measure.read(trial)) is not None
        )

    def corrections(item: todo.Todo) -> list[diffs.Diff]:
        """A weak model seldom corrects anything. The reference script then shows how."""
        return diffs.corrections(item.corrected or _corrected_by(report.scripted_reference, item))

    values = {
        "report": report,
        "summaries": summaries,
        "with_todo_list": [each for each in summaries if stored_kind(each.task).has_todo_list],
        "todos": todo.todo_list(report),
        "unattributed": [diff for t in trials for diff in diffs.diffs(t, todo.unattributed(t))],
        "friction": friction_log(report.trials),
        "in_full": in_full,
        "in_brief": trials[MOST_IN_FULL:],
        "anchor": lambda trial: anchors.get(id(trial)),
        "name": name,
        "folder": folder,
        "counts": counts,
        "corrections": corrections,
        "figures": _figure_rows,
        "outcome": outcome,
        "overview": overview,
        "source_lines": source_lines,
        "todo": todo,
        "diffs": diffs,
        "vars": vars,
    }
    return Page("page.html", values)


def _corrected_by(trials: Sequence[TrialReport], item: todo.Todo) -> list[todo.Seen]:
    places = {(trial.task, found.feature, found.place) for trial, found in item.objects}
    return [(t, s) for t in trials for s in t.shortfalls if (t.task, s.feature, s.place) in places]


def _figure_rows(summary: TaskSummary) -> list[list[Figure]]:
    references = {number.measure: number for number in summary.reference_numbers}
    figures = [_figure(number, references.get(number.measure)) for number in summary.numbers]
    # Rows of three keep five figures from leaving one alone in its row.
    size = _MOST_FIGURES_IN_A_ROW if len(figures) <= _MOST_FIGURES_IN_A_ROW else 3
    return [figures[start : start + size] for start in range(0, len(figures), size)]


def _figure(number: HeadlineNumber, reference: HeadlineNumber | None) -> Figure:
    """A trial whose value is unknown has no dot, because it is not a zero."""
    trials = Counter(number.readings)
    marked = next((value for value, _ in reference.readings), None) if reference else None
    top = max(1, number.total or 0, marked or 0, *(value for value, _ in trials))
    most = max([2, *trials.values()])
    dots = tuple(
        Dot(
            round(100 * value / top, 1),
            round(3 + 5 * (count / most) ** 0.5, 1),
            f"{'at least ' * is_bound}{value}: {counted(count, 'trial')}",
            is_bound,
        )
        for (value, is_bound), count in sorted(trials.items())
    )
    reference_at = None if marked is None else round(100 * marked / top, 1)
    return Figure(number, dots, top, reference, reference_at)
