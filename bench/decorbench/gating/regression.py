"""Whether a task's trials are worse than its baseline's, by more than chance."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from statistics import fmean

from decorbench.gating.gaps import gap_changes
from decorbench.gating.inference import can_fire, chance_of_as_low
from decorbench.gating.measures import GATED, MANUAL_LINES, Measure, figure
from decorbench.gating.summary import Scores, Summary, Values
from decorbench.reporting.report import GateFinding
from decorbench.reporting.words import counted

#: On this share of nights at most, an unchanged subject fails on some measure of some task.
FALSE_ALARMS = Fraction(1, 100)


def regressions(baseline: Summary, run: Summary) -> Iterator[GateFinding]:
    for name, now in run.tasks.items():
        was = baseline.tasks[name]
        if not now.trials:
            continue  # the gate says that the run is incomplete
        if lack := too_few_trials(baseline, name, now.trials):
            findings = [GateFinding("trials", "undecided", lack)]
        elif baseline.scripted:
            findings = [*_measures(was, now, None), *_checks(was, now), *_gaps(was, now)]
        else:
            findings = _measures(was, now, _level(baseline))
        yield from (replace(found, measure=f"{name}: {found.measure}") for found in findings)


def too_few_trials(baseline: Summary, task: str, trials: int) -> str | None:
    """What to do, where no result of so many trials could fail the gate."""
    level, before = _level(baseline), baseline.tasks[task].trials
    if baseline.scripted or can_fire(before, trials, level):
        return None
    lack = f"{counted(trials, 'trial')} against the baseline's {before} can never show a regression"
    each = next(n for n in count(1) if can_fire(n, n, level))
    if before < each:
        return f"{lack}. At least {each} are needed on each side: accept a larger baseline"
    needed = next(n for n in count(1) if can_fire(before, n, level))
    return f"{lack}. At least {needed} are needed: run with --trials {max(needed, before)}"


def _level(baseline: Summary) -> Fraction:
    """Bonferroni's correction, which holds however the measures depend on each other."""
    return FALSE_ALARMS / (len(GATED) * len(baseline.tasks))


def _measures(was: Scores, now: Scores, level: Fraction | None) -> list[GateFinding]:
    """With no level, any worsening counts. A measure that cannot be tested is not passed."""
    findings, untested = [], ""
    for measure in GATED:
        a, b = was.measures[measure.id], now.measures[measure.id]
        if a and b and (level is None or can_fire(len(a), len(b), level)):
            findings.append(_test(measure, a, b, level))
        elif measure is MANUAL_LINES:
            untested = f". Manual work is not tested: {len(a)} and {len(b)} trials finished"
    return [replace(found, detail=found.detail + untested) for found in findings[:1]] + findings[1:]


def _test(measure: Measure, a: Values, b: Values, level: Fraction | None) -> GateFinding:
    detail = f"{figure(fmean(a))} -> {figure(fmean(b))}, where {measure.worse} is worse"
    if measure.worse == "higher":
        a, b = tuple(-value for value in a), tuple(-value for value in b)
    worse = sum(b) * len(a) < sum(a) * len(b)
    if worse and level:
        chance = chance_of_as_low(b, a)
        worse = chance <= level
        detail += f" (p = {float(chance):.2g}; it fails at {float(level):.2g})"
    return GateFinding(measure.label, "fail" if worse else "pass", detail)


def _checks(was: Scores, now: Scores) -> Iterator[GateFinding]:
    """One check that is mended must not hide another that broke."""
    for name, failures in now.failures.items():
        if was.failures.get(name) and fmean(failures) > fmean(was.failures[name]):
            yield GateFinding(f"check {name}", "fail", "it passed in the baseline, and now fails")


def _gaps(was: Scores, now: Scores) -> Iterator[GateFinding]:
    if was.gaps_known and not now.gaps_known:
        yield GateFinding("gaps", "fail", "what the generators alone give no longer builds")
    for gap in gap_changes(was, now):
        if gap.movement in ("opened", "widened"):
            yield GateFinding(f"gap {gap.feature}", "fail", f"{gap.movement}: {gap.detail}")
