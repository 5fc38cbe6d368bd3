"""Manual work that an overlap or an undeclared program may have hidden."""

import json
import re

import pytest

from decorbench.comparing.summary import load_summary


@pytest.mark.parametrize("limit", ["max_manual_lines", "max_corrections"])
@pytest.mark.parametrize(("lines", "code"), [(0, 3), (1, 1)])
def test_a_lower_bound_can_exceed_a_limit_and_never_pass_it(runs, limit, lines, code):
    trials = [runs.at_least(lines), runs.trial()]
    assert runs.gated(None, trials, min_finished_share=1, **{limit: 0}).exit == code


@pytest.mark.parametrize(("agent", "count"), [("reference", 1), ("builtin", 10)])
@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("3", "3+", 3),
        ("3", "0+", 3),
        ("3", "4+", 1),
        ("3+", "3", 0),
        ("3+", "4", 3),
        ("3+", "4+", 3),
    ],
)
def test_against_a_baseline_a_lower_bound_proves_only_what_it_can(
    runs, agent, count, before, after, code
):
    was, now = (
        [(runs.at_least if "+" in lines else runs.trial)(int(lines[0]))] * count
        for lines in (before, after)
    )
    assert runs.gated(was, now, agent).exit == code


def test_one_lower_bound_in_a_baseline_does_not_hide_a_plain_rise(runs):
    before = [runs.trial(lines=3)] * 9 + [runs.at_least(0)]
    assert runs.gated(before, [runs.trial(lines=30)] * 10).exit == 1


def test_a_baseline_keeps_a_lower_bound_apart_and_says_so(runs, cli, tmp_path):
    run, file = runs.saved("run", [runs.trial(lines=5), runs.at_least(2)]), tmp_path / "b.json"
    assert "lower bound in 1 of 2 trials" in cli("baseline", run, "--to", file).stderr
    stored = json.loads(file.read_text())["tasks"]["shop"]
    assert (stored["measures"]["manual_lines"], stored["manual_at_least"]) == ([5], [2])
    assert load_summary(file) == load_summary(run)


def test_a_lower_bound_is_never_called_better(runs, cli):
    a = runs.saved("a", [runs.trial(lines=5)], agent="reference")
    b = runs.saved("b", [runs.at_least(2)], agent="reference", changed=["subject"])
    assert re.search(r"manual work +5 +at least 2 +-3 +uncertain *\n", cli("compare", a, b).output)
    assert re.search(r"manual work +at least 2 +5 +\+3 +uncertain *\n", cli("compare", b, a).output)


def test_the_work_of_a_right_app_with_a_skipped_check_is_whole(runs, cli):
    trial = runs.trial(lines=2, lengths="skip")
    [limit, _] = runs.gated(None, [trial], max_manual_lines=2).gate.findings
    run = runs.saved("run", [trial] * 2, agent="reference")
    assert limit.verdict == "pass"
    assert re.search(r"manual work +2 +2 +0\n", cli("compare", run, run).output)
