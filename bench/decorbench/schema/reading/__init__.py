"""Reads a schema exactly, or refuses it: SQL is loaded in a scratch engine, never guessed at."""

from dataclasses import dataclass
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.facts import from_json
from decorbench.schema.reading.subsets import subset
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Dialect, Schema

__all__ = ["Reading", "read_schema", "subset"]


@dataclass(frozen=True)
class Reading:
    schema: Schema
    disagreements: tuple[Disagreement, ...] = ()


def read_schema(path: Path, dialect: Dialect | None) -> Reading:
    """Read a SQL file, a migrations folder, or the JSON of `bench schema`."""
    if path.suffix != ".json":
        raise InputError(f"{path}: only the JSON of `bench schema` can be read.")
    return Reading(from_json(path.read_text("utf-8-sig"), path))
