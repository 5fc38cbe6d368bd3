"""Collects a schema's statements from its files, and follows the client commands among them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.catalog import several_databases
from decorbench.schema.dialects import SqlDialect
from decorbench.schema.reading.effects import CREATES_TABLE, Effect, effect
from decorbench.schema.reading.migrations import migrations
from decorbench.schema.reading.sections import doubtful_line, up_sections
from decorbench.schema.reading.statements import Statement, split

SIZE_LIMIT = 256 * 10**6

_INCLUDE = re.compile(r"(?i)(?:\\(?:i|ir|include|include_relative|\.)|\.read|source)\s+(.+?);?")
_QUIT = re.compile(r"(?:\\q|\\quit|\.quit|\.exit);?")
_CONNECT = re.compile(r"\\c(?:onnect)?\b\s*(?:-reuse-previous=\w+\s+)?(?:\"dbname=)?([^\s;]*).*")
_USE = re.compile(r"(?i)use\s*(.+)")
# These commands decide what psql sends, so they are passed on. A backquote would run a program.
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
#: The line number of a statement that the bench adds.
_NO_LINE = 0


class SchemaFiles:
    """Reads the files of one schema, which share one size limit."""

    def __init__(self, root: Path) -> None:
        self._folder = (root if root.is_dir() else root.parent).resolve()
        self._size = 0

    def add(self, path: Path) -> None:
        """Count a file against the limit before anything is read."""
        if not path.is_file():
            cause = "is not a file or a folder" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}.")
        self._size += path.stat().st_size
        if self._size > SIZE_LIMIT:
            raise InputError(
                f"{path} takes the schema past the size limit of {SIZE_LIMIT // 10**6} MB. "
                "Dump it without its rows (pg_dump --schema-only, mysqldump --no-data)."
            )

    def is_in_folder(self, path: Path) -> bool:
        """Whether the file is in the schema's folder. An untrusted schema may include no other."""
        return path.is_file() and path.resolve().is_relative_to(self._folder)

    def text(self, path: Path, characters: int = -1) -> str:
        """The text of a file, or only its first `characters`."""
        # Rows may hold raw bytes, so invalid UTF-8 is refused later, and only outside rows.
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(characters)


def read_statements(path: Path, files: SchemaFiles, dialect: SqlDialect) -> list[Statement]:
    """The statements of a file or a migrations folder, in the order that they are applied."""
    ordered, unordered = migrations(path) if path.is_dir() else ([path], [])
    for file in ordered + unordered:
        files.add(file)
    for file in unordered:
        if any(effect(one, dialect) >= Effect.SHAPES for one in _read(file, files, dialect)):
            raise InputError(
                f"{file}:1: this file shapes tables, but its name gives it no place among the "
                "migrations. Number it, move it, or give it alone."
            )
    statements: list[Statement] = []
    for file in ordered:
        statements += (replace(one, includer=file) for one in _read(file, files, dialect))
        statements += [Statement(file, _NO_LINE, sql) for sql in dialect.after_each_file]
    _require_one_database(statements)
    return [*(Statement(path, _NO_LINE, sql) for sql in _assumed(statements, dialect)), *statements]


def _assumed(statements: list[Statement], dialect: SqlDialect) -> Iterator[str]:
    """Statements for what a platform provides, if the schema uses it and does not create it."""
    for used, created, creating in dialect.provided:
        texts = [statement.sql for statement in statements if statement.sql[:6].upper() != "INSERT"]
        is_used = any(re.search(used, text, re.IGNORECASE) for text in texts)
        if is_used and not any(re.match(created, text, re.IGNORECASE) for text in texts):
            yield from creating


def _read(
    path: Path, files: SchemaFiles, dialect: SqlDialect, depth: int = 0
) -> Iterator[Statement]:
    for statement in _forward_statements(path, files, dialect):
        command = statement.sql
        if dumped := _DUMPED_VIRTUAL_TABLE.fullmatch(command):
            # Only the real statement tells SQLite that the next tables are its shadow tables.
            yield replace(statement, sql=dumped[1].replace("''", "'"))
        elif not statement.is_command or _FOR_PSQL.fullmatch(command) or _CONNECT.match(command):
            yield statement
        elif use := _USE.fullmatch(command):
            name = f"`{_unquoted(use[1])}`"
            yield Statement(path, statement.line, f"CREATE DATABASE IF NOT EXISTS {name}")
            yield replace(statement, sql=f"USE {name}", is_command=False)
        elif include := _INCLUDE.fullmatch(command):
            included = path.parent / _unquoted(include[1])
            if not files.is_in_folder(included):
                raise statement.refusal("this includes no file in the schema's own folder.")
            if depth == _DEEPEST_INCLUDE:
                raise statement.refusal("files include each other without end.")
            files.add(included)
            yield from _read(included, files, dialect, depth + 1)
        elif _QUIT.fullmatch(command):
            return
        elif not _COSMETIC.fullmatch(command):
            raise statement.refusal("this client command is not run, and it may shape tables.")


def _forward_statements(path: Path, files: SchemaFiles, dialect: SqlDialect) -> Iterator[Statement]:
    text = up_sections(files.text(path))
    doubtful = doubtful_line(text)
    for statement in split(text, path, dialect):
        if doubtful and statement.line > doubtful and effect(statement, dialect) >= Effect.SHAPES:
            raise InputError(
                f"{path}:{doubtful}: what follows this line may undo the migration. If it does, "
                "put `-- Up` above the rest. If not, reword the comment."
            )
        yield statement


def _require_one_database(statements: list[Statement]) -> None:
    """Every \\connect leads to the same scratch database, where several would be merged."""
    current, used = "the first", set()
    for statement in statements:
        if statement.is_command and (connect := _CONNECT.match(statement.sql)):
            current = current if connect[1] in ("", "-") else _unquoted(connect[1])
        elif CREATES_TABLE.match(statement.sql):
            used.add(current)
            if len(used) > 1:
                raise statement.refusal(str(several_databases(used)))


def _unquoted(name: str) -> str:
    return name.strip("\"'`[]")
