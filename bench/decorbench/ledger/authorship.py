"""Replays a trial's changes to give every line of the final app its author."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from decorbench.ledger.files import Changes, Store, Tree, is_lock_file
from decorbench.ledger.history import Author, History, Line
from decorbench.ledger.renames import renames


class Authorship:
    def __init__(self, scaffold: Tree, store: Store, thrown_away: Collection[int] = ()) -> None:
        """A hand that puts a file back as it was before a call in `thrown_away` edits nothing."""
        self._untouched = {p: e for p, e in scaffold.items() if e.kind != "folder"}
        self._store = store
        self._thrown_away = thrown_away
        self._histories: dict[str, History] = {}
        #: The last content of each file that a program made and a hand deleted.
        self._deleted: dict[str, list[bytes]] = {}
        #: Each file as it was before each call that changed it.
        self._earlier = defaultdict[str, list[tuple[int, History]]](list)
        #: By call, the paths that it created, and those that it only changed.
        self.created = defaultdict[int, set[str]](set)
        self.changed = defaultdict[int, set[str]](set)
        #: A call and a path, wherever a hand deleted that file or put it back as it had been.
        self.undone: set[tuple[int, str]] = set()

    def by_hand(self, changes: Changes) -> None:
        for path, lines in self._contents(changes).items():
            history = self._history(path)
            if lines is not None:
                self._deleted.pop(path, None)
                self.undone -= {history.origin}
                history = self._histories[path] = self._put_back(path, lines) or history
            elif history.is_handmade:
                del self._histories[path]
            elif history.current is not None:
                self._deleted[path] = history.current
                self.undone |= {history.origin} if history.origin else set()
            history.current = lines

    def by_program(self, changes: Changes, author: Author) -> None:
        self._follow_renames_by_hand()
        contents = self._contents(changes)
        before = {path: self._history(path).current for path in contents}
        gone = {p: old for p, old in before.items() if old is not None and contents[p] is None}
        added = {p: new for p, new in contents.items() if new is not None and before[p] is None}
        for path, old_path in renames(gone, added).items():
            self._histories[path] = self._histories[old_path]
        for path, lines in contents.items():
            self._deleted.pop(path, None)
            if lines is None:
                del self._histories[path]
            else:
                self._note_writer(path, author.call)
                self._histories[path].rewrite(lines, author)

    def histories(self) -> dict[str, History]:
        """Every file that was touched. The rest are the scaffold's, whole."""
        self._follow_renames_by_hand()
        return dict(sorted(self._histories.items()))

    def _note_writer(self, path: str, call: int | None) -> None:
        history = self._histories[path]
        # In `generate > file`, the shell makes the file, empty, before the call starts.
        if call and (history.current is None or (history.is_handmade and not history.current)):
            history.origin = call, path
            self.created[call].add(path)
        elif call and path not in self.created[call]:
            self._earlier[path].append((call, replace(history)))
            self.changed[call].add(path)

    def _put_back(self, path: str, lines: list[bytes]) -> History | None:
        """The earlier history that these lines return to, if only false starts came after it."""
        calls: set[int] = set()
        for call, earlier in reversed(self._earlier[path]):
            calls.add(call)
            if earlier.current == lines:
                self.undone |= {(undone, path) for undone in calls}
                return replace(earlier) if calls.issubset(self._thrown_away) else None
        return None

    def _follow_renames_by_hand(self) -> None:
        if self._deleted:
            added = {p: h.current or [] for p, h in self._histories.items() if h.is_handmade}
            for path, old_path in renames(self._deleted, added).items():
                history = self._histories[path] = self._histories.pop(old_path)
                history.current = added[path]
                self.undone -= {history.origin}
                del self._deleted[old_path]

    def _history(self, path: str) -> History:
        if path not in self._histories:
            history = self._histories[path] = History()
            if entry := self._untouched.pop(path, None):
                history.current = self._store.lines(entry)
                history.written = [Line(text, Author("scaffold")) for text in history.current]
                history.writers = frozenset(["scaffold"])
        return self._histories[path]

    def _contents(self, changes: Changes) -> dict[str, list[bytes] | None]:
        return {
            path: self._store.lines(entry) if entry and entry.kind != "folder" else None
            for path, entry in changes.items()
            if not is_lock_file(path)
        }
