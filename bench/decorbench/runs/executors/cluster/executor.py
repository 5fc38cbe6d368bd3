"""A crew of Dask workers: each is checked before it gets a trial, and none is counted on."""

import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from distributed import Future

from decorbench.comparing.changes import drift
from decorbench.comparing.summary import summarise
from decorbench.errors import DecorError, InputError
from decorbench.progress import Progress
from decorbench.runs.cell import Cell
from decorbench.runs.executors.base import TrialId, TrialOutcome
from decorbench.runs.executors.cluster.bundle import release
from decorbench.runs.executors.cluster.client import SchedulerClient
from decorbench.runs.executors.cluster.evidence import accept
from decorbench.runs.executors.cluster.messages import (
    HostReady,
    TrialFiles,
    TrialRequest,
    read,
    write,
)
from decorbench.scoring.report import TrialReport
from decorbench.text import counted
from decorbench.trials.budget import Spending

#: A trial that is lost so many times may be what kills its workers.
MOST_LOSSES = 3
_TICK_SECONDS = 0.02
_ROLL_CALL_SECONDS = 0.5


@dataclass
class _Worker:
    address: str
    room: int
    #: The call that opened its host, which lives for as long as this is held.
    lease: Future[Any]
    is_ready: bool = False
    trials: dict[TrialId, Future[Any]] = field(default_factory=dict)


class ClusterExecutor:
    def __init__(
        self,
        link: SchedulerClient,
        runs: Sequence[Cell],
        packed: bytes,
        spending: Spending,
        progress: Progress,
        *,
        most: int,
        most_each: int,
    ) -> None:
        self._link = link
        self._runs = runs
        self._opening = (release(), packed)
        self._spending = spending
        self._progress = progress
        self._most, self._most_each = most, most_each
        self._workers: dict[str, _Worker] = {}
        #: Why each gets no more trials, by its address.
        self._refused: dict[str, str] = {}
        self._waiting = deque[TrialId]()
        self._ended = deque[TrialOutcome]()
        self._losses = Counter[TrialId]()
        self._roll_called = self._last_staffed = time.monotonic()
        self._call_the_roll()

    @property
    def size(self) -> int:
        return min(sum(worker.room for worker in self._workers.values()), self._most)

    def start(self, trial_id: TrialId) -> None:
        self._waiting.append(trial_id)

    def wait(self) -> TrialOutcome:
        while True:
            if time.monotonic() - self._roll_called > _ROLL_CALL_SECONDS:
                self._call_the_roll()
            for worker in list(self._workers.values()):
                self._attend(worker)
            if self._ended:
                return self._ended.popleft()
            self._require_staff()
            time.sleep(_TICK_SECONDS)

    def _call_the_roll(self) -> None:
        present = self._link.workers()
        self._roll_called = time.monotonic()
        for address in self._workers.keys() - present.keys():
            self._lose(self._workers[address])
        for address in sorted(present.keys() - self._workers.keys() - self._refused.keys()):
            lease = self._link.call(address, "open_host", *self._opening)
            self._workers[address] = _Worker(address, min(present[address], self._most_each), lease)

    def _require_staff(self) -> None:
        if self._workers:
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > self._link.patience:
            reasons = "".join(f"\n  {address}: {why}" for address, why in self._refused.items())
            raise DecorError(
                f"the cluster has had no {'usable ' if reasons else ''}worker for "
                f"{self._link.patience:g} s. Start one with `dask worker`; --resume then carries "
                f"on.{reasons}"
            )

    def _attend(self, worker: _Worker) -> None:
        try:
            if not worker.is_ready and worker.lease.done():
                self._greet(worker)
            for trial_id in [
                trial_id for trial_id, future in worker.trials.items() if future.done()
            ]:
                answer = self._link.result(worker.trials[trial_id])
                if answer is None:
                    self._lose(worker)
                    return
                del worker.trials[trial_id]
                self._collect(worker, trial_id, answer)
        except InputError as fault:
            self._refuse(worker, str(fault))
        if not worker.room and not worker.trials:
            del self._workers[worker.address]
        while worker.is_ready and self._waiting and len(worker.trials) < worker.room:
            trial_id = self._waiting.popleft()
            order = write(TrialRequest(trial_id, self._spending.cost))
            worker.trials[trial_id] = self._link.call(
                worker.address, "run_order", str(worker.lease.key), order
            )

    def _greet(self, worker: _Worker) -> None:
        answer, own = self._link.result(worker.lease), self._opening[0]
        if isinstance(answer, str):
            raise InputError(f"it has decorbench {answer}, and this is {own}.")
        if isinstance(answer, Exception):
            raise InputError(f"it cannot start decorbench {own}: {answer!r}.")
        if not answer:
            raise InputError("its process ended while it built the decor. See the worker's log.")
        greeting = read(answer, HostReady)
        if greeting.refusal:
            raise InputError(greeting.refusal)
        worker.is_ready = True
        self._progress.say(
            f"Worker {worker.address} takes {counted(worker.room, 'trial')} at once."
        )
        for run, decor in zip(self._runs, greeting.decors, strict=False):
            theirs = summarise(replace(run.report, decor=decor))
            run.note_drift([f"on a worker, {d}" for d in drift(summarise(run.report), theirs)])

    def _collect(self, worker: _Worker, trial_id: TrialId, answer: bytes | Exception) -> None:
        if not answer or isinstance(answer, Exception):
            self._try_again(trial_id, f"its process on {worker.address} died")
            return
        run = self._runs[trial_id.arm]
        folder = run.folder_of(trial_id)
        # Until it has ended, it is still to be done.
        self._waiting.appendleft(trial_id)
        delivery = read(answer, TrialFiles)
        if delivery.files or not delivery.fault:
            seed = run.plan.seed + trial_id.number - 1
            cost = accept(delivery, folder, (trial_id.task, trial_id.number, seed))
            self._spending.add(cost)
        # A refused key or a full disk is that worker's alone. A spent budget is everybody's.
        if delivery.fault and not self._spending.reached:
            run.folder.set_aside([folder] if folder.is_sealed else [])
            raise InputError(delivery.fault)
        self._waiting.popleft()
        self._ended.append(
            TrialOutcome(trial_id, fault=DecorError(delivery.fault) if delivery.fault else None)
        )

    def _refuse(self, worker: _Worker, why: str) -> None:
        """It gets no more trials. Those that it has are paid for, and may end."""
        if worker.room:
            self._progress.say(f"Worker {worker.address} is refused: {why}")
        self._refused.setdefault(worker.address, why)
        worker.room = 0

    def _lose(self, worker: _Worker) -> None:
        self._progress.say(f"Worker {worker.address} was lost.")
        del self._workers[worker.address]
        for trial_id in worker.trials:
            self._try_again(trial_id, f"its worker, {worker.address}, was lost")

    def _try_again(self, trial_id: TrialId, why: str) -> None:
        self._losses[trial_id] += 1
        if self._losses[trial_id] < MOST_LOSSES:
            self._progress.say(f"Running {self._runs[trial_id.arm].label(trial_id)} again: {why}.")
            self._waiting.appendleft(trial_id)
            return
        cause = f"it was lost {MOST_LOSSES} times. The last time, {why}."
        lost = TrialReport(
            task=trial_id.task, number=trial_id.number, status="not_judgeable", cause=cause
        )
        self._ended.append(TrialOutcome(trial_id, lost))
