"""Builds a fresh database from the app's files, and reads its catalog."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from decorbench.probes.app import App
from decorbench.schema.catalog import read_catalog
from decorbench.schema.recount import Disagreement, recount_database
from decorbench.schema.shape import Schema


@dataclass(frozen=True)
class Built:
    """A schema without its bookkeeping tables, or why the app gave none."""

    schema: Schema | None
    error: str | None = None
    disagreements: tuple[Disagreement, ...] = ()


def probe_catalog(app: App, ignore_tables: Sequence[str], *, seconds: float) -> Built:
    if error := app.build(seconds=seconds):
        return Built(None, error)
    schema = read_catalog(app.sandbox, app.engine)
    wanted = app.wanted.tables if app.wanted else {}

    def counts(table: str) -> bool:
        names = (table, table.rpartition(".")[2])
        return table in wanted or not any(fnmatchcase(n, g) for n in names for g in ignore_tables)

    disagreements = recount_database(app.sandbox, app.engine, schema)
    tables = {name: table for name, table in schema.tables.items() if counts(name)}
    return Built(
        replace(schema, tables=tables),
        disagreements=tuple(found for found in disagreements if counts(found.table)),
    )
