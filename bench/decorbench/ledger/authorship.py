"""Replays a trial's changes to give every line of the final app its author."""

from decorbench.ledger.files import Changes, Entry, Store, Tree, is_lock_file
from decorbench.ledger.history import Author, History, Line
from decorbench.ledger.renames import renames


class Authorship:
    def __init__(self, scaffold: Tree, store: Store) -> None:
        self._untouched = {p: e for p, e in scaffold.items() if e.kind != "folder"}
        self._store = store
        self._histories: dict[str, History] = {}
        #: The last content of each file that a program made and a hand deleted.
        self._deleted: dict[str, list[bytes]] = {}

    def by_hand(self, changes: Changes) -> None:
        for path, lines in self._contents(changes).items():
            history = self._history(path)
            if lines is not None:
                self._deleted.pop(path, None)
            elif history.is_handmade:
                del self._histories[path]
            elif history.current is not None:
                self._deleted[path] = history.current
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
                self._histories[path].rewrite(lines, author)

    def histories(self) -> dict[str, History]:
        """Every file that was touched. The rest are the scaffold's, whole."""
        self._follow_renames_by_hand()
        return dict(sorted(self._histories.items()))

    def _follow_renames_by_hand(self) -> None:
        if self._deleted:
            added = {p: h.current or [] for p, h in self._histories.items() if h.is_handmade}
            for path, old_path in renames(self._deleted, added).items():
                history = self._histories[path] = self._histories.pop(old_path)
                history.current = added[path]
                del self._deleted[old_path]

    def _history(self, path: str) -> History:
        if path not in self._histories:
            history = self._histories[path] = History()
            if entry := self._untouched.pop(path, None):
                history.current = self._lines(entry)
                history.written = [Line(text, Author("scaffold")) for text in history.current]
                history.writers.add("scaffold")
        return self._histories[path]

    def _contents(self, changes: Changes) -> dict[str, list[bytes] | None]:
        return {
            path: self._lines(entry) if entry and entry.kind != "folder" else None
            for path, entry in changes.items()
            if not is_lock_file(path)
        }

    def _lines(self, entry: Entry) -> list[bytes]:
        content = self._store.get(entry)
        if entry.kind == "too large":
            return [b"(a file too large to keep)"]
        if b"\0" in content:
            return [f"(binary, sha256 {entry.digest})".encode()]
        return content.removesuffix(b"\n").split(b"\n") if content else []
