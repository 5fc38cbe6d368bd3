"""Asks the kernel what was touched, so that the ledger need not check every file each time.

`inotify_simple` would do, but it starts a process to find libc and parses events half as fast.
"""

import os
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from weakref import finalize

from decorbench.linux import fcntl, libc, termios

# The event masks of <sys/inotify.h>.
_MODIFY, _ATTRIB, _CLOSE_WRITE, _OPEN = 0x2, 0x4, 0x8, 0x20
_MOVED, _CREATE, _DELETE, _MOVED_ITSELF = 0xC0, 0x100, 0x200, 0x800
_OVERFLOW, _IS_FOLDER = 0x4000, 0x40000000
_WRITES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE
_EVENT_HEADER = struct.Struct("iIII")


class _Inotify:
    def __init__(self) -> None:
        self._descriptor: int = libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        #: The user may have run out of watches, and nothing can then be concluded.
        self.has_failed = self._descriptor < 0
        if not self.has_failed:
            finalize(self, os.close, self._descriptor)

    def watch(self, folder: bytes, events: int) -> int:
        number: int = libc().inotify_add_watch(self._descriptor, folder, events)
        self.has_failed |= number < 0
        return number

    def events(self) -> Iterator[tuple[int, int, str]]:
        """Each event's watch, mask and name."""
        # Read only what is queued now, so that a busy writer cannot keep this loop going.
        [waiting] = struct.unpack("i", fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)))
        data, offset = os.read(self._descriptor, waiting) if waiting else b"", 0
        while offset < len(data):
            watch, mask, _, size = _EVENT_HEADER.unpack_from(data, offset)
            offset += _EVENT_HEADER.size + size
            yield watch, mask, os.fsdecode(data[offset - size : offset].rstrip(b"\0"))


class TouchedFiles:
    """Reports which files of an app may have changed."""

    def __init__(self) -> None:
        self._inotify = _Inotify()
        self._prefixes: dict[int, str] = {}

    def forget_folders(self) -> None:
        self._prefixes.clear()

    def watch_folder(self, folder: int, prefix: str) -> None:
        """Watch an open folder. Call this before listing it, so that no change is missed."""
        # Opening counts as touching, because a write through mmap sends no event.
        watch = self._inotify.watch(b"/proc/self/fd/%d" % folder, _WRITES | _OPEN)
        self._prefixes[watch] = prefix

    def touched(self) -> set[str] | None:
        """The files that may have changed since the last call, or None if that is unknown."""
        if self._inotify.has_failed:
            return None
        paths: set[str] = set()
        is_complete = bool(self._prefixes)
        for watch, mask, name in self._inotify.events():
            if mask & (_IS_FOLDER | _OVERFLOW):
                is_complete &= bool(mask & _OPEN)
            elif name and watch in self._prefixes:
                path = self._prefixes[watch] + name
                # A file that was written and deleted may have been a hard link to another file.
                is_complete &= not (mask & _DELETE and path in paths)
                paths.add(path)
        return paths if is_complete else None


class WriteDetector:
    """Tells whether anything was written in some folders since it was made."""

    def __init__(self, folders: Collection[bytes]) -> None:
        self._inotify = _Inotify()
        self._is_in_doubt = len(folders) > _most_watches()
        for folder in () if self._is_in_doubt else folders:
            self._inotify.watch(folder, _WRITES | _MOVED_ITSELF)

    def may_have_been_written(self) -> bool:
        self._is_in_doubt |= self._inotify.has_failed or any(self._inotify.events())
        return self._is_in_doubt


@cache
def _most_watches() -> int:
    """A trial on each core takes a quarter of the user's watches at most. The apps need some."""
    with suppress(OSError):
        allowed = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        return allowed // (4 * (os.cpu_count() or 1))
    return 0
