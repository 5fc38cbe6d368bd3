"""Forked processes that never outlive their parent. Trials and judges both run in them.

A fork costs milliseconds, and already has its parent's imports and data. No other thread may be
alive when one is made.
"""

import ctypes
import math
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import NoReturn

from decorbench.interrupts import interrupt_on_sigterm
from decorbench.linux import libc

_PR_SET_PDEATHSIG = 1
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)
_INTERRUPTED = 128 + signal.SIGTERM
_LOOK_SECONDS = 0.5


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
        # An interrupt must wait until the child is ready for it, or Python prints a traceback.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
        try:
            if (pid := os.fork()) == 0:
                _run_child(work, theirs, parent)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        # Both processes set the group, because either may run first.
        with suppress(ProcessLookupError):
            os.setpgid(pid, pid)
        theirs.close()
        return cls(pid, ours)

    def was_killed(self) -> bool:
        """Whether a fork that has closed its pipe was ended by a signal, and not by its work."""
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            if end := os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
                if end.si_code == os.CLD_EXITED:
                    return end.si_status == _INTERRUPTED
                return end.si_status in (signal.SIGKILL, signal.SIGALRM)
            time.sleep(0.005)
        return False

    def kill(self) -> str:
        """End it and all that it started. Returns how it ended, as in "exited with 0"."""
        self.connection.close()
        os.killpg(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return f"was killed by signal {-code}" if code < 0 else f"exited with {code}"


def first_to_answer(forks: Collection[Fork], seconds: float = math.inf) -> Fork | None:
    """Wait until a fork has sent something or has ended. A pause of this process is not counted."""
    while seconds > 0:
        if ready := wait([fork.connection for fork in forks], min(seconds, _LOOK_SECONDS)):
            return next(fork for fork in forks if fork.connection in ready)
        seconds -= _LOOK_SECONDS
        for fork in forks:
            os.kill(fork.pid, signal.SIGCONT)  # one that was left stopped would never answer
    return None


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


def _run_child(work: Callable[[Connection], None], connection: Connection, parent: int) -> NoReturn:
    try:
        die_with(parent)
        # In a group of its own, the child gets Ctrl-C only once, through its parent.
        os.setpgid(0, 0)
        interrupt_on_sigterm()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _INTERRUPTS)
        work(connection)
    except KeyboardInterrupt:
        os._exit(_INTERRUPTED)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
