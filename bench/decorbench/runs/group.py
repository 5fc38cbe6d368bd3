"""Opens a run's folder, new or resumed, and gives each of its cells a place in it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

from decorbench.comparing.changes import require_experiment
from decorbench.comparing.summary import summarise
from decorbench.errors import DecorError, InputError, RefusalError
from decorbench.faults import DisturbedError, undisturbed
from decorbench.progress import Progress
from decorbench.runs.cell import Cell, CellSpec
from decorbench.runs.conclusion import RunResult
from decorbench.runs.folder import RunFolder, Shard
from decorbench.runs.matrix import RunSpec
from decorbench.runs.resuming import (
    StoredRun,
    newest_unfinished,
    require_same_shard,
    seed_and_trials,
    stored_cells,
)
from decorbench.scoring.report import Report
from decorbench.trials.budget import SharedSpending, Spending

MOST_TRIALS = 10_000


@dataclass(frozen=True)
class OutputOptions:
    out: Path | None = None
    resume: bool = False
    #: As the flags give them. Where they are None, a resumed run keeps its own.
    seed: int | None = None
    trials: int | None = None
    shard: Shard | None = None


@dataclass
class RunGroup:
    """A run's cells, while it holds their folders."""

    spec: RunSpec
    folder: RunFolder
    cells: Sequence[Cell]
    has_begun: bool = False
    #: The cells whose trials can run.
    prepared: list[Cell] = field(default_factory=list)

    @property
    def is_resumed(self) -> bool:
        return any(cell.stored for cell in self.cells)

    @property
    def has_evidence(self) -> bool:
        return self.is_resumed or any(cell.folder.begun() for cell in self.cells)

    def prepare(self) -> None:
        """A fault of one cell ends only that cell, unless the others are of no use without it."""
        for cell in self.cells:
            try:
                undisturbed(cell.prepare)
                self.prepared.append(cell)
            except (DecorError, DisturbedError, RefusalError) as fault:
                none_is_left = not self.prepared and cell is self.cells[-1]
                if none_is_left or cell.stored or self.spec.is_experiment:
                    raise
                cell.fault = fault
        self._require_distinct_cells()

    @contextmanager
    def spending(self) -> Iterator[Spending]:
        """All the cells share one budget, and a run that is resumed has what was left of it."""
        limits, seconds = self.cells[0].plan.budget.run, self.folder.seconds_used()
        with closing(SharedSpending(limits, seconds)) as spending:
            for cell in self.prepared:
                for cost in cell.paid_earlier():
                    spending.add(cost)
            try:
                yield spending
            finally:
                self.save_seconds(spending)

    def save_seconds(self, spending: Spending) -> None:
        if self.has_begun and spending.limits.seconds:
            self.folder.save_seconds_used(spending.seconds)

    def _require_distinct_cells(self) -> None:
        for one, other in combinations(self.prepared, 2):
            if self.spec.is_experiment:
                require_experiment(summarise(one.report), summarise(other.report))
            elif one.report.fingerprint == other.report.fingerprint:
                raise InputError(
                    f"cells {one.folder.path.name} and {other.folder.path.name} have one "
                    "fingerprint. Give each --subject, --model and --workflow once."
                )

    def begin(self) -> None:
        """Make the folder ready for trials. A run that is killed leaves the draft of its report."""
        for cell in self.prepared:
            cell.begin()
        self.folder.save_draft(self._result([cell.report for cell in self.cells]).overall)
        self.has_begun = True

    def save(self, reports: Sequence[Report]) -> RunResult:
        result = self._result(reports)
        result.save_matrix()
        return result

    def _result(self, reports: Sequence[Report]) -> RunResult:
        by_folder = dict(zip((cell.folder for cell in self.cells), reports, strict=True))
        return RunResult(self.folder, by_folder, self.spec.left_out)


@contextmanager
def open_group(spec: RunSpec, output: OutputOptions, progress: Progress) -> Iterator[RunGroup]:
    shard, seed, trials = output.shard, _first_seed(spec.cells, output), spec.cells[0].plan.trials
    if shard and not output.resume and shard.of > _trial_count(spec.cells, trials):
        raise InputError(f"--shard {shard} makes more shards than trials. Raise --trials.")
    if (total := _trial_count(spec.cells, trials)) > MOST_TRIALS * (shard.of if shard else 1):
        raise InputError(
            f"that makes {total:,} trials, and one run or shard takes at most {MOST_TRIALS:,}. "
            "Lower --trials, or split the run with --shard."
        )
    whole = _find_folder(spec.runs_folder, output, progress)
    subfolders = len(spec.cells) if spec.has_cell_folders else 0
    with ExitStack() as stack:
        stack.enter_context(whole.held())
        stored: Sequence[StoredRun | None] = [None] * len(spec.cells)
        if output.resume:
            stored = stored_cells(whole, subfolders)
        for folder in whole.make_cell_folders(subfolders):
            stack.enter_context(folder.held())
        folders = whole.cells()
        # Every cell gets the same seeds, and the same number of trials.
        if first := next(filter(None, stored), None):
            kept, trials = seed_and_trials(first.schedule, folders, output.seed, output.trials)
            seed = seed if kept is None else kept
            if first.has_begun:
                require_same_shard(first.schedule, shard, trials)
        cells: list[Cell] = []
        for given, folder, found in zip(spec.cells, folders, stored, strict=True):
            own = replace(
                given,
                plan=replace(given.plan, seed=seed, trials=trials),
                shard=shard
                and replace(shard, before=_trial_count(spec.cells[: len(cells)], trials)),
            )
            name = "" if folder == whole else folder.path.name.upper()
            cell = Cell(own, folder, progress, name, found if found and found.has_begun else None)
            cells.append(stack.enter_context(closing(cell)))
        yield RunGroup(spec, whole, cells)


def _first_seed(cells: Sequence[CellSpec], output: OutputOptions) -> int:
    if not output.shard or output.seed is not None:
        return cells[0].plan.seed
    if all(cell.agent.instrument.scripted for cell in cells):
        return 0  # no script reads it
    raise InputError(
        "shards cannot agree on a random seed. Give each the same --seed, and each night another."
    )


def _trial_count(cells: Sequence[CellSpec], trials: int) -> int:
    return trials * sum(len(cell.plan.tasks) for cell in cells)


def _find_folder(runs: Path, output: OutputOptions, progress: Progress) -> RunFolder:
    if output.out:
        goes_on = output.resume and output.out.exists()
        return RunFolder(output.out) if goes_on else RunFolder.create(output.out)
    if output.resume and (folder := newest_unfinished(runs)):
        progress.say(f"The newest unfinished run is {folder.path}.")
        return folder
    if output.resume:
        progress.say(f"No run in {runs} is unfinished, so a new one starts.")
    return RunFolder.create_under(runs)
