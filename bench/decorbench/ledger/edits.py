"""The work by hand in one file, as corrections."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from decorbench.ledger.diff import Hunk, hunks
from decorbench.ledger.history import Author, History, has_words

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
    path: str, history: History, *, is_input: bool = False, thrown_away: Collection[int] = ()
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


def _joined_across_formatting(found: list[Hunk], history: History) -> list[list[Hunk]]:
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
