"""Cuts SQL text into statements as the dialect's own client would, each with its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.reading.quoting import (
    COMMENT,
    DOLLAR_QUOTE,
    QUOTED,
    masked,
    without_comments,
)
from decorbench.schema.shape import Dialect


@dataclass(frozen=True, slots=True)
class Statement:
    path: Path
    line: int
    #: With no comments and no final delimiter. INSERTs are kept as written.
    sql: str
    #: A line for the client, not for the server: `\connect`, `.read` or `source`.
    is_command: bool = False
    #: What follows COPY ... FROM stdin.
    rows: str | None = None

    def refusal(self, cause: str) -> InputError:
        opening = " ".join(self.sql[:400].split())
        shown = "".join(letter if letter.isprintable() else "?" for letter in opening[:90])
        return InputError(
            f"{self.path}:{self.line}: {cause}\n  {shown}{'...' * (len(opening) > 90)}"
        )


#: What may stand between CREATE and the kind of object.
MODIFIERS = (
    r"(?:(?:OR\s+REPLACE|TEMP|TEMPORARY|CONSTRAINT|RECURSIVE|MATERIALIZED|AGGREGATE|TRUSTED"
    r"|PROCEDURAL|(?:ALGORITHM|DEFINER)\s*=\s*\S+(?:\s*@\s*\S+)?|SQL\s+SECURITY\s+\w+)\s+)*"
)
_COMMAND: dict[Dialect, str] = {
    "sqlite": r"\.[a-z][^\n]*",
    "postgres": r"\\[^\n]*",
    "mysql": r"(?i:delimiter[ \t]+\S+|(?:source[ \t]|\\)[^\n]*|use\b[ \t]*(?:`[^`]*`|[\w$-]+))",
}
_ROWS = re.compile(r"(?i)(INSERT|REPLACE)\s")
_PLAIN_INSERT = re.compile(r"(?i:INSERT\s+INTO\s++(?!\W?(?:sqlite|pg)_))")
_COPY = re.compile(r"(?is)\\?COPY\b.*\bFROM\s+STDIN\b")
_END_OF_ROWS = re.compile(r"\n\\\.[ \t]*$", re.MULTILINE)
_HAS_BODY = re.compile(
    rf"CREATE\s+{MODIFIERS}(TRIGGER|FUNCTION|PROCEDURE|EVENT|RULE)\b|BEGIN\s+NOT\s+ATOMIC"
)
# What opens a block and what closes one, in the text between two semicolons.
_BLOCKS: dict[Dialect, tuple[str, str]] = {
    "sqlite": (r"(?s)^CREATE\b.*\bBEGIN\b", r"^END$"),
    "postgres": (r"\(|\bBEGIN\s+ATOMIC\b", r"\)|(?:^|\bATOMIC\s+)END$"),
    "mysql": (
        r"(?<![.@])\bBEGIN\b",
        r"(?:^|\bBEGIN\s+)END(?:\s+(?!(?:IF|CASE|LOOP|WHILE|REPEAT)$)\S+)?$",
    ),
}


def split(
    text: str, path: Path, dialect: Dialect, *, line: int = 1, joined: bool = True
) -> Iterator[Statement]:
    """Where `joined`, INSERTs in a row come as one statement: a dump may hold millions."""
    gap = re.compile(rf"(?:[\s;\ufeff]+|{COMMENT[dialect]}){{0,200}}", re.DOTALL)
    command = re.compile(_COMMAND[dialect])
    delimiter, counted, place = ";", 0, 0
    while (start := _past(gap, text, place)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        if is_command := command.match(text, start):
            sql, place = is_command[0].strip(), is_command.end()
            if sql.lower().startswith("delimiter"):
                delimiter = sql.split()[1]
                continue
        else:
            try:
                end = _end(text, start, dialect, delimiter, joined)
            except ValueError as fault:
                raise Statement(path, line, text[start : start + 400]).refusal(str(fault)) from None
            sql = text[start:end]
            sql = sql if _ROWS.match(sql) else without_comments(sql, dialect)
            place = end + len(delimiter) * text.startswith(delimiter, end)
        rows = None
        if dialect == "postgres" and _COPY.match(sql):
            if not (last := _END_OF_ROWS.search(text, place)):
                raise Statement(path, line, sql).refusal(r"these rows have no closing \. line.")
            rows, place = text[text.index("\n", place) : last.end()], last.end()
        if sql:
            yield Statement(path, line, sql, bool(is_command), rows)


def _past(pattern: re.Pattern[str], text: str, place: int) -> int:
    """Patterns repeat a bounded number of times, because `re` keeps a record of each repeat."""
    while (match := pattern.match(text, place)) and match.end() > place:
        place = match.end()
    return place


@cache
def _up_to(delimiter: str, dialect: Dialect, across_inserts: bool) -> re.Pattern[str]:
    """Text that stops at the delimiter, at a psql command, or at what opens and never closes."""
    stop = (
        re.escape(delimiter)
        + {
            "sqlite": r"""|/\*|['"`\[]""",
            "postgres": r"""|/\*|['"\\]|""" + DOLLAR_QUOTE.replace("?P<tag>", "?:"),
            "mysql": r"""|/\*(?!M?!)|['"`]""",
        }[dialect]
    )
    ordinary = rf"""[^'"`\[$/\\\#\-{re.escape(delimiter[0])}]++"""
    pieces = f"{ordinary}|{QUOTED[dialect]}|{COMMENT[dialect]}|(?!{stop})."
    if across_inserts:
        pieces += rf"|;(?=\s*{_PLAIN_INSERT.pattern})"
    return re.compile(f"(?:{pieces}){{1,200}}", re.DOTALL)


def _end(text: str, start: int, dialect: Dialect, delimiter: str, joined: bool) -> int:
    """Where a statement ends. The semicolons in a trigger, a routine or a rule do not end it."""
    across_inserts = joined and delimiter == ";" and bool(_PLAIN_INSERT.match(text, start))
    depth = 0
    while True:
        end = _past(_up_to(delimiter, dialect, across_inserts), text, start)
        if end < len(text) and not text.startswith((delimiter, "\\"), end):
            opened = text.count("\n", 0, end) + 1
            raise ValueError(f"a quote or a comment opens on line {opened} and is never closed.")
        if not depth and (delimiter != ";" or _ROWS.match(text, start)):
            return end
        piece = masked(without_comments(text[start:end], dialect), dialect).upper()
        if depth or _HAS_BODY.match(piece):
            opens, closes = _BLOCKS[dialect]
            depth += len(re.findall(opens, piece)) - len(re.findall(closes, piece))
        if depth <= 0:
            return end
        if end == len(text):
            raise ValueError("the body of this statement is never closed.")
        start = end + 1
