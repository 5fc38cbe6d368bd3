"""What every registered database engine must do."""

import logging
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import sqlglot
from click.testing import CliRunner

from decorbench.cli.main import main
from decorbench.databases.base import DatabaseLostError, DatabaseServer
from decorbench.databases.registry import DATABASES
from decorbench.probes.app import App
from decorbench.probes.rows import holds_row, insert_row, stored_rows
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import read_catalog
from decorbench.schema.dialects import dialect_of
from decorbench.schema.reading import read_schema
from decorbench.schema.reading.statements import split
from decorbench.schema.recount import recount_database
from decorbench.schema.shape import ForeignKey

pytestmark = pytest.mark.slow

MUSIC = """
CREATE TABLE "Album" (id integer PRIMARY KEY, "Title; é" varchar(160) DEFAULT 'a,
b', "check" int, exclude int, CHECK (id > 0));
CREATE TABLE track (
  id integer NOT NULL, album integer, UNIQUE (id), FOREIGN KEY (album) REFERENCES "Album" (id));
CREATE INDEX by_album ON track (album);
"""


@pytest.fixture(scope="module", params=[*DATABASES, "MySQL itself"])
def database(request):
    """Debian serves `mysql` with MariaDB, so .ci/run installs MySQL beside the tests' Python."""
    if request.param in DATABASES:
        yield DATABASES[request.param]
        return
    programs = Path(sys.prefix, "mysql/bin")
    if not programs.exists():
        pytest.skip(f"MySQL is not in {programs}. .ci/run installs it")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(programs), prepend=":")
        assert re.fullmatch(r"MySQL \d+\.\d+\.\d+", DATABASES["mysql"].version())
        yield DATABASES["mysql"]


@pytest.fixture(scope="module")
def music(database):
    """A sandbox whose database has the tables of MUSIC. The tests share it."""
    with database.open_empty(SandboxSpec()) as sandbox:
        assert run(database, sandbox, MUSIC) == {}
        yield sandbox


def run(database, sandbox, sql):
    """Run SQL whose names are in double quotes, and return the failures by statement."""
    dialect = dialect_of(database.name)
    quote = sqlglot.Dialect.get_or_raise(dialect.name).IDENTIFIER_START
    statements = list(split(sql.replace('"', quote), Path("test.sql"), dialect))
    ran = database.run_script(sandbox, statements, statement_seconds=20, seconds=60)
    assert ran.reached_end, ran.result.output
    return ran.failures


def test_a_new_database_is_empty_whatever_another_holds(database, music, caplog):
    caplog.set_level(logging.DEBUG, "decorbench")
    with database.open_empty(SandboxSpec()) as sandbox:
        schema = read_catalog(sandbox, database.name)
        assert (schema.tables, recount_database(sandbox, database.name, schema)) == ({}, ())
    start_is_logged = f"starting {database.title} took" in caplog.text
    assert start_is_logged == isinstance(database, DatabaseServer)


def test_the_app_is_given_its_address(database, music):
    assert database.address.engine == database.name
    assert music.run('printf %s "$DATABASE_URL"', seconds=20).output == database.address.url


def test_the_catalog_has_columns_keys_and_indexes(database, music):
    tables = read_catalog(music, database.name).tables
    album, track = tables["Album"], tables["track"]
    assert [column.name for column in album.columns] == ["id", "Title; é", "check", "exclude"]
    assert [column.has_default for column in album.columns[1:]] == [True, False, False]
    assert [column.nullable for column in track.columns] == [False, True]
    assert "(160)" in album.columns[1].type
    assert (album.primary_key, track.unique, track.indexes) == (("id",), (("id",),), (("album",),))
    assert track.foreign_keys == (ForeignKey(("album",), "Album", ("id",)),)


def test_the_recount_agrees_with_the_catalog_and_notices_what_a_reader_loses(database, music):
    schema = read_catalog(music, database.name)
    assert recount_database(music, database.name, schema) == ()

    album = schema.tables["Album"]
    lossy = replace(schema, tables={"Album": replace(album, columns=album.columns[:3])})
    column, table = recount_database(music, database.name, lossy)
    assert (column.table, table.table) == ("Album", "track")
    assert "3 columns in the catalog and 4 in the recount, which differ on exclude" in column.detail


def test_a_script_goes_on_after_a_failure_and_names_each_failed_statement(database, music):
    failures = run(database, music, "SELECT\n1; DROP TABLE\nabsent; SELECT 2; DROP TABLE missing;")
    assert list(failures) == [1, 3]
    assert "absent" in failures[1]


