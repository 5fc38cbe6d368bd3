import json
import re
import shutil
from dataclasses import replace

import jsonschema
import pytest

from decorbench import records
from decorbench.ledger.summaries import Cost
from decorbench.paths import SHIPPED
from decorbench.plan.plan import RunOptions
from decorbench.reporting.formats import FORMATS
from decorbench.reporting.matrix import matrix_tables
from decorbench.runs.matrix import options_by_subject
from decorbench.runs.queue import time_left
from decorbench.scoring.matrix import gather
from decorbench.scoring.stored import load_report, load_result
from decorbench.trials.quality.records import OwnTests, PlantedFault, Quality

STORED = SHIPPED / "tests/stored/version-1/run"


def test_giving_up_never_looks_cheap_beside_finishing():
    done = load_report(STORED)
    [trial] = done.trials
    failed = tuple(replace(check, verdict="fail") for check in trial.checks)
    no_work = replace(trial.manual, corrected_lines=0)
    idle = replace(trial, finished=False, checks=failed, manual=no_work)
    reports = {
        "a": replace(done, trials=(trial, idle)),
        "b": replace(done, workflow="plan", trials=(idle, idle)),
    }
    [table] = matrix_tables(gather(reports, ()))
    assert [cell.title for cell in table.cells] == ["a: direct", "b: plan"]
    assert table.rows["Finished"] == ("1 of 2", "0 of 2")
    lines = trial.manual.lines
    assert table.rows["Manual lines"] == (f"{lines}, in 1 finished", "unknown: none finished")


def test_a_matrix_follows_its_published_schema(tmp_path):
    done = load_report(STORED)
    matrix = gather({"a": done, "b": replace(done, workflow="plan")}, ())
    records.save(tmp_path / "report.json", matrix)
    schema = json.loads((SHIPPED / "reports/matrix.schema.json").read_text())
    jsonschema.validate(json.loads((tmp_path / "report.json").read_text()), schema)


def test_lines_of_tests_stand_apart_and_a_million_tokens_has_no_exponent():
    done = load_report(STORED)
    quality = Quality(own_tests=OwnTests(("test_a.py",), lines=7))
    cost = Cost(turns=1, input_tokens=1234560, output_tokens=7)
    tester = replace(
        done, workflow="roles", trials=(replace(*done.trials, quality=quality, cost=cost),)
    )
    [table] = matrix_tables(gather({"a": done, "b": tester}, ()))
    assert (table.rows["Lines of tests"], table.rows["Tokens"]) == (("-", "7"), ("-", "1234567"))


def test_the_quality_of_each_cells_own_tests_stands_side_by_side():
    done = load_report(STORED)
    [trial] = done.trials
    outcomes = ("caught", "hung", "survived")
    faults = tuple(PlantedFault("moved bound", "a.py", 1, "<", "<=", end) for end in outcomes)
    quality = Quality(own_tests=OwnTests(("t.py",), True, faults), own_tests_pass_hidden_fail=True)
    tester = replace(done, workflow="roles", trials=(trial, replace(trial, quality=quality)))
    [table] = matrix_tables(gather({"a": done, "b": tester}, ()))
    assert table.rows["Faults caught"] == ("-", "2 of 3, in 1 trial")
    assert table.rows["False confidence"] == ("-", "1 of 2")


def test_a_piped_table_wraps_and_what_cells_share_is_said_once():
    done = replace(load_report(STORED), warnings=("The mirror was slow.",))
    lost = replace(*done.trials, status="not_judgeable", cause="a long cause " * 30)
    matrix = gather({"a": done, "b": replace(done, workflow="plan", trials=(lost,))}, ())
    lines = FORMATS["terminal"].render(matrix).splitlines()
    assert max(len(line) for line in lines if "long cause" in line) < 100
    assert [line for line in lines if "mirror" in line] == ["a, b: The mirror was slow."]


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.2, "1 s"), (89, "89 s"), (600, "10 min"), (3590, "1 h 0 min")]
)
def test_the_time_left_is_round(seconds, text):
    assert time_left(seconds) == f"about {text} left"


@pytest.mark.quick
@pytest.mark.parametrize(
    "flags", ["--workflow a --workflow a", "--subject a --subject b --versus no-guide"]
)
def test_a_matrix_that_makes_no_sense_is_bad_usage(bench, flags):
    ran = bench.run(*flags.split(), script="true")
    assert (ran.exit_code, ran.folder.exists()) == (2, False)


