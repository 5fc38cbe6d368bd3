"""What the bench learns of a change by running it on rows."""

import pytest

from decorbench.errors import InputError
from decorbench.kinds.registry import load_task

pytestmark = pytest.mark.slow

ASKS = ("names", "types", "nullability", "keys", "indexes")
BOAT = "CREATE TABLE boat (id integer PRIMARY KEY, name text, port text);"


@pytest.fixture
def load(tmp_path):
    def task_of(change, schema=BOAT, dialect="sqlite"):
        (tmp_path / "schema.sql").write_text(schema)
        (tmp_path / "change.sql").write_text(change)
        (tmp_path / "task.toml").write_text(
            f'kind = "change"\nschema = "schema.sql"\nchange = "change.sql"\ndialect = "{dialect}"'
        )
        return load_task(tmp_path, ASKS).task

    return task_of


REBUILT = """
CREATE TABLE new (id integer PRIMARY KEY, home text, title text);
INSERT INTO new SELECT id, port, name FROM boat; DROP TABLE boat; ALTER TABLE new RENAME TO boat;
"""


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (REBUILT, ["name is now named title", "port is now named home"]),
        (
            "ALTER TABLE boat DROP name; ALTER TABLE boat ADD title text",
            ["name is dropped", "NULL"],
        ),
        ("ALTER TABLE boat ADD was text; UPDATE boat SET was = name", ["their value of name."]),
        ("ALTER TABLE boat RENAME TO ship", ["This is the table boat under a new name."]),
        ("CREATE TABLE buoy (id int); DROP TABLE boat", ["Drop the table boat.", "a new table"]),
    ],
)
def test_the_prompt_says_what_became_of_the_values(load, change, said):
    text = load(change).prompt.text
    assert [words for words in said if words not in text] == []


@pytest.mark.parametrize(
    "update",
    [
        "size = 'large' WHERE id > 0",
        "size = 'large' WHERE name <> 'Argo'",
        "size = 'large' WHERE name = 'Argo' AND port = 'Volos'",
        "size = 'large' WHERE hex(name) = hex(port) || '00'",
        "size = CASE WHEN length(name) > 30 THEN 'odd' ELSE 'large' END",
        "size = lower(name)",
    ],
)
def test_no_rule_is_stated_that_other_rows_would_break(load, update):
    task = load(f"ALTER TABLE boat ADD size text DEFAULT 'small'; UPDATE boat SET {update}")
    assert task.change.tables["boat"].unstated == ("size",)
    assert "Existing rows" not in task.prompt.text


def test_a_rule_that_every_row_follows_is_stated(load):
    task = load("ALTER TABLE boat ADD size text DEFAULT 'small'; UPDATE boat SET size = 'large'")
    assert 'Existing rows get "large".' in task.prompt.text


def test_the_only_row_of_a_table_proves_no_constant(load):
    schema = "CREATE TABLE office (id integer PRIMARY KEY CHECK (id = 1), open boolean NOT NULL)"
    task = load("ALTER TABLE office ADD lit boolean; UPDATE office SET lit = open", schema)
    assert task.change.tables["office"].unstated == ("lit",)


@pytest.mark.parametrize(
    "move",
    [
        "ALTER TABLE {0} RENAME TO {1};",
        "CREATE TABLE {1} AS SELECT * FROM {0}; DROP TABLE {0};",
    ],
)
def test_tables_that_are_renamed_together_pair_one_to_one(load, move):
    names = {f"new_{9 - n}": f"old_{n}" for n in range(6)}
    schema = "".join(BOAT.replace("boat", old) for old in names.values())
    task = load("".join(move.format(old, new) for new, old in names.items()), schema)
    assert {name: table.old_name for name, table in task.change.tables.items()} == names


def test_a_column_can_take_the_name_that_another_has_just_lost(load):
    task = load("ALTER TABLE boat RENAME name TO title; ALTER TABLE boat RENAME port TO name")
    assert task.change.tables["boat"].renamed == {"title": "name", "name": "port"}


