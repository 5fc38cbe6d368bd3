import json
import shlex

import pytest

from decorbench.paths import SHIPPED
from decorbench.schema.change.creating import creating_statements
from decorbench.schema.reading import read_schema

BOAT = "CREATE TABLE boat (id integer PRIMARY KEY, name varchar(40), built date, afloat boolean)"
RENAME = "ALTER TABLE boat RENAME COLUMN name TO title"
DROP, ADD = "ALTER TABLE boat DROP COLUMN name", "ALTER TABLE boat ADD title varchar(40)"
CHANGE_TASKS = sorted(file.parent.name for file in SHIPPED.glob("tasks/*/change.sql"))


def failed(trial):
    return {check.id for check in trial.checks if check.verdict == "fail"}


def new(*statements):
    return "\n".join(f"tide new step {shlex.quote(sql)}" for sql in statements)


@pytest.mark.parametrize("database", ["postgres", "mysql"])
def test_a_real_rename_finishes_on_an_engine_that_the_task_was_not_written_for(tide, database):
    tide.write_task(BOAT, RENAME)
    ran = tide.run("--task", "boat", "--database", database, script=new(RENAME))
    trial = ran.trial
    assert (ran.exit_code, trial.finished, ran.report.todo) == (0, True, ())
    assert trial.from_generators.facts == trial.from_generators.of_facts == 5
    assert (trial.right_name.columns, trial.right_name.of_columns) == (1, 1)
    prompt = ran.report.tasks[0].prompt
    assert "The column name is now named title. It is the same column." in prompt
    assert "RENAME" not in prompt


def test_the_headline_and_the_table_of_frameworks_say_that_a_rename_loses_its_rows(tide):
    tide.write_task(BOAT, RENAME)
    folder = tide.run("--task", "boat", script=new(ADD, DROP)).folder
    assert "of the task, but what they wrote loses rows." in (folder / "report.html").read_text()
    ran = tide("table", "--from", folder)
    row = "A rename that keeps its rows (boat) 0 of 5, loses rows"
    assert row in " ".join(ran.stdout.split())


def test_the_call_that_loses_a_renamed_columns_rows_is_a_to_do_entry(tide):
    tide.write_task(BOAT, RENAME)
    ran = tide.run("--task", "boat", script=new(ADD, DROP, "CREATE INDEX late ON boat (built)"))
    [entry] = ran.report.todo
    assert failed(ran.trial) == {"change.rows"}
    assert (entry.feature, entry.call) == ("lost_rows", new(DROP))
    for text in (ran.stdout, (ran.folder / "report.html").read_text()):
        assert "loses the data that boat.title should hold" in text


def test_values_that_were_copied_are_not_lost_and_a_gate_sees_it_when_they_are(tide):
    tide.write_task(BOAT, RENAME)
    flags = ("--task", "boat", "--trials", 2)
    copied = tide.run(*flags, script=new(f"{ADD}; UPDATE boat SET title = name; {DROP}"))
    assert (copied.report.trials[0].finished, copied.report.todo) == (True, ())
    (tide.root / "bench.toml").open("a").write('[gate]\nmust_pass = ["change.rows"]\n')
    assert tide.run(*flags, script=new(f"{ADD}; {DROP}")).exit_code == 1


def test_a_migration_that_fails_on_the_rows_is_the_first_to_do(tide):
    add = "ALTER TABLE boat ADD crew integer NOT NULL"
    tide.write_task(BOAT, f"{add} DEFAULT 4")
    ran = tide.run("--task", "boat", script=new(add))
    assert "Existing rows get 4." in ran.report.tasks[0].prompt
    assert [entry.feature for entry in ran.report.todo] == ["broken_app", "column_name"]
    assert "contains null values" in ran.report.todo[0].error


def test_values_that_the_prompt_cannot_explain_never_fail_the_agent(tide):
    add = "ALTER TABLE boat ADD sign text"
    tide.write_task(BOAT, f"{add}; UPDATE boat SET sign = upper(name)")
    [check] = (c for c in tide.trial(new(add), "--task", "boat").checks if c.id == "change.rows")
    assert check.verdict == "skip"
    (tide.root / "tasks/boat/prompt.md").write_text("Add sign, which is the name in capitals.")
    assert failed(tide.trial(new(add), "--task", "boat")) == {"change.rows"}


def test_a_starting_app_without_the_schema_is_never_scored(tide):
    tide.write_task(BOAT, RENAME, setup=BOAT.replace("varchar(40)", "text"))
    ran = tide.run("--task", "boat", script=new(RENAME))
    [trial] = ran.report.trials
    assert (ran.exit_code, trial.status) == (3, "not_judgeable")
    assert "boat.name: wanted varchar(40), built text" in trial.cause


def test_a_subject_with_no_set_up_is_told_which_file_to_write(tide):
    ran = tide.run("--task", "umami-drop", script="true")
    assert ran.exit_code == 2
    assert "decors/subjects/tide/setup/umami-drop.sh" in ran.stderr


@pytest.mark.parametrize("task", CHANGE_TASKS)
def test_each_wrong_way_fails_the_right_check_of_a_shipped_task(tide, task):
    before = read_schema(SHIPPED / "tasks" / task / "schema.json", None).schema
    create, change = ";".join(creating_statements(before)), SHIPPED / "tasks" / task / "change.sql"
    (setup := tide.root / f"decors/subjects/tide/setup/{task}.sh").parent.mkdir(parents=True)
    setup.write_text(new(create))

    def failures(script):
        return failed(tide.trial(script, "--task", task))

    dropped = f"DROP TABLE {', '.join(before.tables)}; {create}; {change.read_text()}"
    assert failures(new(dropped)) == {"change.rows"}
    rewritten = failures(f"echo ';' {shlex.quote(change.read_text())} >>migrations/0_step.sql")
    assert "change.fresh" in rewritten
    assert any(check.startswith("schema.") for check in rewritten)
    idle = tide.trial("true", "--task", task)
    assert {check.verdict for check in idle.checks} == {"fail"}
    assert (idle.from_generators.facts, idle.right_name.tables, idle.right_name.columns) == (
        0,
        0,
        0,
    )


def test_a_step_of_a_history_becomes_a_task_with_only_its_tables(tide):
    steps = {
        "1_start": f"{BOAT}; CREATE TABLE buoy (id int); CREATE INDEX by_id ON buoy (id)",
        "2_rows": "INSERT INTO buoy VALUES (1)",
        "3_title": f"-- +goose Up\n{RENAME};\n-- +goose Down\nDROP TABLE boat",
    }
    (tide.root / "history").mkdir()
    for name, sql in steps.items():
        (tide.root / f"history/{name}.sql").write_text(sql)
    changes = ("changes", "history", "--dialect", "sqlite")
    assert "2_rows changes only data" in tide(*changes, "--write", "2").stderr
    assert tide(*changes, "--write", "3").exit_code == 0
    assert "exists already" in tide(*changes, "--write", "3").stderr
    assert 'tables = ["boat"]' in (tide.root / "tasks/3_title/task.toml").read_text()
    with (tide.root / "tasks/3_title/task.toml").open("a") as file:
        # SQLite numbers this key, and the task asks for defaults.
        file.write(f"setup = {json.dumps([new(BOAT.replace('integer', 'serial'))])}\n")
    assert tide.trial(new(RENAME), "--task", "3_title").finished
