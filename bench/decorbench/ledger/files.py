"""The app's files at one moment, and the store that keeps their contents by hash."""

import errno
import hashlib
import os
import re
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from decorbench.errors import InputError
from decorbench.globs import matcher

#: A larger file is known to exist, but its content is not kept.
SIZE_LIMIT = 32 * 2**20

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
_UNREADABLE = (errno.ENOENT, errno.ELOOP, errno.EINVAL, errno.EISDIR, errno.ENXIO, errno.EACCES)
_SQLITE = b"SQLite format 3\0"
# File times come from a clock that ticks every few milliseconds, so a file that changed
# this close to a look may change again without its times showing it.
_CLOCK_TICK_NS = 20_000_000

is_lock_file = matcher(
    [
        "*.lock",
        "*.lockb",
        "package-lock.json",
        "npm-shrinkwrap.json",
        "pnpm-lock.yaml",
        "pylock.toml",
    ]
)


@dataclass(frozen=True)
class Entry:
    kind: Literal["file", "executable", "link", "folder", "too large"]
    digest: str = ""


Tree = Mapping[str, Entry]
#: What became of each path. None is a deletion.
Changes = Mapping[str, Entry | None]


def applied(tree: Tree, changes: Changes) -> dict[str, Entry]:
    return {path: entry for path, entry in {**tree, **changes}.items() if entry}


@dataclass(frozen=True)
class Store:
    """Contents by hash. A run's trials share one, so the scaffold is kept once."""

    folder: Path

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not (self.folder / digest).exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
                draft.write(content)
            Path(draft.name).chmod(0o444)
            Path(draft.name).replace(self.folder / digest)
        return digest

    def get(self, entry: Entry) -> bytes:
        if not entry.digest:
            return b""
        with suppress(OSError):
            content = (self.folder / entry.digest).read_bytes()
            if hashlib.sha256(content).hexdigest() == entry.digest:
                return content
        raise InputError(
            f"the evidence is damaged: {self.folder / entry.digest} changed or is gone."
        )

    def lay(self, tree: Tree, root: Path) -> None:
        """Write a tree's files into a folder that holds none of them."""
        # Links come last, so that nothing is ever written through one.
        for path, entry in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
            target = root / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == "folder":
                target.mkdir(exist_ok=True)
            elif entry.kind == "link":
                target.symlink_to(os.fsdecode(self.get(entry)))
            elif entry.kind != "too large":
                target.write_bytes(self.get(entry))
                target.chmod(0o755 if entry.kind == "executable" else 0o644)


class Camera:
    """Takes snapshots of an app, without dependencies, caches, logs and databases.

    It follows no link and opens nothing but regular files, whatever the app holds.
    """

    def __init__(self, root: Path, store: Store) -> None:
        self.tree: dict[str, Entry] = {}
        self._root = root
        self._store = store
        self._stats: dict[str, tuple[int, int, int, int]] = {}
        self._trusted_before = 0

    def look(self) -> tuple[Changes, bool]:
        """What changed since the last look, and whether any file was written, even unchanged."""
        started = time.time_ns()
        tree, stats, written = {}, {}, False
        for path, name, folder in self._walk():
            try:
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                seen = (status.st_mtime_ns, status.st_ino, status.st_size, status.st_ctime_ns)
                known = self._stats.get(path) == seen and seen[-1] < self._trusted_before
                entry = self.tree.get(path) if known else self._entry(name, folder, status)
            except OSError as error:
                if error.errno in _UNREADABLE:
                    continue
                raise
            stats[path] = seen
            if entry:
                tree[path] = entry
                written |= entry.kind != "folder" and self._stats.get(path, seen)[:2] != seen[:2]
        paths = sorted(self.tree.keys() | tree.keys())
        changes = {path: tree.get(path) for path in paths if tree.get(path) != self.tree.get(path)}
        self.tree, self._stats, self._trusted_before = tree, stats, started - _CLOCK_TICK_NS
        folders = all(entry == Entry("folder") for entry in changes.values())
        return changes, written or not folders

    def _walk(self) -> Iterator[tuple[str, str, int]]:
        if not os.access(self._root, os.R_OK | os.X_OK):
            return
        for parent, folders, files, descriptor in os.fwalk(self._root):
            prefix = f"{parent}/".removeprefix(f"{self._root}/")
            if "pyvenv.cfg" in files and prefix:
                folders[:] = files[:] = []
            folders[:] = [name for name in folders if not _UNWATCHED_FOLDER.fullmatch(name)]
            for name in (*folders, *(f for f in files if not f.endswith(_UNWATCHED_FILES))):
                yield prefix + name, name, descriptor

    def _entry(self, name: str, folder: int, status: os.stat_result) -> Entry | None:
        if stat.S_ISDIR(status.st_mode):
            return Entry("folder")
        if stat.S_ISLNK(status.st_mode):
            return Entry("link", self._store.put(os.fsencode(os.readlink(name, dir_fd=folder))))
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > SIZE_LIMIT:
            return Entry("too large")
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with os.fdopen(os.open(name, flags, dir_fd=folder), "rb") as file:
            content = file.read(status.st_size)
        if content.startswith(_SQLITE):
            return None
        return Entry("executable" if status.st_mode & 0o100 else "file", self._store.put(content))
