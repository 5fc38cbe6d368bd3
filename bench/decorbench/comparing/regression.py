"""Whether a task's trials are worse than its baseline's, by more than chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.facts import gap_changes
from decorbench.comparing.inference import (
    can_reach,
    chance_of_all,
    chance_of_as_low,
    is_lower,
    ranked,
)
from decorbench.comparing.significance import (
    FALSE_ALARMS,
    Levels,
    share_out,
    too_few_for_features,
    too_few_trials,
    worst_is_lowest,
)
from decorbench.comparing.summary import Scores, Summary, Values
from decorbench.scoring.measures import FINISHED, FROM_GENERATORS, MANUAL_LINES, Measure, figure
from decorbench.scoring.report import GateFinding
from decorbench.text import counted


def regressions(
    baseline: Summary, run: Summary, *, same_judges: bool
) -> tuple[list[GateFinding], list[str]]:
    """Return the findings, and notes on what was not tested or not held against the run."""
    levels = None if baseline.scripted else share_out(baseline, run)
    findings: list[GateFinding] = []
    notes: list[str] = []
    for name, now in run.tasks.items():
        if not now.trials:
            continue  # the gate says that the run is incomplete
        if advice := too_few_trials(baseline, name, now.trials):
            findings.append(GateFinding(f"{name}: trials", "undecided", advice))
            continue
        was = baseline.tasks[name]
        taken_up = facts.taken_up(was, now, baseline.scripted)
        why_no_features = too_few_for_features(baseline, name, now.trials)
        task = _TaskTests(name, was, now, levels, same_judges, taken_up, why_no_features)
        findings += (replace(f, measure=f"{name}: {f.measure}") for f in task.findings())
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
    same_judges: bool
    taken_up: bool
    #: The reason that the features are not tested one by one, if they are not.
    why_no_features: str | None

    def findings(self) -> Iterator[GateFinding]:
        results = [*self._facts(), *self._features()]
        measures = [m for m in self.now.gated if m is not FROM_GENERATORS and self._can_test(m)]
        results += (self._test(measure) for measure in measures if not measure.is_cost)
        if self.levels is None:
            results += (*self._checks(), *self._gaps())
        yield from results if self.same_judges else _under_other_judges(results)
        yield from (self._cost(measure) for measure in measures if measure.is_cost)

    def notes(self) -> Iterator[str]:
        was, now = self.was, self.now
        if facts.apply_to(was) and not was.of_facts:
            yield (
                "the baseline has no from_generators, so the facts from the generators are not "
                "tested. Accept a newer run with `bench baseline RUN`"
            )
        elif facts.comparable(was, now):
            if facts.unknown(was) or facts.unknown(now):
                yield f"{FROM_GENERATORS.label} are {self._unknown()}"
            yield from [self.why_no_features] if self.why_no_features else self._unproven_losses()
        for measure in now.gated:
            if measure is not FROM_GENERATORS and measure.id not in was.measures:
                yield (
                    f"the baseline has no {measure.id}, so {measure.label} are not tested. "
                    "Accept a newer run with `bench baseline RUN`"
                )
        if self.taken_up:
            yield "the generators were taken up, so more failed calls or manual work do not fail"

    def _facts(self) -> Iterator[GateFinding]:
        was, now, label = self.was, self.now, FROM_GENERATORS.label
        if not was.of_facts:
            return
        if now.of_facts and not facts.comparable(was, now):
            detail = (
                f"not compared: the task had {facts.totals(was)} facts, and has "
                f"{facts.totals(now)}. If that is meant, accept this run with `bench baseline RUN`"
            )
            yield GateFinding(label, "undecided", detail)
        elif not self._can_test(FROM_GENERATORS):
            yield GateFinding(label, "undecided", f"not tested: they are {self._unknown()}")
        else:
            found = self._test(FROM_GENERATORS)
            # A pass must hold whatever the unknown trials gave.
            most = was.values(FROM_GENERATORS) + was.of_facts * facts.unknown(was)
            least = now.values(FROM_GENERATORS) + (0,) * facts.unknown(now)
            if found.verdict == "pass" and self._is_worse(most, least)[0]:
                detail = f"{found.detail}; they are {self._unknown()}, which could hide a loss"
                found = GateFinding(label, "undecided", detail)
            yield found

    def _features(self) -> Iterator[GateFinding]:
        """Test each feature alone, since the spread of the total or a gain could hide its loss."""
        for name in [] if self.why_no_features else facts.shared_features(self.was, self.now):
            counts = self.was.facts[name], self.now.facts[name]
            if not is_lower(counts[1], counts[0]):
                continue
            label, detail = f"{FROM_GENERATORS.label}, {name}", _means(*counts)
            if self.levels is None:
                yield GateFinding(label, "fail", f"{detail}, where lower is worse")
            elif evidence := self._loss(name, self.levels):
                yield GateFinding(label, "fail", f"{detail}; {evidence}")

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
        worse, chance_text = _lower_beyond(levels.feature, *ranked(a, b))
        if not worse:
            return None
        shares = " -> ".join(f"{fmean(values) / 1000:.1%}" for values in (a, b))
        return f"{shares} in the tables that were generated{chance_text}"

    def _unproven_losses(self) -> Iterator[str]:
        for name in facts.shared_features(self.was, self.now):
            got = sum(count > 0 for count in self.was.facts[name])
            gone = got and not any(self.now.facts[name])
            if gone and self.levels and not self._loss(name, self.levels):
                yield (
                    f"no trial got {name} from the generators, and {got} of the baseline's "
                    f"{self.was.trials} did. Chance could explain that: more trials would tell"
                )

    def _cost(self, measure: Measure) -> GateFinding:
        """A lower bound can prove a rise if it is the run's, and a fall if the baseline's."""
        found = self._test(measure)
        before, after = (scores.lower_bounds(measure) for scores in (self.was, self.now))
        if found.verdict == "fail" and self.taken_up:
            detail = f"{found.detail}, but the generators were taken up"
            found = GateFinding(measure.label, "pass", detail)
        if found.verdict == "fail" and before:
            values = self.now.values(measure)
            highest = max(values + self.was.values(measure))
            most = self.was.measures[measure.id] + (highest,) * len(before)
            if not self._is_worse(*(worst_is_lowest(measure, v) for v in (most, values)))[0]:
                return _bounded(found, before, "the baseline, so the rise is not certain")
        if found.verdict == "pass" and after:
            return _bounded(found, after, "this run, so it cannot pass")
        return found

    def _can_test(self, measure: Measure) -> bool:
        a, b = (len(scores.values(measure)) for scores in (self.was, self.now))
        return bool(a and b) and (self.levels is None or can_reach(a, b, self.levels.measure))

    def _test(self, measure: Measure) -> GateFinding:
        a, b = self.was.values(measure), self.now.values(measure)
        worse, chance = self._is_worse(worst_is_lowest(measure, a), worst_is_lowest(measure, b))
        means = " -> ".join(
            f"{'at least ' * bool(scores.lower_bounds(measure))}{figure(fmean(values))}"
            for scores, values in ((self.was, a), (self.now, b))
        )
        total = f" of {facts.totals(self.now)}" if measure is FROM_GENERATORS else ""
        detail = f"{means}{total}, where {measure.worse} is worse{chance}"
        if measure is FINISHED and not self._can_test(MANUAL_LINES):
            detail += f". Manual work is not tested: {sum(a)} and {sum(b)} trials finished"
        return GateFinding(measure.label, "fail" if worse else "pass", detail)

    def _is_worse(self, before: Sequence[int], after: Sequence[int]) -> tuple[bool, str]:
        if self.levels is None:
            return is_lower(after, before), ""
        return _lower_beyond(self.levels.measure, before, after)

    def _unknown(self) -> str:
        sides = (("the baseline's", self.was), ("this run's", self.now))
        counts = (
            f"{facts.unknown(scores)} of {whose} {counted(scores.trials, 'trial')}"
            for whose, scores in sides
            if facts.unknown(scores)
        )
        return f"unknown in {' and '.join(counts)}"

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


def _lower_beyond(level: Fraction, before: Sequence[int], after: Sequence[int]) -> tuple[bool, str]:
    """Whether `after` is lower by more than chance, and that chance in words."""
    if not is_lower(after, before):
        return False, ""
    chance = chance_of_as_low(after, before)
    return chance <= level, f" (p = {float(chance):.2g}; it fails at {float(level):.2g})"


def _under_other_judges(results: Sequence[GateFinding]) -> Iterator[GateFinding]:
    """Stricter judges can look like a regression, and milder ones can hide one."""
    for found in results:
        if found.verdict != "pass":
            detail = f"{found.detail}; the other judges may be the cause"
            yield GateFinding(found.measure, "undecided", detail)


def _bounded(found: GateFinding, bounds: Values, where: str) -> GateFinding:
    detail = f"{found.detail}; it is a lower bound in {counted(len(bounds), 'trial')} of {where}"
    return GateFinding(found.measure, "undecided", detail)


def _means(*samples: Values) -> str:
    return " -> ".join(figure(fmean(values)) for values in samples)
