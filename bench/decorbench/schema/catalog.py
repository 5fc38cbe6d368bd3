"""Reads a database's catalog from inside its sandbox, for wanted and built schemas alike.

Each engine's query prints these rows, in any order:

    ["table", table]
    ["column", table, place, name, type, nullable, has_default]
    ["primary" | "unique" | "index" | "partial", table, key, place, column or null]
    ["foreign", table, key, place, column, parent table, parent column]

An index's column is null for an expression. A prompt states a wanted partial index as an index on
the whole table, so a partial one counts among the `indexes` of a wanted schema alone.
"""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from decorbench.databases.mysql import CLIENT
from decorbench.databases.registry import ADDRESSES, Engine
from decorbench.errors import DecorError, InputError, last_lines
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import Sandbox
from decorbench.schema.shape import Column, Dialect, ForeignKey, Schema, Table

Row = list[Any]

#: The sandbox's Python, deaf to whatever the app has put in its environment.
ISOLATED_PYTHON = f"{shlex.quote(str(PYTHON))} -I -S"
_QUERIES: dict[Dialect, tuple[str, str]] = {
    "postgres": ("postgres.sql", f"psql -XqAt -v ON_ERROR_STOP=1 {ADDRESSES['postgres'].url} <"),
    "sqlite": ("sqlite.py", f"{ISOLATED_PYTHON} - {ADDRESSES['sqlite'].name} <"),
    "mysql": ("mysql.sql", f"{CLIENT} --raw --skip-column-names <"),
}
_LARGEST_ANSWER = 256 * 2**20
# psql's words for a server that is gone, and SQLite's for a file that is no database any more.
_LOST = re.compile(
    r"connection to server .*(failed|was lost)|file is not a database"
    r"|database disk image is malformed|malformed database schema|unable to open database file"
)


class DatabaseLostError(DecorError):
    """The database had started, and what ran beside it has killed or wrecked it."""


def read_catalog(sandbox: Sandbox, engine: Engine | Dialect, *, wanted: bool = False) -> Schema:
    """The base tables of the sandbox's database. One that cannot be read is never "empty"."""
    name, client = _QUERIES[engine]
    query = sandbox.provide(
        name, (Path(__file__).parents[1] / "databases/queries" / name).read_bytes()
    )
    output = ask(sandbox, client + query)
    try:
        rows = [json.loads(line) for line in output.split("\n") if line]
    except ValueError:
        raise DecorError(f"the database's catalog is unreadable:\n{last_lines(output)}") from None
    # MySQL's rows also say which database a table is in.
    if len(databases := {row[2] for row in rows if row[0] == "table" and row[2:]}) > 1:
        raise several_databases(databases)
    return schema_of(rows, engine, wanted=wanted)


def schema_of(rows: Sequence[Row], dialect: Dialect, *, wanted: bool = False) -> Schema:
    by_table = defaultdict(list)
    for row in rows:
        by_table[row[1]].append(["index", *row[1:]] if wanted and row[0] == "partial" else row)
    names = sorted(row[1] for row in rows if row[0] == "table")
    return Schema(dialect, _spell_references({name: _table(by_table[name]) for name in names}))


def ask(sandbox: Sandbox, command: str) -> str:
    """All that a database's client prints."""
    result = sandbox.run(command, seconds=120, keep=_LARGEST_ANSWER)
    if not result.ok:
        lost = result.is_over_limit or _LOST.search(result.output)
        fault = DatabaseLostError if lost else DecorError
        raise fault(f"the database could not be read. Its client {result.describe()}")
    return result.output


def several_databases(names: Iterable[str]) -> InputError:
    return InputError(
        f"the schema has tables in several databases ({', '.join(sorted(names))}). "
        "Give one database's schema at a time."
    )


def _table(rows: list[Row]) -> Table:
    def keys(kind: str) -> list[list[Row]]:
        parts = defaultdict(list)
        for _, _, key, _, *part in sorted(row for row in rows if row[0] == kind):
            parts[key].append(part)
        return list(parts.values())

    def column_lists(kind: str) -> tuple[tuple[str, ...], ...]:
        lists = {tuple(column for (column,) in key) for key in keys(kind)}
        return tuple(sorted(columns for columns in lists if None not in columns))

    columns = sorted(row[2:] for row in rows if row[0] == "column")
    return Table(
        columns=tuple(
            Column(name, kind, bool(nullable), bool(filled))
            for _, name, kind, nullable, filled in columns
        ),
        primary_key=next(iter(column_lists("primary")), ()),
        foreign_keys=tuple(
            ForeignKey(
                tuple(own for own, _, _ in key),
                key[0][1],
                tuple(other for _, _, other in key if other is not None),
            )
            for key in keys("foreign")
        ),
        unique=column_lists("unique"),
        indexes=column_lists("index"),
    )


def _spell_references(tables: dict[str, Table]) -> dict[str, Table]:
    """SQLite and MySQL keep a key's target as it was typed, in whatever letter case."""
    table_names = {name.lower(): name for name in tables}

    def spelled(key: ForeignKey) -> ForeignKey:
        parent = key.table if key.table in tables else table_names.get(key.table.lower())
        if parent is None:
            return key
        exact = {column.name: column.name for column in tables[parent].columns}
        folded = {name.lower(): name for name in exact}
        references = (exact.get(name) or folded.get(name.lower(), name) for name in key.references)
        return ForeignKey(key.columns, parent, tuple(references))

    return {
        name: replace(
            table, foreign_keys=tuple(sorted(map(spelled, table.foreign_keys), key=astuple))
        )
        for name, table in tables.items()
    }
