"""Hears from inotify which files were touched, so that a snapshot need not look at them all."""

import ctypes
import fcntl
import os
import struct
import termios
from collections.abc import Iterator
from weakref import finalize

_MODIFY, _ATTRIB, _CLOSE_WRITE, _OPEN = 0x2, 0x4, 0x8, 0x20
_MOVED, _CREATE, _DELETE = 0xC0, 0x100, 0x200
_OVERFLOW, _IS_FOLDER = 0x4000, 0x40000000
# Opening counts, because a write through mmap sends no notice.
_WANTED = _MODIFY | _ATTRIB | _CLOSE_WRITE | _OPEN | _MOVED | _CREATE | _DELETE
_HEADER = struct.Struct("iIII")

_libc = ctypes.CDLL(None)


class Inotify:
    """Says that it does not know whenever it cannot be sure, as where inotify is used up."""

    def __init__(self) -> None:
        self._descriptor: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._prefixes: dict[int, str] = {}
        self._is_deaf = self._descriptor < 0
        if not self._is_deaf:
            finalize(self, os.close, self._descriptor)

    def forget_folders(self) -> None:
        self._prefixes.clear()

    def listen(self, folder: int, prefix: str) -> None:
        """Call it with an open folder before listing that, so that no change falls between."""
        watch = _libc.inotify_add_watch(self._descriptor, b"/proc/self/fd/%d" % folder, _WANTED)
        self._is_deaf |= watch < 0
        self._prefixes[watch] = prefix

    def touched(self) -> set[str] | None:
        """The files that may have changed since the last call, or None if any may have."""
        if self._is_deaf:
            return None
        paths: set[str] = set()
        is_sure = bool(self._prefixes)
        for watch, what, name in self._read():
            if what & (_IS_FOLDER | _OVERFLOW):
                is_sure &= bool(what & _OPEN)
            elif name and watch in self._prefixes:
                path = self._prefixes[watch] + name
                # Written and then deleted, it may have been a hard link to another file.
                is_sure &= not (what & _DELETE and path in paths)
                paths.add(path)
        return paths if is_sure else None

    def _read(self) -> Iterator[tuple[int, int, str]]:
        # All that waits now and no more, so that a busy writer cannot keep it here.
        [waiting] = struct.unpack("i", fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)))
        data, place = os.read(self._descriptor, waiting) if waiting else b"", 0
        while place < len(data):
            watch, what, _, size = _HEADER.unpack_from(data, place)
            place += _HEADER.size + size
            yield watch, what, os.fsdecode(data[place - size : place].rstrip(b"\0"))
