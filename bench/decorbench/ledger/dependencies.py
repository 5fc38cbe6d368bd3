"""Tracks changes to the installed dependencies, and undoes those that no successful call made."""

import os
import re
import stat
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from weakref import finalize

from decorbench.decor.copies import Copy
from decorbench.ledger.events import DependenciesChanged, DependenciesEdited, EventLog
from decorbench.ledger.files import Changes, FileEntry, Store
from decorbench.ledger.inotify import WriteDetector
from decorbench.ledger.snapshots import Walker
from decorbench.log import timed
from decorbench.paths import remove, scratch

_CACHE = re.compile(r"(^|/)(__pycache__|\.[^/]*(cache|vite|tmp|temp)[^/]*)/|\.(pyc|log)$")
#: At most this many files edited by hand are counted, each up to this size.
_MAX_EDITED_FILES = 200
_MAX_EDITED_BYTES = 2**20
#: A larger file that a call wrote is not kept.
_MAX_KEPT_BYTES = 256 * 2**20


class Dependencies:
    def __init__(self, copy: Copy, store: Store, log: EventLog) -> None:
        self._copy = copy
        self._store = store
        self._log = log
        self._listing = self._as_installed = copy.listing_as_installed()
        #: What successful calls left at each path, or None where they deleted it.
        self._kept: dict[str, FileEntry | None] = {}
        self._by_hand: set[str] = set()
        self._logged: dict[str, FileEntry] = {}
        #: It watches every folder of `_listing`, since before that was made.
        self._writes: WriteDetector | None = None

    def scan(self, *, everywhere: bool = False) -> set[str]:
        """The files that were written or removed since the last scan, other than caches.

        With `everywhere`, they are all listed, whatever inotify reports.
        """
        if self._writes and not everywhere and not self._writes.may_have_been_written():
            return set()
        # It watches before the listing is made, so that no change falls between the two.
        self._writes = None if everywhere else WriteDetector(self._folders())
        before, self._listing = self._listing, self._copy.listing()
        if before == self._listing:
            return set()
        self._writes = None  # there may be new folders
        changed = set(before.split(b"\0")[1:-1]) ^ set(self._listing.split(b"\0")[1:-1])
        paths = (os.fsdecode(line.split(b" ", 3)[3]) for line in changed if line[:1] != b"d")
        return {path for path in paths if not _CACHE.search(path)}

    def _folders(self) -> list[bytes]:
        root, lines = os.fsencode(self._copy.dependencies), self._listing.split(b"\0")[1:-1]
        below = (line.split(b" ", 3)[3] for line in lines if line[:1] == b"d")
        return [root, *(b"%s/%s" % (root, path) for path in below)]

    def record_by_hand(self, paths: Collection[str]) -> None:
        self.record(paths, None)
        self._by_hand.update(paths)

    def record(self, paths: Collection[str], successful_call: int | None) -> None:
        """Log a change. It is kept for scoring only if a successful call made it."""
        if paths:
            self._log.add(DependenciesChanged(successful_call, len(paths)))
            self._by_hand.difference_update(paths)
        if paths and successful_call:
            now = _read(self._copy.dependencies, paths, self._scratch, _MAX_KEPT_BYTES)
            self._kept |= {path: now.get(path) for path in paths}

    def log_edits(self) -> None:
        """Log the files that differ through work by hand. A deletion does not count as an edit."""
        paths = sorted(self._by_hand)[:_MAX_EDITED_FILES]
        after = _read(self._copy.dependencies, paths, self._store, _MAX_EDITED_BYTES)
        before = {path: self._unedited(path) for path in after}
        edited = {path: entry for path, entry in after.items() if entry != before[path]}
        if edited and edited != self._logged:
            self._logged = edited
            folder = self._copy.dependencies.name
            self._log.add(
                DependenciesEdited(
                    {f"{folder}/{path}": before[path] for path in edited},
                    {f"{folder}/{path}": entry for path, entry in edited.items()},
                )
            )

    @property
    def kept(self) -> Changes:
        return dict(self._kept)

    def restore(self) -> None:
        """Reinstall, and write back what successful calls wrote. No sandbox may be open."""
        if self._listing == self._as_installed:
            return
        with timed("reinstalling the dependencies"):
            self._copy.reinstall()
        self.write_kept(self._copy)

    def go_back_to(self, kept: Changes) -> None:
        """Undo every change since `kept` was taken, and every change by hand."""
        self._kept, self._by_hand = dict(kept), set()
        self.restore()
        self._as_installed, self._listing = self._copy.listing_as_installed(), self._copy.listing()
        self._writes = None

    def write_kept(self, copy: Copy) -> None:
        """Write what successful calls wrote into a copy that is as installed."""
        root = copy.dependencies.resolve()
        # Deletions come first, since a file may have taken the place of a folder.
        for path, entry in sorted(self._kept.items(), key=lambda item: item[1] is not None):
            target = root / path
            if target.parent.resolve() == target.parent:  # nothing is written through a link
                remove(target)
                self._scratch.write_tree({path: entry} if entry else {}, root)

    def _unedited(self, path: str) -> FileEntry | None:
        """The file as it was installed, or as the last successful call left it."""
        if path not in self._kept:
            return _read(self._copy.installed, [path], self._store, _MAX_EDITED_BYTES).get(path)
        if (entry := self._kept[path]) and entry.digest:
            self._store.put(self._scratch.get(entry))
        return entry

    @cached_property
    def _scratch(self) -> Store:
        """A temporary store.

        A call may rewrite every dependency, and a run should not keep them.
        """
        stack = ExitStack()
        finalize(self, stack.close)
        return Store(stack.enter_context(scratch()))


def _read(root: Path, paths: Collection[str], store: Store, max_bytes: int) -> dict[str, FileEntry]:
    entries = {}
    for item in Walker(root).visit(paths):
        mode = item.status.st_mode
        if item.status.st_size > max_bytes:
            entries[item.path] = FileEntry("too large")
        elif (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and (content := item.read()) is not None:
            entries[item.path] = FileEntry.of(mode, store.put(content))
    return entries
