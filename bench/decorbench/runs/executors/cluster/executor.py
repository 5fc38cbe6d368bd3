"""Runs trials on Dask workers. Each is checked first, and may be lost at any time."""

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
from decorbench.runs.cell import Cell, TrialId, TrialOutcome
from decorbench.runs.executors.cluster.bundle import release
from decorbench.runs.executors.cluster.client import SchedulerClient
from decorbench.runs.executors.cluster.messages import (
    HostReady,
    TrialFiles,
    TrialRequest,
    read,
    unpack_evidence,
    write,
)
from decorbench.text import counted
from decorbench.trials.budget import Spending

#: A trial that is lost so many times may be what kills its workers.
MOST_LOSSES = 3
_TICK_SECONDS = 0.02
_UPDATE_SECONDS = 0.5


@dataclass
class _Worker:
    address: str
    capacity: int
    #: The call that opened its host process. That process lives as long as this is held.
    lease: Future[Any]
    is_ready: bool = False
    trials: dict[TrialId, Future[Any]] = field(default_factory=dict)


class ClusterExecutor:
    def __init__(
        self,
        client: SchedulerClient,
        cells: Sequence[Cell],
        packed: bytes,
        spending: Spending,
        progress: Progress,
        *,
        most: int,
        most_each: int,
    ) -> None:
        self._client = client
        self._cells = cells
        self._opening = (release(), packed)
        self._spending = spending
        self._progress = progress
        self._most, self._most_each = most, most_each
        self._workers: dict[str, _Worker] = {}
        #: For each refused worker's address, why it gets no more trials.
        self._refused: dict[str, str] = {}
        self._waiting = deque[TrialId]()
        self._outcomes = deque[TrialOutcome]()
        self._losses = Counter[TrialId]()
        self._workers_updated = self._last_had_a_worker = time.monotonic()
        self._update_workers()

    @property
    def size(self) -> int:
        return min(sum(worker.capacity for worker in self._workers.values()), self._most)

    def start(self, trial_id: TrialId) -> None:
        self._waiting.append(trial_id)

    def wait(self) -> TrialOutcome:
        while True:
            if time.monotonic() - self._workers_updated > _UPDATE_SECONDS:
                self._update_workers()
            for worker in list(self._workers.values()):
                self._poll(worker)
            if self._outcomes:
                return self._outcomes.popleft()
            self._require_a_worker()
            time.sleep(_TICK_SECONDS)

    def _update_workers(self) -> None:
        present = self._client.workers()
        self._workers_updated = time.monotonic()
        for address in self._workers.keys() - present.keys():
            self._lose(self._workers[address])
        for address in sorted(present.keys() - self._workers.keys() - self._refused.keys()):
            lease = self._client.call(address, "open_host", *self._opening)
            self._workers[address] = _Worker(address, min(present[address], self._most_each), lease)

    def _require_a_worker(self) -> None:
        if self._workers:
            self._last_had_a_worker = time.monotonic()
        elif time.monotonic() - self._last_had_a_worker > self._client.timeout:
            reasons = "".join(f"\n  {address}: {why}" for address, why in self._refused.items())
            raise DecorError(
                f"the cluster has had no {'usable ' if reasons else ''}worker for "
                f"{self._client.timeout:g} s. Start one with `dask worker`; --resume then carries "
                f"on.{reasons}"
            )

    def _poll(self, worker: _Worker) -> None:
        try:
            if not worker.is_ready and worker.lease.done():
                self._accept_host(worker)
            for trial_id in [
                trial_id for trial_id, future in worker.trials.items() if future.done()
            ]:
                answer = self._client.result(worker.trials[trial_id])
                if answer is None:
                    self._lose(worker)
                    return
                del worker.trials[trial_id]
                self._collect(worker, trial_id, answer)
        except InputError as fault:
            self._refuse(worker, str(fault))
        if not worker.capacity and not worker.trials:
            del self._workers[worker.address]
        while worker.is_ready and self._waiting and len(worker.trials) < worker.capacity:
            trial_id = self._waiting.popleft()
            request = write(TrialRequest(trial_id, self._spending.cost))
            worker.trials[trial_id] = self._client.call(
                worker.address, "run_request", str(worker.lease.key), request
            )

    def _accept_host(self, worker: _Worker) -> None:
        answer, own = self._client.result(worker.lease), self._opening[0]
        if isinstance(answer, str):
            raise InputError(f"it has decorbench {answer}, and this is {own}.")
        if isinstance(answer, Exception):
            raise InputError(f"it cannot start decorbench {own}: {answer!r}.")
        if not answer:
            raise InputError("its process ended while it built the decor. See the worker's log.")
        ready = read(answer, HostReady)
        if ready.refusal:
            raise InputError(ready.refusal)
        worker.is_ready = True
        self._progress.say(
            f"Worker {worker.address} takes {counted(worker.capacity, 'trial')} at once."
        )
        for cell, decor in zip(self._cells, ready.decors, strict=False):
            heading = cell.setting.heading
            lines = drift(summarise(heading), summarise(replace(heading, decor=decor)))
            cell.note_drift(f"on a worker, {line}" for line in lines)

    def _collect(self, worker: _Worker, trial_id: TrialId, answer: bytes | Exception) -> None:
        if not answer or isinstance(answer, Exception):
            self._try_again(trial_id, f"its process on {worker.address} died")
            return
        cell = self._cells[trial_id.cell_index]
        folder = cell.folder_of(trial_id)
        # Requeue the trial first, in case unpacking raises.
        self._waiting.appendleft(trial_id)
        sent = read(answer, TrialFiles)
        if sent.files or not sent.fault:
            seed = cell.plan.seed + trial_id.number - 1
            cost = unpack_evidence(sent, folder, (trial_id.task, trial_id.number, seed))
            self._spending.add(cost)
        # A refused key or a full disk is that worker's alone. A spent budget is everybody's.
        if sent.fault and not self._spending.reached:
            cell.folder.set_aside([folder] if folder.is_sealed else [])
            raise InputError(sent.fault)
        self._waiting.popleft()
        self._outcomes.append(
            TrialOutcome(trial_id, fault=DecorError(sent.fault) if sent.fault else None)
        )

    def _refuse(self, worker: _Worker, why: str) -> None:
        """Give a worker no more trials. Those under way are paid for, so they may finish."""
        if worker.capacity:
            self._progress.say(f"Worker {worker.address} is refused: {why}")
        self._refused.setdefault(worker.address, why)
        worker.capacity = 0

    def _lose(self, worker: _Worker) -> None:
        self._progress.say(f"Worker {worker.address} was lost.")
        del self._workers[worker.address]
        for trial_id in worker.trials:
            self._try_again(trial_id, f"its worker, {worker.address}, was lost")

    def _try_again(self, trial_id: TrialId, why: str) -> None:
        self._losses[trial_id] += 1
        if self._losses[trial_id] < MOST_LOSSES:
            self._progress.say(
                f"Running {self._cells[trial_id.cell_index].label(trial_id)} again: {why}."
            )
            self._waiting.appendleft(trial_id)
            return
        cause = f"it was lost {MOST_LOSSES} times. The last time, {why}."
        self._outcomes.append(TrialOutcome(trial_id, lost=cause))
