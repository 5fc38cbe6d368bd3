"""Cuts the inputs that a generator read into what they say of each table and each column."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from decorbench.scoring.spelling import fold

_WORD = re.compile(r"\w+")
_NO_DECLARATION = re.compile(r"\s*(import|from|#|//|--|/?\*)(\W|$)")
_COMMENT = re.compile(r"\s(#|//|--)\s.*")


def declarations(files: Mapping[str, str], tables: Mapping[str, str]) -> dict[str, list[str]]:
    """Each table's lines. `tables` has the wanted name for each folded spelling of one.

    A table's lines begin where it is named, unless that line lies inside another table's.
    """
    found = defaultdict(list)
    for path, text in files.items():
        stem = posixpath.basename(path).partition(".")[0]
        table = own = tables.get(fold(stem))
        depth = -1 if own else None
        if own:
            found[own].append(stem)
        for line in text.splitlines():
            if not line.strip() or _NO_DECLARATION.match(line):
                continue
            indent = len(line) - len(line.lstrip())
            words = _WORD.findall(line)
            # In `"Album", metadata,` the table's columns follow at the same depth.
            named = next(filter(None, (tables.get(fold(word)) for word in words[:3])), None)
            if depth is not None and indent < depth:
                table, depth = None, None
            if named and (depth is None or indent <= depth):
                table, depth = named, indent
            if table:
                found[table].append(_COMMENT.sub("", line))
    return found


def said_of(names: Collection[str], others: Collection[str], lines: list[str]) -> Iterator[str]:
    """What follows each mention of a column, as far as the next column. Names are folded."""
    for line in lines:
        marks = [word for word in _WORD.finditer(line) if fold(word[0]) in (*names, *others)]
        if own := [mark for mark in marks if fold(mark[0]) in names]:
            later = (m.start() for m in marks if m.start() > own[0].start() and m not in own)
            rest = line[own[0].end() : next(later, None)]
            yield _WORD.sub(lambda word: "" if fold(word[0]) in names else word[0], rest)
