"""The values of one measure over the judged trials of one task."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from decorbench.scoring.measures import FROM_GENERATORS, Measure
from decorbench.scoring.report import TrialReport

#: One number for each trial that shows it, sorted so that equal results give equal files.
Values = tuple[int, ...]


@dataclass(frozen=True)
class Sample:
    measure: Measure
    exact: Values
    #: The values that are only lower bounds.
    at_least: Values = ()
    #: How many trials cannot show the number.
    unknown: int = 0
    #: What the values are out of: one number, unless the trials disagree.
    totals: Values = ()
    #: The effort of the trials that did not finish. Giving up must never look cheap, so these are
    #: never compared, and never mixed with the effort of finished trials.
    unfinished: Values = ()
    #: Each known value as a share of its own trial's total.
    shares: tuple[float, ...] = ()
    #: These are facts from the generators, and in some trial what they wrote loses rows.
    loses_rows: bool = False

    @classmethod
    def of(cls, measure: Measure, trials: Iterable[TrialReport]) -> "Sample":
        judged = [trial for trial in trials if trial.status == "judged"]
        exact: list[int] = []
        at_least: list[int] = []
        unfinished: list[int] = []
        for trial in judged:
            if (value := measure.read(trial)) is None:
                continue
            if measure.only_finished and not trial.passed_what_ran:
                unfinished.append(value)
            else:
                (at_least if measure.may_be_higher(trial) else exact).append(value)
        return cls(
            measure,
            exact=tuple(sorted(exact)),
            at_least=tuple(sorted(at_least)),
            unknown=len(judged) - len(exact + at_least + unfinished),
            totals=tuple(sorted({n for n in map(measure.total, judged) if n is not None})),
            unfinished=tuple(sorted(unfinished)),
            shares=tuple(share for share in map(measure.share, judged) if share is not None),
            loses_rows=measure is FROM_GENERATORS and any(trial.lost for trial in judged),
        )

    @property
    def values(self) -> Values:
        """The values that may be compared with another sample's."""
        return self.exact + self.at_least

    @property
    def shown(self) -> list[float]:
        """What a report shows, in the measure's unit: unfinished work only if there is no other."""
        return [value / self.measure.per_unit for value in self.values or self.unfinished]

    @property
    def mean(self) -> float:
        return fmean(self.shown)

    @property
    def is_unfinished(self) -> bool:
        return bool(self.unfinished) and not self.values

    @property
    def is_lower_bound(self) -> bool:
        return bool(self.at_least) or self.is_unfinished

    @property
    def mean_text(self) -> str:
        return "at least " * self.is_lower_bound + figure(self.mean)

    @property
    def mark(self) -> str:
        """This follows a share from the generators wherever one is shown."""
        return " (loses rows)" if self.loses_rows else ""

    @property
    def total_text(self) -> str:
        return " or ".join(map(str, self.totals))


def figure(value: float, *, signed: bool = False) -> str:
    """Format a mean or a difference, with two decimals at most."""
    text = f"{value:{'+' if signed else ''}.2f}".rstrip("0").rstrip(".")
    return "0" if text.lstrip("+-") == "0" else text
