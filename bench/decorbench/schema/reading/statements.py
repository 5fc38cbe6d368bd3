"""Splits SQL text into statements, as the dialect's own client would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.dialects import SqlDialect


@dataclass(frozen=True, slots=True)
class Statement:
    path: Path
    line: int
    #: The text without its final delimiter. Comments are removed, except from an INSERT.
    sql: str
    #: It is a line for the client, such as `\connect`, `.read` or `source`.
    is_command: bool = False
    #: The data that follows COPY ... FROM stdin.
    rows: str | None = None
    #: The migration that it is part of, which may have included `path`.
    includer: Path | None = None

    @property
    def file(self) -> Path:
        return self.includer or self.path

    def refusal(self, cause: str) -> InputError:
        opening = " ".join(self.sql[:400].split())
        shown = "".join(letter if letter.isprintable() else "?" for letter in opening[:90])
        return InputError(
            f"{self.path}:{self.line}: {cause}\n  {shown}{'...' * (len(opening) > 90)}"
        )


#: The words that may stand between CREATE and the kind of object.
MODIFIERS = (
    r"(?:(?:OR\s+REPLACE|TEMP|TEMPORARY|CONSTRAINT|RECURSIVE|MATERIALIZED|AGGREGATE|TRUSTED"
    r"|PROCEDURAL|(?:ALGORITHM|DEFINER)\s*=\s*\S+(?:\s*@\s*\S+)?|SQL\s+SECURITY\s+\w+)\s+)*"
)
_ROWS = re.compile(r"(?i)(INSERT|REPLACE)\s")
_PLAIN_INSERT = re.compile(r"(?i:INSERT\s+INTO\s++(?!\W?(?:sqlite|pg)_))")
_COPY = re.compile(r"(?is)\\?COPY\b.*\bFROM\s+STDIN\b")
_END_OF_ROWS = re.compile(r"\n\\\.[ \t]*$", re.MULTILINE)
_HAS_BODY = re.compile(
    rf"CREATE\s+{MODIFIERS}(TRIGGER|FUNCTION|PROCEDURE|EVENT|RULE)\b|BEGIN\s+NOT\s+ATOMIC"
)


def split(
    text: str, path: Path, dialect: SqlDialect, *, line: int = 1, joined: bool = True
) -> Iterator[Statement]:
    """If `joined`, consecutive INSERTs come as one statement, because a dump may hold millions."""
    gap = re.compile(rf"(?:[\s;\ufeff]+|{dialect.comment_pattern}){{0,200}}", re.DOTALL)
    command = re.compile(dialect.command_pattern)
    delimiter, counted, position = ";", 0, 0
    while (start := _skip(gap, text, position)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        if client_line := command.match(text, start):
            sql, position = client_line[0].strip(), client_line.end()
            if sql.lower().startswith("delimiter"):
                delimiter = sql.split()[1]
                continue
        else:
            try:
                end = _end(text, start, dialect, delimiter, joined)
            except ValueError as fault:
                raise Statement(path, line, text[start : start + 400]).refusal(str(fault)) from None
            sql = text[start:end]
            sql = sql if _ROWS.match(sql) else dialect.without_comments(sql)
            position = end + len(delimiter) * text.startswith(delimiter, end)
        rows = None
        if dialect.has_copy and _COPY.match(sql):
            if not (last := _END_OF_ROWS.search(text, position)):
                raise Statement(path, line, sql).refusal(r"these rows have no closing \. line.")
            rows, position = text[text.index("\n", position) : last.end()], last.end()
        if sql:
            yield Statement(path, line, sql, bool(client_line), rows)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Skip all matches. One unbounded pattern would not do: `re` uses memory for each repeat."""
    while (match := pattern.match(text, position)) and match.end() > position:
        position = match.end()
    return position


@cache
def _up_to(delimiter: str, dialect: SqlDialect, across_inserts: bool) -> re.Pattern[str]:
    """Matches text up to the delimiter, a psql command, or a quote that is never closed."""
    stop = f"{re.escape(delimiter)}|{dialect.special_pattern}"
    ordinary = rf"""[^'"`\[$/\\\#\-{re.escape(delimiter[0])}]++"""
    pieces = f"{ordinary}|{dialect.quoted_pattern}|{dialect.comment_pattern}|(?!{stop})."
    if across_inserts:
        pieces += rf"|;(?=\s*{_PLAIN_INSERT.pattern})"
    return re.compile(f"(?:{pieces}){{1,200}}", re.DOTALL)


def _end(text: str, start: int, dialect: SqlDialect, delimiter: str, joined: bool) -> int:
    """Where a statement ends. The semicolons in a trigger, a routine or a rule do not end it."""
    across_inserts = joined and delimiter == ";" and bool(_PLAIN_INSERT.match(text, start))
    depth = 0
    while True:
        end = _skip(_up_to(delimiter, dialect, across_inserts), text, start)
        if end < len(text) and not text.startswith((delimiter, "\\"), end):
            opened = text.count("\n", 0, end) + 1
            raise ValueError(f"a quote or a comment opens on line {opened} and is never closed.")
        if not depth and (delimiter != ";" or _ROWS.match(text, start)):
            return end
        piece = dialect.masked(dialect.without_comments(text[start:end])).upper()
        if depth or _HAS_BODY.match(piece):
            depth += len(re.findall(dialect.block_start_pattern, piece))
            depth -= len(re.findall(dialect.block_end_pattern, piece))
        if depth <= 0:
            return end
        if end == len(text):
            raise ValueError("the body of this statement is never closed.")
        start = end + 1
