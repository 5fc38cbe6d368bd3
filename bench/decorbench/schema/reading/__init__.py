"""Reads a schema exactly, or refuses it: SQL is loaded in a scratch engine, never guessed at."""

from dataclasses import dataclass
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.reading.files import Files
from decorbench.schema.reading.subsets import subset
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Dialect, Schema, from_json

__all__ = ["LoadedSchema", "read_schema", "subset"]


@dataclass(frozen=True)
class LoadedSchema:
    schema: Schema
    disagreements: tuple[Disagreement, ...] = ()


def read_schema(path: Path, dialect: Dialect | None) -> LoadedSchema:
    """Read a SQL file, a migrations folder, or the JSON of `bench schema`."""
    try:
        if path.suffix.lower() == ".json" and not path.is_dir():
            return LoadedSchema(_read_facts(path, dialect))
        if dialect is None:
            raise InputError(f"{path} is SQL, so it needs a dialect: sqlite, postgres or mysql.")
        # Imported here because most runs read only JSON.
        from decorbench.schema.reading.loading import load

        return LoadedSchema(*load(path, dialect))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}.") from None


def _read_facts(path: Path, dialect: Dialect | None) -> Schema:
    files = Files(path)
    files.admit(path)
    schema = from_json(files.text(path), path)
    if dialect not in (None, schema.dialect):
        raise InputError(f"{path} holds a {schema.dialect} schema, but the dialect is {dialect}.")
    if not schema.tables:
        raise InputError(f"the schema is empty: {path} has no tables.")
    return schema
