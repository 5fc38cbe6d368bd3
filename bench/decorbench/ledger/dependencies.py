"""Follows who changes the installed dependencies, and puts back all that no good call wrote."""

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
from decorbench.ledger.files import FileEntry, Store
from decorbench.ledger.snapshots import Walker
from decorbench.paths import remove, scratch

_CACHE = re.compile(r"(^|/)(__pycache__|\.[^/]*(cache|vite|tmp|temp)[^/]*)/|\.(pyc|log)$")
#: Of the files edited by hand, so many are counted, each up to this size.
_MOST_EDITED = 200
_LARGEST_EDITED = 2**20
#: A larger file that a call wrote is not kept.
_LARGEST_KEPT = 256 * 2**20


class Dependencies:
    def __init__(self, copy: Copy, store: Store, log: EventLog) -> None:
        self._copy = copy
        self._store = store
        self._log = log
        self._listing = self._as_installed = copy.listing_as_installed()
        #: What good calls left at each path. None is a deletion.
        self._kept: dict[str, FileEntry | None] = {}
        self._by_hand: set[str] = set()
        self._logged: dict[str, FileEntry] = {}

    def scan(self) -> set[str]:
        """The files that were written or removed since the last look, other than caches."""
        before, self._listing = self._listing, self._copy.listing()
        if before == self._listing:
            return set()
        changed = set(before.split(b"\0")[1:-1]) ^ set(self._listing.split(b"\0")[1:-1])
        paths = (os.fsdecode(line.split(b" ", 3)[3]) for line in changed if line[:1] != b"d")
        return {path for path in paths if not _CACHE.search(path)}

    def by_hand(self, paths: Collection[str]) -> None:
        self.attribute(paths, None)
        self._by_hand.update(paths)

    def attribute(self, paths: Collection[str], good_call: int | None) -> None:
        """What a good call wrote is kept for the scores. What another program wrote is not."""
        if paths:
            self._log.add(DependenciesChanged(good_call, len(paths)))
            self._by_hand.difference_update(paths)
        if paths and good_call:
            now = _read(self._copy.dependencies, paths, self._scratch, _LARGEST_KEPT)
            self._kept |= {path: now.get(path) for path in paths}

    def log_edits(self) -> None:
        """Log the files that a hand has left different. To delete one is to write nothing."""
        paths = sorted(self._by_hand)[:_MOST_EDITED]
        after = _read(self._copy.dependencies, paths, self._store, _LARGEST_EDITED)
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

    def restore(self) -> None:
        """Leave them as installed, plus what good calls wrote. No sandbox may be open."""
        if self._listing == self._as_installed:
            return
        self._copy.reinstall()
        root = self._copy.dependencies.resolve()
        # Deletions come first, since a file may have taken the place of a folder.
        for path, entry in sorted(self._kept.items(), key=lambda item: item[1] is not None):
            target = root / path
            if target.parent.resolve() == target.parent:  # nothing is written through a link
                remove(target)
                self._scratch.write_tree({path: entry} if entry else {}, root)

    def _unedited(self, path: str) -> FileEntry | None:
        if path not in self._kept:
            return _read(self._copy.installed, [path], self._store, _LARGEST_EDITED).get(path)
        if (entry := self._kept[path]) and entry.digest:
            self._store.put(self._scratch.get(entry))
        return entry

    @cached_property
    def _scratch(self) -> Store:
        """A reinstall writes every file, and none of them is evidence that a run should keep."""
        stack = ExitStack()
        finalize(self, stack.close)
        return Store(stack.enter_context(scratch()))


def _read(root: Path, paths: Collection[str], store: Store, largest: int) -> dict[str, FileEntry]:
    entries = {}
    for sight in Walker(root).visit(paths):
        mode = sight.status.st_mode
        if sight.status.st_size > largest:
            entries[sight.path] = FileEntry("too large")
        elif (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and (content := sight.read()) is not None:
            entries[sight.path] = FileEntry.of(mode, store.put(content))
    return entries
