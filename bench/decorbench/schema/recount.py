"""Counts tables and columns a second time, from SQL text, to check the catalog's reading."""

from collections.abc import Iterable
from dataclasses import dataclass

from decorbench.databases.registry import ADDRESSES, Engine
from decorbench.sandbox.sandbox import Sandbox
from decorbench.schema.catalog import ISOLATED_PYTHON, ask
from decorbench.schema.shape import Schema

_SQLITE_DUMP = """\
import os, sqlite3, sys
if os.path.exists(sys.argv[1]):
    query = "SELECT sql FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    for (sql,) in sqlite3.connect(sys.argv[1]).execute(query):
        print(sql, ";", sep="\\n")
"""
_DUMPS: dict[Engine, str] = {
    "sqlite": f"{ISOLATED_PYTHON} - {ADDRESSES['sqlite'].name} <<'END'\n{_SQLITE_DUMP}END",
    "postgres": "set -o pipefail; pg_dump --section=pre-data --no-owner --no-acl --no-comments "
    rf"{ADDRESSES['postgres'].url} | sed '/^\\/d'",
}


@dataclass(frozen=True)
class Disagreement:
    """A table that the two counts see differently. The catalog's count is the one used."""

    table: str
    #: Follows the table's name: "is in the catalog, but the recount did not find it".
    detail: str


def recount_database(sandbox: Sandbox, engine: Engine, schema: Schema) -> tuple[Disagreement, ...]:
    """Check `schema`, as `read_catalog` gave it, against a dump of the same database."""
    return recount([ask(sandbox, _DUMPS[engine])], schema)


def recount(scripts: Iterable[str], schema: Schema) -> tuple[Disagreement, ...]:
    """Check `schema` against the SQL that made it."""
    from decorbench.schema.tally import Tally

    tally = Tally(schema.dialect)
    for script in scripts:
        tally.follow(script)
    # Outside PostgreSQL, a statement may name a table or a column in another letter case.
    fold = str if schema.dialect == "postgres" else str.lower
    counted = dict(tally.tables)
    found = []
    for name, table in schema.tables.items():
        columns = counted.pop(fold(name), None)
        if columns is None:
            found.append(Disagreement(name, "is in the catalog, but the recount did not find it"))
        elif odd := columns ^ {fold(column.name) for column in table.columns}:
            detail = (
                f"has {len(table.columns)} columns in the catalog and {len(columns)} in the "
                f"recount, which differ on {', '.join(sorted(odd))}"
            )
            found.append(Disagreement(name, detail))
    found += [Disagreement(name, "is in the recount, but not in the catalog") for name in counted]
    return tuple(found)
