import pytest

from decorbench.databases.registry import DATABASES
from decorbench.errors import InputError
from decorbench.kinds.change.writing import write_task
from decorbench.schema.change.history import read_history

pytestmark = pytest.mark.slow

STEPS = {
    "CREATE TABLE boat (id int PRIMARY KEY, name varchar(9), old int)": {"new table": ["boat"]},
    "INSERT INTO boat VALUES (1, 'a', 2)": {},
    "ALTER TABLE boat RENAME COLUMN name TO title": {"rename": ["boat.name to title"]},
    "ALTER TABLE boat ADD crew int NOT NULL DEFAULT 0": {"new NOT NULL column": ["boat.crew"]},
    "ALTER TABLE boat DROP COLUMN old": {"dropped column": ["boat.old"]},
    "CREATE UNIQUE INDEX one ON boat (title)": {"new unique constraint": ["boat.title"]},
    "ALTER TABLE boat RENAME TO ship": {"renamed table": ["boat to ship"]},
    "DROP TABLE ship": {"dropped table": ["ship"]},
}


@pytest.mark.parametrize("database", DATABASES)
def test_each_step_is_listed_by_its_kind_of_change(tmp_path, database):
    for number, sql in enumerate(STEPS):
        (tmp_path / f"{number}_step").mkdir()
        (tmp_path / f"{number}_step/migration.sql").write_text(sql)
    history = read_history(tmp_path, DATABASES[database])
    assert [step.kinds for step in history] == list(STEPS.values())
    assert (history[1].name, history[1].why_no_task) == ("1_step", "changes only data")
    assert [step.why_no_task for step in history[2:]] == [None] * 6


def history_of(folder, *steps, dialect="postgres"):
    for number, sql in enumerate(steps):
        (folder / f"{number}.sql").write_text(sql)
    return read_history(folder, DATABASES[dialect])


def test_a_step_can_change_a_table_that_it_does_not_name(tmp_path):
    start = """CREATE TYPE rig AS ENUM ('sloop'); CREATE TABLE buoy (id int);
        CREATE TABLE boat (rig rig, crew int); CREATE INDEX by_crew ON boat (crew)"""
    _, label, index = history_of(
        tmp_path, start, "ALTER TYPE rig ADD VALUE 'ketch'", "DROP INDEX by_crew"
    )
    assert (label.kinds, label.tables) == ({"other labels": ["boat.rig"]}, ("boat",))
    assert (index.kinds, index.tables) == ({"dropped index": ["boat.crew"]}, ("boat",))


def test_a_task_keeps_the_tables_that_refer_to_a_changed_one_and_their_parents(tmp_path):
    start = """CREATE TABLE port (id int PRIMARY KEY); CREATE TABLE owner (id int PRIMARY KEY);
        CREATE TABLE buoy (id int);
        CREATE TABLE boat (port int REFERENCES port, owner int REFERENCES owner)"""
    history = history_of(tmp_path, start, "ALTER TABLE port ADD name text", dialect="sqlite")
    assert history[1].tables == ("boat", "owner", "port")


@pytest.mark.parametrize(
    ("step", "tables"),
    [("DROP TABLE port", ("buoy", "port")), ("CREATE TABLE boat (id int)", ("buoy",))],
)
def test_a_task_has_a_table_that_stays(tmp_path, step, tables):
    start = "CREATE TABLE port (id int); CREATE TABLE buoy (id int)"
    assert history_of(tmp_path, start, step, dialect="sqlite")[1].tables == tables


def write(folder, *steps, dialect="sqlite"):
    history = history_of(folder, *steps, dialect=dialect)
    return write_task(history, len(steps) - 1, DATABASES[dialect], folder / "task").task


@pytest.mark.parametrize(
    "steps",
    [
        # A view of a table that the task does not have.
        ("CREATE VIEW buoys AS SELECT id FROM buoy", "ALTER TABLE boat DROP COLUMN name"),
        # A check of another table, on a column of the same name.
        ("CREATE TABLE one (id integer PRIMARY KEY CHECK (id = 1), boat int REFERENCES boat)",),
    ],
)
def test_the_rest_of_the_schema_does_not_keep_a_step_from_getting_rows(tmp_path, steps):
    start = "CREATE TABLE boat (id integer PRIMARY KEY, name text); CREATE TABLE buoy (id int)"
    assert len(write(tmp_path, start, *steps).change.rows_before["boat"]) == 3


