"""Crews on this machine: the bench's own process, or long-lived forks of it."""

import gc
import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import NoReturn, get_args

from decorbench.agents.agent import AgentInfo
from decorbench.forks import die_with
from decorbench.models.gateway.endpoint import Provider
from decorbench.progress import Progress
from decorbench.runs.cell import Cell
from decorbench.runs.executors.base import Executor, TrialId, TrialOutcome
from decorbench.scoring.report import TrialReport
from decorbench.trials.budget import Spending

Attempt = Callable[[TrialId], TrialOutcome]
#: For an interrupted worker to stop its sandbox and its database.
_GRACE_SECONDS = 15


class InlineExecutor:
    """One trial at a time, with no further process."""

    size = 1

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._taken: list[TrialId] = []

    def start(self, trial_id: TrialId) -> None:
        self._taken.append(trial_id)

    def wait(self) -> TrialOutcome:
        return self._attempt(self._taken.pop())


class ForkExecutor:
    """Processes, since a trial's watcher is a thread and its judges fork.

    A fork has the imports, the decor and the model's address for nothing. It must find no other
    thread alive, so `start` is never called while progress is on show.
    """

    def __init__(self, size: int, attempt: Attempt) -> None:
        self.size = size
        self._attempt = attempt
        self._pids: dict[Connection, int] = {}
        self._busy: dict[Connection, TrialId] = {}

    def start(self, trial_id: TrialId) -> None:
        for line in [line for line in self._pids if line not in self._busy and line.poll()]:
            self._bury(line)  # an idle worker has nothing to say, so it is dead
        idle = [line for line in self._pids if line not in self._busy]
        line = idle[0] if idle else self._fork()
        self._busy[line] = trial_id
        with suppress(OSError):  # `wait` tells of its death
            line.send(trial_id)

    def wait(self) -> TrialOutcome:
        ready = wait(list(self._busy))
        line = next(line for line in self._busy if line in ready)
        trial_id = self._busy.pop(line)
        try:
            answer: TrialOutcome | str = line.recv()
        except (EOFError, OSError):
            cause = f"its process {self._bury(line)}. If memory ran out, lower --jobs."
            lost = TrialReport(
                task=trial_id.task, number=trial_id.number, status="not_judgeable", cause=cause
            )
            return TrialOutcome(trial_id, lost)
        if isinstance(answer, str):
            raise RuntimeError(f"a trial's process crashed:\n{answer}")
        return answer

    def close(self) -> None:
        """Interrupt what is under way, and leave no process."""
        try:
            for pid in self._pids.values():
                os.kill(pid, signal.SIGTERM)
            deadline = time.monotonic() + _GRACE_SECONDS
            for line in self._pids:
                with suppress(EOFError, OSError):
                    while line.poll(max(deadline - time.monotonic(), 0)):
                        line.recv_bytes()
        finally:
            for line in list(self._pids):
                self._bury(line)

    def _fork(self) -> Connection:
        ours, theirs = Pipe()
        parent = os.getpid()
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            _serve(theirs, self._attempt, parent)
        theirs.close()
        self._pids[ours] = pid
        return ours

    def _bury(self, line: Connection) -> str:
        pid = self._pids.pop(line)
        line.close()
        os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return f"was killed by signal {-code}" if code < 0 else f"exited with {code}"


def _serve(line: Connection, attempt: Attempt, parent: int) -> NoReturn:
    try:
        die_with(parent)
        # Ctrl-C comes only through the parent, so that it comes once and cleaning up can end.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, _interrupt_once)
        gc.freeze()  # a collection would copy every page that is shared with the parent
        while True:
            line.send(attempt(line.recv()))
    except Exception:
        line.send(traceback.format_exc())
    finally:
        os._exit(0)


def _interrupt_once(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


#: Room for a worker, its database, and a package manager or a compiler in its sandbox.
_BYTES_A_JOB = 2**30
#: More at once mostly meet a provider's rate limit.
_MOST_REMOTE = 8
_CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Jobs:
    """Hires a crew on this machine."""

    #: None for as many as fit.
    asked: int | None
    progress: Progress

    @contextmanager
    def __call__(self, runs: Sequence[Cell], spending: Spending, left: int) -> Iterator[Executor]:
        instruments = [run.agent.instrument for run in runs]
        size = min(self.size(instruments, spending), left)

        def attempt(trial_id: TrialId) -> TrialOutcome:
            # The commands of several trials at once could not be followed.
            return runs[trial_id.arm].attempt(trial_id, spending, narrated=size == 1)

        with ExitStack() as stack:
            for agent in {id(run.agent): run.agent for run in runs}.values():
                stack.enter_context(agent.ready())
            if size == 1:
                yield InlineExecutor(attempt)
                return
            workers = stack.enter_context(closing(ForkExecutor(size, attempt)))
            paid = not all(instrument.scripted for instrument in instruments)
            yield FirstTrialAlone(workers) if paid and self.asked is None else workers

    def size(self, instruments: Sequence[AgentInfo], spending: Spending) -> int:
        models = [instrument for instrument in instruments if not instrument.scripted]
        if local := [m for m in models if (m.model or "").split(":")[0] not in get_args(Provider)]:
            if (self.asked or 1) > 1:
                self.progress.say(
                    f"One trial at a time, not {self.asked}: {local[0].model or local[0].agent} "
                    "answers one at a time, and the others would spend their budget in its queue."
                )
            return 1
        if self.asked:
            return self.asked
        if models and (spending.limits.turns or spending.limits.tokens or spending.limits.money):
            return 1  # the budget's end wastes every trial that is under way
        return min(machine_jobs(), _MOST_REMOTE) if models else machine_jobs()


@dataclass
class FirstTrialAlone:
    """Runs the first trial alone, so that a wrong key or model is paid for once."""

    executor: Executor
    size: int = 1

    def start(self, trial_id: TrialId) -> None:
        self.executor.start(trial_id)

    def wait(self) -> TrialOutcome:
        self.size = self.executor.size
        return self.executor.wait()


def machine_jobs(cgroup: Path = _CGROUP) -> int:
    """One for each core, as far as the free memory goes, within a container's limits."""
    bounds = [len(os.sched_getaffinity(0))]
    if free := re.search(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text()):
        bounds.append(int(free[1]) * 1024 // _BYTES_A_JOB)
    with suppress(OSError, ValueError):  # "max" is no limit
        bounds.append(int((cgroup / "memory.max").read_text()) // _BYTES_A_JOB)
    with suppress(OSError, ValueError):
        quota, period = map(int, (cgroup / "cpu.max").read_text().split())
        bounds.append(quota // period)
    return max(min(bounds), 1)
