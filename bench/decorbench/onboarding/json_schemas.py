"""The published JSON Schemas. Running this module writes them again."""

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
    return _DIALECT | {"anyOf": list(references), "$defs": closed}


if __name__ == "__main__":
    for name, schema in published().items():
        records.save(FOLDER / name, schema)
