"""Counts tables and columns a second time, from SQL text, to check the catalog's reading."""

from collections.abc import Iterable
from dataclasses import dataclass

from decorbench.databases.registry import DATABASES, Dialect
from decorbench.sandbox.sandbox import Sandbox
from decorbench.schema.dialects import dialect_of
from decorbench.schema.shape import Schema


@dataclass(frozen=True)
class Disagreement:
    """A table that the two counts see differently. The catalog's count is the one used."""

    table: str
    #: Ends a sentence about it, such as "is in the catalog, but the recount did not find it".
    detail: str


def recount_database(sandbox: Sandbox, engine: Dialect, schema: Schema) -> tuple[Disagreement, ...]:
    """Check `schema`, as `read_catalog` gave it, against a dump of the same database."""
    database = DATABASES[engine]
    return recount([database.read_output(sandbox, database.dump_command)], schema)


def recount(scripts: Iterable[str], schema: Schema) -> tuple[Disagreement, ...]:
    """Check `schema` against the SQL that made it."""
    from decorbench.schema.tally import Tally  # sqlglot is slow to import

    dialect = dialect_of(schema.dialect)
    tally = Tally(dialect)
    for script in scripts:
        tally.follow(script)
    fold = str if dialect.is_case_sensitive else str.lower
    counted = dict(tally.tables)
    found = []
    for name, table in schema.tables.items():
        columns = counted.pop(fold(name), None)
        if columns is None:
            found.append(Disagreement(name, "is in the catalog, but the recount did not find it"))
        elif differing := columns ^ {fold(column.name) for column in table.columns}:
            detail = (
                f"has {len(table.columns)} columns in the catalog and {len(columns)} in the "
                f"recount, which differ on {', '.join(sorted(differing))}"
            )
            found.append(Disagreement(name, detail))
    found += [Disagreement(name, "is in the recount, but not in the catalog") for name in counted]
    return tuple(found)
