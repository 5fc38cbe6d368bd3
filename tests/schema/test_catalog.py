from dataclasses import replace

import pytest

from decorbench.databases.registry import ADDRESSES, open_with_database
from decorbench.errors import DecorError
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import ISOLATED_PYTHON, read_catalog
from decorbench.schema.recount import recount_database

FILE = ADDRESSES["sqlite"].name
SQL = """
CREATE TABLE "Album" (id integer PRIMARY KEY, "Title; é" varchar(160) DEFAULT 'a,
b', "check" int, exclude int, CHECK (id > 0));
CREATE TABLE track (id integer, album integer REFERENCES "Album");
"""
RUN = {
    "postgres": 'psql -q "$DATABASE_URL" <',
    "sqlite": f"{ISOLATED_PYTHON} -c "
    f"'import sqlite3, sys; sqlite3.connect(\"{FILE}\").executescript(sys.stdin.read())' <",
}


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_recount_agrees_with_the_catalog_and_catches_a_reader_that_loses_things(engine):
    with open_with_database(SandboxSpec(), engine) as sandbox:
        assert read_catalog(sandbox, engine).tables == {}
        assert sandbox.run(RUN[engine] + sandbox.provide("app.sql", SQL), seconds=30).ok
        schema = read_catalog(sandbox, engine)
        album = schema.tables["Album"]
        assert [column.name for column in album.columns] == ["id", "Title; é", "check", "exclude"]
        assert recount_database(sandbox, engine, schema) == ()

        lossy = replace(schema, tables={"Album": replace(album, columns=album.columns[:3])})
        column, table = recount_database(sandbox, engine, lossy)
    assert (column.table, table.table) == ("Album", "track")
    assert "3 columns in the catalog and 4 in the recount, which differ on exclude" in column.detail


@pytest.mark.parametrize(
    ("engine", "damage"),
    [
        ("sqlite", f"echo 'this is no database' >{FILE}"),
        ("postgres", "dropdb -h 127.0.0.1 -U app app"),
    ],
)
def test_a_database_that_cannot_be_read_is_never_an_empty_schema(engine, damage):
    with open_with_database(SandboxSpec(), engine) as sandbox:
        assert sandbox.run(damage, seconds=30).ok
        with pytest.raises(DecorError, match="could not be read"):
            read_catalog(sandbox, engine)
