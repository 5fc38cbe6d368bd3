"""Follows every process in a sandbox with ptrace, pausing each as it starts a program or exits.

No system call is stopped unless it sends SIGKILL, so the cost is a few microseconds a process.
"""

import ctypes
import errno
import math
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Protocol

from decorbench.errors import DecorError, RefusalError
from decorbench.faults import as_bench_error
from decorbench.linux import libc
from decorbench.sandbox.disturbances import KILLS_LATER, Disturbances
from decorbench.sandbox.process import Process
from decorbench.sandbox.sandbox import Sandbox, SandboxDiedError
from decorbench.sandbox.watchdog import ResourceWatchdog

_CONT, _GETEVENTMSG, _GETSIGINFO, _SEIZE, _LISTEN = 7, 0x4201, 0x4202, 0x4206, 0x4208
_FORK, _VFORK, _CLONE, _EXEC, _EXIT, _SECCOMP, _STOP = 1, 2, 3, 4, 6, 7, 128
_EXITKILL = 1 << 20
_OPTIONS = _EXITKILL | sum(1 << event for event in (_FORK, _VFORK, _CLONE, _EXEC, _EXIT, _SECCOMP))
# __WALL | __WNOTHREAD: every tracee of this thread, and no child of any other thread.
_OWN_TRACEES = 0x40000000 | 0x20000000

#: SI_USER and SI_TKILL.
_SENT_BY_A_PROCESS = (0, -6)
_HARMLESS_SIGNALS = {
    number
    for number in signal.Signals
    if number.name in ("SIGCHLD", "SIGCONT", "SIGURG", "SIGWINCH")
}


def _ptrace(request: int, pid: int, address: None, data: object) -> int:
    """Each argument is as wide as a pointer, and ctypes would pass a bare number as an int."""
    word = ctypes.c_long(data) if isinstance(data, int) else data
    return int(libc().ptrace(ctypes.c_long(request), ctypes.c_long(pid), address, word))


class Observer(Protocol):
    """These methods are called on the watcher's thread, with the host's id for a process."""

    def born(self, pid: int) -> None:
        """The process or thread has just been created."""

    def executed(self, pid: int) -> None:
        """The process is paused before the first instruction of a new program."""

    def exiting(self, pid: int, exit_code: int) -> None:
        """The process is paused, and its parent does not know yet. This may be called twice."""


@contextmanager
def watching(sandbox: Sandbox, observer: Observer | None = None) -> Iterator[None]:
    """Watch the commands run in this block. The sandbox ends with it.

    Raises DisturbedError if one of its processes was killed from outside.
    """
    seized: Future[None] = Future()
    faults: list[Exception] = []
    thread = threading.Thread(target=_follow, args=(sandbox, observer, seized, faults), daemon=True)
    thread.start()
    try:
        seized.result()
        yield
    except DecorError:
        sandbox.disturbances.require_none()  # the cause of the other error, if there is one
        raise
    finally:
        sandbox.shut_down()
        thread.join()
    sandbox.disturbances.require_none()
    if faults:
        is_expected = isinstance(faults[0], OSError | DecorError)
        fault = as_bench_error(faults[0]) if is_expected else None
        raise fault or DecorError(f"the ledger failed: {faults[0]!r}") from faults[0]


def _follow(
    sandbox: Sandbox, observer: Observer | None, seized: Future[None], faults: list[Exception]
) -> None:
    if _ptrace(_SEIZE, sandbox.first_pid, None, _OPTIONS) != 0:
        cause = os.strerror(ctypes.get_errno())
        message = (
            f"generator calls cannot be counted, because ptrace was refused ({cause}).\n"
            "It needs kernel.yama.ptrace_scope at 0 or 1, and no debugger on the bench itself."
        )
        is_gone = ctypes.get_errno() == errno.ESRCH or not Process(sandbox.first_pid).argv
        seized.set_exception(
            SandboxDiedError("the sandbox died.") if is_gone else RefusalError(message)
        )
        return
    # A database server was started before. Only the signals that it gets are of interest.
    servers = {child.pid: child.name for child in Process(sandbox.first_pid).children()}
    for pid in servers:
        _ptrace(_SEIZE, pid, None, 1 << _SECCOMP)
    seized.set_result(None)
    alive: set[int] = set()
    with suppress(ChildProcessError):  # raised when the last tracee is gone
        while True:
            pid, status = os.waitpid(-1, _OWN_TRACEES)
            try:
                _note_signals(sandbox.disturbances, pid, status, servers.get(pid))
                if observer and pid not in servers:
                    _report(pid, status, observer)
            except Exception as fault:  # the sandbox cannot end unless this loop goes on
                faults.append(fault)
            if os.WIFSTOPPED(status):
                alive.add(pid)
                _enforce(sandbox.watchdog, pid, status, len(alive))
                _resume(pid, status)
            else:
                alive.discard(pid)


def _note_signals(disturbances: Disturbances, pid: int, status: int, server: str | None) -> None:
    event = status >> 16
    if not os.WIFSTOPPED(status):
        if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL:
            disturbances.killed(server or "a process")
    elif event == _SECCOMP and _event_message(pid) == KILLS_LATER:
        disturbances.expect_kills(math.inf)
    elif event == _SECCOMP:
        disturbances.expect_kills()
    elif event == _EXIT and _event_message(pid) == signal.SIGKILL:
        disturbances.killed(Process(pid).name)
    elif not event and _ptrace(_GETSIGINFO, pid, None, info := (ctypes.c_int * 32)()) == 0:
        number, _, code, _, sender, _, child_status = info[:7]
        if server and (number, code, child_status) == (
            signal.SIGCHLD,
            os.CLD_KILLED,
            signal.SIGKILL,
        ):
            disturbances.killed(server)
        # A process sent it, and one that has no id in the sandbox.
        elif code in _SENT_BY_A_PROCESS and not sender and number not in _HARMLESS_SIGNALS:
            disturbances.signalled(Process(pid).name, number)


def _event_message(pid: int) -> int | None:
    message = ctypes.c_ulong()
    return message.value if _ptrace(_GETEVENTMSG, pid, None, ctypes.byref(message)) == 0 else None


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
    elif event == _EXIT and (final := _event_message(pid)) is not None:
        observer.exiting(pid, _exit_code(final))


def _resume(pid: int, status: int) -> None:
    event, received = status >> 16, os.WSTOPSIG(status)
    if event == _STOP and received != signal.SIGTRAP:
        _ptrace(_LISTEN, pid, None, None)  # job control keeps it stopped until SIGCONT
    else:
        _ptrace(_CONT, pid, None, 0 if event else received)


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code
