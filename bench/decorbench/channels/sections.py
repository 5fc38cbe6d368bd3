"""Divides a guide that is too long for a model's context into sections."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

#: A longer section is divided, since a small context holds only two or three of this size.
_SECTION_CHARACTERS = 1500
#: With more headings than this, short sections are joined, so that the list of them fits too.
_MOST_SECTIONS = 40


@dataclass(frozen=True)
class Section:
    #: Its first and last line in the guide, counted from 1.
    first: int
    last: int
    #: Its headings, or else the heading above it, or else the start of its first line.
    title: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.title} (lines {self.first}-{self.last})"


def sections_of(guide: str) -> list[Section]:
    from markdown_it import MarkdownIt

    lines, tokens = guide.split("\n"), MarkdownIt().parse(guide)
    headings = {
        token.map[0]: words.content
        for token, words in pairwise(tokens)
        if token.type == "heading_open" and token.map
    }
    starts = list(_starts(lines, headings, max(_SECTION_CHARACTERS, len(guide) // _MOST_SECTIONS)))
    sections, above = [], ""
    for start, end in pairwise((*starts, len(lines))):
        if text := "\n".join(lines[start:end]).strip():
            own = [headings[line] for line in range(start, end) if line in headings]
            title = "; ".join(own) or (f"{above}, continued" if above else text.split("\n")[0])
            sections.append(Section(start + 1, end, title[:80], text))
            above = own[-1] if own else above
    return sections


def _starts(lines: list[str], headings: dict[int, str], most: int) -> Iterator[int]:
    least = most // 2 if len(headings) > _MOST_SECTIONS else 0
    yield (size := 0)
    for number, line in enumerate(lines):
        if size and (size + len(line) > most or (number in headings and size > least)):
            yield number
            size = 0
        size += len(line) + 1
