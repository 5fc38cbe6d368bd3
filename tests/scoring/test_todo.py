"""The to-do list rests on calls that ran."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from msgspec import structs

from decorbench.exploring.findings import Exploration, ExploredGenerator, TaskCalls, TriedCalls
from decorbench.judging.judges import Check
from decorbench.kinds.schema.loading import SchemaTask
from decorbench.reporting.todo_wording import says
from decorbench.schema.prompt import Prompt
from decorbench.schema.shape import Column, Schema, Table
from decorbench.scoring.causes import Causes
from decorbench.scoring.detail import BrokenCall, Got, LostValues, MissingObject
from decorbench.scoring.report import GeneratorCalls, Manual, TodoEntry, TrialReport
from decorbench.scoring.todo import todo_entries

TITLE = Column("title", "text", nullable=False)
TASK = SchemaTask(
    name="one",
    prompt=Prompt(""),
    asks=("names", "nullability"),
    wanted=Schema("sqlite", {"book": Table((TITLE,))}),
)
NOT_NULL = MissingObject("nullability", "book", ("title",), "NOT NULL", "nullable", "unclear")
NAMES = ("table_name", "column_name title", "extra_column")
PLAIN = TrialReport(
    task="one",
    number=1,
    status="judged",
    gaps=(),
    generator_calls=GeneratorCalls(1, 0, 0, 0),
    generator_commands=("make book title:text",),
    got={"book": Got("make book title:text", NAMES, (0,))},
    shortfalls=(NOT_NULL,),
)


def trial_that_got(*facts, **more):
    got = {"book": Got("make book title:text!", facts, (0,))}
    return replace(PLAIN, got=got, generator_commands=("make book title:text!",), **more)


def with_calls(*counts):
    failed = Check("schema.nullability", "fail", "")
    return replace(PLAIN, generator_calls=GeneratorCalls(*counts), checks=(failed,))


def explored(*, complete=True, takes="columns", column=None, unsettled=()):
    tried = column and TriedCalls(
        {"book": "make book title"}, Schema("sqlite", {"book": Table((column,))})
    )
    return Exploration(
        complete=complete,
        tried=52,
        generators=(ExploredGenerator("make", True, takes),),
        tasks={"one": TaskCalls(tuple(filter(None, [tried])), unsettled)},
    )


ALL = (*NAMES, "nullability title")
BROKEN = (BrokenCall(1, "make", "no such type", False),)
LOSS = (LostValues("book", "title", None, "make"),)


@pytest.mark.parametrize(
    ("other", "reference", "exploration", "basis"),
    [
        (None, None, explored(column=TITLE), "best calls"),
        (trial_that_got(*ALL), None, None, "best calls"),
        (None, trial_that_got(*ALL), explored(), "best calls"),
        (trial_that_got("table_name", "nullability title"), None, explored(), "at a price"),
        (trial_that_got(*ALL, lost=LOSS), None, explored(), "no call found"),
        (None, PLAIN, explored(complete=False), "cut short"),
        (None, PLAIN, explored(unsettled=("book",)), "cut short"),
        (None, PLAIN, None, "not explored"),
        (None, PLAIN, explored(takes="inputs"), "reference lacks it"),
        (None, replace(PLAIN, script_failed=True), explored(takes="inputs"), "reference failed"),
        (None, with_calls(0, 1, 0, 0), explored(takes="inputs"), "reference lacks it"),
        (None, with_calls(0, 0, 0, 1), explored(takes="inputs"), "reference failed"),
        (None, replace(PLAIN, got={}, broken=BROKEN), explored(takes="inputs"), "broke the app"),
        (None, replace(PLAIN, broken=BROKEN), explored(takes="inputs"), "reference lacks it"),
        (None, None, explored(takes="inputs"), "no reference"),
    ],
)
def test_the_first_evidence_that_fits_gives_the_cause(other, reference, exploration, basis):
    trials = [PLAIN, *filter(None, [other])]
    assert Causes(TASK, "sqlite", trials, reference, exploration).of(NOT_NULL).basis == basis


def test_the_price_of_a_call_is_what_the_best_calls_give_and_it_does_not():
    other = trial_that_got("table_name", "extra_column", "nullability title")
    assert Causes(TASK, "sqlite", [PLAIN, other], None, None).of(NOT_NULL).price == ("column_name",)


def test_what_only_the_agents_own_call_added_is_not_laid_to_the_generator():
    unique = MissingObject("unique", "book", ("title",), "none", "unique", "unclear")
    trial = trial_that_got(*ALL, shortfalls=(unique,))
    exploration = explored(column=Column("title", "text"))
    decision = Causes(TASK, "sqlite", [trial], None, exploration).of(unique)
    assert (decision.basis, decision.calls.commands) == ("best calls", ((0, "make book title"),))


def test_a_table_that_calls_make_only_under_another_name_comes_with_such_a_call():
    absent = MissingObject("table_name", "book", (), "book", "nothing", "unclear", is_absent=True)
    tried = TriedCalls({"book": "make book title"}, Schema("sqlite", {"books": Table((TITLE,))}))
    exploration = replace(explored(), tasks={"one": TaskCalls((tried,))})
    [entry] = entries_of(replace(PLAIN, got={}, shortfalls=(absent,)), None, exploration)
    assert (entry.cause, entry.call) == ("generator", "make book title")
    assert "give another name: `make book title`" in says(entry)


def entries_of(trial, reference, exploration=None):
    report = SimpleNamespace(
        agent=SimpleNamespace(agent="builtin"),
        engine="sqlite",
        trials=[trial],
        scripted_reference=[reference] if reference else [],
    )
    return todo_entries(report, [TASK], exploration)


def with_checks(trial, **verdicts):
    checks = (
        Check(id.replace("_", "."), verdict, details=(id,)) for id, verdict in verdicts.items()
    )
    return replace(trial, checks=tuple(checks), manual=Manual(0, 0, 0, 0), shortfalls=())


FAILS, UNDOES = (with_checks(PLAIN, change_rollback=verdict) for verdict in ("fail", "pass"))


@pytest.mark.parametrize(
    ("trial", "reference", "entries"),
    [
        (FAILS, FAILS, [("rollback", "generator", None)]),
        (FAILS, UNDOES, [("rollback", "usage", "make book title:text")]),
        (FAILS, replace(UNDOES, manual=Manual(1, 1, 0, 0)), [("rollback", "unknown", None)]),
        (with_checks(PLAIN, schema_drift="fail"), None, [("drift", "unknown", None)]),
        (with_checks(PLAIN, schema_drift="fail", schema_keys="fail"), None, []),
        (UNDOES, FAILS, []),
    ],
)
def test_a_rollback_or_drift_that_fails_on_the_right_schema_is_an_entry(trial, reference, entries):
    found = entries_of(trial, reference)
    assert [(entry.feature, entry.cause, entry.call) for entry in found] == entries
    assert all(entry.feature in says(entry) for entry in found)


def test_tables_written_by_hand_come_first_and_are_said_plainly(bench):
    script = "echo 'CREATE TABLE shelf (id integer, label text);' > tables/shelf.sql"
    first, second = bench.run(script=script, explore=True).report.todo
    assert first.says.startswith("wrote 1 table by hand, and called no generator (can be generated")
    assert (first.happened, second.happened, second.cause) == ("by_hand", "missing", "usage")
    assert bench.trial(first.call).got["shelf"].facts


def test_a_changed_name_and_a_broken_app_stand_beside_the_other_gaps(bench):
    script = """
        acme make entity item id:int title:string note:text --plural
        acme make entity shelf id:int id:int label:text
    """
    ran = bench.run(script=script)
    assert [
        (entry.feature, entry.basis) for entry in ran.report.todo if entry.cause == "generator"
    ] == [
        ("broken_app", "broke the app"),
        ("table_name", "changed a name"),
        ("table_name", "broke the app"),
    ]
    assert ran.report.todo[1].call == "acme make entity item id:int title:string note:text --plural"
    assert "nullability" in {entry.feature for entry in ran.report.todo}


def test_a_column_that_the_generator_adds_earns_no_fact_of_another(bench):
    bench.edit("note", "Created", "tasks/shop/schema.sql")
    trial = bench.trial("acme make entity item id:int title:string --plural")
    assert "nullability id" in trial.got["item"].facts
    assert "nullability Created" not in trial.got["item"].facts


def test_the_exploration_is_stored_for_judging_again_and_for_merging(bench, tmp_path):
    script = "acme make entity item id:int title:string note:text"
    shards = [
        bench.run("--trials", 2, "--shard", f"{n}/2", script=script, explore=True) for n in (1, 2)
    ]
    causes = [(entry.feature, entry.cause) for entry in shards[0].report.todo]
    assert ("nullability", "usage") in causes
    merged = bench("merge", *(shard.folder for shard in shards), "--out", tmp_path / "whole")
    merged.folder = tmp_path / "whole"
    assert bench("rejudge", merged.folder).exit_code == 0
    assert [(entry.feature, entry.cause) for entry in merged.report.todo] == causes


def test_a_call_that_names_no_wanted_table_does_not_hide_what_another_call_renamed(bench):
    script = "acme make entity item id:int --plural; acme make entity other id:int"
    [entry] = [one for one in bench.run(script=script).report.todo if one.basis == "changed a name"]
    assert entry.call == "acme make entity item id:int --plural"


def test_a_call_that_trades_a_name_for_a_fact_is_not_the_best():
    trades = trial_that_got("table_name", "extra_column", "nullability title")
    assert Causes(TASK, "sqlite", [trades, PLAIN], None, None).of(NOT_NULL).basis == "at a price"


def test_the_best_calls_are_offered_with_what_they_lack_of_the_trials_own():
    trial = trial_that_got("table_name", "index title")
    [entry] = entries_of(trial, None, explored(column=TITLE))
    assert says(entry).endswith("(can be generated, with `make book title`, which loses an index)")


def test_a_spelling_that_a_trial_used_and_exploring_missed_clears_the_generator():
    trial = trial_that_got(*ALL, shortfalls=(replace(NOT_NULL, table="shelf"),))
    task = structs.replace(
        TASK, wanted=Schema("sqlite", dict.fromkeys(("book", "shelf"), Table((TITLE,))))
    )
    exploration = explored(column=Column("title", "text"))
    decision = Causes(task, "sqlite", [trial], None, exploration).of(trial.shortfalls[0])
    assert (decision.basis, decision.calls.commands[0][1]) == (
        "done elsewhere",
        "make book title:text!",
    )


def test_what_a_broken_call_may_have_given_is_not_said_to_be_by_hand():
    found = replace(NOT_NULL, by_hand=True, follows=True)
    [entry] = entries_of(replace(PLAIN, shortfalls=(found,)), None, explored())
    assert says(entry).startswith("set NOT NULL: 1 column, in tables whose call broke the app")


def test_a_long_call_is_cut_between_its_words():
    call = "make book " + ",".join(["title:integer"] * 9)
    entry = TodoEntry("one", "type", "usage", 1, call=call, happened="missing", basis="best calls")
    assert says(entry).endswith("title:integer,...`)")
