"""The app's files at one moment, and the store that keeps their contents by hash."""

import codecs
import hashlib
import os
import secrets
import stat
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from decorbench.errors import InputError
from decorbench.globs import matcher
from decorbench.ledger.walker import DirEntry, Walker, is_too_deep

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

    @classmethod
    def of(cls, mode: int, digest: str) -> "Entry":
        """For a link or a regular file."""
        if stat.S_ISLNK(mode):
            return cls("link", digest)
        return cls("executable" if mode & 0o100 else "file", digest)


Tree = Mapping[str, Entry]
#: What became of each path. None is a deletion.
Changes = Mapping[str, Entry | None]


def applied(tree: Tree, changes: Changes) -> dict[str, Entry]:
    after = dict(tree)
    for path, entry in changes.items():
        if entry:
            after[path] = entry
        else:
            after.pop(path, None)
    return after


@dataclass(frozen=True)
class Store:
    """Contents by hash. A run's trials share one, so the scaffold is kept once."""

    folder: Path

    def put(self, content: bytes) -> str:
        """Any number of processes may call it at once."""
        digest = hashlib.sha256(content).hexdigest()
        target = self.folder / digest
        # A power cut can leave an object torn, so its name alone is not trusted.
        with suppress(OSError):
            if target.read_bytes() == content:
                return digest
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f".draft-{secrets.token_hex(8)}"
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o444), "wb") as file:
                file.write(content)
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        return digest

    def verify(self, entries: Iterable[Entry]) -> None:
        for entry in set(entries):
            self.get(entry)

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

    def lines(self, entry: Entry) -> list[bytes]:
        """What cannot be read as lines counts as one."""
        content = self.get(entry).removeprefix(codecs.BOM_UTF8)
        if entry.kind == "too large":
            return [b"(a file too large to keep)"]
        if b"\0" in content:
            return [f"(binary, sha256 {entry.digest})".encode()]
        return content.removesuffix(b"\n").split(b"\n") if content else []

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


class Snapshotter:
    """Takes snapshots of an app, without dependencies, caches, logs and databases.

    It follows no link and opens nothing but regular files, whatever the app holds.
    """

    def __init__(self, root: Path, store: Store) -> None:
        #: Never changed in place, and the same object for as long as the app stays the same.
        self.tree: dict[str, Entry] = {}
        self._walker = Walker(root)
        self._store = store
        self._stats: dict[str, tuple[int, int, int, int]] = {}
        #: Files that had changed too lately for their times to be trusted.
        self._unsettled: set[str] = set()
        #: What may still be added to the store. The first look is not charged.
        self._room: int | None = None

    def look(self, *, everywhere: bool = False) -> tuple[Changes, bool]:
        """What changed since the last look, and whether any file was written, even unchanged."""
        settled_before = time.time_ns() - _CLOCK_TICK_NS
        suspects, sights = self._walker.survey(0 if everywhere else len(self._stats))
        gone = set(self._stats) if suspects is None else suspects & self._stats.keys()
        entries: dict[str, Entry | None] = {}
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
        return changes, written or any(entry != Entry("folder") for entry in changes.values())

    def _entry(self, sight: DirEntry) -> Entry | None:
        mode = sight.status.st_mode
        if stat.S_ISDIR(mode):
            return Entry("too large" if is_too_deep(sight.path) else "folder")
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return None
        # A shrinking share of what is left: the store is bounded, and small files always fit.
        if sight.status.st_size > (self._room or KEPT_LIMIT) // _SHARE:
            return Entry("too large")
        content = sight.read()
        if content is None or content.startswith(_SQLITE):
            return None
        known = self.tree.get(sight.path)
        if self._room and not (known and known.digest == hashlib.sha256(content).hexdigest()):
            weight = len(content) + (0 if b"\0" in content else content.count(b"\n") * _LINE_WEIGHT)
            if weight > self._room // _SHARE:
                return Entry("too large")
            self._room -= weight
        return Entry.of(mode, self._store.put(content))
