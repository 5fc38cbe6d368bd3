"""The part of a schema that a task asks for."""

from collections.abc import Iterable
from dataclasses import replace

from decorbench.errors import InputError, suggestion
from decorbench.schema.shape import Schema


def subset(schema: Schema, names: Iterable[str]) -> Schema:
    """The named tables in the order given, without their keys to tables that are left out."""
    chosen = {name: schema.tables[name] for name in (_spelled(schema, name) for name in names)}
    tables = {
        name: replace(
            table, foreign_keys=tuple(key for key in table.foreign_keys if key.table in chosen)
        )
        for name, table in chosen.items()
    }
    return Schema(schema.dialect, tables)


def _spelled(schema: Schema, name: str) -> str:
    if name in schema.tables:
        return name
    alike = [table for table in schema.tables if table.casefold() == name.casefold()]
    if not alike:
        raise InputError(f'the schema has no table "{name}". {suggestion(name, schema.tables)}')
    if alike[1:]:
        raise InputError(f'"{name}" could be the table {" or ".join(alike)}. Give its exact case.')
    return alike[0]
