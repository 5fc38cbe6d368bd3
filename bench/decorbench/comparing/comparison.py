"""Compares two runs that differ in one thing at most: their numbers, gaps and verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import sqrt
from statistics import NormalDist, fmean, variance

from decorbench.comparing import facts
from decorbench.comparing.changes import Change, drift, require_one_change
from decorbench.comparing.facts import GapChange, gap_changes
from decorbench.comparing.inference import Interval, chance_of_as_low, mean_interval, share_interval
from decorbench.comparing.summary import Scores, Summary, Values
from decorbench.scoring.measures import FINISHED, FROM_GENERATORS, Measure
from decorbench.scoring.report import Report

#: With more trials than this, the normal law agrees with the permutation test, and costs less.
_MANY_TRIALS = 50
#: How often chance alone may make a comparison say that it helped, and as often that it is worse.
_ONE_SIDED = Fraction(1, 40)


@dataclass(frozen=True)
class MeasureChange:
    measure: Measure
    a: Values
    b: Values
    #: Something changed between two runs of a script, and each gave one value in every trial.
    is_steady: bool
    #: The chance below which a difference in this direction is taken to be real.
    level: Fraction
    interval: Interval | None
    #: Whether some of A's values, and some of B's, are only lower bounds.
    bounded: tuple[bool, bool] = (False, False)
    #: This is false if the two runs' numbers are out of different totals.
    is_comparable: bool = True

    @property
    def size(self) -> float | None:
        return fmean(self.b) - fmean(self.a) if self.a and self.b and self.is_comparable else None

    @cached_property
    def is_clear(self) -> bool:
        """Whether the difference is beyond chance, by a permutation test."""
        if not self.size or self._is_only_a_bound:
            return False
        if self.is_steady:
            return True
        if self.interval and min(len(self.a), len(self.b)) > _MANY_TRIALS:
            error = sqrt(sum(variance(values) / len(values) for values in (self.a, self.b)))
            return not error or NormalDist().cdf(-abs(self.size) / error) <= self.level
        lower, higher = (self.b, self.a) if self.size < 0 else (self.a, self.b)
        return chance_of_as_low(lower, higher) <= self.level

    @property
    def could_be_chance(self) -> bool:
        """Whether more trials would settle it."""
        return bool(self.size) and not self._is_only_a_bound and not self.is_clear

    @property
    def _is_only_a_bound(self) -> bool:
        return self.bounded[(self.size or 0) < 0]  # the lower side may really be higher


@dataclass(frozen=True)
class TaskComparison:
    name: str
    a: Scores
    b: Scores
    differences: tuple[MeasureChange, ...]
    #: The facts of each feature whose mean moved.
    features: tuple[MeasureChange, ...]
    gaps: tuple[GapChange, ...]
    scripted: bool
    #: Whether anything differs between the two runs' settings.
    has_change: bool

    def verdict(self, change: MeasureChange) -> str:
        """Call a clear change better or worse. A cost is judged beside what it bought."""
        measure = change.measure
        if change.size and not self.has_change:
            return "variation"
        if not (measure.worse and change.size and change.is_clear):
            return ""
        worse = (change.size > 0) == (measure.worse == "higher")
        if measure.is_cost and worse and facts.taken_up(self.a, self.b, self.scripted):
            return "but the generators were taken up"
        if measure.is_cost and not worse:
            fell = {other.measure: other for other in self.differences if (other.size or 0) < 0}
            if FINISHED in fell:
                return "but fewer finished"
            if FROM_GENERATORS in fell and fell[FROM_GENERATORS].is_clear:
                return "but less from the generators"
        return "worse" if worse else "better"


@dataclass(frozen=True)
class RunComparison:
    a: Summary
    b: Summary
    #: What the user called the two runs.
    names: tuple[str, str]
    changes: tuple[Change, ...]
    drift: tuple[str, ...]
    tasks: tuple[TaskComparison, ...]


def compare_runs(a: Summary, b: Summary, names: tuple[str, str]) -> RunComparison:
    """Raise InputError if the runs are not comparable."""
    changes = require_one_change(a, b)
    shared = {name: (a.tasks[name], b.tasks[name]) for name in a.tasks if name in b.tasks}
    varying = [m for was, now in shared.values() for m in was.gated if _varies(m, was, now)]
    tasks = tuple(
        _task(name, *scores, varying, scripted=a.scripted, has_change=bool(changes))
        for name, scores in shared.items()
    )
    # Two frameworks have other packages as a matter of course.
    drifted = tuple(drift(a, b)) if a.names.get("subject") == b.names.get("subject") else ()
    return RunComparison(a, b, names, changes, drifted, tasks)


def changed_verdicts(earlier: Report, later: Report) -> Iterator[str]:
    """Name each check whose verdict changed when a run was judged again."""
    before, after = (
        {(t.task, t.number, c.id): c.verdict for t in report.trials for c in t.checks}
        for report in (earlier, later)
    )
    for key in before | after:
        if (was := before.get(key, "not run")) != (now := after.get(key, "not run")):
            task, number, check = key
            yield f"{task}, trial {number}: {check} was {was}, and is now {now}."


def _varies(measure: Measure, a: Scores, b: Scores) -> bool:
    was, now = a.values(measure), b.values(measure)
    return bool(was and now) and len({*was, *now}) > 1


def _level(measure: Measure, varying: Sequence[Measure]) -> Fraction:
    """The facts from the generators take half of the level, and the others share the rest."""
    leads = [other is FROM_GENERATORS for other in varying]
    alike = max(leads.count(measure is FROM_GENERATORS), 1)
    return _ONE_SIDED / max(len(set(leads)), 1) / alike


def _task(
    name: str, a: Scores, b: Scores, varying: Sequence[Measure], *, scripted: bool, has_change: bool
) -> TaskComparison:
    def difference(measure: Measure, was: Values, now: Values, level: Fraction) -> MeasureChange:
        is_steady = scripted and len(set(was)) == len(set(now)) == 1 and (has_change or was == now)
        estimate = share_interval if measure.is_share else mean_interval
        interval = None if is_steady else estimate(was, now)
        return MeasureChange(measure, was, now, is_steady, level, interval)

    differences = (
        replace(
            difference(measure, a.values(measure), b.values(measure), _level(measure, varying)),
            bounded=(bool(a.lower_bounds(measure)), bool(b.lower_bounds(measure))),
            is_comparable=facts.can_compare(measure, a, b),
        )
        for measure in a.applicable
    )

    def by_feature(
        was: Mapping[str, Values], now: Mapping[str, Values]
    ) -> dict[str, MeasureChange]:
        """The features that vary share one level."""
        names = [name for name in was if len({*was[name], *now[name]}) > 1]
        measures = (replace(FROM_GENERATORS, id=name, label=f"  {name}") for name in names)
        return {
            m.id: difference(m, was[m.id], now[m.id], _ONE_SIDED / len(names)) for m in measures
        }

    features = by_feature({name: a.facts[name] for name in facts.shared_features(a, b)}, b.facts)
    gaps = by_feature(
        *({name: s.gaps.get(name, (0,) * s.gaps_known) for name in a.gaps | b.gaps} for s in (a, b))
    )

    def cautious(gap: GapChange) -> GapChange:
        if gap.movement in ("unchanged", "unknown") or (has_change and gaps[gap.feature].is_clear):
            return gap
        why = "could be chance" if has_change else "is variation"
        return GapChange(gap.feature, "unclear", f"{gap.detail}, which {why}")

    moved = tuple(feature for feature in features.values() if feature.size)
    gap_moves = tuple(map(cautious, gap_changes(a, b)))
    return TaskComparison(name, a, b, tuple(differences), moved, gap_moves, scripted, has_change)
