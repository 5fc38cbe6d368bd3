"""Forked processes that never outlive their parent. Trials and judges both run in them.

A fork costs milliseconds, and already has its parent's imports and data. No other thread may be
alive when one is made.
"""

import ctypes
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from decorbench.linux import libc

_PR_SET_PDEATHSIG = 1
_INTERRUPTED = 128 + signal.SIGTERM


@dataclass(frozen=True)
class Fork:
    pid: int
    #: The parent's end of a pipe. The work is given the other end.
    connection: Connection

    @classmethod
    def start(cls, work: Callable[[Connection], None]) -> "Fork":
        """Run `work` in a new process, in which SIGTERM raises KeyboardInterrupt."""
        ours, theirs = Pipe()
        parent = os.getpid()
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            _run_child(work, theirs, parent)
        # Both processes set the group, because either may run first.
        with suppress(ProcessLookupError):
            os.setpgid(pid, pid)
        theirs.close()
        return cls(pid, ours)

    def was_killed(self) -> bool:
        """Whether a fork that has closed its pipe died of SIGKILL, or was told to stop."""
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            if end := os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
                status = end.si_code, end.si_status
                return status in ((os.CLD_KILLED, signal.SIGKILL), (os.CLD_EXITED, _INTERRUPTED))
            time.sleep(0.005)
        return False

    def kill(self) -> str:
        """End it and all that it started. Returns how it ended, as in "exited with 0"."""
        self.connection.close()
        os.killpg(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return f"was killed by signal {-code}" if code < 0 else f"exited with {code}"


def stop(forks: Iterable[Fork], grace_seconds: float) -> None:
    """Interrupt the forks, give them time to clean up, and kill what is left."""
    forks = list(forks)
    try:
        for fork in forks:
            os.kill(fork.pid, signal.SIGTERM)
        deadline = time.monotonic() + grace_seconds
        for fork in forks:
            with suppress(EOFError, OSError):  # the pipe closes when the fork exits
                while (left := deadline - time.monotonic()) > 0 and fork.connection.poll(left):
                    fork.connection.recv_bytes()
    finally:
        for fork in forks:
            fork.kill()


def die_with(parent: int) -> None:
    """Have the kernel kill this process when its parent ends, even by kill -9."""
    libc().prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # the parent has already ended
        os._exit(1)


def interrupt_on_sigterm() -> None:
    """The first SIGTERM raises KeyboardInterrupt. Later ones must not cut the cleanup short."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)


def _run_child(work: Callable[[Connection], None], connection: Connection, parent: int) -> NoReturn:
    try:
        die_with(parent)
        # In a group of its own, the child gets Ctrl-C only once, through its parent.
        os.setpgid(0, 0)
        interrupt_on_sigterm()
        work(connection)
    except KeyboardInterrupt:
        os._exit(_INTERRUPTED)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
