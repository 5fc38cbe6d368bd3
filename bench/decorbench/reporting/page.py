"""Prepares what only a run's page shows: its figures, its trials and its method."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from decorbench.kinds.registry import stored_kind
from decorbench.reporting import diffs
from decorbench.reporting.document import (
    Block,
    Drawing,
    Entries,
    Entry,
    Inline,
    Quote,
    Section,
    joined,
    link,
    phrase,
    toned,
)
from decorbench.reporting.location import Location
from decorbench.reporting.numbers import HeadlineNumber, headline_numbers, trial_counts
from decorbench.reporting.task_summary import outcome, trials_of
from decorbench.reporting.trial_notes import source_lines
from decorbench.scoring.grid import overview
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.worst_first import shown_in_full, worst_first
from decorbench.text import clip, counted, some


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


@dataclass(frozen=True)
class RunPage:
    """How the page of a run names its trials, links to them and replays them."""

    report: Report
    location: Location

    def is_reference(self, trial: TrialReport) -> bool:
        return any(trial is reference for reference in self.report.scripted_reference)

    def anchor(self, trial: TrialReport) -> str:
        """The id has the task's number, since its name may hold any character."""
        task = next((n for n, t in enumerate(self.report.tasks, 1) if t.name == trial.task), 0)
        return f"reference-{task}" if self.is_reference(trial) else f"trial-{task}-{trial.number}"

    def name(self, trial: TrialReport) -> str:
        which = (
            "reference script (scripted)" if self.is_reference(trial) else f"trial {trial.number}"
        )
        return f"{trial.task}, {which}" if self.report.tasks[1:] else which.capitalize()

    def link(self, trial: TrialReport) -> Inline:
        return link(self.name(trial), f"#{self.anchor(trial)}")

    def replay(self, trial: TrialReport) -> str:
        if self.is_reference(trial):
            return self.location.replay_command(f"reference/{trial.task}")
        return self.location.replay_command(f"trials/{trial.task}-{trial.number}")

    def drawing(self, template: str, instead: Sequence[Block] = (), **values: object) -> Drawing:
        """The template also gets what the macros of parts.html need."""
        names = {"anchor": self.anchor, "name": self.name, "replay": self.replay, "diffs": diffs}
        return Drawing(template, names | values, instead)


def top(report: Report, location: Location) -> Iterator[Block]:
    """The headline numbers, why the run was refused, and the other cells of its matrix."""
    for task in report.tasks if report.steps_left_out is None else ():
        if numbers := headline_numbers(stored_kind(task).measures, trials_of(report, task)):
            yield Drawing("figures.html", {"task": task.name, "numbers": numbers})
    if report.cause and "\n" in report.cause:
        yield Quote(report.cause)
    if leaks := [f"{leak.path}  {leak.detail}" for leak in report.decor.leaks]:
        yield Quote(some(leaks, 20, "\n"))
    if matrix := location.matrix:
        cells = (link(cell.title, location.page_of(f"../{cell.name}")) for cell in matrix.cells)
        every = link(f"All {len(matrix.cells)} cells", location.page_of(".."))
        yield toned(phrase("{}: {}", every, joined(" · ", cells)), "faint")


def appendix(page: RunPage) -> Iterator[Section]:
    report, trials = page.report, page.report.trials
    grids = {
        task.name: overview([t.grid for t in trials_of(report, task)]) for task in report.tasks
    }
    if grids := {task: tables for task, tables in grids.items() if tables}:
        yield Section(
            "Wanted against built", [Drawing("columns.html", {"grids": grids})], "Columns"
        )
    if trials:
        in_full = shown_in_full(trials)
        drawing = page.drawing(
            "trials.html",
            trials=[*worst_first(trials), *report.scripted_reference],
            is_in_full=lambda t: (t.task, t.number) in in_full or page.is_reference(t),
            is_history=report.steps_left_out is not None,
            reasons=_reasons,
            counts=trial_counts,
            outcome=outcome,
            source_lines=source_lines,
        )
        order = (
            "Trials that could not be judged come first. The others go by their share from the "
            "generators, lowest first, and then by failures, wasted calls and manual work. "
            f"Each has a command that repeats it with no model. {page.location.replay_hint}"
        )
        if len(in_full) < sum(trial.status == "judged" for trial in trials):
            order += f" Only the {len(in_full)} worst have their timelines and diffs here."
        yield Section("Trials", [toned(order, "faint"), drawing], "Trials")


def method(report: Report) -> Iterator[Entry]:
    decor = report.decor
    if decor.description:
        yield Entry("Decor", decor.description)
    for task in report.tasks:
        asks = f", which asks for {', '.join(task.asks)}" if task.tables else ""
        yield Entry("Prompt", task.name + asks, body=[Quote(clip(task.prompt, 50_000))])
    if archives := "\n".join(f"{archive.sha256}  {archive.file}" for archive in decor.archives):
        pins = Quote("  ".join(decor.pins))
        yield Entry("Archives and pins", decor.runtime, body=[Quote(archives), pins])
    if report.fingerprint:
        hashes = Entries([Entry(part, own) for part, own in vars(report.fingerprint).items()])
        yield Entry("Fingerprint", "one hash for each thing that can move a number", body=[hashes])


def _reasons(trial: TrialReport) -> str:
    """Why a trial did not finish, in brief. Checks that give one reason share a line."""
    names: dict[str, list[str]] = {}
    for check in (check for check in trial.checks if check.verdict != "pass"):
        names.setdefault(": ".join(filter(None, (check.reason, check.error))), []).append(check.id)
    return "\n".join(f"{', '.join(ids)}: {why}" for why, ids in names.items())


def figures(numbers: Sequence[HeadlineNumber], scripted: Sequence[HeadlineNumber]) -> list[Figure]:
    references = {number.measure: number for number in scripted}
    return [_figure(number, references.get(number.measure)) for number in numbers]


def _figure(number: HeadlineNumber, reference: HeadlineNumber | None) -> Figure:
    """A trial whose value is unknown has no dot, because it is not a zero."""
    sample = number.sample
    bounds = sample.at_least + sample.unfinished
    trials = Counter([*((v, False) for v in sample.exact), *((v, True) for v in bounds)])
    marked = next(iter(reference.sample.shown), None) if reference else None
    top = max(1, int(marked or 0), *sample.totals, *sample.exact, *bounds)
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
