"""Notices what reaches a sandbox from outside: a signal to one of its processes, or a pause."""

import os
import signal
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from decorbench.faults import DisturbedError
from decorbench.sandbox.process import Process

DIED_AT_START = "the sandbox died as it started."

#: The deaths that follow a kill from inside come within this time of it, or of one another.
_OWN_KILL_SECONDS = 1.0
#: The bench looks at the clock ten times a second, so a longer gap means that it did not run.
_GAP_SECONDS = 1.0
#: After a longer pause, a program's own timeouts may have fired.
_HARMFUL_GAP_SECONDS = 5.0

#: What `signal_filter` tells the watcher: a SIGKILL is being sent, one may come at any later time,
#: or a thread begins to wait for a signal.
KILLS_NOW, KILLS_LATER, AWAITS_SIGNAL = 1, 2, 3
#: For each machine, its audit code, and the numbers of kill, tkill, tgkill, prctl and sigtimedwait.
_SYSTEM_CALLS = {
    "x86_64": (0xC000003E, 62, 200, 234, 157, 128),
    "aarch64": (0xC00000B7, 129, 130, 131, 167, 137),
}
_PIDFD_SEND_SIGNAL, _PR_SET_PDEATHSIG = 424, 1
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _TRACE = 0x7FFF0000, 0x7FF00000


class Disturbances:
    """One sandbox's. Any thread may use it."""

    def __init__(self) -> None:
        #: Whether a command is running, which a pause may disturb.
        self.is_busy = False
        self._cause: str | None = None
        # On another machine nothing reports a kill from inside, so every kill may be one.
        self._own_kills_until = 0.0 if os.uname().machine in _SYSTEM_CALLS else float("inf")
        self._lock = threading.Lock()
        self._last_look = _clocks()
        self._paused_seconds = 0.0

    def expect_kills(self, seconds: float = _OWN_KILL_SECONDS) -> None:
        """The bench, or a process in the sandbox, is about to send SIGKILL."""
        self._own_kills_until = max(self._own_kills_until, time.monotonic() + seconds)

    def killed(self, name: str) -> None:
        """A process died of SIGKILL, which does not say who sent it."""
        if time.monotonic() < self._own_kills_until:
            self.expect_kills()
        else:
            self._note(
                f"{name} was killed from outside its sandbox, by an operator or for want of "
                "memory. If memory ran out, lower --jobs."
            )

    def signalled(self, name: str, number: int) -> None:
        self._note(f"{name} was sent signal {number} from outside its sandbox.")

    def reached_ulimit(self, size: int) -> None:
        self._note(f"a file reached this machine's limit of {size:,} bytes. Check `ulimit -a`.")

    def paused_seconds(self) -> float:
        """How long the bench has been kept from running. No time limit counts that."""
        with self._lock:
            (running, total), self._last_look = self._last_look, _clocks()
            if (gap := self._last_look[0] - running) > _GAP_SECONDS:
                self._paused_seconds += gap
            if (gap := self._last_look[1] - total) > _HARMFUL_GAP_SECONDS and self.is_busy:
                self._note(f"the bench or its machine was paused for {gap:.0f} s in a command.")
            return self._paused_seconds

    def require_none(self) -> None:
        if self._cause:
            raise DisturbedError(self._cause)

    def _note(self, cause: str) -> None:
        self._cause = self._cause or cause


@contextmanager
def disturbed_if_it_dies(first_pid: int) -> Iterator[None]:
    """Around the setting up of a sandbox, where any step fails once its first process is gone."""
    try:
        yield
    except Exception:
        if Process(first_pid).argv:
            raise
        raise DisturbedError(DIED_AT_START) from None


def _clocks() -> tuple[float, float]:
    """Only the second goes on while the machine is suspended."""
    return time.monotonic(), time.clock_gettime(time.CLOCK_BOOTTIME)


@contextmanager
def signal_filter() -> Iterator[int]:
    """A descriptor for bubblewrap's --seccomp, whose program forbids nothing.

    It pauses a process for the watcher before it sends SIGKILL or waits for a signal. In a process
    that nobody watches, those calls would fail.
    """
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(_filter_program())
        yield reading


@cache
def _filter_program() -> bytes:
    def instruction(code: int, value: int, skip_if_unequal: int = 0) -> bytes:
        return struct.pack("HBBI", code, 0, skip_if_unequal, value)

    def rule(report: int, *conditions: tuple[int, int]) -> list[bytes]:
        """Each condition is an offset in `struct seccomp_data`, and the value that it must hold."""
        program = [instruction(_RETURN, _TRACE | report)]
        for offset, value in reversed(conditions):
            test = instruction(_JUMP_IF_EQUAL, value, skip_if_unequal=len(program))
            program = [instruction(_LOAD, offset), test, *program]
        return program

    rules: list[bytes] = []
    if found := _SYSTEM_CALLS.get(os.uname().machine):
        machine, kill, tkill, tgkill, prctl, sigtimedwait = found
        number, native, first, second, third = 0, (4, machine), 16, 24, 32
        senders = (kill, second), (tkill, second), (tgkill, third), (_PIDFD_SEND_SIGNAL, second)
        for call, argument in senders:
            rules += rule(KILLS_NOW, (number, call), native, (argument, signal.SIGKILL))
        at_parents_death = (first, _PR_SET_PDEATHSIG), (second, signal.SIGKILL)
        rules += rule(KILLS_LATER, (number, prctl), native, *at_parents_death)
        rules += rule(AWAITS_SIGNAL, (number, sigtimedwait), native)
    return b"".join((*rules, instruction(_RETURN, _ALLOW)))
