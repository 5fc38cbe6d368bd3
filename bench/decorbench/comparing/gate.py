"""The regression gate, which holds a run to its baseline and to bench.toml's `[gate]` table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from decorbench.comparing.changes import drift, require_same_setting, upgraded_parts
from decorbench.comparing.regression import regressions
from decorbench.comparing.significance import too_few_trials
from decorbench.comparing.summary import Summary, load_summary, summarise
from decorbench.errors import InputError
from decorbench.kinds.registry import stored_kind
from decorbench.plan.project import Thresholds
from decorbench.scoring.measures import (
    FINISHED,
    FROM_GENERATORS,
    RIGHT_TABLES,
    WASTED_CALLS,
    figure,
)
from decorbench.scoring.report import Gate, GateFinding, Report, TaskStatement, TrialReport
from decorbench.text import counted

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
    if not baseline.complete:
        warnings.append(f"{config.baseline.name}: {_INCOMPLETE_BASELINE}")
    if "task" in upgraded_parts(baseline, run):
        warnings = [f"{config.baseline.name}: {_OTHER_TASKS}"]
    return [f"The gate cannot pass: {warning}." for warning in dict.fromkeys(warnings) if warning]


def apply_gate(report: Report, config: GateConfig) -> Gate | None:
    """Return None if the run has no baseline and no threshold that applies to it."""
    if config == GateConfig():
        return None
    judged = [trial for trial in report.trials if trial.status == "judged"]
    gate = Gate(config.baseline.name if config.baseline else None, ())
    if config.baseline and report.fingerprint:
        gate = _against(config.baseline, summarise(report))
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


def _against(baseline: Baseline, run: Summary) -> Gate:
    def undecided(why: str) -> Gate:
        return Gate(baseline.name, (GateFinding("baseline", "undecided", why),))

    try:
        changes = _require_comparable(baseline, run)
    except InputError as error:  # it was comparable until the run was judged again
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
    measures = stored_kind(task).measures
    names = [t.right_name for t in trials if t.right_name]
    finished = [trial for trial in trials if trial.passed_what_ran]
    work = [trial.manual for trial in finished or trials if trial.manual]
    # Leaving the unfinished trials out is fair only where their share is limited too.
    unfinished = len(finished) < len(trials) and not (finished and limits.min_finished_share)
    why_bounded = "unfinished work cannot pass" if unfinished else ""
    if uncertain := sum(trial.manual_is_lower_bound for trial in finished):
        why_bounded = (
            f"the count is a lower bound in {counted(uncertain, 'trial')}, so it cannot pass"
        )
    if limits.min_from_generators is not None and FROM_GENERATORS in measures:
        yield _from_generators(task.name, trials, limits.min_from_generators)
    limited: dict[str, tuple[Sequence[float], str]] = {
        "min_finished_share": (FINISHED.values(trials), ""),
        "min_table_share": ([n.tables / n.of_tables for n in names if n.of_tables], ""),
        "min_column_share": ([n.columns / n.of_columns for n in names if n.of_columns], ""),
        "max_wasted_calls": (WASTED_CALLS.values(trials), ""),
        "max_corrections": ([m.corrections for m in work], why_bounded),
        "max_manual_lines": ([m.lines for m in work], why_bounded),
    }
    for key in ("min_table_share", "min_column_share"):
        # A change task may bring no new name.
        if RIGHT_TABLES not in measures or (names and not limited[key][0]):
            del limited[key]
    for key, (values, why) in limited.items():
        if (limit := getattr(limits, key)) is not None:
            yield _check_limit(f"{task.name}: {key}", values, limit, key.startswith("max"), why)


def _from_generators(task: str, trials: Sequence[TrialReport], limit: float) -> GateFinding:
    """An unknown share is anywhere from none to all, and a verdict must hold at both ends."""
    measure = f"{task}: min_from_generators"
    known = [f.facts / f.of_facts for t in trials if (f := t.from_generators) and f.of_facts]
    unknown = len(trials) - len(known)
    if not (known and unknown):
        return _check_limit(measure, known, limit, False, "")
    ends = [[*known, *[share] * unknown] for share in (0, 1)]
    low, high = (_check_limit(measure, values, limit, False, "").verdict for values in ends)
    detail = (
        f"{' to '.join(figure(fmean(values)) for values in ends)}, and the limit is {limit:g}; "
        f"the share is unknown in {unknown} of {len(trials)} trials"
    )
    return GateFinding(measure, low if low == high else "undecided", detail)


def _check_limit(
    measure: str, values: Sequence[float], limit: float, is_maximum: bool, why_bounded: str
) -> GateFinding:
    """`why_bounded` says why the values are only lower bounds, if they are."""
    if not values:
        return GateFinding(measure, "undecided", "no trial shows this number")
    mean = fmean(values)
    detail = f"{'at least ' * bool(why_bounded)}{figure(mean)}, and the limit is {limit:g}"
    if round(mean - limit if is_maximum else limit - mean, 9) > 0:
        return GateFinding(measure, "fail", detail)
    if why_bounded:
        return GateFinding(measure, "undecided", f"{detail}; {why_bounded}")
    return GateFinding(measure, "pass", detail)
