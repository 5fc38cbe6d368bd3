"""Holds a sandbox to its allowance, with no privilege and no cgroup.

The kernel enforces what it can. It has no limit on what several processes hold or write
together, so those are watched, and the whole sandbox is ended: the one way to stop them at once.
"""

import os
import re
import resource
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from decorbench.errors import DecorError
from decorbench.paths import no_room
from decorbench.sandbox.limits import MB, Limit, ResourceLimits
from decorbench.sandbox.spec import IN_MEMORY
from decorbench.sandbox.usage import Processes, Storage, Stored

_TICK_SECONDS = 0.1


class ResourceWatchdog:
    def __init__(self, resource_limits: ResourceLimits, kill: Callable[[], None]) -> None:
        self.resource_limits = resource_limits
        #: Each limit that was met, and what it allowed.
        self.reached: dict[Limit, int] = {}
        self.ended_by: Limit | None = None
        #: Why it ended the sandbox, where that was the machine's fault.
        self.fault: DecorError | None = None
        self._kill = kill
        self._storage: Storage | None = None
        self._measuring = threading.Lock()
        self._stopped = threading.Event()
        self._held = ExitStack()
        self._threads: list[threading.Thread] = []

    def start(self, first_pid: int, folders: Sequence[Path], older: Path) -> None:
        """Watch the sandbox, and what it changes in the host's `folders` after the file `older`."""
        proc, *in_memory = (self._hold(first_pid, place) for place in ("/proc", *IN_MEMORY))
        self._storage = Storage(proc, in_memory, folders, older)
        _restrict(first_pid, self.resource_limits)
        # Two threads, so that a long search of the disk never delays a look at the memory.
        for check in (lambda: self._check_processes(Processes(proc)), self.check_storage):
            self._threads.append(threading.Thread(target=self._repeat, args=(check,), daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        self._storage = None
        self._held.close()

    def note(self, limit: Limit) -> None:
        self.reached[limit] = self.resource_limits.of(limit)

    def end(self, limit: Limit) -> None:
        if not self.ended_by:
            self.note(limit)
            self.ended_by = limit
            self._kill()

    def check_storage(self) -> None:
        if not self._storage:
            return
        allowed = Stored(self.resource_limits.disk_mb * MB, self.resource_limits.files)
        with self._measuring:
            excess = self._storage.measure(allowed).beyond(allowed)
        if excess.size or excess.files:
            self.end("disk limit" if excess.size else "file count limit")
        elif not self.ended_by and (folder := self._storage.full_disk()):
            # What failed for want of room must not be taken for the agent's failure.
            self.fault = DecorError(no_room(folder))
            self._kill()

    def _hold(self, first_pid: int, place: str) -> Path:
        """A way to one of the sandbox's folders that no `chmod` inside can close."""
        descriptor = os.open(f"/proc/{first_pid}/root{place}", os.O_PATH)
        self._held.callback(os.close, descriptor)
        return Path(f"/proc/self/fd/{descriptor}")

    def _check_processes(self, processes: Processes) -> None:
        if processes.outnumber(self.resource_limits.processes):
            self.end("process limit")
        elif processes.hold_more_than(self.resource_limits.memory_mb):
            self.end("memory limit")

    def _repeat(self, check: Callable[[], None]) -> None:
        while not self._stopped.wait(_TICK_SECONDS) and not (self.ended_by or self.fault):
            try:
                check()
            except OSError as error:  # nothing may run unwatched
                self.fault = DecorError(f"the sandbox's limits could not be checked: {error}")
                self._kill()


def _restrict(first_pid: int, resource_limits: ResourceLimits) -> None:
    """Set what every process in the sandbox inherits."""
    limits = {resource.RLIMIT_FSIZE: resource_limits.file_mb * MB, resource.RLIMIT_CORE: 0}
    # Before Linux 5.14 this counted the user's processes outside the sandbox too.
    if [*map(int, re.findall(r"\d+", os.uname().release)[:2])] >= [5, 14]:
        # Above the allowance, so that it is the guard that stops them, and can say why.
        limits[resource.RLIMIT_NPROC] = 2 * resource_limits.processes
    for kind, most in limits.items():
        _, inherited = resource.prlimit(first_pid, kind)
        most = most if inherited == resource.RLIM_INFINITY else min(most, inherited)
        resource.prlimit(first_pid, kind, (most, most))
    # If the machine runs out of memory first, the kernel takes these processes before any other.
    with suppress(OSError):
        Path(f"/proc/{first_pid}/oom_score_adj").write_text("1000")
