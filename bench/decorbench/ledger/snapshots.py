"""Finds the app's own files, and never leaves the app, even while something rearranges it."""

import ctypes
import errno
import fcntl
import hashlib
import os
import re
import stat
import struct
import termios
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from weakref import finalize

from decorbench.ledger.files import Changes, FileEntry, Store, applied

#: The most that one trial adds to the store.
KEPT_LIMIT = 256 * 2**20
#: A file larger than this part of what is left is known to exist, but its content is not kept.
_SHARE = 8
#: Each line is held in memory to find its author, so it counts as this many bytes more.
_LINE_WEIGHT = 32
_SQLITE = b"SQLite format 3\0"
# File times come from a clock that ticks every few milliseconds, so a file that changed
# this close to a look may change again without its times showing it.
_CLOCK_TICK_NS = 20_000_000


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


class Snapshotter:
    """Takes snapshots of an app, without dependencies, caches, logs and databases.

    It follows no link and opens nothing but regular files, whatever the app holds.
    """

    def __init__(self, root: Path, store: Store) -> None:
        #: Never changed in place, and the same object for as long as the app stays the same.
        self.tree: dict[str, FileEntry] = {}
        self._walker = Walker(root)
        self._store = store
        self._stats: dict[str, tuple[int, int, int, int]] = {}
        #: Files that had changed too lately for their times to be trusted.
        self._unsettled: set[str] = set()
        #: What may still be added to the store. The first look is not charged.
        self._room: int | None = None

    def scan(self, *, everywhere: bool = False) -> tuple[Changes, bool]:
        """What changed since the last look, and whether any file was written, even unchanged."""
        settled_before = time.time_ns() - _CLOCK_TICK_NS
        suspects, sights = self._walker.survey(0 if everywhere else len(self._stats))
        gone = set(self._stats) if suspects is None else suspects & self._stats.keys()
        entries: dict[str, FileEntry | None] = {}
        written = False
        for sight in sights:
            path, status = sight.path, sight.status
            seen = (status.st_mtime_ns, status.st_ino, status.st_size, status.st_ctime_ns)
            before = self._stats.get(path)
            if before != seen or path in self._unsettled:
                entry = entries[path] = self._entry(sight)
                self._stats[path] = seen
                (self._unsettled.discard if seen[-1] < settled_before else self._unsettled.add)(
                    path
                )
                if entry and before and not stat.S_ISDIR(status.st_mode):
                    written |= before[:2] != seen[:2]
            gone.discard(path)
        for path in gone:
            entries[path] = None
            del self._stats[path]
        changes = {p: e for p, e in sorted(entries.items()) if e != self.tree.get(p)}
        if changes:
            self.tree = applied(self.tree, changes)
        self._room = self._room or KEPT_LIMIT
        return changes, written or any(entry != FileEntry("folder") for entry in changes.values())

    def _entry(self, sight: "DirEntry") -> FileEntry | None:
        mode = sight.status.st_mode
        if stat.S_ISDIR(mode):
            return FileEntry("too large" if is_too_deep(sight.path) else "folder")
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return None
        # A shrinking share of what is left: the store is bounded, and small files always fit.
        if sight.status.st_size > (self._room or KEPT_LIMIT) // _SHARE:
            return FileEntry("too large")
        content = sight.read()
        if content is None or content.startswith(_SQLITE):
            return None
        known = self.tree.get(sight.path)
        if self._room and not (known and known.digest == hashlib.sha256(content).hexdigest()):
            weight = len(content) + (0 if b"\0" in content else content.count(b"\n") * _LINE_WEIGHT)
            if weight > self._room // _SHARE:
                return FileEntry("too large")
            self._room -= weight
        return FileEntry.of(mode, self._store.put(content))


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
