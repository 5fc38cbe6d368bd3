"""Turns a database's catalog into a `Schema`. Wanted and built schemas are both read this way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace

from decorbench.databases.base import CatalogRow
from decorbench.databases.registry import DATABASES, Dialect
from decorbench.errors import InputError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.schema.shape import Column, ForeignKey, Schema, Table
from decorbench.schema.types import labels_in


def read_catalog(sandbox: Sandbox, engine: Dialect, *, wanted: bool = False) -> Schema:
    """The base tables of the sandbox's database. Raises DecorError if it cannot be read."""
    rows = DATABASES[engine].catalog_rows(sandbox, of_any_database=wanted)
    if len(databases := {row[2] for row in rows if row[0] == "table" and row[2:]}) > 1:
        raise several_databases(databases)
    return schema_of(rows, engine, wanted=wanted)


def schema_of(rows: Sequence[CatalogRow], dialect: Dialect, *, wanted: bool = False) -> Schema:
    """A partial index counts only in a `wanted` schema, whose prompt states it as a full one."""
    by_table = defaultdict(list)
    for row in rows:
        by_table[row[1]].append(["index", *row[1:]] if wanted and row[0] == "partial" else row)
    names = sorted(row[1] for row in rows if row[0] == "table")
    return Schema(dialect, _with_exact_references({name: _table(by_table[name]) for name in names}))


def several_databases(names: Iterable[str]) -> InputError:
    return InputError(
        f"the schema has tables in several databases ({', '.join(sorted(names))}). "
        "Give one database's schema at a time."
    )


def _table(rows: list[CatalogRow]) -> Table:
    def keys(kind: str) -> dict[object, list[CatalogRow]]:
        parts = defaultdict(list)
        for _, _, key, _, *part in sorted(row for row in rows if row[0] == kind):
            parts[key].append(part)
        return parts

    def column_lists(kind: str) -> tuple[tuple[str, ...], ...]:
        lists = {tuple(column for (column,) in key) for key in keys(kind).values()}
        return tuple(sorted(columns for columns in lists if None not in columns))

    columns = sorted(row[2:] for row in rows if row[0] == "column")
    actions = {row[2]: row[3:] for row in rows if row[0] == "actions"}
    return Table(
        columns=tuple(
            Column(
                name, kind, bool(nullable), bool(filled), tuple(labels or labels_in(kind)), default
            )
            for _, name, kind, nullable, filled, default, labels in columns
        ),
        primary_key=next(iter(column_lists("primary")), ()),
        foreign_keys=tuple(
            ForeignKey(
                tuple(own for own, _, _ in key),
                key[0][1],
                tuple(other for _, _, other in key if other is not None),
                *actions.get(name, ()),
            )
            for name, key in keys("foreign").items()
        ),
        unique=column_lists("unique"),
        indexes=column_lists("index"),
        checks=tuple(sorted({row[2] for row in rows if row[0] == "check"})),
    )


def _with_exact_references(tables: dict[str, Table]) -> dict[str, Table]:
    """Correct the letter case of the names in foreign keys, which some engines keep as typed."""
    table_names = {name.lower(): name for name in tables}

    def exact_keys(table: Table) -> Iterator[ForeignKey]:
        for key in table.foreign_keys:
            parent = key.table if key.table in tables else table_names.get(key.table.lower())
            references = _exact_names(key.references, tables[parent]) if parent else key.references
            columns = _exact_names(key.columns, table)
            yield replace(key, columns=columns, table=parent or key.table, references=references)

    return {
        name: replace(table, foreign_keys=tuple(sorted(exact_keys(table), key=astuple)))
        for name, table in tables.items()
    }


def _exact_names(names: Sequence[str], table: Table) -> tuple[str, ...]:
    exact = {column.name for column in table.columns}
    folded = {name.lower(): name for name in exact}
    return tuple(name if name in exact else folded.get(name.lower(), name) for name in names)
