import json
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from decorbench.cli.commands.schema import command
from decorbench.errors import InputError
from decorbench.paths import SHIPPED
from decorbench.schema.reading import read_schema, subset
from decorbench.schema.shape import Schema, Table

CHINOOK = SHIPPED / "tasks" / "chinook" / "schema.json"


@pytest.mark.parametrize(
    ("name", "size"), [("chinook-small", (3, 14)), ("chinook", (11, 64)), ("umami", (6, 83))]
)
def test_a_shipped_task_has_its_stated_size(name, size):
    folder = SHIPPED / "tasks" / name
    task = tomllib.loads((folder / "task.toml").read_text())
    schema = read_schema(folder / task["schema"], task["dialect"]).schema
    asked = subset(schema, task.get("tables", schema.tables))
    assert (len(asked.tables), asked.column_count) == size


def test_a_subset_keeps_its_order_and_only_the_keys_inside_it():
    asked = subset(read_schema(CHINOOK, None).schema, ["track", "Album"])
    assert list(asked.tables) == ["Track", "Album"]
    assert [key.table for key in asked.tables["Track"].foreign_keys] == ["Album"]


@pytest.mark.parametrize(("name", "cause"), [("Users", "Did you mean"), ("USER", "user or User")])
def test_a_subset_never_guesses_a_name(name, cause):
    with pytest.raises(InputError, match=cause):
        subset(Schema("postgres", {"user": Table(()), "User": Table(())}), [name])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"nullable"', '"nulable"', 'Did you mean "nullable"'),
        ('"nullable": false', '"nullable": "no"', 'in table "Album": Expected `bool`'),
        ('"primary_key": ["AlbumId"]', '"primary_key": ["Id"]', "not its column"),
        ('"name": "Title"', '"name": "AlbumId"', "two columns of one name"),
        ('\n"Artist":', '\n"Album":', '"Album" is given twice'),
        ('\n"Artist":', "\nArtist:", r"schema\.json:3: this is not JSON"),
        ('"columns": 64', '"columns": 65', '"counts" does not match'),
        ('"sqlite"', '"mysql"', "holds a mysql schema"),
        ('{"dialect"', '{"version": 2, "dialect"', "Upgrade"),
    ],
)
def test_damaged_json_is_refused_with_its_cause(tmp_path, old, new, cause):
    path = tmp_path / "schema.json"
    path.write_text(CHINOOK.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        read_schema(path, "sqlite")


def test_json_is_read_without_sqlglot():
    program = (
        "import sys, pathlib; from decorbench.schema.reading import read_schema;"
        "read_schema(pathlib.Path(sys.argv[1]), None); sys.exit('sqlglot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, CHINOOK], check=True)


def test_the_command_prints_json_alone_and_warns_apart(read):
    path = read.save("CREATE TABLE copy AS SELECT 1 AS one;")
    result = CliRunner().invoke(command, [str(path), "--dialect", "SQLite", "--json"])
    assert result.exit_code == 0
    assert json.loads(result.stdout)["counts"] == {"tables": 1, "columns": 1, "foreign_keys": 0}
    assert 'table "copy" is in the catalog, but the recount' in result.stderr


def test_the_command_shows_names_as_text(read):
    path = read.save('CREATE TABLE "[red]\x1b[2J" (id INTEGER PRIMARY KEY);')
    assert CliRunner().invoke(command, [str(path), "--dialect", "sqlite"]).output.splitlines() == [
        r"[red]\x1b[2J",
        "  id  INTEGER  not null, has default",
        "  - primary key (id)",
        "",
        "1 table, 1 column, 0 foreign keys (sqlite)",
    ]
