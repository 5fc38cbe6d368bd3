"""The kernel's ptrace interface, as far as the watcher needs it."""

import ctypes
import os
import signal
from typing import NamedTuple

from decorbench.linux import libc

#: The events at which a traced process stops.
FORK, VFORK, CLONE, EXEC, EXIT, SECCOMP, STOP = 1, 2, 3, 4, 6, 7, 128
#: SIGTRAP with its top bit set, which marks a stop at the start or the end of a system call.
SYSTEM_CALL = 0x85

_PEEKDATA, _CONT, _SYSCALL, _SEIZE, _LISTEN = 2, 7, 24, 0x4206, 0x4208
_GETEVENTMSG, _GETSIGINFO, _GET_SYSCALL_INFO = 0x4201, 0x4202, 0x420E
_TRACESYSGOOD, _EXITKILL = 1, 1 << 20
_EVENTS = sum(1 << event for event in (FORK, VFORK, CLONE, EXEC, EXIT, SECCOMP))
# __WALL | __WNOTHREAD: every tracee of this thread, and no child of any other thread.
_OWN_TRACEES = 0x40000000 | 0x20000000
#: SI_USER and SI_TKILL.
_SENT_BY_A_PROCESS = (0, -6)


class SignalInfo(NamedTuple):
    """The start of a `siginfo_t`."""

    number: int
    error: int
    code: int
    padding: int
    sender: int

    @property
    def is_from_outside(self) -> bool:
        """Whether a process sent it, and one that has no id in the receiver's namespace."""
        return self.code in _SENT_BY_A_PROCESS and not self.sender


def seize(pid: int) -> None:
    """Trace a process and all that it starts. Only this thread can use the functions below."""
    if _request(_SEIZE, pid, 0, _EVENTS | _TRACESYSGOOD | _EXITKILL) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def wait() -> tuple[int, int]:
    """The next process to stop or end, and its status. Raises ChildProcessError after the last."""
    return os.waitpid(-1, _OWN_TRACEES)


def resume(pid: int, status: int, *, stop_at_calls: bool = False) -> None:
    event, received = status >> 16, os.WSTOPSIG(status)
    if event == STOP and received != signal.SIGTRAP:
        _request(_LISTEN, pid, 0, 0)  # job control keeps it stopped until SIGCONT
    else:
        delivered = 0 if event or received == SYSTEM_CALL else received
        _request(_SYSCALL if stop_at_calls else _CONT, pid, 0, delivered)


def event_message(pid: int) -> int | None:
    message = ctypes.c_ulong()
    return None if _request(_GETEVENTMSG, pid, 0, ctypes.addressof(message)) else message.value


def arriving_signal(pid: int) -> SignalInfo | None:
    info = (ctypes.c_int * 32)()
    return None if _request(_GETSIGINFO, pid, 0, ctypes.addressof(info)) else SignalInfo(*info[:5])


def signal_at(pid: int, address: int) -> SignalInfo:
    """Read a `siginfo_t` from the process's memory."""
    offsets = range(0, 4 * len(SignalInfo._fields), 4)
    return SignalInfo(*(_request(_PEEKDATA, pid, address + offset, 0) for offset in offsets))


def second_argument(pid: int) -> int:
    """The second argument of the system call that a seccomp filter has stopped."""
    return _system_call(pid)[5]


def returned_value(pid: int) -> int:
    """At the start of a system call this is the call's number, which is never negative."""
    return _system_call(pid)[3]


def _system_call(pid: int) -> list[int]:
    """The words of a `struct ptrace_syscall_info`. They are all 0 before Linux 5.3."""
    info = (ctypes.c_long * 11)()
    _request(_GET_SYSCALL_INFO, pid, ctypes.sizeof(info), ctypes.addressof(info))
    return list(info)


def _request(*arguments: int) -> int:
    """Each argument is as wide as a pointer, and ctypes would pass a bare number as an int."""
    return int(libc().ptrace(*map(ctypes.c_long, arguments)))
