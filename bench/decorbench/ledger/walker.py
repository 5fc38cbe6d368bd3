"""Finds the app's own files, and never leaves the app, even while something rearranges it."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from decorbench.ledger.inotify import Inotify

#: What lies under so many folders, or under so long a path, could not be put back to be probed.
DEEPEST = 100
LONGEST = 2000
#: An app with fewer files is walked whole each time, which takes about a millisecond.
_WORTH_LISTENING = 250

_UNWATCHED_FOLDER = re.compile(
    r"node_modules|__pycache__|\.(.*cache|venv|git|npm|turbo|hypothesis)"
)
_UNWATCHED_FILES = (
    *(".log", "nohup.out", ".pyc", ".eslintcache", ".tsbuildinfo", ".coverage"),
    *(
        name + part
        for name in (".db", ".sqlite", ".sqlite3")
        for part in ("", "-journal", "-wal", "-shm")
    ),
)
# Removed, replaced or locked by the agent. Any other fault, such as a full disk, is the bench's.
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
_VIRTUAL_ENVIRONMENT = "pyvenv.cfg"
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class DirEntry(NamedTuple):
    """A name in a folder that stays open until the next sight is asked for."""

    path: str
    name: str
    folder: int
    status: os.stat_result

    def read(self) -> bytes | None:
        """A link's target or a file's content. None where the agent has taken it away."""
        with _unless_unreadable():
            if stat.S_ISLNK(self.status.st_mode):
                return os.fsencode(os.readlink(self.name, dir_fd=self.folder))
            with _opened(self.name, self.folder) as file:
                return os.read(file, self.status.st_size)
        return None


def is_too_deep(folder: str) -> bool:
    return folder.count("/") >= DEEPEST or len(os.fsencode(folder)) > LONGEST


class Walker:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._notices: Inotify | None = None
        self._environments: set[str] = set()

    def survey(self, known: int) -> tuple[set[str] | None, Iterator[DirEntry]]:
        """The paths that may have changed since the last survey (None: all), and those found."""
        if not self._notices and known >= _WORTH_LISTENING:
            self._notices = Inotify()
        touched = self._notices.touched() if self._notices else None
        if touched is not None and len(touched) < known // 4 and all(map(self._is_plain, touched)):
            return touched, self.visit(touched)
        if self._notices:
            self._notices.forget_folders()
        self._environments.clear()
        return None, self._walk(str(self._root), None, "")

    def _is_plain(self, path: str) -> bool:
        """Whether it is enough to look at this path alone."""
        if path.endswith(_VIRTUAL_ENVIRONMENT) or path.startswith(tuple(self._environments)):
            return False
        with _unless_unreadable():
            status = (self._root / path).lstat()
            return stat.S_ISREG(status.st_mode) and status.st_nlink == 1
        return True

    def visit(self, paths: Iterable[str]) -> Iterator[DirEntry]:
        """Those of the paths that exist, and that lie behind no link."""
        for path in sorted(p for p in paths if not p.endswith(_UNWATCHED_FILES)):
            *steps, name = path.split("/")
            with _unless_unreadable(), ExitStack() as stack:
                folder = stack.enter_context(_opened(str(self._root), None, os.O_DIRECTORY))
                for step in steps:
                    folder = stack.enter_context(_opened(step, folder, os.O_DIRECTORY))
                yield DirEntry(path, name, folder, os.lstat(name, dir_fd=folder))

    def _walk(self, name: str, parent: int | None, prefix: str) -> Iterator[DirEntry]:
        with _unless_unreadable(), _opened(name, parent, os.O_DIRECTORY) as folder:
            if self._notices:
                self._notices.listen(folder, prefix)
            with os.scandir(folder) as listing:
                children = list(listing)
            if prefix and any(child.name == _VIRTUAL_ENVIRONMENT for child in children):
                self._environments.add(prefix)
                return
            for child in children:
                if status := _status_if_watched(child):
                    path = prefix + child.name
                    yield DirEntry(path, child.name, folder, status)
                    if stat.S_ISDIR(status.st_mode) and not is_too_deep(path):
                        yield from self._walk(child.name, folder, f"{path}/")


def _status_if_watched(child: os.DirEntry[str]) -> os.stat_result | None:
    try:
        if _is_folder(child):
            is_left_out = bool(_UNWATCHED_FOLDER.fullmatch(child.name))
        else:
            is_left_out = child.name.endswith(_UNWATCHED_FILES)
        return None if is_left_out else child.stat(follow_symlinks=False)
    except OSError as error:
        if error.errno not in _UNREADABLE:
            raise
        return None


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # a link that goes round in a circle
        return False


@contextmanager
def _opened(name: str, folder: int | None, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(name, _FLAGS | flags, dir_fd=folder)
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
