"""What a report quotes, what it leaves to the page, and where it leads."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from decorbench import log
from decorbench.comparing.comparison import compare_runs
from decorbench.comparing.gate import Baseline, GateConfig, apply_gate
from decorbench.comparing.summary import summarise
from decorbench.errors import announces_error, error_line
from decorbench.frameworks.capabilities import Framework, FrameworkTable
from decorbench.frameworks.document import table_document
from decorbench.judging.api import fail
from decorbench.judging.judges import Check
from decorbench.kinds.truth.evidence import Exercise, StepRun, TruthObservation
from decorbench.kinds.truth.result import TruthCheck, TruthResult, TruthTrial
from decorbench.kinds.truth.verdicts import judge
from decorbench.ledger.events import ModelTurn
from decorbench.ledger.summaries import Call
from decorbench.paths import SHIPPED
from decorbench.plan.project import Thresholds
from decorbench.reporting import terminal
from decorbench.reporting.formats import FORMATS, document_of
from decorbench.reporting.location import Location
from decorbench.reporting.next_command import next_command
from decorbench.runs.folder import RunFolder
from decorbench.sandbox.sandbox import Result
from decorbench.scoring.detail import Friction, FrictionEvent, GridRow, LostValues, Step
from decorbench.scoring.friction import _said
from decorbench.scoring.matrix import gather
from decorbench.scoring.report import FromGenerators, TodoEntry
from decorbench.scoring.stored import load_report
from decorbench.scoring.timeline import find_steps

STORED = load_report(SHIPPED / "tests/stored/version-1/run")
[TRIAL] = STORED.trials


def run_with(**fields):
    return replace(STORED, trials=(replace(TRIAL, **fields),))


def screen(report):
    return terminal.as_text(terminal.view(document_of(report)), 100)


def lines_with(word, report):
    return [line for line in FORMATS["terminal"].render(report).splitlines() if word in line]


def test_the_terminal_fits_its_screen_shows_every_skip_and_has_the_rest_behind_verbose():
    failed = [Check(f"f{n}", "fail", f"reason {n} " * 12) for n in range(9)]
    skipped = [Check(f"s{n}", "skip", f"cannot tell {n}") for n in range(3)]
    todo = [TodoEntry(TRIAL.task, "type", "unknown", 1, f"gap {n} " * 20) for n in range(9)]
    report = replace(run_with(checks=(*failed, *skipped)), todo=tuple(todo))
    text = screen(report)
    assert len(text.splitlines()) <= 28
    assert (text.count("Skipped"), "gap 0" in text, "reason 0" in text) == (3, True, True)
    assert ("proven" in text, "gap 8" in text) == (False, False)
    with log.verbose():
        assert all(word in screen(report) for word in ("proven", "gap 8", "reason 8"))


def test_many_skips_and_warnings_fit_the_screen_and_each_skip_is_still_named():
    skipped = tuple(Check(f"skip{n}", "skip", f"cannot tell {n} " * 9) for n in range(15))
    caveats = tuple(f"Caveat {n}. " * 12 for n in range(15))
    text = screen(run_with(checks=skipped, caveats=caveats))
    assert len(text.splitlines()) <= 28
    assert all(word in text for word in ("Manual work", "Caveat 0", *(c.id for c in skipped)))
    assert "More in report.html: Note (14), " in text


def test_friction_names_the_call_that_failed():
    failed = FrictionEvent("failed", True, "make it", "no such type", call=1)
    assert lines_with("Friction", run_with(friction=Friction((failed,)))) == [
        "Friction  a generator call failed, 1 time (`make it`: no such type)"
    ]


def test_lost_rows_are_marked_in_a_comparison_its_verdict_and_the_gate():
    lost = (LostValues("book", "title", None, "make rename"),)
    was = run_with(from_generators=FromGenerators(1, 4))
    now = run_with(from_generators=FromGenerators(2, 4), lost=lost)
    now = replace(now, fingerprint=replace(now.fingerprint, subject="new"))
    comparison = compare_runs(summarise(was), summarise(now), ("a", "b"))
    text = FORMATS["terminal"].render(comparison)
    assert re.search(r"1 of 4 +2 of 4 \(loses rows\)", text)
    assert "went from 1 to 2 (loses rows)" in text
    config = GateConfig(Baseline("old", summarise(was)), Thresholds(min_from_generators=0.5))
    findings = apply_gate(now, config).findings
    details = [found.detail for found in findings if found.measure_id == "from_generators"]
    assert ["(loses rows)" in detail for detail in details] == [True, True]


def test_checks_that_fail_for_one_cause_share_a_line_which_quotes_the_error():
    verdict = fail("the app does not build", "`migrate` exited 1:\nv1.2\nError: no type\nbye")
    checks = [
        Check(id, "fail", verdict.reason, verdict.details, error=verdict.error) for id in "ab"
    ]
    assert lines_with("Failed", run_with(checks=tuple(checks))) == [
        "Failed  a, b: the app does not build (Error: no type)"
    ]


def test_a_check_is_followed_only_by_its_own_details():
    details = {"keys": ("shelf",), "types": ("shelf", "title"), "lengths": ("title", "shelf")}
    checks = tuple(Check(id, "fail", id, own) for id, own in details.items())
    assert lines_with("Failed", run_with(checks=checks)) == [
        "Failed  keys: keys (shelf)",
        "Failed  types: types (title; ...)",
        "Failed  lengths: lengths (title; ...)",
    ]


@pytest.mark.parametrize(
    ("before", "cause", "after"),
    [
        (
            "StandardError: all later steps were canceled:\n\n",
            "PG::Dup: ERROR:  it exists",
            "\nat x",
        ),
        ("LoadError: while reading the settings:\n", "line 3 has no value", ""),
        ("Error: Command failed: migrate\n", "TypeError: x is no function", "\nTry again"),
        ("Error: P3018\nA step failed.\nDatabase error:\n", "ERROR: no such column", ""),
        ("QueryError: the query did not run\n  ", "cause: error: relation a exists", ""),
        ("FATAL It went wrong. See https://a.b/c\n", "Error: ENOENT: no file", "\n    at x"),
        ("", "FATAL the port is taken", "\nStopping\nError: see the manual"),
        ("Tool 1.0\n", "Error: no such type", "\nError: see the manual"),
    ],
)
def test_the_error_that_is_quoted_is_the_cause(before, cause, after):
    assert error_line(before + cause + after) == cause


def test_a_count_of_no_errors_is_no_error():
    assert not announces_error("started, with 0 ERROR and 1 WARNING")
    assert announces_error("started, with 10 ERROR and 1 WARNING")


def test_help_that_is_refused_gives_its_exit_code():
    call = Call(1, "generator", "g", ("--help",), "help", 64, "unknown option\nusage: g", False)
    assert (_said(call), _said(replace(call, exit_code=0))) == ("it exited 64: unknown option", "")


@pytest.mark.parametrize(("scaffolds", "times"), [("Error: in main", 1), ("Error: other", 0)])
def test_a_fault_that_the_untouched_app_has_too_is_given_once_as_its_own(scaffolds, times):
    def seen(output):
        compiled = StepRun("cc", Result("exited", 1, output))
        return TruthObservation(Exercise("x", None, (), ("compiles",)), "sqlite", compiled)

    *_, check = judge(replace(seen("Error: in main"), untouched=seen(scaffolds)), [])
    trials = tuple(TruthTrial(name, "sqlite", "", (check,)) for name in ("first", "second"))
    result = TruthResult(STORED.subject, STORED.decor, ("sqlite",), (), "1", "", trials=trials)
    text = FORMATS["terminal"].render(result.concluded())
    assert (text.count("Error: in main"), text.count("untouched app")) == (1, times)


def test_a_step_that_does_not_apply_is_named_once_for_all_examples():
    boots, answers = (TruthCheck(id, "not_applicable", "no server") for id in ("boots", "answers"))
    trials = (
        TruthTrial("a", "sqlite", "", (boots, answers)),
        TruthTrial("b", "sqlite", "", (boots,)),
    )
    result = TruthResult(STORED.subject, STORED.decor, ("sqlite",), (), "1", "", trials=trials)
    assert lines_with("no server", result.concluded()) == ["Not run: boots and answers: no server"]


def test_a_trials_page_lists_a_missing_table_under_its_first_check_alone():
    details = {"names": ("no shelf",), "types": ("no shelf", "wrong title")}
    checks = tuple(Check(id, "fail", id, own) for id, own in details.items())
    trial = FORMATS["html"].render(run_with(checks=checks)).partition('id="trials"')[2]
    assert (trial.count("no shelf"), trial.count("wrong title")) == (1, 1)


def test_the_toml_in_a_note_can_be_pasted_from_every_format():
    toml = '[[subject.generators]]\nname = "guard"\nargs = ["g", "guard"]'
    report = run_with(caveats=(f"`widgets g guard` is not declared. Add:\n{toml}",))
    markdown = FORMATS["markdown"].render(report)
    assert [t.content for t in MarkdownIt().parse(markdown) if t.type == "fence"] == [f"{toml}\n"]
    assert "`widgets g guard`" in markdown
    assert toml in "\n".join(line.strip() for line in screen(report).splitlines())
    assert f">{toml}</pre>" in FORMATS["html"].render(report).replace("&#34;", '"')


def test_the_page_has_what_the_model_was_told_and_its_whole_reply():
    reply = f"{'a' * 2000} the line in the middle {'b' * 2000}"
    [turn] = find_steps([ModelTurn("Make a table.", reply, 1, 1, 0.0)], [])
    broke = Step(1, "check", "", "undone", "Error: no type", failed=True)
    page = FORMATS["html"].render(run_with(timeline=(turn, broke)))
    assert ("Make a table." in page, reply in page, 'class="check broke"' in page) == (True,) * 3


def test_long_conversations_keep_a_page_of_1000_trials_under_2_mb():
    timeline = (Step(0, "model", "reply " * 500, told="told " * 500),) * 40
    trials = tuple(replace(TRIAL, number=n, timeline=timeline) for n in range(1, 1001))
    page = FORMATS["html"].render(replace(STORED, trials=trials))
    assert ("told told" in page, len(page.encode()) < 2e6) == (True, True)


def test_lost_rows_are_marked_beside_the_share_and_a_matrix_says_why():
    lost = run_with(
        from_generators=FromGenerators(2, 4),
        lost=(LostValues("book", "title", None, "make rename"),),
        checks=(Check("rows", "fail", "rows differ", ("book.title is empty",)),),
    )
    matrix = gather({"a": STORED, "b": replace(lost, workflow="plan")}, ())
    for result in (lost, matrix):
        assert "2 of 4 facts, 50%, loses rows" in FORMATS["markdown"].render(result)
    text = FORMATS["markdown"].render(matrix)
    assert all(part in text for part in ("`book.title` is empty", "make rename"))


def test_the_next_command_replays_what_fell_short_or_accepts_a_whole_run():
    failed = run_with(finished=False, checks=(Check("x", "fail"),))
    assert next_command(failed, Path("a b")) == f"bench replay 'a b/trials/{TRIAL.task}-1'"
    assert next_command(run_with(gaps=()), Path("run")) == "bench baseline run"


def test_a_red_cell_of_the_table_names_what_was_not_built_and_the_call_that_failed():
    tasks = RunFolder(SHIPPED / "tests/stored/version-1/run").setting().tasks
    failed = FrictionEvent("failed", True, "make it", "no such type")
    report = run_with(
        from_generators=FromGenerators(0, 4),
        got={},
        shortfalls=(),
        grid=tuple(GridRow(name, None, name, "", "") for name in tasks[0].wanted.tables),
        friction=Friction((failed,)),
    )
    table = FrameworkTable((Framework(".", report, tasks),), gather({".": report}, ()))
    page = FORMATS["html"].render(table_document(table, Location()))
    cells = page.split('id="evidence-')[1:]
    assert cells
    assert all(": not built" in cell and "no such type" in cell for cell in cells)


@pytest.mark.slow
def test_an_error_that_the_untouched_app_prints_too_is_no_note(bench):
    bench.edit('["acme migrate"]', '["acme migrate && echo ERROR: no telemetry"]')
    assert not [note for note in bench.trial(bench.RIGHT).caveats if "telemetry" in note]
