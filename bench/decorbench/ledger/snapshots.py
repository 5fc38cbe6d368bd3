"""Takes snapshots of the app's own files, and never reads outside the app, even as it changes."""

import errno
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from decorbench.ledger.files import Changes, FileEntry, Store, applied
from decorbench.ledger.inotify import TouchedFiles

#: One trial adds at most this many bytes to the store.
STORE_LIMIT = 256 * 2**20
#: A file's content is not kept if it needs more than an eighth of the bytes that are left.
_LARGEST_SHARE = 8
#: Each line is held in memory to find its author, so it counts as this many extra bytes.
_BYTES_PER_LINE = 32
_SQLITE_HEADER = b"SQLite format 3\0"
# File times come from a clock that ticks every few milliseconds. A file that changed this close to
# a scan may change again and keep the same times.
_CLOCK_TICK_NS = 20_000_000
#: Anything deeper or longer than this could not be written back for probing.
_MAX_DEPTH = 100
_MAX_PATH_BYTES = 2000
#: A smaller app is walked whole each time, which takes about a millisecond.
_INOTIFY_MIN_FILES = 250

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
# These mean that the agent removed, replaced or locked a file. Any other error is the bench's.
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


class DirEntry(NamedTuple):
    """A name in a folder. The folder stays open only until the walker yields its next entry."""

    path: str
    name: str
    folder: int
    status: os.stat_result

    def read(self) -> bytes | None:
        """A link's target or a file's content, or None if the agent has removed it."""
        with _unless_unreadable():
            if stat.S_ISLNK(self.status.st_mode):
                return os.fsencode(os.readlink(self.name, dir_fd=self.folder))
            with _opened(self.name, self.folder) as file:
                return os.read(file, self.status.st_size)
        return None


class Snapshotter:
    """Takes snapshots of an app, without its dependencies, caches, logs and databases.

    It follows no link and opens only regular files, whatever the app holds.
    """

    def __init__(self, root: Path, store: Store) -> None:
        #: The tree is never changed in place. It stays the same object until the app changes.
        self.tree: dict[str, FileEntry] = {}
        self._walker = Walker(root)
        self._store = store
        self._stats: dict[str, tuple[int, int, int, int]] = {}
        #: These files changed too close to the last scan for their times to be trusted.
        self._just_changed: set[str] = set()
        #: The bytes that may still be added to the store. The first scan is not counted.
        self._bytes_left: int | None = None

    def scan(self, *, everywhere: bool = False) -> tuple[Changes, bool]:
        """Update `tree`, and return the changes and whether any file was written.

        A file that is rewritten with the same content counts as written. With `everywhere`, the
        whole app is walked, whatever inotify reports.
        """
        trusted_before = time.time_ns() - _CLOCK_TICK_NS
        touched, found = self._walker.changed(0 if everywhere else len(self._stats))
        gone = set(self._stats) if touched is None else touched & self._stats.keys()
        entries: dict[str, FileEntry | None] = {}
        written = False
        for item in found:
            path, status = item.path, item.status
            signature = (status.st_mtime_ns, status.st_ino, status.st_size, status.st_ctime_ns)
            before = self._stats.get(path)
            if before != signature or path in self._just_changed:
                entry = entries[path] = self._entry(item)
                self._stats[path] = signature
                if status.st_ctime_ns < trusted_before:
                    self._just_changed.discard(path)
                else:
                    self._just_changed.add(path)
                if entry and before and not stat.S_ISDIR(status.st_mode):
                    written |= before[:2] != signature[:2]
            gone.discard(path)
        for path in gone:
            entries[path] = None
            del self._stats[path]
        changes = {p: e for p, e in sorted(entries.items()) if e != self.tree.get(p)}
        if changes:
            self.tree = applied(self.tree, changes)
        self._bytes_left = self._bytes_left or STORE_LIMIT
        return changes, written or any(entry != FileEntry("folder") for entry in changes.values())

    def _entry(self, item: DirEntry) -> FileEntry | None:
        mode = item.status.st_mode
        if stat.S_ISDIR(mode):
            return FileEntry("too large" if _is_too_deep(item.path) else "folder")
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return None
        # The limit shrinks as the store fills, so the store is bounded and small files still fit.
        if item.status.st_size > (self._bytes_left or STORE_LIMIT) // _LARGEST_SHARE:
            return FileEntry("too large")
        content = item.read()
        if content is None or content.startswith(_SQLITE_HEADER):
            return None
        old = self.tree.get(item.path)
        if self._bytes_left and not (old and old.digest == hashlib.sha256(content).hexdigest()):
            lines = 0 if b"\0" in content else content.count(b"\n")
            size = len(content) + lines * _BYTES_PER_LINE
            if size > self._bytes_left // _LARGEST_SHARE:
                return FileEntry("too large")
            self._bytes_left -= size
        return FileEntry.of(mode, self._store.put(content))


def _is_too_deep(folder: str) -> bool:
    return folder.count("/") >= _MAX_DEPTH or len(os.fsencode(folder)) > _MAX_PATH_BYTES


class Walker:
    """Lists files through open folders, so that a link cannot lead it out of the root."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inotify: TouchedFiles | None = None
        self._environments: set[str] = set()

    def changed(self, file_count: int) -> tuple[set[str] | None, Iterator[DirEntry]]:
        """The paths that may have changed since the last call, and the entries that exist there.

        The paths are None if the whole app is walked. `file_count` is the size of the app.
        """
        if not self._inotify and file_count >= _INOTIFY_MIN_FILES:
            self._inotify = TouchedFiles()
        touched = self._inotify.touched() if self._inotify else None
        if (
            touched is not None
            and len(touched) < file_count // 4
            and all(map(self._can_check_alone, touched))
        ):
            return touched, self.visit(touched)
        if self._inotify:
            self._inotify.forget_folders()
        self._environments.clear()
        return None, self._walk(str(self._root), None, "")

    def _can_check_alone(self, path: str) -> bool:
        """Whether a change at this path cannot have changed any other path."""
        if path.endswith(_VIRTUAL_ENVIRONMENT) or path.startswith(tuple(self._environments)):
            return False
        with _unless_unreadable():
            status = (self._root / path).lstat()
            return stat.S_ISREG(status.st_mode) and status.st_nlink == 1
        return True

    def visit(self, paths: Iterable[str]) -> Iterator[DirEntry]:
        """The entries at these paths, except for those that are missing or behind a link."""
        for path in sorted(p for p in paths if not p.endswith(_UNWATCHED_FILES)):
            *steps, name = path.split("/")
            with _unless_unreadable(), ExitStack() as stack:
                folder = stack.enter_context(_opened(str(self._root), None, os.O_DIRECTORY))
                for step in steps:
                    folder = stack.enter_context(_opened(step, folder, os.O_DIRECTORY))
                yield DirEntry(path, name, folder, os.lstat(name, dir_fd=folder))

    def _walk(self, name: str, parent: int | None, prefix: str) -> Iterator[DirEntry]:
        with _unless_unreadable(), _opened(name, parent, os.O_DIRECTORY) as folder:
            if self._inotify:
                self._inotify.watch_folder(folder, prefix)
            with os.scandir(folder) as listing:
                children = list(listing)
            if prefix and any(child.name == _VIRTUAL_ENVIRONMENT for child in children):
                self._environments.add(prefix)
                return
            for child in children:
                if status := _status_if_watched(child):
                    path = prefix + child.name
                    yield DirEntry(path, child.name, folder, status)
                    if stat.S_ISDIR(status.st_mode) and not _is_too_deep(path):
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
    except OSError:  # a circular link
        return False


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
