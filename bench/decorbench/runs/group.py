"""Opens a run's folder, new or resumed, and gives each of its cells a place in it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, zip_longest
from pathlib import Path

from decorbench.comparing.changes import require_experiment
from decorbench.comparing.summary import summarise
from decorbench.errors import DecorError, InputError, RefusalError
from decorbench.faults import DisturbedError, undisturbed
from decorbench.progress import Progress
from decorbench.runs.cell import Cell, CellSpec
from decorbench.runs.conclusion import RunResult, conclude
from decorbench.runs.folder import BusyError, RunFolder
from decorbench.runs.matrix import RunSpec
from decorbench.runs.resuming import require_same_trials, stored_settings, unfinished_runs
from decorbench.runs.setting import Shard
from decorbench.trials.budget import SharedSpending, Spending, charged

MOST_TRIALS = 10_000


@dataclass(frozen=True)
class OutputOptions:
    out: Path | None = None
    resume: bool = False
    #: As the flags give them. Where they are None, a resumed run keeps its own.
    seed: int | None = None
    trials: int | None = None
    shard: Shard | None = None
    explores: bool = True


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
        return self.is_resumed or any(self.folder.path.glob("**/trials/*"))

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
            for cell in (cell for cell in self.prepared if cell.stored):
                attempts = [cell.folder.trial(*place) for place in cell.setting.places()]
                for attempt in (*attempts, *cell.folder.attempts_set_aside(cell.setting)):
                    spending.add(charged(attempt.readable_events()))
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
                require_experiment(summarise(one.setting.heading), summarise(other.setting.heading))
            elif one.setting.fingerprint == other.setting.fingerprint:
                raise InputError(
                    f"cells {one.folder.path.name} and {other.folder.path.name} have one "
                    "fingerprint. Give each --subject, --model and --workflow once."
                )

    def begin(self) -> None:
        """Make the folder ready for trials. A run that is killed leaves the draft of its report."""
        for cell in self.prepared:
            cell.begin()
        headings = {cell.folder: cell.setting.heading for cell in self.cells}
        self.folder.save_draft(RunResult(self.folder, headings, self.spec.left_out).overall)
        self.has_begun = True

    def conclude(self, fault: BaseException | None = None) -> RunResult:
        for cell in self.cells:
            cell.end(fault)
        return conclude(self.folder, [cell.results for cell in self.cells], self.spec.left_out)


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
    subfolders = len(spec.cells) if spec.has_cell_folders else 0
    with ExitStack() as stack:
        whole = _hold_folder(spec.runs_folder, output, stack, progress)
        stored = stored_settings(whole, subfolders) if output.resume else []
        folders = whole.make_cells(subfolders)
        for folder in folders if subfolders else ():
            stack.enter_context(folder.held())
        if stored:  # every cell gets the same seeds, and the same number of trials
            seed, trials = stored[0].seed, output.trials or max(each.trials for each in stored)
        for folder, setting in zip(folders, stored, strict=False):
            require_same_trials(setting, folder, output.seed, trials, shard)
        cells: list[Cell] = []
        for given, folder, found in zip_longest(spec.cells, folders, stored):
            own = replace(
                given,
                plan=replace(given.plan, seed=seed, trials=trials),
                shard=shard
                and replace(shard, before=_trial_count(spec.cells[: len(cells)], trials)),
            )
            name = folder.path.name.upper() if subfolders else ""
            resumes = found if found and found.has_begun else None
            cells.append(Cell(own, folder, progress, name, resumes))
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


def _hold_folder(
    runs: Path, output: OutputOptions, stack: ExitStack, progress: Progress
) -> RunFolder:
    """Find or make the run's folder, and lock it until the stack closes."""
    if output.resume and not output.out:
        for folder in unfinished_runs(runs):
            with suppress(BusyError):  # a run that is still at work is passed over
                stack.enter_context(folder.held())
                progress.say(f"The newest unfinished run is {folder.path}.")
                return folder
        progress.say(f"No run in {runs} waits to be resumed, so a new one starts.")
    if output.out and output.resume and output.out.exists():
        folder = RunFolder(output.out)
    else:
        folder = RunFolder.create_under(runs, output.out)
    stack.enter_context(folder.held())
    return folder