def add_subject(bench, name):
    """The same framework under another name, with a generator that the script does not call."""
    (home := bench.root / "decors/subjects" / name).mkdir(parents=True)
    shutil.copytree(bench.root / "dist", home / "dist")
    own = (bench.root / "bench.toml").read_text()
    table = re.sub(r"(?ms)^\[run\].*?(?=^\[|\Z)", "", own).replace('"make', '"forge')
    (home / "subject.toml").write_text(table.replace('name = "acme"', f'name = "{name}"', 1))


@pytest.mark.slow
def test_several_subjects_and_tasks_make_one_report(bench):
    add_subject(bench, "other")
    shutil.copytree(bench.root / "tasks/shop", bench.root / "tasks/store")
    flags = "--subject acme --subject other --task shop --task store --trials 2 --seed 4 -j2"
    ran = bench.run(*flags.split(), script=bench.RIGHT)
    assert ran.exit_code == 0, ran.stderr
    assert "[7 of 8 done" in ran.stderr
    assert re.search(r"store +a: acme +b: other", ran.stdout)
    assert re.search(r"Generator calls +2 good.* 0 good", ran.stdout)
    top = json.loads((ran.folder / "report.json").read_text())
    assert (top["version"], top["status"], top["decor"]["name"]) == (1, "complete", "installed")
    assert [(t["cell"], t["task"], t["seed"]) for t in top["trials"]] == [
        (cell, task, seed) for cell in "ab" for task in ("shop", "store") for seed in (4, 5)
    ]
    assert bench("report", ran.folder).stdout in ran.stdout
    bench("report", ran.folder, "--out", ran.folder / "again.html")
    assert (ran.folder / "again.html").read_text() == (ran.folder / "report.html").read_text()
    before = load_result(ran.folder)
    assert (bench("rejudge", ran.folder).exit_code, load_result(ran.folder)) == (0, before)
    shutil.rmtree(ran.folder / "b/trials/store-2")
    assert (bench("rejudge", ran.folder / "b").exit_code, load_result(ran.folder)) == (2, before)
    script = f"script:{ran.folder.parent}/agent.sh"
    flags += " --resume --no-explore"
    again = bench("run", *flags.split(), "--agent", script, "--out", ran.folder)
    assert (again.exit_code, "[7 of 8 done]" in again.stderr) == (0, True)


@pytest.mark.slow
def test_workflows_take_turns_and_show_their_breaches(bench):
    script = f'[ "$BENCH_STAGE" = plan ] && exit\n{bench.RIGHT}'
    flags = "--workflow direct --workflow plan --trials 2 -j1"
    bench.edit("[run]", "[gate]\nmin_finished_share = 1\n[run]")
    ran = bench.run(*flags.split(), script=script)
    assert (ran.exit_code, re.findall(r"(.): The gate failed", ran.stdout)) == (1, ["b"])
    assert re.findall(r"\] (.): shop, trial (.)", ran.stderr) == list(
        zip("ABBA", "1122", strict=True)
    )
    [table] = matrix_tables(load_result(ran.folder))
    assert [cell.title for cell in table.cells] == ["a: direct", "b: plan"]
    assert table.rows["Breaches"] == ("-", "2, in 2 of 2 trials")
    versus = bench.run("--versus", "workflow=plan", script=script)
    assert "workflow: direct -> plan" in versus.stdout
    assert (versus.exit_code, "[gate] does not apply" in versus.stderr) == (0, True)


def test_a_task_for_another_subject_is_left_out_and_announced(bench):
    add_subject(bench, "other")
    (task := bench.root / "tasks/rename").mkdir()
    (task / "hidden").mkdir()
    (task / "hidden/test_it.py").write_text("def test_it():\n    assert False\n")
    (task / "prompt.md").write_text("Rename it.")
    (task / "task.toml").write_text('kind = "feature"\nsubjects = ["Other"]\n')
    kept, left_out = options_by_subject(
        None, RunOptions(tasks=("shop", "rename")), ["acme", "other"]
    )
    assert [[found.task.name for found in one.loaded_tasks] for one in kept] == [
        ["shop"],
        ["shop", "rename"],
    ]
    assert left_out == ("acme does not get rename: it is for Other.",)
