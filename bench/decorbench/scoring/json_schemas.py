"""The published JSON Schemas. Running this module writes them again."""

import msgspec

from decorbench import records
from decorbench.paths import SHIPPED
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report

PUBLISHED = {
    SHIPPED / "reports" / "report.schema.json": Report,
    SHIPPED / "reports" / "matrix.schema.json": Matrix,
}


def json_schema(shape: type) -> dict[str, object]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**dialect, **msgspec.json.schema(shape)}


if __name__ == "__main__":
    for file, shape in PUBLISHED.items():
        records.save(file, json_schema(shape))
