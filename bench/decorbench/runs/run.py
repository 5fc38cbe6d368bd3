"""The method, from the top: prove the judges, build and audit the decor, run the trials, judge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from decorbench.comparing.changes import require_experiment
from decorbench.comparing.summary import summarise
from decorbench.errors import BenchError, InputError, RefusalError
from decorbench.progress import Progress
from decorbench.reporting.matrix_formats import save_matrix
from decorbench.runs.cell import Cell, CellSpec
from decorbench.runs.executors.base import Executor
from decorbench.runs.folder import RunFolder, Shard
from decorbench.runs.queue import TrialQueue
from decorbench.runs.rejudging import refresh_matrix_above
from decorbench.runs.resuming import (
    StoredRun,
    newest_unfinished,
    recall_arms,
    require_same_shard,
    settle,
)
from decorbench.scoring.matrix import Matrix, gather
from decorbench.scoring.report import Report
from decorbench.trials.budget import SharedSpending, Spending

INTERRUPTED = "it was interrupted. The trials that had ended are kept."
#: Gives a crew for the prepared runs, their one purse, and the number of trials that are left.
ExecutorFactory = Callable[[Sequence[Cell], Spending, int], AbstractContextManager[Executor]]


@dataclass(frozen=True)
class OutputOptions:
    #: Where a run goes that is given no folder.
    runs: Path
    out: Path | None = None
    resume: bool = False
    #: As the flags give them. What they leave out, a resumed run keeps.
    seed: int | None = None
    trials: int | None = None
    shard: Shard | None = None


@dataclass(frozen=True)
class MatrixOptions:
    #: The arms must differ in exactly one thing.
    is_experiment: bool = False
    #: A sentence for each task that a subject does not get.
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunGroup:
    folder: RunFolder
    runs: Sequence[Cell]
    #: None for a single run, which is the folder's own.
    layout: MatrixOptions | None

    @property
    def is_resumed(self) -> bool:
        return any(run.earlier for run in self.runs)

    @property
    def has_evidence(self) -> bool:
        return self.is_resumed or any(run.folder.begun() for run in self.runs)

    def begin(self) -> None:
        for run in self.runs:
            run.begin()
        if self.layout:
            self.folder.save_draft(self.gather([run.report for run in self.runs]))

    def conclude(self, reports: Sequence[Report]) -> None:
        if self.layout:
            save_matrix(self.gather(reports), self.folder.path)
        elif self.is_resumed:
            refresh_matrix_above(self.folder)

    def gather(self, reports: Sequence[Report]) -> Matrix:
        named = {run.folder.path.name: r for run, r in zip(self.runs, reports, strict=True)}
        return gather(named, self.layout.left_out if self.layout else ())


@contextmanager
def open_sitting(
    arms: Sequence[CellSpec], layout: MatrixOptions | None, to: OutputOptions, progress: Progress
) -> Iterator[RunGroup]:
    seed, trials = _first_seed(arms, to), arms[0].plan.trials
    if to.shard and not to.resume and to.shard.of > _size(arms, trials):
        raise InputError(f"--shard {to.shard} makes more shards than trials. Raise --trials.")
    whole, count = _find_folder(to, progress), len(arms) if layout else None
    with ExitStack() as stack:
        stack.enter_context(whole.held())
        found: Sequence[StoredRun | None] = [None] * len(arms)
        if to.resume:
            found = recall_arms(whole, count)
        folders = whole.arms(count) if count else [whole]
        for folder in folders if count else ():
            stack.enter_context(folder.held())
        # Every arm gets the same seeds, and as many.
        if stored := next(filter(None, found), None):
            kept, trials = settle(stored.schedule, folders, to.seed, to.trials)
            seed = seed if kept is None else kept
            if stored.has_begun:
                require_same_shard(stored.schedule, to.shard, trials)
        runs: list[Cell] = []
        for arm, folder, earlier in zip(arms, folders, found, strict=True):
            # Arms with one instrument share it, so that its model is loaded once.
            agent = next(a.agent for a in arms if a.agent.instrument == arm.agent.instrument)
            same = replace(arm, plan=replace(arm.plan, seed=seed, trials=trials), agent=agent)
            if to.shard:
                same = replace(
                    same, shard=replace(to.shard, before=_size(arms[: len(runs)], trials))
                )
            name = folder.path.name.upper() if count else ""
            run = Cell(
                same, folder, progress, name, earlier if earlier and earlier.has_begun else None
            )
            runs.append(stack.enter_context(closing(run)))
        yield RunGroup(whole, runs, layout)


def _first_seed(arms: Sequence[CellSpec], to: OutputOptions) -> int:
    if not to.shard or to.seed is not None:
        return arms[0].plan.seed
    if all(arm.agent.instrument.scripted for arm in arms):
        return 0  # no script reads it
    raise InputError(
        "shards cannot agree on a random seed. Give each the same --seed, and each night another."
    )


def _size(arms: Sequence[CellSpec], trials: int) -> int:
    return trials * sum(len(arm.plan.tasks) for arm in arms)


def _find_folder(to: OutputOptions, progress: Progress) -> RunFolder:
    if to.out and not (to.resume and to.out.exists()):
        return RunFolder.create(to.out)
    if to.out:
        return RunFolder(to.out)
    if to.resume and (folder := newest_unfinished(to.runs)):
        progress.say(f"The newest unfinished run is {folder.path}.")
        return folder
    if to.resume:
        progress.say(f"No run in {to.runs} is unfinished, so a new one starts.")
    return RunFolder.create_under(to.runs)


def run_all(sitting: RunGroup, make_executor: ExecutorFactory, progress: Progress) -> list[Report]:
    """One run, or several arms in turns. Once begun, each leaves a report of its end."""
    runs, begun = sitting.runs, False
    fault: BaseException | None = None
    try:
        _prepare(sitting)
        sitting.begin()
        begun = True
        _run_trials(runs, make_executor, progress)
    except (BenchError, KeyboardInterrupt) as raised:
        fault = raised
    if fault and not begun and sitting.is_resumed:
        raise fault  # and the stored run is as it was
    if isinstance(fault, InputError):
        if not sitting.has_evidence:
            sitting.folder.discard()  # so that the mended command can have the same --out
        raise fault
    if isinstance(fault, RefusalError) and not sitting.is_resumed:
        reports = [run.refuse(str(fault)) for run in runs]
    else:
        cause = INTERRUPTED if isinstance(fault, KeyboardInterrupt) else str(fault or "")
        reports = [run.conclude(cause or None) for run in runs]
    sitting.conclude(reports)
    return reports


def _prepare(sitting: RunGroup) -> None:
    for run in sitting.runs:
        run.prepare()
    for one, other in combinations(sitting.runs, 2):
        if sitting.layout and sitting.layout.is_experiment:
            require_experiment(summarise(one.report), summarise(other.report))
        elif one.report.fingerprint == other.report.fingerprint:
            raise InputError(
                f"cells {one.folder.path.name} and {other.folder.path.name} have one fingerprint. "
                "Give each --subject, --model and --workflow once."
            )


def _run_trials(runs: Sequence[Cell], make_executor: ExecutorFactory, progress: Progress) -> None:
    # One for all the arms and all the sittings: it is one bill.
    with closing(SharedSpending(runs[0].plan.budget.run)) as spending:
        for run in runs:
            for cost in run.paid_earlier():
                spending.add(cost)
        turns = TrialQueue(runs, spending, progress)
        if turns.left:
            with make_executor(runs, spending, len(turns.left)) as executor:
                turns.take(executor)
