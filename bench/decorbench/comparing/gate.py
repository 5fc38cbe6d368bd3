"""The regression gate, which holds a run to its baseline and to bench.toml's `[gate]` table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path

from decorbench.comparing.changes import drift, require_same_setting, upgraded_parts
from decorbench.comparing.regression import regressions
from decorbench.comparing.significance import too_few_trials
from decorbench.comparing.summary import Summary, load_summary, summarise
from decorbench.errors import InputError
from decorbench.kinds.registry import stored_kind
from decorbench.plan.project import Thresholds
from decorbench.scoring.measures import CORRECTIONS, TURNS
from decorbench.scoring.report import (
    Gate,
    GateFinding,
    GateVerdict,
    Report,
    TaskProof,
    TaskStatement,
    TrialReport,
)
from decorbench.scoring.sample import Sample, figure
from decorbench.text import counted

_INCOMPLETE_BASELINE = "it is an incomplete run, so it can show a regression but never a pass"
_OTHER_RELEASE = (
    "it is from another release of decorbench, which counts by other rules, so nothing can be "
    "compared with it. Accept this run with `bench baseline RUN`"
)


@dataclass(frozen=True)
class Baseline:
    #: The baseline's path, as the user gave it.
    name: str
    summary: Summary

    @classmethod
    def load(cls, path: Path) -> "Baseline":
        return cls(str(path), load_summary(path))


@dataclass(frozen=True)
class GateConfig:
    """What a run is held to. The run stores this, so that judging it again also gates it again."""

    baseline: Baseline | None = None
    limits: Thresholds = field(default_factory=Thresholds)


def check_baseline(config: GateConfig, report: Report, trials: int) -> list[str]:
    """Refuse a baseline that is not comparable, and warn if the gate could never pass."""
    if config.baseline is None:
        return []
    baseline = config.baseline.summary
    _require_comparable(config.baseline, run := summarise(report))
    warnings = [too_few_trials(baseline, task, trials) for task in baseline.tasks]
    if not baseline.is_whole:
        warnings.append(f"{config.baseline.name}: {_INCOMPLETE_BASELINE}")
    if upgraded_parts(baseline, run):
        warnings = [f"{config.baseline.name}: {_OTHER_RELEASE}"]
    return [f"The gate cannot pass: {warning}." for warning in dict.fromkeys(warnings) if warning]


def apply_gate(report: Report, config: GateConfig) -> Gate | None:
    """Return None if the run has no baseline and no threshold that applies to it."""
    if config == GateConfig():
        return None
    judged = [trial for trial in report.trials if trial.status == "judged"]
    gate = Gate(config.baseline.name if config.baseline else None, ())
    if config.baseline and report.fingerprint:
        gate = _against(config.baseline, summarise(report), report.task_proofs)
    findings = list(gate.findings)
    for task in report.tasks:
        findings += _threshold_findings(
            config.limits, task, [t for t in judged if t.task == task.name]
        )
    findings += _required_check_findings(config.limits, judged)
    if report.status != "complete":
        findings.append(GateFinding("run", "undecided", "an incomplete run never passes"))
    if not findings:  # no limit applies to the run's tasks
        return None
    return replace(gate, findings=tuple(findings))


def _against(baseline: Baseline, run: Summary, proofs: Sequence[TaskProof]) -> Gate:
    def undecided(why: str) -> Gate:
        return Gate(baseline.name, (GateFinding("baseline", "undecided", why),))

    if upgraded_parts(baseline.summary, run):
        return undecided(_OTHER_RELEASE)
    try:
        changes = _require_comparable(baseline, run)
    except InputError:  # it was comparable until the run was judged again
        return undecided(
            f"the run and its baseline {baseline.name} are not comparable any more. "
            "Give `bench rejudge` a --baseline that the same judges judged"
        )
    findings, notes = regressions(baseline.summary, run)
    for proof in proofs:
        if proof.reference_fault:
            detail = f"the subject changed, and {proof.reference_fault.splitlines()[0]}"
            findings.append(GateFinding("reference", "fail", detail).in_task(proof.task))
    if baseline.summary.is_whole:
        drifted = (f"third-party drift, {line}" for line in drift(baseline.summary, run))
        since = "; ".join([*(changes or ["nothing changed"]), *drifted])
        findings.append(GateFinding("baseline", "pass", f"comparable; {since}"))
    else:
        findings.append(GateFinding("baseline", "undecided", _INCOMPLETE_BASELINE))
    return Gate(baseline.name, tuple(findings), tuple(notes))


def _require_comparable(baseline: Baseline, run: Summary) -> list[str]:
    changes = require_same_setting(baseline.summary, run, baseline.name)
    if baseline.summary.tasks.keys() != run.tasks.keys():
        raise InputError(f"{baseline.name} is damaged: its tasks do not match its fingerprint.")
    return list(map(str, changes))


def _required_check_findings(
    limits: Thresholds, trials: Sequence[TrialReport]
) -> Iterator[GateFinding]:
    """Look at the trials of all tasks, since a check runs only in the tasks that ask for it."""
    for name in limits.must_pass:
        verdicts = [check.verdict for t in trials for check in t.checks if check.id == name]
        # A staged gate that stopped before this check has not passed it.
        steps = (step for t in trials for step in t.quality.gate if step.run is None)
        verdicts += ["fail" for step in steps if f"gate.{step.check.name}" == name]
        of_all = f"of {counted(len(verdicts), 'trial')}"
        measure = f"must_pass {name}"
        if failed := verdicts.count("fail"):
            yield GateFinding(measure, "fail", f"it failed in {failed} {of_all}")
        elif skipped := verdicts.count("skip"):
            yield GateFinding(measure, "undecided", f"it was skipped in {skipped} {of_all}")
        elif not verdicts:
            yield GateFinding(measure, "undecided", "it did not run: no judged trial asked for it")
        else:
            yield GateFinding(measure, "pass", f"it passed in {len(verdicts)} {of_all}")


def _threshold_findings(
    limits: Thresholds, task: TaskStatement, trials: Sequence[TrialReport]
) -> Iterator[GateFinding]:
    limited = {measure.threshold: measure for measure in (*stored_kind(task).measures, CORRECTIONS)}
    for key, limit in vars(limits).items():
        if limit is None or key not in limited:
            continue
        if limited[key].topic == "spending" and not any(map(TURNS.read, trials)):
            continue  # a script spends nothing
        sample = Sample.of(limited[key], trials)
        if sample.totals != (0,):  # A change task may bring no new name.
            verdict, detail = _check_limit(sample, limit, bool(limits.min_finished_share))
            yield GateFinding(key, verdict, detail, measure_id=sample.measure.id).in_task(task.name)


def _check_limit(sample: Sample, limit: float, limits_finished: bool) -> tuple[GateVerdict, str]:
    """The verdict must hold for the least and the most that the true mean can be."""
    known = sample.shares or sample.shown
    if not known:
        return "undecided", "no trial shows this number"
    unknown = sample.unknown
    is_share = bool(sample.shares) or sample.measure.is_share
    least = most = sum(known) / (len(known) + unknown)
    mean, doubt = figure(least), ""
    if is_share and unknown:
        most = (sum(known) + unknown) / (len(known) + unknown)
        mean += f" to {figure(most)}"
        doubt = f"; the share is unknown in {unknown} of {len(known) + unknown} trials"
    elif why := _why_higher(sample, unknown, limits_finished):
        most, mean, doubt = inf, f"at least {mean}", f"; {why}"
    sign = 1 if sample.measure.worse == "higher" else -1
    broken = [round(sign * (end - limit), 9) > 0 for end in (least, most)]
    detail = f"{mean}{sample.mark}, and the limit is {limit:g}"
    if all(broken):
        return "fail", detail + (doubt if is_share else "")
    return "undecided" if any(broken) else "pass", detail + doubt


def _why_higher(sample: Sample, unknown: int, limits_finished: bool) -> str:
    """Why the true mean may be higher than the sample's, if it may."""
    if bounds := len(sample.at_least) + unknown:
        return f"the count is a lower bound in {counted(bounds, 'trial')}, so it cannot pass"
    # Leaving the unfinished trials out is fair only where their share is limited too.
    if sample.is_unfinished or (sample.unfinished and not limits_finished):
        return "unfinished work cannot pass"
    return ""