def test_a_step_that_needs_empty_tables_is_written_with_none_and_says_why(tmp_path):
    steps = "CREATE TABLE boat (id int)", "ALTER TABLE boat ADD crew int NOT NULL"
    task = write(tmp_path, *steps, dialect="postgres")
    assert task.change.rows_before == {"boat": ()}
    assert "fails once they hold rows" in (tmp_path / "task/task.toml").read_text()
    assert "holds rows" not in task.prompt.text


def test_a_row_that_an_earlier_block_added_does_not_stop_the_schema_from_loading(tmp_path):
    start = """CREATE TABLE boat (id int, name text);
        DO $$ BEGIN INSERT INTO boat SELECT abs(99); END $$;
        UPDATE boat SET name = 'Argo'; ALTER TABLE boat ALTER name SET NOT NULL"""
    task = write(tmp_path, start, "ALTER TABLE boat ADD crew int", dialect="postgres")
    assert len(task.change.rows_before["boat"]) == 3


def test_a_task_does_not_want_a_partial_index_as_a_whole_one(tmp_path):
    start = (
        "CREATE TABLE boat (id int, crew int); CREATE UNIQUE INDEX a ON boat (id) WHERE crew > 0"
    )
    table = write(tmp_path, start, "ALTER TABLE boat ADD name text").wanted.tables["boat"]
    assert (table.indexes, table.unique) == ((), ())


def test_mysql_rows_can_have_a_bit_and_a_key_in_another_letter_case(tmp_path):
    start = """CREATE TABLE port (id int PRIMARY KEY);
        CREATE TABLE boat (afloat bit NOT NULL, port_Id int NOT NULL);
        ALTER TABLE boat ADD FOREIGN KEY (port_id) REFERENCES port (id)"""
    task = write(tmp_path, start, "ALTER TABLE boat ADD crew int", dialect="mysql")
    assert task.wanted.tables["boat"].foreign_keys[0].columns == ("port_Id",)
    assert {row["afloat"] for row in task.change.rows_before["boat"]} == {True, False}


def test_a_step_that_calls_a_function_of_its_app_is_written_with_no_rows(tmp_path):
    step = "ALTER TABLE boat ADD knots int; UPDATE boat SET knots = inKnots(speed)"
    assert not write(tmp_path, "CREATE TABLE boat (speed int)", step).change.has_rows
    assert "no such function: inKnots" in (tmp_path / "task/task.toml").read_text()


def test_a_step_that_is_a_program_is_left_out_and_the_others_are_listed(tmp_path):
    (tmp_path / "0_fill.go").write_text("package migrations")
    start, step = "CREATE TABLE boat (id int)", "ALTER TABLE boat ADD crew int"
    _, added, code = history_of(tmp_path, start, step, dialect="sqlite")
    assert (added.why_no_task, code.name) == (None, "0_fill.go")
    assert code.why_no_task.startswith("is not SQL")
    with pytest.raises(InputError, match=r"(?s)1\.sql:1: .*not applied: 0_fill\.go"):
        history_of(tmp_path, start, "ALTER TABLE port ADD crew int", dialect="sqlite")


def test_the_steps_behind_a_baseline_are_listed_with_that_reason(tmp_path):
    for name in ("V1__boat", "B1__all"):
        (tmp_path / f"{name}.sql").write_text("CREATE TABLE boat (id int)")
    (tmp_path / "V2__crew.sql").write_text("ALTER TABLE boat ADD crew int")
    reasons = {step.name: step.why_no_task for step in read_history(tmp_path, DATABASES["sqlite"])}
    assert (reasons["V1__boat"], reasons["V2__crew"]) == ("is replaced by a later baseline", None)


def test_rows_that_would_need_parents_which_no_prompt_states_are_left_out(tmp_path):
    step = """CREATE TABLE rig (id int PRIMARY KEY); INSERT INTO rig VALUES (7);
        ALTER TABLE boat ADD rig int NOT NULL DEFAULT 7 REFERENCES rig"""
    task = write(tmp_path, "CREATE TABLE boat (id int)", step, dialect="postgres")
    assert not task.change.has_rows
    assert "rows that the change adds to rig" in (tmp_path / "task/task.toml").read_text()
