"""Tells which of an app's files look like an editor's backups, and which its git would ignore."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from pathspec import GitIgnoreSpec

from decorbench.ledger.files import Changes, Entry, Store, Tree
from decorbench.ledger.renames import likeness

_MARK = r"(bak|bk|bkp|backup|orig|old|save|prev|copy|tmp|rej)\d*"
_BACKUP = re.compile(rf"(?i)(.+?)(~|\.~\d+~|-e|[._-]{_MARK}([._-]?\d+)?)")
_SWAP = re.compile(r"\.(.+)\.sw[a-p]|#(.+)#|\.#(.+)")
_MARKED = re.compile(rf"(?i)(^|[ ./_-]){_MARK}s?([ ./_-]|$)|~$|\.sw[a-p]$")
#: A backup may be several edits behind its file.
_ALIKE = 0.3


class Leftovers:
    def __init__(self, scaffold: Tree, changes: Iterable[Changes], store: Store) -> None:
        self._store = store
        #: Every version of each file, in order.
        self._versions = defaultdict[str, list[Entry]](list)
        for files in (scaffold, *changes):
            for path, entry in files.items():
                if entry and entry.kind != "folder":
                    self._versions[path].append(entry)
        self._rules = dict(self._ignore_rules())

    def is_ignored(self, path: str) -> bool:
        folders = ["", *(path[: slash.end()] for slash in re.finditer("/", path))]
        return any(self._rules[f](path.removeprefix(f)) for f in folders if f in self._rules)

    def is_backup(self, path: str) -> bool:
        """It has another file's name with an editor's ending, and much of that file's content."""
        folder, name = posixpath.split(path)
        if swap := _SWAP.fullmatch(name):
            return posixpath.join(folder, swap[swap.lastindex or 0]) in self._versions
        backup = _BACKUP.fullmatch(name)
        originals = self._versions.get(posixpath.join(folder, backup[1]), []) if backup else []
        return bool(originals) and all(
            any(likeness(self._lines(own), self._lines(other)) >= _ALIKE for other in originals)
            for own in self._versions.get(path, [])[-1:]
        )

    def may_be_spare(self, path: str) -> bool:
        """It is ignored, or is named like a copy. Only a build without it can tell."""
        extends_a_name = (path[: dot.start()] in self._versions for dot in re.finditer(r"\.", path))
        return self.is_ignored(path) or bool(_MARKED.search(path)) or any(extends_a_name)

    def _lines(self, entry: Entry) -> list[bytes]:
        return [line.strip() for line in self._store.lines(entry)]

    def _ignore_rules(self) -> Iterator[tuple[str, Callable[[str], bool]]]:
        """By folder. One with a CACHEDIR.TAG says itself that all in it can be made again."""
        for path in sorted(self._versions):
            name = posixpath.basename(path)
            if name == "CACHEDIR.TAG" and name != path:
                yield path.removesuffix(name), lambda _: True
            elif name == ".gitignore":
                text = self._store.get(self._versions[path][-1]).decode("utf-8-sig", "replace")
                rules = GitIgnoreSpec.from_lines(filter(_is_rule, text.splitlines()))
                yield path.removesuffix(name), rules.match_file


def _is_rule(line: str) -> bool:
    """git passes over a pattern that it cannot read."""
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
