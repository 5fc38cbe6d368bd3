"""Compares two runs that differ in one thing at most: their numbers, gaps and verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.changes import Change, drift, require_one_change
from decorbench.comparing.facts import GapChange, gap_changes
from decorbench.comparing.inference import Interval, chance_of_as_low, mean_interval, share_interval
from decorbench.comparing.summary import Scores, Summary, Values
from decorbench.scoring.measures import FINISHED, FROM_GENERATORS, Measure
from decorbench.scoring.report import Report

#: With more trials than this, an interval agrees with the permutation test, and costs far less.
_MANY_TRIALS = 50


@dataclass(frozen=True)
class MeasureChange:
    measure: Measure
    a: Values
    b: Values
    #: Both runs are scripts, and each gave the same value in every trial.
    exact: bool
    interval: Interval | None
    #: Whether some of A's values, and some of B's, are only lower bounds.
    bounded: tuple[bool, bool] = (False, False)
    #: This is false if the two runs' numbers are out of different totals.
    is_comparable: bool = True

    @property
    def size(self) -> float | None:
        return fmean(self.b) - fmean(self.a) if self.a and self.b and self.is_comparable else None

    @property
    def is_clear(self) -> bool:
        """Whether the difference is beyond chance, by a two-sided permutation test at 5%."""
        if not self.size or self.bounded[self.size < 0]:  # the lower side is only a lower bound
            return False
        if self.interval and min(len(self.a), len(self.b)) > _MANY_TRIALS:
            return not self.interval[0] <= 0 <= self.interval[1]
        lower, higher = (self.b, self.a) if self.size < 0 else (self.a, self.b)
        return self.exact or chance_of_as_low(lower, higher) <= 0.025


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

    def verdict(self, change: MeasureChange) -> str:
        """Call a clear change better or worse. A cost is judged beside what it bought."""
        measure = change.measure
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
    changes: tuple[Change, ...]
    drift: tuple[str, ...]
    tasks: tuple[TaskComparison, ...]


def compare_runs(a: Summary, b: Summary) -> RunComparison:
    """Raise InputError if the runs are not comparable."""
    changes = require_one_change(a, b)
    shared = (name for name in a.tasks if name in b.tasks)
    tasks = tuple(_task(name, a.tasks[name], b.tasks[name], a.scripted) for name in shared)
    return RunComparison(a, b, changes, tuple(drift(a, b)), tasks)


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


def _task(name: str, a: Scores, b: Scores, scripted: bool) -> TaskComparison:
    differences = (
        replace(
            _difference(measure, a.values(measure), b.values(measure), scripted),
            bounded=(bool(a.lower_bounds(measure)), bool(b.lower_bounds(measure))),
            is_comparable=measure is not FROM_GENERATORS or facts.comparable(a, b),
        )
        for measure in a.applicable
    )
    features = (
        _difference(
            replace(FROM_GENERATORS, id=name, label=f"  {name}"),
            a.facts[name],
            b.facts[name],
            scripted,
        )
        for name in facts.shared_features(a, b)
    )
    moved = tuple(feature for feature in features if feature.size)
    return TaskComparison(name, a, b, tuple(differences), moved, tuple(gap_changes(a, b)), scripted)


def _difference(measure: Measure, a: Values, b: Values, scripted: bool) -> MeasureChange:
    exact = scripted and len(set(a)) == len(set(b)) == 1
    estimate = share_interval if measure.is_share else mean_interval
    return MeasureChange(measure, a, b, exact, None if exact else estimate(a, b))
