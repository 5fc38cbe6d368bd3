"""The published JSON Schemas. Running this module writes them again."""

import json
from typing import Any

import msgspec

from decorbench import records
from decorbench.kinds.change.loading import ChangeFile
from decorbench.kinds.feature.loading import FeatureFile
from decorbench.kinds.schema.loading import SchemaFile
from decorbench.paths import SHIPPED
from decorbench.plan.project import Config
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report

FOLDER = SHIPPED / "reports"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def published() -> dict[str, dict[str, Any]]:
    """Each schema, by the name of its file in FOLDER."""
    return {
        "report.schema.json": _DIALECT | msgspec.json.schema(Report),
        "matrix.schema.json": _DIALECT | msgspec.json.schema(Matrix),
        "bench.schema.json": _of_toml(Config),
        "task.schema.json": _of_toml(SchemaFile, ChangeFile, FeatureFile),
    }


def _of_toml(*shapes: type) -> dict[str, Any]:
    """The bench refuses an unknown key in a file that a person typed, so an editor should too."""
    references, tables = msgspec.json.schema_components(shapes)
    closed = {name: table | {"additionalProperties": False} for name, table in tables.items()}
    top = {"anyOf": list(references)} if references[1:] else references[0]
    any_case = json.loads(json.dumps(closed), object_hook=_in_any_letter_case)
    return _DIALECT | top | {"$defs": any_case}


def _in_any_letter_case(schema: dict[str, Any]) -> dict[str, Any]:
    """An editor then offers each choice, and accepts it in capitals too, as the bench does."""
    choices = schema.get("enum")
    if not choices or not all(isinstance(choice, str) for choice in choices):
        return schema
    spellings = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in choices)
    pattern = {"type": "string", "pattern": f"^({'|'.join(spellings)})$"}
    others = {key: value for key, value in schema.items() if key != "enum"}
    return others | {"anyOf": [{"enum": choices}, pattern]}


if __name__ == "__main__":
    for name, schema in published().items():
        records.save(FOLDER / name, schema)
