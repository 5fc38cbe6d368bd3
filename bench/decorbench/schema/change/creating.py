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
            yield f"FOREIGN KEY {listed(key.columns)} REFERENCES {target} {key.actions}"
        yield from (f"CHECK ({check})" for check in table.checks)

    columns = (column for table in schema.tables.values() for column in table.columns)
    enums = {column.type.removesuffix("[]"): column.labels for column in columns if column.labels}
    for type, labels in enums.items() if dialect_of(schema.dialect).has_custom_types else ():
        texts = (quoted(label, "'") for label in labels)
        yield f"CREATE TYPE {type} AS ENUM ({', '.join(texts)})"
    for name, table in parents_first(schema.tables):
        yield f"CREATE TABLE {named(name)} ({', '.join(lines(table))})"
        for names in table.indexes:
            index = quoted("_".join((name, *names, "idx")), mark)
            yield f"CREATE INDEX {index} ON {named(name)} {listed(names)}"


def _default(column: Column, schema: Schema) -> str:
    """Where the JSON says only that there is a default, it gets any value of its type."""
    if column.default is not None:
        return f" DEFAULT ({column.default})"
    value = seeded_value(read_type(column.type, schema.dialect), 0, 0)
    if not column.has_default or value is None:
        return ""
    value = "{}" if isinstance(value, list) else value
    text = value if isinstance(value, str) else json.dumps(value)
    return " DEFAULT " + (text if isinstance(value, int | float) else quoted(text, "'"))
