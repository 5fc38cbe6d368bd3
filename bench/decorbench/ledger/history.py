"""One file's two versions: what programs wrote, and what it is now. The difference is by hand."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from decorbench.errors import DecorError

_WORD = re.compile(rb"\w")
_TOKEN = re.compile(rb"\w+|\S")


_HEADER = re.compile(rb"^(\d+)(?:,(\d+))?([acd])(\d+)(?:,(\d+))?$", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """The lines `old` became the lines `new`. Either may be empty."""

    old: range
    new: range


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    old, new = [line.strip() for line in old], [line.strip() for line in new]
    if old == new:
        return []
    if not old or not new:
        return [Hunk(range(len(old)), range(len(new)))]
    with os.fdopen(os.memfd_create("old"), "wb") as file:
        file.write(_joined(old))
        file.flush()
        compared = subprocess.run(
            ["diff", "--text", f"/proc/self/fd/{file.fileno()}", "-"],
            input=_joined(new),
            capture_output=True,
            pass_fds=(file.fileno(),),
        )
    if compared.returncode not in (0, 1):
        raise DecorError(f"diff failed: {compared.stderr.decode(errors='replace')}")
    return [
        Hunk(_span(a, b, empty=action == b"a"), _span(c, d, empty=action == b"d"))
        for a, b, action, c, d in _HEADER.findall(compared.stdout)
    ]


def origins(changes: Sequence[Hunk], new_length: int) -> list[int | None]:
    """For each new line, the old line that it is, or None if it was added."""
    found: list[int | None] = []
    old = 0
    for hunk in changes:
        found += range(old, hunk.old.start)
        found += [None] * len(hunk.new)
        old = hunk.old.stop
    return [*found, *range(old, old + new_length - len(found))]


def _joined(lines: Sequence[bytes]) -> bytes:
    return b"\n".join(lines) + b"\n"


def _span(first: bytes, last: bytes, *, empty: bool) -> range:
    return range(int(first), int(first)) if empty else range(int(first) - 1, int(last or first))


@dataclass(frozen=True)
class Author:
    kind: Literal["scaffold", "generator", "tool", "formatter", "undeclared", "build", "hand"]
    call: int | None = None


HAND = Author("hand")


@dataclass(frozen=True)
class AuthoredLine:
    text: bytes
    author: Author


@dataclass
class FileHistory:
    #: The file with every edit by hand undone.
    written: list[AuthoredLine] = field(default_factory=list)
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
                lines.append(AuthoredLine(text, author))
            elif (kept := in_written[origin]) is not None:
                lines.append(AuthoredLine(text, written[kept].author))
        self.written, self.current = lines + undone[len(new)], new
        self.writers |= {author.kind}

    def _surviving(
        self, edits: list[Hunk], step: list[Hunk], came_from: list[int | None], new: list[bytes]
    ) -> dict[int, list[AuthoredLine]]:
        """The lines that surviving edits had removed, by their place in the new file.

        Takes overwritten edits out of `came_from`.
        """
        old, written = self.current or [], self.written
        went_to = {origin: index for index, origin in enumerate(came_from) if origin is not None}
        undone: dict[int, list[AuthoredLine]] = defaultdict(list)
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
    position: int, removed: list[AuthoredLine], step: Sequence[Hunk], new: list[bytes]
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


EditKind = Literal["corrected", "handwritten", "input"]

_INDENTATION_IS_SYNTAX = (".py", ".yml", ".yaml")


@dataclass(frozen=True)
class Edit:
    """One contiguous run of lines by hand."""

    path: str
    #: Where it starts in the final file, from 1.
    line: int
    kind: EditKind
    #: The larger of the lines added and the lines removed.
    size: int
    removed: tuple[str, ...]
    added: tuple[str, ...]
    #: Who wrote the lines that it replaced, or else the line beside it.
    original: Author | None


def edits_in(
    path: str, history: FileHistory, *, is_input: bool = False, thrown_away: Collection[int] = ()
) -> Iterator[Edit]:
    generated = "generator" in history.writers
    kind: EditKind = "input" if is_input else "corrected" if generated else "handwritten"
    written, current = history.written, history.current or []
    if history.current is None and history.origin and history.origin[0] in thrown_away:
        return
    found = history.edits()
    if not found and (history.is_handmade or history.current is None):
        found = [Hunk(range(0), range(0))]  # an empty file, made or deleted
    elif not found and path.endswith(_INDENTATION_IS_SYNTAX):
        found = hunks(_nesting([line.text for line in written]), _nesting(current))
    for parts in _joined_across_formatting(found, history):
        gone = [written[i] for part in parts for i in part.old]
        removed = [line.text for line in gone if line.author.call not in thrown_away]
        added = [current[i] for part in parts for i in part.new]
        if len(removed) < len(gone) and not added and not any(map(has_words, removed)):
            continue  # it only takes out what a false start left
        first = parts[0].old
        nearest = first.start if first else max(first.start - 1, 0)
        original = written[nearest].author if written else None
        size = max(len(removed), len(added))
        yield Edit(path, parts[0].new.start + 1, kind, size, _text(removed), _text(added), original)


def _nesting(lines: Sequence[bytes]) -> list[bytes]:
    """Each line with its depth, which stays the same where only the width of a step changes."""
    open_widths: list[int] = []
    nested = []
    for line in lines:
        if text := line.strip():
            width = len(line) - len(line.lstrip())
            open_widths = [*(other for other in open_widths if other < width), width]
        nested.append(b"%d %s" % (len(open_widths), text) if text else b"")
    return nested


def _joined_across_formatting(found: list[Hunk], history: FileHistory) -> list[list[Hunk]]:
    """A line that a formatter added does not cut an edit in two."""
    joined: list[list[Hunk]] = []
    for hunk in found:
        between = history.written[joined[-1][-1].old.stop : hunk.old.start] if joined else []
        if between and all(line.author.kind == "formatter" for line in between):
            joined[-1].append(hunk)
        else:
            joined.append([hunk])
    return joined


def _text(lines: list[bytes], most: int = 200) -> tuple[str, ...]:
    """Lines to show. The whole file stays in the run's store."""
    shown = [
        line[:500].decode(errors="replace").removesuffix("\r")
        + (" [... cut]" if line[500:] else "")
        for line in lines[:most]
    ]
    return (*shown, f"[... {len(lines) - most} lines cut ...]") if lines[most:] else tuple(shown)
