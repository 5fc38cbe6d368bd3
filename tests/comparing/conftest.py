"""`runs`: reports made of numbers alone, for what needs no sandbox."""

from dataclasses import fields, replace

import pytest
from click.testing import CliRunner

from decorbench import records
from decorbench.agents.agent import AgentInfo
from decorbench.cli.main import main
from decorbench.comparing.gate import Baseline, GateConfig, apply_gate
from decorbench.comparing.summary import summarise
from decorbench.judging.judges import Check
from decorbench.plan.project import Thresholds
from decorbench.schema.comparison import RightName
from decorbench.scoring import report as shape


class Runs:
    def __init__(self, folder):
        self.folder = folder

    def trial(self, lines=0, ok=3, failed=0, empty=0, columns=9, gaps=(), task="shop", **verdicts):
        checks = tuple(Check(*pair) for pair in ({"names": "pass"} | verdicts).items())
        return shape.TrialReport(
            task=task,
            number=1,
            status="judged",
            finished=all(check.verdict == "pass" for check in checks),
            generator_calls=shape.GeneratorCalls(ok, empty, failed, 0),
            manual=shape.Manual(min(lines, 1), lines, 0, 0),
            right_name=RightName(3, 3, columns, 9, {}),
            gaps=None if gaps is None else tuple(shape.Gap(*gap) for gap in dict(gaps).items()),
            checks=checks,
        )

    def generated(self, held, gaps=(), **more):
        """A trial of a task with 9 facts of each feature in `held`, of which so many hold."""
        by_feature = {name: shape.FromGenerators(count, 9) for name, count in held.items()}
        whole = shape.FromGenerators(sum(held.values()), 9 * len(held))
        trial = self.trial(gaps=gaps, **more)
        return replace(trial, from_generators=whole, facts_by_feature=by_feature)

    def at_least(self, lines):
        return replace(self.trial(lines=lines), manual_is_lower_bound=True)

    def lost(self):
        return shape.TrialReport(task="shop", number=1, status="not_judgeable", cause="no model")

    def report(self, trials, changed=(), agent="builtin", guide="framework", pins=(), **more):
        hashes = {f.name: "new" if f.name in changed else "old" for f in fields(shape.Fingerprint)}
        whole = all(t.checks and all(c.verdict != "skip" for c in t.checks) for t in trials)
        tasks = dict.fromkeys(trial.task for trial in trials)
        report = shape.Report(
            status="complete" if whole else "incomplete",
            decor=shape.DecorStatement("linked" if "decor" in changed else "installed", pins=pins),
            subject=shape.SubjectStatement("acme", guide),
            agent=AgentInfo(agent, scripted=agent != "builtin"),
            database="sqlite",
            tasks=tuple(shape.TaskStatement(name, ("names",), 3, 9, "") for name in tasks),
            bench_version="0",
            started="2026-01-01T03:00:00+00:00",
            fingerprint=shape.Fingerprint(**hashes),
            trials=tuple(trials),
        )
        return replace(report, **more)

    def saved(self, name, trials, **setting):
        (self.folder / name).mkdir()
        records.save(self.folder / name / "report.json", self.report(trials, **setting))
        return self.folder / name

    def gated(self, before, after, agent="builtin", **limits):
        baseline = before and Baseline("old", summarise(self.report(before, agent=agent)))
        report = self.report(after, agent=agent)
        return replace(report, gate=apply_gate(report, GateConfig(baseline, Thresholds(**limits))))


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


@pytest.fixture
def cli():
    """The command, with no checkout around it."""
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
