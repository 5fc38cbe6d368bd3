"""Follows every process in a sandbox with ptrace, pausing each as it starts a program or exits.

No system call is stopped, so the cost is a few microseconds a process.
"""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Protocol

from decorbench.errors import DecorError, RefusalError
from decorbench.paths import disk_full
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.watchdog import ResourceWatchdog

_CONT, _GETEVENTMSG, _SEIZE, _LISTEN = 7, 0x4201, 0x4206, 0x4208
_FORK, _VFORK, _CLONE, _EXEC, _EXIT, _STOP = 1, 2, 3, 4, 6, 128
_EXITKILL = 1 << 20
_OPTIONS = _EXITKILL | sum(1 << event for event in (_FORK, _VFORK, _CLONE, _EXEC, _EXIT))
# __WALL | __WNOTHREAD: every tracee of this thread, and no child of any other thread.
_OWN_TRACEES = 0x40000000 | 0x20000000

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


class Observer(Protocol):
    """These methods are called on the watcher's thread, with the host's id for a process."""

    def born(self, pid: int) -> None:
        """The process or thread has just been created."""

    def executed(self, pid: int) -> None:
        """The process is paused before the first instruction of a new program."""

    def exiting(self, pid: int, exit_code: int) -> None:
        """The process is paused, and its parent does not know yet. This may be called twice."""


@contextmanager
def watching(sandbox: Sandbox, observer: Observer) -> Iterator[None]:
    """Watch the commands run in this block. The sandbox ends with it."""
    seized: Future[None] = Future()
    faults: list[Exception] = []
    thread = threading.Thread(target=_follow, args=(sandbox, observer, seized, faults), daemon=True)
    thread.start()
    try:
        seized.result()
        yield
    finally:
        sandbox.shut_down()
        thread.join()
    if faults:
        full = disk_full(faults[0]) if isinstance(faults[0], OSError) else None
        raise full or DecorError(f"the ledger failed: {faults[0]!r}") from faults[0]


def _follow(
    sandbox: Sandbox, observer: Observer, seized: Future[None], faults: list[Exception]
) -> None:
    if _ptrace(_SEIZE, sandbox.first_pid, None, _OPTIONS) != 0:
        cause = os.strerror(ctypes.get_errno())
        message = (
            f"generator calls cannot be counted, because ptrace was refused ({cause}).\n"
            "It needs kernel.yama.ptrace_scope at 0 or 1, and no debugger on the bench itself."
        )
        seized.set_exception(RefusalError(message))
        return
    seized.set_result(None)
    alive: set[int] = set()
    with suppress(ChildProcessError):  # raised when the last tracee is gone
        while True:
            pid, status = os.waitpid(-1, _OWN_TRACEES)
            try:
                _report(pid, status, observer)
            except Exception as fault:  # the sandbox cannot end unless this loop goes on
                faults.append(fault)
            if os.WIFSTOPPED(status):
                alive.add(pid)
                _enforce(sandbox.watchdog, pid, status, len(alive))
                _resume(pid, status)
            else:
                alive.discard(pid)


def _enforce(watchdog: ResourceWatchdog, pid: int, status: int, alive: int) -> None:
    """Each new process waits for the watcher, so this limit is exact, even for root."""
    if alive > watchdog.resource_limits.processes:
        watchdog.end("process limit")
    if watchdog.ended_by:
        # New processes could otherwise keep this thread from ever reaching the first one.
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    elif os.WSTOPSIG(status) == signal.SIGXFSZ:  # this is seen even if the program ignores it
        watchdog.note("file size limit")


def _report(pid: int, status: int, observer: Observer) -> None:
    event = status >> 16
    if not os.WIFSTOPPED(status):
        observer.exiting(pid, _exit_code(status))
    elif event == _STOP:
        observer.born(pid)
    elif event == _EXEC:
        observer.executed(pid)
    elif event == _EXIT:
        final = ctypes.c_ulong()
        if _ptrace(_GETEVENTMSG, pid, None, ctypes.byref(final)) == 0:
            observer.exiting(pid, _exit_code(final.value))


def _resume(pid: int, status: int) -> None:
    event, received = status >> 16, os.WSTOPSIG(status)
    if event == _STOP and received != signal.SIGTRAP:
        _ptrace(_LISTEN, pid, None, None)  # job control keeps it stopped until SIGCONT
    else:
        _ptrace(_CONT, pid, None, 0 if event else received)


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code
