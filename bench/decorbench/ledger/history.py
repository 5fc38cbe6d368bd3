"""One file's two versions: what programs wrote, and what it is now. The difference is by hand."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from decorbench.ledger.diff import Hunk, hunks, origins

_WORD = re.compile(rb"\w")
_TOKEN = re.compile(rb"\w+|\S")


@dataclass(frozen=True)
class Author:
    kind: Literal["scaffold", "generator", "tool", "formatter", "undeclared", "build", "hand"]
    call: int | None = None


HAND = Author("hand")


@dataclass(frozen=True)
class Line:
    text: bytes
    author: Author


@dataclass
class History:
    #: The file with every edit by hand undone.
    written: list[Line] = field(default_factory=list)
    #: None once it is deleted.
    current: list[bytes] | None = None
    #: The kinds of program that wrote to it.
    writers: frozenset[str] = frozenset()
    #: The call that created it, and the path that it gave it.
    origin: tuple[int, str] | None = None

    @property
    def is_handmade(self) -> bool:
        return self.writers <= {"formatter"}

    def edits(self) -> list[Hunk]:
        return hunks([line.text for line in self.written], self.current or [])

    def authors(self) -> list[Author]:
        found = origins(self.edits(), len(self.current or ()))
        return [HAND if origin is None else self.written[origin].author for origin in found]

    def rewrite(self, new: list[bytes], author: Author) -> None:
        """A program replaced the file. Edits by hand that it left in place stay by hand."""
        old, written, edits = self.current or [], self.written, self.edits()
        step = hunks(old, new)
        came_from = origins(step, len(new))
        if author.kind == "formatter":
            _trace_reformatted(came_from, old, new)
        undone = self._surviving(edits, step, came_from, new)
        in_written = origins(edits, len(old))

        lines = []
        for index, (text, origin) in enumerate(zip(new, came_from, strict=True)):
            lines += undone[index]
            if origin is None:
                lines.append(Line(text, author))
            elif (kept := in_written[origin]) is not None:
                lines.append(Line(text, written[kept].author))
        self.written, self.current = lines + undone[len(new)], new
        self.writers |= {author.kind}

    def _surviving(
        self, edits: list[Hunk], step: list[Hunk], came_from: list[int | None], new: list[bytes]
    ) -> dict[int, list[Line]]:
        """The lines that surviving edits had removed, by their place in the new file.

        Takes overwritten edits out of `came_from`.
        """
        old, written = self.current or [], self.written
        went_to = {origin: index for index, origin in enumerate(came_from) if origin is not None}
        undone: dict[int, list[Line]] = defaultdict(list)
        for edit in edits if self.current is not None else ():
            removed = written[edit.old.start : edit.old.stop]
            left = [index for index in edit.new if index in went_to]
            # A brace or a blank line that both versions happen to have is not the edit surviving.
            if left and (len(left) == len(edit.new) or any(has_words(old[i]) for i in left)):
                undone[went_to[left[0]]] += removed
            elif edit.new:
                for index in left:
                    came_from[went_to[index]] = None
            elif (place := _place_of_deletion(edit.new.start, removed, step, new)) is not None:
                undone[place] += removed
        return undone


def has_words(line: bytes) -> bool:
    return _WORD.search(line) is not None


def _place_of_deletion(
    position: int, removed: list[Line], step: Sequence[Hunk], new: list[bytes]
) -> int | None:
    """Where lines deleted by hand would now stand, or None if the program wrote them back."""
    shift, texts = 0, {line.text for line in removed}
    for hunk in step:
        if hunk.old.start <= position <= hunk.old.stop and texts & {new[i] for i in hunk.new}:
            return None
        if hunk.old.start < position < hunk.old.stop:
            return min(hunk.new.start + position - hunk.old.start, hunk.new.stop)
        if hunk.old.start < position:
            shift = hunk.new.stop - hunk.old.stop
    return position + shift


def _trace_reformatted(came_from: list[int | None], old: list[bytes], new: list[bytes]) -> None:
    """Give each old line one heir among the changed lines, so that formatting adds no work."""
    lost = dict.fromkeys(sorted(set(range(len(old))) - set(came_from)))
    by_tokens = defaultdict(list)
    for index in reversed(lost):
        by_tokens[tuple(_tokens(old[index]))].append(index)
    for index, origin in enumerate(came_from):
        if origin is None and (same := by_tokens[tuple(_tokens(new[index]))]):
            came_from[index] = heir_of = same.pop()
            del lost[heir_of]

    before = [(i, token) for i in lost for token in _tokens(old[i])]
    after = [
        (i, t) for i, origin in enumerate(came_from) if origin is None for t in _tokens(new[i])
    ]
    aligned = origins(hunks([t for _, t in before], [t for _, t in after]), len(after))
    for (index, _), match in zip(after, aligned, strict=True):
        if match is not None and came_from[index] is None and before[match][0] in lost:
            came_from[index] = before[match][0]
            del lost[before[match][0]]


def _tokens(line: bytes) -> list[bytes]:
    return _TOKEN.findall(line.lower().replace(b"'", b'"'))
