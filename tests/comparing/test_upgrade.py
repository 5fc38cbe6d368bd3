"""A baseline that an earlier release made, with its own judges and prompts."""

from dataclasses import replace

import pytest

from decorbench.comparing.gate import Baseline, GateConfig, apply_gate, check_baseline
from decorbench.comparing.summary import summarise
from decorbench.errors import InputError


@pytest.fixture
def upgraded(runs):
    def gated(trial, changed, release="1"):
        before = runs.report([runs.trial()], agent="reference")
        config = GateConfig(Baseline("old", summarise(before)))
        report = runs.report([trial], changed, "reference", bench_version=release)
        warnings = check_baseline(config, report, 1)
        return replace(report, gate=apply_gate(report, config)), warnings

    return gated


@pytest.mark.parametrize(
    ("trial", "code"),
    [({}, 0), ({"names": "fail"}, 3), ({"gaps": {"length": 1}}, 3), ({"lines": 1}, 1)],
)
def test_only_what_no_judge_decides_can_fail_under_other_judges(runs, upgraded, trial, code):
    report, _ = upgraded(runs.trial(**trial), ["judges", "subject"])
    assert (report.exit, "with other judges" in report.gate.notes[0]) == (code, True)
    assert "shop: finished trials" not in [
        found.measure for found in report.gate.findings if found.verdict == "pass"
    ]


def test_under_other_prompts_the_trials_run_and_nothing_is_compared(runs, upgraded):
    report, [warning] = upgraded(runs.trial(lines=9), ["judges", "task"])
    assert (report.status, report.exit, len(report.gate.findings)) == ("complete", 3, 1)
    assert "bench baseline RUN" in warning


@pytest.mark.parametrize(
    ("changed", "release", "task"),
    [
        (["judges"], "0", "shop"),
        (["task"], "1", "shop"),
        (["judges", "model"], "1", "shop"),
        (["judges", "task"], "1", "another"),
    ],
)
def test_what_the_user_changed_is_still_refused(runs, upgraded, changed, release, task):
    with pytest.raises(InputError, match="not comparable"):
        upgraded(runs.trial(task=task), changed, release)
