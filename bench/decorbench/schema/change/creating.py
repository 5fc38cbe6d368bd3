"""Writes the statements that create a schema which was given as JSON."""

import json
from collections.abc import Iterator, Sequence

from decorbench.databases.base import quoted
from decorbench.schema.change.values import seeded_value
from decorbench.schema.dialects import dialect_of
from decorbench.schema.shape import Column, Schema, Table, parents_first
from decorbench.schema.types import read_type


def creating_statements(schema: Schema) -> Iterator[str]:
    mark = dialect_of(schema.dialect).name_quote

    def listed(names: Sequence[str]) -> str:
        return f"({', '.join(quoted(name, mark) for name in names)})"

    def named(table: str) -> str:
        return ".".join(quoted(part, mark) for part in table.split(".", 1))

    def lines(table: Table) -> Iterator[str]:
        for column in table.columns:
            refusal = "" if column.nullable else " NOT NULL"
            yield f"{quoted(column.name, mark)} {column.type}{refusal}{_default(column, schema)}"
        if table.primary_key:
            yield f"PRIMARY KEY {listed(table.primary_key)}"
        yield from (f"UNIQUE {listed(columns)}" for columns in table.unique)
        for key in table.foreign_keys:
            target = f"{named(key.table)} {listed(key.references)}"
            yield f"FOREIGN KEY {listed(key.columns)} REFERENCES {target}"

    for name, table in parents_first(schema.tables):
        yield f"CREATE TABLE {named(name)} ({', '.join(lines(table))})"
        for columns in table.indexes:
            index = quoted("_".join((name, *columns, "idx")), mark)
            yield f"CREATE INDEX {index} ON {named(name)} {listed(columns)}"


def _default(column: Column, schema: Schema) -> str:
    """JSON says only that there is a default, so it gets any value of its type."""
    value = seeded_value(read_type(column.type, schema.dialect), 0, 0)
    if not column.has_default or value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return " DEFAULT " + (text if isinstance(value, int | float) else quoted(text, "'"))
