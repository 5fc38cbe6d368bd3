"""The gate: a run held against its baseline and its thresholds."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from decorbench.comparing.changes import drift, require_same_instrument, upgraded_parts
from decorbench.comparing.regression import regressions
from decorbench.comparing.significance import too_few_trials
from decorbench.comparing.summary import Summary, load_summary, summarise
from decorbench.comparing.thresholds import required_checks, thresholds
from decorbench.errors import InputError
from decorbench.plan.project import Thresholds
from decorbench.scoring.report import Gate, GateFinding, Report

_INCOMPLETE_BASELINE = "it is an incomplete run, so it can show a regression but never a pass"
_RENEW = "Accept this run with `bench baseline RUN`"
_OTHER_TASKS = (
    "it is from another release of decorbench, and its tasks or prompts differ, so nothing can be "
    f"compared with it. {_RENEW}"
)
_OTHER_JUDGES = (
    "The baseline is from another release of decorbench, with other judges. Only failed calls and "
    f"manual work can fail against it, and any other worsening is undecided. {_RENEW}."
)


@dataclass(frozen=True)
class Baseline:
    #: Its path, as it was given.
    name: str
    summary: Summary

    @classmethod
    def load(cls, path: Path) -> "Baseline":
        return cls(str(path), load_summary(path))


@dataclass(frozen=True)
class GateConfig:
    """What a run is held to. The run keeps them, so that judging it again gates it again."""

    baseline: Baseline | None = None
    limits: Thresholds = field(default_factory=Thresholds)


def check_baseline(terms: GateConfig, report: Report, trials: int) -> list[str]:
    """Before any trial: refuse a baseline that is not comparable, and warn of what cannot pass."""
    if terms.baseline is None:
        return []
    baseline = terms.baseline.summary
    _require_comparable(terms.baseline, run := summarise(report))
    warnings = [too_few_trials(baseline, task, trials) for task in baseline.tasks]
    if not baseline.complete:
        warnings.append(f"{terms.baseline.name}: {_INCOMPLETE_BASELINE}")
    if "task" in upgraded_parts(baseline, run):
        warnings = [f"{terms.baseline.name}: {_OTHER_TASKS}"]
    return [f"The gate cannot pass: {warning}." for warning in dict.fromkeys(warnings) if warning]


def apply_gate(report: Report, terms: GateConfig) -> Gate | None:
    """None where nothing was asked of the run."""
    if terms == GateConfig():
        return None
    judged = [trial for trial in report.trials if trial.status == "judged"]
    gate = Gate(terms.baseline.name if terms.baseline else None, ())
    if terms.baseline and report.fingerprint:
        gate = _against(terms.baseline, summarise(report))
    findings = list(gate.findings)
    for task in report.tasks:
        findings += thresholds(terms.limits, task, [t for t in judged if t.task == task.name])
    findings += required_checks(terms.limits, judged)
    if report.status != "complete":
        findings.append(GateFinding("run", "undecided", "an incomplete run never passes"))
    if not findings:  # its limits are all on schemas, and it has none
        return None
    return replace(gate, findings=tuple(findings))


def _against(baseline: Baseline, run: Summary) -> Gate:
    def undecided(why: str) -> Gate:
        return Gate(baseline.name, (GateFinding("baseline", "undecided", why),))

    try:
        changes = _require_comparable(baseline, run)
    except InputError as error:  # it was admitted, and the run has had other judges since
        advice = "Give `bench rejudge` a --baseline that the same judges judged"
        return undecided(f"{str(error).splitlines()[0]} {advice}")
    upgraded = upgraded_parts(baseline.summary, run)
    if "task" in upgraded:
        return undecided(_OTHER_TASKS)
    findings, notes = regressions(baseline.summary, run, same_judges=not upgraded)
    if baseline.summary.complete:
        drifted = (f"third-party drift, {line}" for line in drift(baseline.summary, run))
        since = "; ".join([*(changes or ["nothing changed"]), *drifted])
        how = "comparable in part" if upgraded else "comparable"
        findings.append(GateFinding("baseline", "pass", f"{how}; {since}"))
    else:
        findings.append(GateFinding("baseline", "undecided", _INCOMPLETE_BASELINE))
    return Gate(baseline.name, tuple(findings), (*[_OTHER_JUDGES] * bool(upgraded), *notes))


def _require_comparable(baseline: Baseline, run: Summary) -> list[str]:
    changes = require_same_instrument(baseline.summary, run, baseline.name)
    if baseline.summary.tasks.keys() != run.tasks.keys():
        raise InputError(f"{baseline.name} is damaged: its tasks do not match its fingerprint.")
    return list(map(str, changes))
