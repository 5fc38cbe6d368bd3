"""Hands a crew the trials that are left, in a fair order, and says how far it has come."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from statistics import fmean

from decorbench.errors import BenchError, DecorError, InstrumentError
from decorbench.progress import Progress
from decorbench.runs.cell import Cell
from decorbench.runs.executors.base import Executor, TrialId
from decorbench.scoring.report import TrialReport
from decorbench.text import some
from decorbench.trials.budget import Spending

#: After so many trials in a row that cannot be judged, the fault is not going away.
_PATIENCE = 3


def trials_in_order(runs: Sequence[Cell]) -> Iterator[TrialId]:
    """Every trial, in the order in which they start whoever runs them."""
    arms = list(enumerate(runs))
    places = [set(run.schedule.places()) for run in runs]
    for turn, number in enumerate(sorted({number for own in places for _, number in own})):
        # In turns, and each first in turn, so that what drifts with time favours none.
        first = turn % len(arms)
        for arm, run in arms[first:] + arms[:first]:
            names = (task.name for task in run.tasks if (task.name, number) in places[arm])
            yield from (TrialId(arm, name, number) for name in names)
    for arm, run in arms:
        yield from (TrialId(arm, task, 1, reference=True) for task in run.references)


class TrialQueue:
    def __init__(self, runs: Sequence[Cell], spending: Spending, progress: Progress) -> None:
        self._runs = runs
        self._spending = spending
        self._progress = progress
        slots = list(trials_in_order(runs))
        self._total = len(slots)
        self.left = deque(
            trial_id for trial_id in slots if not runs[trial_id.arm].has_ended(trial_id)
        )
        self._under_way: dict[TrialId, float] = {}
        #: The references' apart, since a script takes seconds where a model takes minutes.
        self._durations: dict[bool, list[float]] = {False: [], True: []}
        self._faults_in_a_row = Counter[int]()
        self._fault: BenchError | None = None

    def take(self, executor: Executor) -> None:
        """Run them all. A fault lets those under way end, since they are paid for."""
        while self._fill(executor):
            with self._progress.task(self._label(), None):
                ended = executor.wait()
            seconds = time.monotonic() - self._under_way.pop(ended.trial_id)
            self._durations[ended.trial_id.reference].append(seconds)
            trial = self._runs[ended.trial_id.arm].receive(ended)
            self._fault = self._fault or ended.fault or self._hopeless(ended.trial_id, trial)
        if self._fault:
            raise self._fault

    def _fill(self, executor: Executor) -> bool:
        while self.left and not self._fault and len(self._under_way) < max(executor.size, 1):
            try:
                if not self.left[0].reference:
                    self._spending.require_some_left()
            except InstrumentError as spent:
                self._fault = spent
            else:
                self._under_way[trial_id := self.left.popleft()] = time.monotonic()
                executor.start(trial_id)
        return bool(self._under_way)

    def _hopeless(self, trial_id: TrialId, trial: TrialReport | None) -> DecorError | None:
        if trial_id.reference or trial is None:
            return None
        run, faults = self._runs[trial_id.arm], self._faults_in_a_row
        faults[trial_id.arm] = 0 if trial.status == "judged" else faults[trial_id.arm] + 1
        # Every task gets a try, since the fault may be one task's alone.
        if (
            faults[trial_id.arm] < max(_PATIENCE, len(run.tasks))
            or trial_id.number == run.plan.trials
        ):
            return None
        return DecorError(
            f"it stopped after {faults[trial_id.arm]} trials in a row that could not be judged: "
            f"{trial.cause}"
        )

    def _label(self) -> str:
        names = some(
            [self._runs[trial_id.arm].label(trial_id) for trial_id in self._under_way], 1, "; "
        )
        if self._total == 1:
            return names
        to_go = Counter(trial_id.reference for trial_id in (*self.left, *self._under_way))
        stand = f"{self._total - to_go.total()} of {self._total} done"
        work = sum(fmean(self._durations[kind] or [0]) * count for kind, count in to_go.items())
        if work:
            stand += f", {time_left(work / len(self._under_way))}"
        return f"[{stand}] {names}"


def time_left(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 60:
        return f"about {minutes // 60} h {minutes % 60} min left"
    return f"about {minutes} min left" if seconds >= 90 else f"about {max(seconds, 1):.0f} s left"