def test_a_row_is_inserted_read_back_and_refused_the_second_time(database, music):
    app, row = App(music, database.name, (), None), {"id": 7, "Title; é": 'it\'s \\ "$HOME"'}
    assert stored_rows(app, "Album") == []
    assert insert_row(app, "Album", row) == ""
    [stored] = stored_rows(app, "Album")
    assert holds_row(stored, row)
    assert stored["check"] is None
    assert re.search("(?i)refused a row.*(unique|duplicate)", insert_row(app, "Album", row))


def test_a_subject_can_spell_the_url_its_own_way_and_the_bench_still_reaches_the_rows(database):
    with database.open_empty(SandboxSpec(env={"DATABASE_URL": "own+driver:app"})) as sandbox:
        app = App(sandbox, database.name, (), None)
        assert app.run("echo $DATABASE_URL").output == "own+driver:app\n"
        assert not run(database, sandbox, "CREATE TABLE boat (id int);")
        assert (insert_row(app, "boat", {"id": 1}), stored_rows(app, "boat")) == ("", [{"id": 1}])


def test_a_destroyed_database_is_reported_as_lost_and_never_as_empty(database):
    with database.open_empty(SandboxSpec()) as sandbox:
        kill_servers = "kill -9 -1; sleep 0.2"  # it reaches only this sandbox's processes
        corrupt_file = f"cd /tmp; echo 'this is no database' >{database.address.name}"
        sandbox.run(f"{kill_servers}; {corrupt_file}", seconds=20)
        with pytest.raises(DatabaseLostError, match="could not be read"):
            read_catalog(sandbox, database.name)


def test_the_files_last_from_one_sandbox_to_the_next_until_they_are_emptied(database):
    engine = database.name
    with database.new_files() as files:
        with files.open(SandboxSpec()) as sandbox:
            assert run(database, sandbox, MUSIC) == {}
            files.stop(sandbox)
        with files.open(SandboxSpec()) as sandbox:
            assert list(read_catalog(sandbox, engine).tables) == ["Album", "track"]
        files.empty()
        with files.open(SandboxSpec()) as sandbox:
            assert read_catalog(sandbox, engine).tables == {}


@pytest.mark.parametrize("database", ["mysql", "MySQL itself"], indirect=True)
def test_mysql_has_fixed_settings_and_answers_at_its_address(database):
    address = database.address
    login = f"-h {address.host} -P {address.port} -u {address.user}"
    sql = (
        "CREATE DATABASE other; CREATE TABLE other.stray (a int); CREATE TABLE t (at timestamp);"
        "SELECT @@explicit_defaults_for_timestamp, @@collation_database, @@time_zone"
    )
    with database.open_empty(SandboxSpec(env={"MYSQL_PWD": address.password})) as sandbox:
        asked = sandbox.run(f"mysql {login} -BN {address.name} -e '{sql}'", seconds=20)
        [(name, table)] = read_catalog(sandbox, "mysql").tables.items()
    collation = {"MariaDB": "utf8mb4_general_ci", "MySQL": "utf8mb4_0900_ai_ci"}[database.title]
    assert asked.output.split() == ["1", collation, "+00:00"]
    assert (name, table.columns[0].nullable, table.columns[0].has_default) == ("t", True, False)


@pytest.mark.parametrize("database", ["mysql", "MySQL itself"], indirect=True)
def test_mysql_and_mariadb_read_a_task_alike(database, tmp_path):
    (tmp_path / "schema.sql").write_text(
        "CREATE TABLE t (a int, b bigint unsigned, c datetime DEFAULT '0000-00-00 00:00:00',"
        "  d int AS (a + 1), CONSTRAINT few CHECK (a < 9)); ALTER TABLE t DROP CHECK few;"
    )
    columns = read_schema(tmp_path / "schema.sql", "mysql").schema.tables["t"].columns
    assert [(column.type, column.has_default) for column in columns] == [
        ("int(11)", False),
        ("bigint(20) unsigned", False),
        ("datetime", True),
        ("int(11)", True),
    ]


def test_the_command_line_offers_the_registered_engines():
    def choices(command, flag):
        usage = CliRunner().invoke(main, [command, "--help"]).output
        return tuple(re.search(rf"{flag} \[(.*?)\]", usage)[1].split("|"))

    assert choices("run", "--database") == choices("truth", "--database") == tuple(DATABASES)
    assert choices("schema", "--dialect") == tuple(DATABASES)
