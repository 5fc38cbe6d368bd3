"""Lists a folder, to tell later what has changed in it.

A sandbox may be writing in the folder meanwhile. So every step down goes through an open folder,
and no link can lead outside.
"""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

#: Anything deeper or longer than this could not be written back by its path.
_MAX_DEPTH = 100
_MAX_PATH_BYTES = 2000
_SECOND_NS = 10**9
#: File times come from a clock that ticks every few milliseconds.
_CLOCK_TICK_NS = 20_000_000
# These mean that a file was removed, replaced or locked. Any other error is the machine's.
_UNREADABLE = (
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EAGAIN,
    errno.ELOOP,
    errno.EINVAL,
    errno.EISDIR,
    errno.ENXIO,
    errno.EACCES,
)

#: It gets a path below the root and its entry. A folder that is left out is not entered.
LeaveOut = Callable[[str, os.DirEntry[str]], bool]


class Status(NamedTuple):
    """Any write changes `changed_ns`, which no sandbox can forge. A folder has only its mode."""

    mode: int
    inode: int = 0
    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


@dataclass(frozen=True)
class Listing:
    """Every file, link and folder below a root, by relative path and in no fixed order."""

    entries: dict[str, Status] = field(default_factory=dict)
    taken_ns: int = field(default_factory=time.time_ns, compare=False)

    @classmethod
    def of(cls, root: Path, leave_out: LeaveOut | None = None, stop_at: str = "") -> "Listing":
        """A folder below the root is listed as empty if it holds a file named `stop_at`."""
        listing = cls()
        entries = listing.entries

        def add_folder(name: str, parent: int | None, prefix: str) -> None:
            with _unless_unreadable(), _opened(name, parent, os.O_DIRECTORY) as folder:
                with os.scandir(folder) as found:
                    children = list(found)
                if prefix and stop_at and any(child.name == stop_at for child in children):
                    return
                for child in children:
                    path = prefix + child.name
                    if not (leave_out and leave_out(path, child)) and (status := _status(child)):
                        entries[path] = status
                        if stat.S_ISDIR(status.mode) and not is_too_deep(path):
                            add_folder(child.name, folder, f"{path}/")

        add_folder(str(root), None, "")
        return listing

    def changed_since(self, earlier: "Listing") -> set[str]:
        """The paths that were made, written or removed. A write in a folder does not change it."""
        if self.entries == earlier.entries:
            return set()
        return {path for path, _ in self.entries.items() ^ earlier.entries.items()}

    def files_changed_since(self, earlier: "Listing") -> set[str]:
        """Like `changed_since`, without the paths that only ever held a folder."""
        return {p for p in self.changed_since(earlier) if self._is_file(p) or earlier._is_file(p)}

    def unsettled(self) -> set[str]:
        """The files so new that another write could leave their times as they are listed."""

        def tick(status: Status) -> int:  # Some file systems keep only whole or even seconds.
            return _CLOCK_TICK_NS if status.changed_ns % _SECOND_NS else 2 * _SECOND_NS

        return {p for p, s in self.entries.items() if s.changed_ns + tick(s) >= self.taken_ns}

    def _is_file(self, path: str) -> bool:
        return path in self.entries and not self.entries[path].is_folder


def is_too_deep(folder: str) -> bool:
    """Whether a listing leaves out what this folder holds."""
    return folder.count("/") >= _MAX_DEPTH or len(os.fsencode(folder)) > _MAX_PATH_BYTES


def read_listed(root: Path, path: str, status: Status) -> bytes | None:
    """A link's target or a regular file's content. It is None for anything else, or once gone."""
    *steps, name = path.split("/")
    with _unless_unreadable(), ExitStack() as stack:
        folder = None
        for step in (str(root), *steps):
            folder = stack.enter_context(_opened(step, folder, os.O_DIRECTORY))
        if stat.S_ISLNK(status.mode):
            return os.fsencode(os.readlink(name, dir_fd=folder))
        if stat.S_ISREG(status.mode):
            return os.read(stack.enter_context(_opened(name, folder)), status.size)
    return None


def _status(entry: os.DirEntry[str]) -> Status | None:
    try:  # This runs for every file, and a context manager would double its cost.
        found = entry.stat(follow_symlinks=False)
    except OSError as error:
        if error.errno not in _UNREADABLE:
            raise
        return None
    if stat.S_ISDIR(found.st_mode):
        return Status(found.st_mode)
    return Status(found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


@contextmanager
def _opened(name: str, folder: int | None, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _unless_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNREADABLE:
            raise
