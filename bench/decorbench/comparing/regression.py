"""Whether a task's trials are worse than its baseline's, by more than chance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.facts import gap_changes
from decorbench.comparing.inference import can_reach, chance_of_all, is_lower, ranked
from decorbench.comparing.measure_change import MeasureChange
from decorbench.comparing.significance import (
    FALSE_ALARMS,
    Levels,
    share_out,
    too_few_for_features,
    too_few_trials,
)
from decorbench.comparing.summary import Scores, Summary
from decorbench.scoring.measures import FINISHED, FROM_GENERATORS, MANUAL_LINES, Measure
from decorbench.scoring.report import GateFinding, GateVerdict
from decorbench.scoring.sample import Sample
from decorbench.text import counted


def regressions(baseline: Summary, run: Summary) -> tuple[list[GateFinding], list[str]]:
    """Return the findings, and notes on what was not tested or not held against the run."""
    levels = None if baseline.scripted else share_out(baseline, run)
    findings: list[GateFinding] = []
    notes: list[str] = []
    for name, now in run.tasks.items():
        if not now.trials:
            continue  # the gate says that the run is incomplete
        if advice := too_few_trials(baseline, name, now.trials):
            findings.append(GateFinding("trials", "undecided", advice).in_task(name))
            continue
        was = baseline.tasks[name]
        taken_up = facts.taken_up(was, now, baseline.scripted)
        why_no_features = too_few_for_features(baseline, name, now.trials)
        task = _TaskTests(name, was, now, levels, taken_up, why_no_features)
        findings += (finding.in_task(name) for finding in task.findings())
        notes += (f"{name}: {note}." for note in task.notes())
    return findings, notes


@dataclass(frozen=True)
class _TaskTests:
    """Tests one task. `was` is the baseline's scores, and `now` is the run's."""

    name: str
    was: Scores
    now: Scores
    #: This is None for a script, where any worsening counts.
    levels: Levels | None
    taken_up: bool
    #: The reason that the features are not tested one by one, if they are not.
    why_no_features: str | None

    def findings(self) -> Iterator[GateFinding]:
        yield from self._facts()
        yield from self._features()
        measures = [m for m in self.now.gated if m is not FROM_GENERATORS and self._can_test(m)]
        yield from (self._test(measure) for measure in measures if not measure.is_cost)
        if self.levels is None:
            yield from self._checks()
            yield from self._gaps()
        yield from (self._test(measure) for measure in measures if measure.is_cost)

    def notes(self) -> Iterator[str]:
        for measure in self.now.gated:
            if not self.was.has(measure):
                yield (
                    f"the baseline has no {measure.id}, so the {measure.label} are not tested. "
                    "Accept a newer run with `bench baseline RUN`"
                )
        if facts.comparable(self.was, self.now):
            if unknown := self._unknown(FROM_GENERATORS):
                yield f"{FROM_GENERATORS.label} are unknown in {unknown}"
            yield from [self.why_no_features] if self.why_no_features else self._unproven_losses()
        if self.taken_up:
            yield "the generators were taken up, so more failed calls or manual work do not fail"

    def _test(self, measure: Measure) -> GateFinding:
        was, now = self.was[measure], self.now[measure]
        change = MeasureChange(was, now, self.levels.measure if self.levels else None)
        total = f" of {now.total_text}{now.mark}" if now.totals else ""
        detail = f"{_means(change)}{total}, where {measure.worse} is worse{_chance(change)}"
        if measure is FINISHED and not self._can_test(MANUAL_LINES):
            finished = f"{sum(was.values)} and {sum(now.values)} trials finished"
            detail += f". Manual work is not tested: {finished}"
        if change.worsened and change.is_beyond_chance:
            if measure.is_cost and self.taken_up:
                detail += ", but the generators were taken up"
            elif change.is_worse:
                return _finding(measure, "fail", detail)
            else:
                why = _bounded(was, "the baseline, so the rise is not certain")
                return _finding(measure, "undecided", f"{detail}; {why}")
        if now.at_least:
            why = _bounded(now, "this run, so it cannot pass")
            return _finding(measure, "undecided", f"{detail}; {why}")
        if now.totals and (unknown := self._unknown(measure)):
            # A pass must hold whatever the unknown trials gave.
            most = replace(was, exact=was.exact + was.totals * was.unknown)
            least = replace(now, exact=now.exact + (0,) * now.unknown)
            if replace(change, a=most, b=least).is_worse:
                why = f"they are unknown in {unknown}, which could hide a loss"
                return _finding(measure, "undecided", f"{detail}; {why}")
        return _finding(measure, "pass", detail)

    def _can_test(self, measure: Measure) -> bool:
        a, b = len(self.was[measure].values), len(self.now[measure].values)
        return bool(a and b) and (self.levels is None or can_reach(a, b, self.levels.measure))

    def _facts(self) -> Iterator[GateFinding]:
        was, now = self.was[FROM_GENERATORS], self.now[FROM_GENERATORS]
        if not was.totals:
            return
        if now.totals and not facts.comparable(self.was, self.now):
            detail = (
                f"not compared: the task had {was.total_text} facts, and has {now.total_text}. "
                "If that is meant, accept this run with `bench baseline RUN`"
            )
            yield _finding(FROM_GENERATORS, "undecided", detail)
        elif not self._can_test(FROM_GENERATORS):
            detail = f"not tested: they are unknown in {self._unknown(FROM_GENERATORS)}"
            yield _finding(FROM_GENERATORS, "undecided", detail)
        else:
            yield self._test(FROM_GENERATORS)

    def _features(self) -> Iterator[GateFinding]:
        """Test each feature alone, since the spread of the total or a gain could hide its loss."""
        for name in [] if self.why_no_features else facts.shared_features(self.was, self.now):
            change = MeasureChange(self.was.facts_of(name), self.now.facts_of(name), None)
            if not change.worsened:
                continue
            label, means = f"{FROM_GENERATORS.label}, {name}", _means(change)
            found = GateFinding(label, "fail", f"{means}, where lower is worse")
            found = replace(found, measure_id=FROM_GENERATORS.id)
            if self.levels is None:
                yield found
            elif evidence := self._loss(name, self.levels):
                yield replace(found, detail=f"{means}; {evidence}")

    def _loss(self, feature: str, levels: Levels) -> str | None:
        """The evidence that a model's trials lost a feature, or some of it."""
        a, b = (scores.per_thousand.get(feature, ()) for scores in (self.was, self.now))
        lowest = levels.got_from.get((self.name, feature))
        if lowest and max(b, default=0) < lowest:
            got = sum(share >= lowest for share in a)
            # A trial whose facts are unknown has not shown that it lacks the feature.
            known = [min(len(s.facts[feature]), s.gaps_known) for s in (self.was, self.now)]
            if (chance := chance_of_all(got, *known)) <= FALSE_ALARMS:
                return (
                    f"{got} of the baseline's {known[0]} trials got at least {lowest // 10}% of "
                    f"these facts in what they generated, and none does now "
                    f"(p = {float(chance):.2g})"
                )
        was, now = (Sample(FROM_GENERATORS, tuple(ranks)) for ranks in ranked(a, b))
        if not (change := MeasureChange(was, now, levels.feature)).is_worse:
            return None
        shares = " -> ".join(f"{fmean(values) / 1000:.1%}" for values in (a, b))
        return f"{shares} in the tables that were generated{_chance(change)}"

    def _unproven_losses(self) -> Iterator[str]:
        for name in facts.shared_features(self.was, self.now):
            got = sum(count > 0 for count in self.was.facts[name])
            gone = got and not any(self.now.facts[name])
            if gone and self.levels and not self._loss(name, self.levels):
                yield (
                    f"no trial got {name} from the generators, and {got} of the baseline's "
                    f"{self.was.trials} did. Chance could explain that: more trials would tell"
                )

    def _unknown(self, measure: Measure) -> str:
        sides = (("the baseline's", self.was), ("this run's", self.now))
        return " and ".join(
            f"{scores[measure].unknown} of {whose} {counted(scores.trials, 'trial')}"
            for whose, scores in sides
            if scores[measure].unknown
        )

    def _checks(self) -> Iterator[GateFinding]:
        """One check that is mended must not hide another that broke."""
        for name, failures in self.now.failures.items():
            if is_lower(self.was.failures.get(name, ()), failures):
                detail = "it passed in the baseline, and now fails"
                yield GateFinding(f"check {name}", "fail", detail)

    def _gaps(self) -> Iterator[GateFinding]:
        if self.was.gaps_known and not self.now.gaps_known:
            yield GateFinding("gaps", "undecided", "what the generators alone give is not known")
        # What was written by hand had no gap. A fact that was lost has its own finding.
        if self.taken_up and facts.shared_features(self.was, self.now):
            return
        for gap in gap_changes(self.was, self.now):
            if gap.movement in ("opened", "widened"):
                yield GateFinding(f"gap {gap.feature}", "fail", f"{gap.movement}: {gap.detail}")


def _finding(measure: Measure, verdict: GateVerdict, detail: str) -> GateFinding:
    return GateFinding(measure.label, verdict, detail, measure_id=measure.id)


def _means(change: MeasureChange) -> str:
    return f"{change.a.mean_text}{change.a.mark} -> {change.b.mean_text}"


def _chance(change: MeasureChange) -> str:
    if change.level is None or not change.worsened:
        return ""
    return f" (p = {float(change.chance):.2g}; it fails at {float(change.level):.2g})"


def _bounded(sample: Sample, where: str) -> str:
    return f"it is a lower bound in {counted(len(sample.at_least), 'trial')} of {where}"
