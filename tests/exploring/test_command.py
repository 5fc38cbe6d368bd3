"""`bench explore` and `--agent explorer`, on real generators in a sandbox."""

import json

import pytest
from tests.exploring import made_up

MIGRATE = """#!/bin/bash
[[ $1 == migrate ]] && exec python3 -c '
import glob, os, sqlite3
database = sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///"))
database.executescript("".join(open(name).read() for name in sorted(glob.glob("*.sql"))))'
"""
HELP = '[[ $* == *--help* ]] && { echo "usage: mint make TABLE"; exit; }\n'
BLANK_TABLE = 'echo "CREATE TABLE $2 (id integer NOT NULL PRIMARY KEY);" > "$2.sql"\n'


def explore(bench):
    ran = bench("explore", "--out", out := bench.root / f"out-{len([*bench.root.glob('out-*')])}")
    return ran, json.loads((out / "explore.json").read_text()), out


def test_it_reports_abilities_and_traps_and_costs_nothing_the_second_time(mint):
    spec = made_up.make_spec(0) | {
        "modifiers": {":seul": "unique", ":nn": "nullability"},
        "hidden": [":nn"],
        "traps": {":fast": "ignored", ":big": "broken_app"},
    }
    bench = mint(spec=spec)
    ran, result, out = explore(bench)
    assert (ran.exit_code, result["complete"], result["decor"]["name"]) == (0, True, "installed")
    found = {one["feature"]: one for one in result["found"]}
    assert (found["unique"]["documented"], found["nullability"]["documented"]) == (True, False)
    traps = {trap["spelling"]: trap for trap in result["traps"]}
    assert (traps[":fast"]["kind"], traps[":big"]["kind"]) == ("ignored", "broken_app")
    assert "BROKEN" in traps[":big"]["error"]
    assert ":big exits 0, and the app no longer builds" in ran.stdout
    assert ":seul" in (out / "explore.html").read_text()
    again, same, _ = explore(bench)
    assert same == result
    assert "Exploring" in ran.stderr and "Exploring" not in again.stderr


@pytest.mark.parametrize(
    ("body", "kind", "sentence"),
    [
        ("read -p 'Sure? '", "asked", "asks a question"),
        ("echo 'no such table kind' >&2; exit 1", "refused", "no such table kind"),
        ("sleep 100", "hung", "did not end in time"),
    ],
)
def test_a_generator_whose_example_does_not_work_gets_a_report_that_says_so(
    mint, body, kind, sentence
):
    bench = mint(MIGRATE + HELP + body, example="mint make shelf label:text")
    bench.edit("[run]", "[budget]\ncommand_seconds = 3\n[run]")
    ran, result, _ = explore(bench)
    assert (ran.exit_code, result["complete"], result["found"]) == (3, False, [])
    assert result["generators"][0]["obstacle"]["kind"] == kind
    assert sentence in ran.stdout


def test_an_exploration_that_is_not_complete_decides_no_cause(mint):
    bench = mint(MIGRATE + HELP + BLANK_TABLE, example="mint make no/such/folder")
    ran = bench.run(script="mint make writer; mint make book", explore=True)
    assert ran.exit_code == 0
    assert {(entry.cause, entry.basis) for entry in ran.report.todo} == {("unknown", "cut short")}


def test_a_generator_with_no_help_that_takes_no_columns_still_makes_tables(mint):
    bench = mint(MIGRATE + "[[ $2 == -* ]] && exit 1\n[[ $1 == make ]] || exit 1\n" + BLANK_TABLE)
    ran, result, _ = explore(bench)
    [generator] = result["generators"]
    assert (ran.exit_code, generator["takes"], generator["has_help"]) == (0, "no columns", False)
    entries = bench.run(script="mint make writer", explore=True).report.todo
    causes = {entry.feature: (entry.cause, entry.count, entry.call) for entry in entries}
    assert causes == {
        "table_name": ("usage", 1, "mint make book"),
        "column_name": ("generator", 2, None),
    }


def test_the_explorer_refuses_generators_that_read_inputs(mint):
    bench = mint(MIGRATE + HELP + "cat models/* > all.sql", keys='inputs = ["models/*"]')
    assert explore(bench)[1]["generators"][0]["takes"] == "inputs"
    ran = bench.run("--agent", "explorer")
    assert ran.exit_code == 2
    assert "Use --agent reference" in ran.stderr


def test_the_explorer_is_labelled_and_gates_a_generator_that_loses_an_ability(bench):
    accepted = bench.run("--agent", "explorer")
    assert "explorer (a search: no model)" in accepted.stdout
    assert bench("baseline", accepted.folder, "--to", "base.json").exit_code == 0
    bench.edit('" NOT NULL" if field', '"" if field', "acme/cli.py")
    bench.edit('archives = ["dist/*.whl"]', 'source = "."')
    assert bench.run("--agent", "explorer", "--baseline", "base.json").exit_code == 1


def test_doctor_accepts_a_generator_that_takes_no_help_if_its_example_works(mint):
    refuses_help = "[[ $* == *--help* ]] && exit 1\n"
    bench = mint(MIGRATE + refuses_help + BLANK_TABLE, example="mint make shelf")
    assert "its `example` ran" in " ".join(bench("doctor").stdout.split())
    bench.edit("mint make shelf", "mint make no/such/folder")
    assert "give the generator an `example`" in " ".join(bench("doctor").stdout.split())


def test_a_key_that_the_generator_adds_by_itself_is_never_said_to_be_made_by_hand(mint):
    trial = mint(MIGRATE + HELP + BLANK_TABLE).trial("mint make book")
    assert "primary_key" in {found.feature for found in trial.shortfalls}
    assert [found for found in trial.shortfalls if found.by_hand] == []


def test_an_index_on_several_columns_is_an_entry_of_its_own(mint):
    bench = mint(MIGRATE + HELP + BLANK_TABLE.replace("KEY)", "KEY, code int, title text)"))
    bench.edit(
        "book (title);", "book (title); CREATE INDEX b ON book (title, code);", "task/schema.sql"
    )
    entries = (
        one for one in bench.run(script="mint make book").report.todo if one.feature == "index"
    )
    assert sorted(entry.says.partition(":")[0] for entry in entries) == [
        "create an index",
        "create an index on several columns",
    ]
