"""Gathers a schema's statements from its files, doing what the client's own commands ask."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.catalog import several_databases
from decorbench.schema.reading.effects import CREATES_TABLE, Effect, effect
from decorbench.schema.reading.files import Files, up_sections
from decorbench.schema.reading.migrations import migrations
from decorbench.schema.reading.quoting import unquoted
from decorbench.schema.reading.statements import Statement, split
from decorbench.schema.shape import Dialect

_INCLUDE = re.compile(r"(?i)(?:\\(?:i|ir|include|include_relative|\.)|\.read|source)\s+(.+?);?")
_QUIT = re.compile(r"(?:\\q|\\quit|\.quit|\.exit);?")
_CONNECT = re.compile(r"\\c(?:onnect)?\b\s*(?:-reuse-previous=\w+\s+)?(?:\"dbname=)?([^\s;]*).*")
_USE = re.compile(r"(?i)use\s*(.+)")
# These decide what psql sends, so psql gets them. A backquote would run a shell command.
_FOR_PSQL = re.compile(r"\\(?:(?:un)?set\s+(?![A-Z_]+\b)|if|elif|else|endif|gset|gexec)\b[^`\\]*")
_COSMETIC = re.compile(
    r"""\\(?:(?:un)?restrict|(?:un)?set|q?echo|warn|encoding|timing|pset|copy|conninfo|[dl]\w*
            |[agoptxW.])(?!\w).*
      | \.(?:bail|changes|databases|dump|echo|headers?|index(?:es)?|indices|mode|nullvalue|once
            |output|print|schema|separator|show|stats|tables|timeout|timer|width)\b.*""",
    re.VERBOSE,
)
_DUMPED_VIRTUAL_TABLE = re.compile(
    r"(?s)INSERT INTO sqlite_(?:master|schema)\(.*?,'(CREATE VIRTUAL TABLE .*)'\)"
)
_DEEPEST_INCLUDE = 16
#: The line of a statement that stands in no file.
END_OF_FILE = 0


def gather(path: Path, files: Files, dialect: Dialect) -> list[Statement]:
    """The statements of a file or a migrations folder, in the order that they are applied."""
    ordered, strays = migrations(path) if path.is_dir() else ([path], [])
    for file in ordered + strays:
        files.admit(file)
    for stray in strays:
        if any(effect(one, dialect) >= Effect.SHAPES for one in _read(stray, files, dialect)):
            raise InputError(
                f"{stray}:1: this file shapes tables, but its name gives it no place among the "
                "migrations. Number it, move it, or give it alone."
            )
    statements: list[Statement] = []
    for file in ordered:
        statements += _read(file, files, dialect)
        if dialect == "postgres":
            # Migration tools commit what a file leaves open. Its settings end with it.
            statements += [Statement(file, END_OF_FILE, sql) for sql in ("COMMIT", "DISCARD ALL")]
    _require_one_database(statements)
    return statements


def _read(path: Path, files: Files, dialect: Dialect, depth: int = 0) -> Iterator[Statement]:
    for statement in split(up_sections(files.text(path)), path, dialect):
        command = statement.sql
        if dumped := _DUMPED_VIRTUAL_TABLE.fullmatch(command):
            # Only the real statement tells SQLite which of the next tables are its shadows.
            yield replace(statement, sql=dumped[1].replace("''", "'"))
        elif not statement.is_command or _FOR_PSQL.fullmatch(command) or _CONNECT.match(command):
            yield statement
        elif use := _USE.fullmatch(command):
            name = f"`{unquoted(use[1])}`"
            yield Statement(path, statement.line, f"CREATE DATABASE IF NOT EXISTS {name}")
            yield replace(statement, sql=f"USE {name}", is_command=False)
        elif include := _INCLUDE.fullmatch(command):
            included = path.parent / unquoted(include[1])
            if not files.is_near(included):
                raise statement.refusal("this includes no file in the schema's own folder.")
            if depth == _DEEPEST_INCLUDE:
                raise statement.refusal("files include each other without end.")
            files.admit(included)
            yield from _read(included, files, dialect, depth + 1)
        elif _QUIT.fullmatch(command):
            return
        elif not _COSMETIC.fullmatch(command):
            raise statement.refusal("this client command is not run, and it may shape tables.")


def _require_one_database(statements: list[Statement]) -> None:
    """Every \\connect leads to the one scratch database, which is exact for one name only."""
    current, used = "the first", set()
    for statement in statements:
        if statement.is_command and (connect := _CONNECT.match(statement.sql)):
            current = current if connect[1] in ("", "-") else unquoted(connect[1])
        elif CREATES_TABLE.match(statement.sql):
            used.add(current)
            if len(used) > 1:
                raise statement.refusal(str(several_databases(used)))
