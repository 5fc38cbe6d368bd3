"""Compares two runs that differ in one thing at most: their numbers, gaps and verdicts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import sqrt
from statistics import NormalDist, fmean, variance

from decorbench.comparing import facts
from decorbench.comparing.changes import Change, drift, require_one_change
from decorbench.comparing.facts import GapChange, gap_changes
from decorbench.comparing.inference import Interval, mean_interval, share_interval, trials_to_tell
from decorbench.comparing.measure_change import MeasureChange, never_varied
from decorbench.comparing.summary import Scores, Summary
from decorbench.scoring.measures import FINISHED, FROM_GENERATORS, Measure
from decorbench.scoring.report import Report
from decorbench.scoring.sample import Sample

#: With more trials than this, the normal law agrees with the permutation test, and costs less.
_MANY_TRIALS = 50
#: How often chance alone may make a comparison say that it helped, and as often that it is worse.
_ONE_SIDED = Fraction(1, 40)


@dataclass(frozen=True)
class Estimate(MeasureChange):
    """A change with its 95% interval."""

    @cached_property
    def interval(self) -> Interval | None:
        estimate = share_interval if self.measure.is_share else mean_interval
        ends = estimate(self.a.values, self.b.values) if self.level else None
        return ends and (ends[0] / self.measure.per_unit, ends[1] / self.measure.per_unit)

    @property
    def values_needed(self) -> int:
        """How many values on each side would show a difference that could be chance now."""
        assert self.level
        return trials_to_tell(self.a.values, self.b.values, self.level)

    @cached_property
    def chance(self) -> Fraction:
        a, b = self.a.values, self.b.values
        if not self.interval or min(len(a), len(b)) <= _MANY_TRIALS:
            return super().chance
        error = sqrt(variance(a) / len(a) + variance(b) / len(b))
        return Fraction(NormalDist().cdf(-abs(fmean(b) - fmean(a)) / error) if error else 0)


@dataclass(frozen=True)
class TaskComparison:
    name: str
    a: Scores
    b: Scores
    differences: tuple[Estimate, ...]
    #: The facts of each feature whose mean moved.
    features: tuple[Estimate, ...]
    gaps: tuple[GapChange, ...]
    scripted: bool
    #: Whether anything differs between the two runs' settings.
    has_change: bool

    def verdict(self, change: MeasureChange) -> str:
        """Call a clear change better or worse. A change of cost is weighed against the results."""
        measure = change.measure
        if change.size and not self.has_change:
            return "variation"
        if not (measure.worse and change.is_clear):
            return ""
        worse = change.worsened
        if measure.is_cost and worse and facts.taken_up(self.a, self.b, self.scripted):
            return "but the generators were taken up"
        if measure.is_cost and not worse:
            fell = {other.measure: other for other in self.differences if other.fell}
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
    varying = [m for was, now in shared.values() for m in was.directed if _varies(m, was, now)]
    tasks = tuple(
        _task(name, *scores, varying, scripted=a.scripted, has_change=bool(changes))
        for name, scores in shared.items()
    )
    return RunComparison(a, b, names, changes, tuple(drift(a, b)), tasks)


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
    was, now = a[measure].values, b[measure].values
    return bool(was and now) and len({*was, *now}) > 1


def _level(measure: Measure, varying: Sequence[Measure]) -> Fraction:
    """The facts from the generators take half of the level, and the others share the rest."""
    leads = [other is FROM_GENERATORS for other in varying]
    alike = max(leads.count(measure is FROM_GENERATORS), 1)
    return _ONE_SIDED / max(len(set(leads)), 1) / alike


def _task(
    name: str, a: Scores, b: Scores, varying: Sequence[Measure], *, scripted: bool, has_change: bool
) -> TaskComparison:
    def estimate(was: Sample, now: Sample, level: Fraction) -> Estimate:
        is_exact = scripted and never_varied(was, now) and (has_change or was.values == now.values)
        return Estimate(was, now, None if is_exact else level)

    def by_feature(pairs: Iterable[tuple[Sample, Sample]]) -> dict[str, Estimate]:
        """The features that vary share one level."""
        varied = [(was, now) for was, now in pairs if len({*was.values, *now.values}) > 1]
        return {was.measure.id: estimate(was, now, _ONE_SIDED / len(varied)) for was, now in varied}

    differences = (estimate(a[m], b[m], _level(m, varying)) for m in a.applicable)
    features = by_feature((a.facts_of(f), b.facts_of(f)) for f in facts.shared_features(a, b))
    gaps = by_feature((a.gaps_of(feature), b.gaps_of(feature)) for feature in a.gaps | b.gaps)

    def cautious(gap: GapChange) -> GapChange:
        if gap.movement in ("unchanged", "unknown") or (has_change and gaps[gap.feature].is_clear):
            return gap
        why = "could be chance" if has_change else "is variation"
        return GapChange(gap.feature, "unclear", f"{gap.detail}, which {why}")

    moved = tuple(feature for feature in features.values() if feature.size)
    gap_moves = tuple(map(cautious, gap_changes(a, b)))
    return TaskComparison(name, a, b, tuple(differences), moved, gap_moves, scripted, has_change)
