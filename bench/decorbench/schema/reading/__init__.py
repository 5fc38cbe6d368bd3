"""Reads a schema exactly, or refuses it. SQL is read by loading it into a real engine."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from decorbench.databases.registry import DATABASES, Dialect
from decorbench.errors import InputError, suggestion
from decorbench.log import timed
from decorbench.schema.reading.script import SchemaFiles
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Schema, from_json


@dataclass(frozen=True)
class LoadedSchema:
    schema: Schema
    disagreements: tuple[Disagreement, ...] = ()


def read_schema(path: Path, dialect: Dialect | None) -> LoadedSchema:
    """Read a SQL file, a migrations folder, or the JSON of `bench schema`."""
    try:
        if path.suffix.lower() == ".json" and not path.is_dir():
            return LoadedSchema(_read_json(path, dialect))
        if dialect is None:
            raise InputError(f"{path} is SQL, so it needs a dialect: {', '.join(DATABASES)}.")
        # Imported here because most runs read only JSON.
        from decorbench.schema.reading.loading import load

        with timed(f"reading {path}"):
            return LoadedSchema(*load(path, DATABASES[dialect]))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}.") from None


def _read_json(path: Path, dialect: Dialect | None) -> Schema:
    files = SchemaFiles(path)
    files.add(path)
    schema = from_json(files.text(path), path)
    if dialect not in (None, schema.dialect):
        raise InputError(f"{path} holds a {schema.dialect} schema, but the dialect is {dialect}.")
    if not schema.tables:
        raise InputError(f"the schema is empty: {path} has no tables.")
    return schema


def subset(schema: Schema, names: Iterable[str]) -> Schema:
    """The named tables in the order given, without foreign keys to the other tables."""
    chosen = {name: schema.tables[name] for name in (_exact_name(schema, name) for name in names)}
    tables = {
        name: replace(
            table, foreign_keys=tuple(key for key in table.foreign_keys if key.table in chosen)
        )
        for name, table in chosen.items()
    }
    return Schema(schema.dialect, tables)


def _exact_name(schema: Schema, name: str) -> str:
    if name in schema.tables:
        return name
    alike = [table for table in schema.tables if table.casefold() == name.casefold()]
    if not alike:
        raise InputError(f'the schema has no table "{name}". {suggestion(name, schema.tables)}')
    if alike[1:]:
        raise InputError(f'"{name}" could be the table {" or ".join(alike)}. Give its exact case.')
    return alike[0]
