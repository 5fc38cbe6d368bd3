from dataclasses import replace

import pytest

from decorbench.channels.use import ChannelUse, DocsUse, GuideUse, McpUse, SkillsUse
from decorbench.comparing.comparison import compare_runs
from decorbench.comparing.gate import GateConfig, apply_gate
from decorbench.comparing.summary import summarise
from decorbench.ledger.summaries import Cost
from decorbench.paths import SHIPPED
from decorbench.plan.project import Thresholds
from decorbench.reporting.channels import channel_notes
from decorbench.reporting.verdict import verdict_of
from decorbench.scoring.report import FromGenerators
from decorbench.scoring.stored import load_report

STORED = load_report(SHIPPED / "tests/stored/version-1/run")


def trial(facts=20, turns=0, **channels):
    cost, got = Cost(turns, 100 * turns, 0, None), FromGenerators(facts, 20)
    return replace(*STORED.trials, from_generators=got, cost=cost, channels=ChannelUse(**channels))


def run(trials, skills=""):
    agent = replace(STORED.agent, scripted=False, model="m")
    fingerprint = replace(STORED.fingerprint, skills=skills)
    return replace(STORED, agent=agent, fingerprint=fingerprint, trials=tuple(trials))


def notes(trials):
    return [f"{label}: {sentence}" for label, sentence in channel_notes(run(trials), trials)]


def test_the_report_sets_the_trials_that_read_a_skill_beside_the_others():
    offered = ("add-entity", "add-seeds")
    read, unread = SkillsUse(offered, offered[:1]), SkillsUse(offered)
    assert notes([trial(18, skills=read)] * 2 + [trial(7, skills=unread)] * 8) == [
        "Skills: the skill `add-entity` was read in 2 of 10 trials; "
        "those got 90% from the generators, and the others 35%",
        "Skills: offered, and read in 0 of 10 trials: `add-seeds`",
        "Experiment: this is no experiment, since the agent chose what to use. "
        "For one, give this run's flags to `bench run --versus without=skills`",
    ]


def test_an_arm_of_an_experiment_does_not_say_that_it_is_none():
    trials = [trial(18, skills=SkillsUse(("a",), ("a",)))]
    arm = replace(run(trials), versus="without=skills")
    assert [label for label, _ in channel_notes(arm, trials)] == ["Skills"]


def test_the_report_has_the_guides_cost_its_opened_sections_the_tools_and_the_docs():
    guide = GuideUse(("AGENTS.md",), ("AGENTS.md",), 16_200)
    used = trial(guide=guide, mcp=McpUse(("make",), {"make": 3}), docs=DocsUse(120, ("a.md",)))
    assert notes([used])[:3] == [
        "Guide: AGENTS.md has 16,200 characters, or about 4,000 tokens in every turn",
        "MCP: the tool `make` was called in 1 of 1 trial",
        "Docs: 120 files offered, and some read in 1 of 1 trial. Read: a.md",
    ]
    [split] = notes([trial(guide=replace(guide, sections=("Tables (lines 3-9)",)))])
    assert split.endswith("so the model saw its headings, and opened Tables (lines 3-9)")


def test_a_run_from_before_the_channels_differs_from_one_with_skills():
    assert STORED.fingerprint.diff(replace(STORED.fingerprint, skills="new")) == ["skills"]


def verdict(before, after):
    runs = summarise(run(before)), summarise(run(after, skills="new"))
    return verdict_of(compare_runs(*runs, ("a", "b")))


def test_a_change_that_keeps_the_result_and_halves_the_turns_helped():
    found = verdict(*([trial(turns=n + extra) for extra in range(8)] for n in (24, 12)))
    assert found.sentence.startswith("It helped: turns went from 27.5 to 15.5")


def test_giving_up_early_is_no_saving():
    failed = replace(STORED.trials[0].checks[0], verdict="fail")
    gave_up = replace(trial(turns=2), finished=False, checks=(failed,))
    found = verdict([trial(turns=24)] * 8, [gave_up] * 8)
    assert (found.kind, "turns" in found.sentence) == ("worse", False)


@pytest.mark.parametrize(
    ("turns", "verdicts"),
    [(5, ["pass", "pass"]), (9, ["fail", "pass"]), (11, ["fail"] * 2), (0, [])],
)
def test_the_limits_on_turns_and_tokens_hold_a_model_and_no_script(turns, verdicts):
    limits = GateConfig(limits=Thresholds(max_turns=8, max_tokens=1000))
    gate = apply_gate(run([trial(turns=turns)]), limits)
    assert [finding.verdict for finding in (gate.findings if gate else ())] == verdicts
