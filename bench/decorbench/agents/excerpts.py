"""Finds the lines of a file that a difference concerns, so that a model rewrites only those.

It knows no language. It goes by names and by indentation.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.schema.comparison import Difference

_CLOSES_BLOCK = re.compile(r"\s*([)\]}]|end\b)")


@dataclass(frozen=True)
class Excerpt:
    before: str
    lines: str
    after: str

    @property
    def is_whole_file(self) -> bool:
        return not (self.before or self.after)

    @property
    def shown(self) -> str:
        return textwrap.dedent(self.lines).rstrip()

    def file_with(self, rewritten: str) -> str:
        """The whole file, with these lines in the place of the excerpt's."""
        margin = "" if self.is_whole_file else self.lines[: _depth(self.lines)]
        lines = textwrap.indent(rewritten.rstrip(), margin)
        # The model is not shown that the list goes on, so a comma that it drops is not its fault.
        comma = "," if self.shown.endswith(",") and not lines.endswith(",") else ""
        return f"{self.before}{lines}{comma}\n{self.after}"

    def concerns(self, found: Difference) -> bool:
        return self.is_whole_file or bool(_name_of(found).search(self.lines))

    def start_of_reply(self, differences: Sequence[Difference]) -> str:
        """The excerpt up to where it first names the table or a column that differs.

        Left to begin by itself, a weak model drifts into another file. The start never ends in a
        space or a line break, since a model expects those to open the token that follows.
        """
        names = {name for found in differences for name in (found.table, *found.columns)}
        first = re.search(rf"(?i)\b({'|'.join(map(re.escape, names))})", text := self.shown)
        return (text[: first.start()] if first else text.partition("\n")[0]).rstrip()


def excerpt_for(text: str, found: Difference, room: int) -> Excerpt:
    """The block that names the table or column, with the blocks beside it that fit in `room`.

    It is the whole file if that is short, or if no line has the name.
    """
    lines, name = text.splitlines(keepends=True), _name_of(found)
    table = next((n for n, line in enumerate(lines) if found.table.lower() in line.lower()), 0)
    first = next((n for n in range(table, len(lines)) if name.search(lines[n])), None)
    if first is None or len(text) <= 2 * room:
        return Excerpt("", text, "")

    def fits(start: int, end: int) -> bool:
        return sum(len(line.strip()) for line in lines[start:end]) <= room

    edges = _edges_of_blocks(lines, first)
    end = max((edge for edge in edges if edge > first and fits(first, edge)), default=None)
    if end is None:  # its block is long, so the line goes alone
        start, end = first, first + 1
    else:
        start = min(edge for edge in (first, *edges) if fits(edge, end))
    return Excerpt("".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:]))


def _name_of(found: Difference) -> re.Pattern[str]:
    is_misnamed = found.feature in ("table_name", "column_name") and found.built_value
    names = [str(found.built_value)] if is_misnamed else found.columns
    if found.feature == "primary_key" and isinstance(found.wanted_value, tuple):
        names = list(map(str, found.wanted_value))
    return re.compile(rf"\b({'|'.join(map(re.escape, names or [found.table]))})\b")


def _edges_of_blocks(lines: Sequence[str], at: int) -> list[int]:
    """Where each block begins that has the same parent as this line, and where the last ends."""
    own = _depth(lines[at])
    outside = [n for n, line in enumerate(lines) if line.strip() and _depth(line) < own]
    start = max((n + 1 for n in outside if n < at), default=0)
    end = min((n for n in outside if n > at), default=len(lines))
    beside = (n for n in range(start, end) if lines[n].strip() and _depth(lines[n]) == own)
    return [*(n for n in beside if not _CLOSES_BLOCK.match(lines[n])), end]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
