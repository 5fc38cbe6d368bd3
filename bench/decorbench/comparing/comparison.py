"""Two runs that differ in one thing at most: each number's difference, and the gaps that moved."""

from dataclasses import dataclass, replace
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.changes import Change, drift, require_one_change
from decorbench.comparing.gaps import GapChange, gap_changes
from decorbench.comparing.inference import Interval, chance_of_as_low, mean_interval, share_interval
from decorbench.comparing.summary import Scores, Summary, Values
from decorbench.scoring.measures import FROM_GENERATORS, Measure

#: Past this many, an interval agrees with the permutation test, and costs far less.
_MANY_TRIALS = 50


@dataclass(frozen=True)
class MeasureChange:
    measure: Measure
    a: Values
    b: Values
    #: A script gave it, and gave the same in every trial.
    exact: bool
    interval: Interval | None
    #: Whether some of A's values, and some of B's, are only lower bounds.
    bounded: tuple[bool, bool] = (False, False)
    #: False where the two runs' numbers are out of different totals.
    is_comparable: bool = True

    @property
    def size(self) -> float | None:
        return fmean(self.b) - fmean(self.a) if self.a and self.b and self.is_comparable else None

    @property
    def is_clear(self) -> bool:
        """Whether the trials tell it from chance: a permutation test, two-sided at 5%."""
        if not self.size or self.bounded[self.size < 0]:  # the lower one may be higher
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


@dataclass(frozen=True)
class RunComparison:
    a: Summary
    b: Summary
    changes: tuple[Change, ...]
    drift: tuple[str, ...]
    tasks: tuple[TaskComparison, ...]


def compare_runs(a: Summary, b: Summary) -> RunComparison:
    """Raises InputError where they are not comparable."""
    changes = require_one_change(a, b)
    shared = (name for name in a.tasks if name in b.tasks)
    tasks = tuple(_task(name, a.tasks[name], b.tasks[name], a.scripted) for name in shared)
    return RunComparison(a, b, changes, tuple(drift(a, b)), tasks)


def _task(name: str, a: Scores, b: Scores, scripted: bool) -> TaskComparison:
    differences = (
        replace(
            _difference(measure, a.values(measure), b.values(measure), scripted),
            bounded=(bool(a.lower_bounds(measure)), bool(b.lower_bounds(measure))),
            is_comparable=measure is not FROM_GENERATORS or facts.comparable(a, b),
        )
        for measure in a.shown
    )
    features = (
        _difference(Measure(name, f"  {name}", "lower"), a.facts[name], b.facts[name], scripted)
        for name in facts.shared_features(a, b)
    )
    moved = tuple(feature for feature in features if feature.size)
    return TaskComparison(name, a, b, tuple(differences), moved, tuple(gap_changes(a, b)))


def _difference(measure: Measure, a: Values, b: Values, scripted: bool) -> MeasureChange:
    exact = scripted and len(set(a)) == len(set(b)) == 1
    estimate = share_interval if measure.is_share else mean_interval
    return MeasureChange(measure, a, b, exact, None if exact else estimate(a, b))
