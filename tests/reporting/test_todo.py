from dataclasses import replace

import pytest

from decorbench.reporting.diffs import corrections
from decorbench.reporting.todo import agents_line, todo_list, unattributed


def titles(*trials):
    return [f"{todo.title}: {todo.size}" for todo in todo_list(trials).items]


def test_an_entry_leads_to_its_correction_and_to_the_call_that_wrote_it(stumbling):
    [todo] = todo_list([stumbling.trial]).items
    assert (todo.title, todo.size) == ("cannot set NOT NULL", "1 column")
    assert (todo.examples, todo.evidence) == ("item.title", "no call asked for it")
    [diff] = corrections(todo.corrected)
    assert (diff.path, [edit.line for edit in diff.edits]) == ("tables/item.sql", [3])
    assert diff.calls[0].startswith("make entity item id:int title:string")
    assert [(line.sign, line.number, line.author) for line in diff.lines(9)] == [
        (" ", 1, "generator"),
        (" ", 2, "generator"),
        ("-", None, "generator"),
        ("+", 3, "hand"),
        (" ", 4, "generator"),
        (" ", 5, "generator"),
    ]


def test_other_corrections_are_unattributed(stumbling):
    trial = stumbling.trial
    assert [trial.edits[n].path for n in unattributed(trial)] == ["settings.ini"]


def test_what_the_agent_never_tried_or_added_itself_is_not_the_generators(stumbling):
    line = agents_line(todo_list([stumbling.trial]))
    assert line == "added at the agent's word: 1 column; never generated: 1 table"


def test_objects_count_once_across_trials_and_the_widest_comes_first(stumbling):
    first = stumbling.trial
    [found] = (s for s in first.shortfalls if s.feature == "nullability")
    indexes = (replace(found, feature="index", columns=(name,)) for name in ("id", "note"))
    second = replace(first, number=2, shortfalls=(replace(found, why="refused"), *indexes))
    assert titles(first, second) == [
        "cannot create an index: 2 indexes",
        "cannot set NOT NULL: 1 column",
    ]
    assert (
        todo_list([first, second]).items[1].evidence == "asked for, and refused, in 2 of 2 trials"
    )


def test_cannot_is_not_said_of_what_the_generators_gave_elsewhere(stumbling):
    able = replace(stumbling.trial, given=("nullability",))
    assert titles(able) == ["did not set NOT NULL: 1 column"]


def test_a_key_that_points_elsewhere_is_not_called_undeclared(stumbling):
    built = "a foreign key to shelf(pk)"
    key = replace(stumbling.trial.shortfalls[0], feature="foreign_key", built=built, why="unclear")
    assert titles(replace(stumbling.trial, shortfalls=(key,))) == [
        "cannot point a foreign key at the wanted column: 1 key"
    ]


def test_unknown_gaps_never_read_as_none(stumbling):
    unknown = replace(stumbling.trial, gaps=None, shortfalls=(), gaps_unknown="it exited 1:\nwhy")
    assert todo_list([unknown]).note == "Unknown: with the generators alone, it exited 1"


def test_an_input_written_after_the_last_call_is_not_the_generators(bench):
    trial = bench.trial("""
        mkdir models; echo item:int id:int title:string note:text > models/item; acme make all
        echo id:int label:text > models/shelf
    """)
    whys = {found.place: found.why for found in trial.shortfalls}
    assert (whys["shelf"], whys["item.title"]) == ("left out", "not declared")


@pytest.mark.slow
def test_sequelizes_list_is_what_its_users_ask_for(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial = bench.run("--agent", "reference").trial
    assert {
        "cannot set NOT NULL: 9 columns",
        "cannot use a chosen primary key: 3 tables",
        "cannot declare a foreign key: 2 keys",
        "cannot leave out its default columns: 9 columns",
    } <= set(titles(trial))
    [keys] = (todo for todo in todo_list([trial]).items if todo.feature == "foreign_key")
    added = [line for d in corrections(keys.corrected) for e in d.edits for line in e.added]
    assert sum("references:" in line for line in added) == 2
    assert [trial.edits[n].path for n in unattributed(trial)] == ["config/config.json"]