def test_a_row_can_have_one_of_two_parents(load):
    schema = f"""{BOAT} CREATE TABLE note (id integer PRIMARY KEY, on_boat int REFERENCES boat,
        on_note int REFERENCES note, CHECK ((on_boat IS NULL) <> (on_note IS NULL)))"""
    assert len(load("ALTER TABLE note ADD words text", schema).change.rows_before["note"]) == 3


def test_random_values_and_the_time_are_not_compared(load):
    adds = "ALTER TABLE boat ADD lot int; ALTER TABLE boat ADD seen text;"
    task = load(f"{adds} UPDATE boat SET lot = random(), seen = date('now')")
    assert list(task.change.tables["boat"].rows[0]) == ["id", "name", "port"]


def test_the_rows_respect_keys_checks_enums_and_what_the_change_will_need(load):
    schema = """
        CREATE TYPE rig AS ENUM ('sloop', 'ketch');
        CREATE TABLE port (code char(3) PRIMARY KEY CHECK (length(code) = 3),
          depth numeric(3, 2) NOT NULL, mail text NOT NULL CHECK (mail LIKE '%@%'));
        CREATE TABLE boat (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, rig rig NOT NULL,
          year int NOT NULL CHECK (year BETWEEN 1900 AND 2000), tender int REFERENCES boat,
          state text NOT NULL CHECK (state IN ('new', 'sunk')), home char(3), notes text,
          age int GENERATED ALWAYS AS (2020 - year) STORED, flag text, photo bytea);
    """
    change = """
        UPDATE boat SET flag = 'none' WHERE flag IS NULL;
        ALTER TABLE boat ADD FOREIGN KEY (home) REFERENCES port, ALTER flag SET NOT NULL,
          ALTER notes TYPE jsonb USING notes::jsonb;
    """
    task = load(change, schema, "postgres")
    assert [len(rows) for rows in task.change.rows_before.values()] == [3, 3]
    assert task.change.tables["boat"].unstated == ()
    assert 'Where flag is NULL in an existing row, it becomes "none".' in task.prompt.text
    assert {fact.label for fact in task.facts("postgres")} == {
        "foreign_key home",
        "nullability flag",
        "type notes",
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("-- Nothing yet", "change.sql:1: this changes nothing"),
        ("UPDATE boat SET name = port", "change.sql:1: this changes nothing"),
        ("\nALTER TABLE ship ADD a int", "change.sql:2: PostgreSQL cannot apply"),
        ("ALTER TABLE boat ADD crew int NOT NULL", "fails once they hold rows"),
        ("ALTER TABLE boat ADD a int; UPDATE boat SET id = 1", "fails once they hold rows"),
    ],
)
def test_a_change_that_cannot_be_judged_is_refused(load, change, message):
    with pytest.raises(InputError, match=message):
        load(change, dialect="postgres")


@pytest.mark.parametrize("name", ["", "CONSTRAINT by_tender"])
def test_a_reference_is_told_whether_the_change_names_its_keys(load, name):
    task = load(f"ALTER TABLE boat ADD tender int {name} REFERENCES boat")
    assert task.change.names_keys == bool(name)


def test_a_nullable_column_can_be_copied_into_one_that_is_not(load):
    add = "ALTER TABLE boat ADD code text NOT NULL DEFAULT ''"
    task = load(f"{add}; UPDATE boat SET code = name")
    assert [row["code"] == row["name"] for row in task.change.tables["boat"].rows] == [True] * 3


@pytest.mark.parametrize(
    ("type", "change"),
    [
        ("text[]", "DROP own, ADD own text[] DEFAULT '{}'"),
        ("rig[]", "ALTER own TYPE rig[] USING '{}'"),
        ("numeric(9, 2)", "ALTER own TYPE integer"),
    ],
)
def test_the_rows_show_that_an_array_is_emptied_or_a_fraction_is_lost(load, type, change):
    schema = f"CREATE TYPE rig AS ENUM ('a', 'b'); CREATE TABLE boat (id int, own {type});"
    task = load(f"ALTER TABLE boat ADD crew int, {change}", schema, "postgres")
    assert task.change.tables["boat"].unstated == ("own",)
