"""Lines that are named by a tag, such as 12:a3f, and edited only if they are still as shown.

A short hash alone would collide, and could not tell two equal lines apart once they have moved.
So the tag is only a name, and what was shown under it is remembered.
"""

import re
from dataclasses import dataclass
from itertools import count

from decorbench.records import digest


class StaleTagError(Exception):
    pass


@dataclass(frozen=True)
class _Line:
    #: None for a line that an edit wrote, until it is shown.
    tag: str | None
    text: str


class TaggedFile:
    def __init__(self) -> None:
        self._issued: dict[str, str] = {}
        #: The file as the model knows it, with its own edits since.
        self._known: list[_Line] = []
        self._on_its_way: list[_Line] | None = None

    def show(self, text: str) -> str:
        lines = [_Line(self._tag(n, line), line) for n, line in enumerate(_lines(text), 1)]
        self._on_its_way = lines
        return "".join(f"{line.tag}|{line.text}" for line in lines)

    def seen(self) -> None:
        """The model has now read what was last shown. Until then, it names the older lines."""
        if self._on_its_way is not None:
            self._known, self._on_its_way = self._on_its_way, None

    def edited(self, text: str, first: str, last: str, new: str) -> str:
        lines, start, end = _lines(text), self._find(first), self._find(last) + 1
        known = self._known
        if start >= end:
            raise StaleTagError(f"{first} comes after {last}")
        # From the top, since a change above could have moved an equal line into this place.
        if lines[:end] != [line.text for line in known[:end]]:
            raise StaleTagError("the file has changed since you read it")
        if not all(line.tag for line in known[start:end]):
            raise StaleTagError("you have already edited lines between these tags")
        if new and not new.endswith("\n"):
            new += lines[end - 1].removeprefix(lines[end - 1].rstrip("\r\n"))
        known[start:end] = [_Line(None, line) for line in _lines(new)]
        return "".join((*lines[:start], new, *lines[end:]))

    def _find(self, tag: str) -> int:
        for index, line in enumerate(self._known):
            if line.tag == tag.strip():
                return index
        raise StaleTagError(f"no line has the tag {tag} now")

    def _tag(self, number: int, line: str) -> str:
        tags = (f"{number}:{digest(line, salt)[: 3 + salt]}" for salt in count())
        return next(tag for tag in tags if self._issued.setdefault(tag, line) == line)


def _lines(text: str) -> list[str]:
    # str.splitlines also splits at form feeds and the like, which no editor counts.
    return re.findall(r"[^\n]*\n|[^\n]+", text)
