"""The one test of whether a measure got worse. The gate, a comparison and a history all use it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from statistics import fmean

from decorbench.comparing.inference import chance_of_as_low
from decorbench.scoring.measures import Measure
from decorbench.scoring.sample import Sample


@dataclass(frozen=True)
class MeasureChange:
    """How a measure moved from the earlier sample `a` to the later sample `b`."""

    a: Sample
    b: Sample
    #: The chance at or below which a difference is taken to be real. With None, any difference is.
    level: Fraction | None

    @property
    def measure(self) -> Measure:
        return self.a.measure

    @cached_property
    def size(self) -> float | None:
        """It is None if a sample has no values, or if the two are out of different totals."""
        a, b = self.a, self.b
        if not (a.values and b.values) or a.totals != b.totals or a.totals[1:]:
            return None
        return (fmean(b.values) - fmean(a.values)) / self.measure.per_unit

    @property
    def worsened(self) -> bool:
        """Whether the mean moved the wrong way, if only by chance."""
        return bool(self.size) and self.measure.worse == ("lower" if self.fell else "higher")

    @property
    def fell(self) -> bool:
        return (self.size or 0) < 0

    @cached_property
    def chance(self) -> Fraction:
        """How often dealing the trials to the two runs at random moves the mean this far."""
        lower, higher = (self.b, self.a) if self.fell else (self.a, self.b)
        return chance_of_as_low(lower.values, higher.values)

    @property
    def is_beyond_chance(self) -> bool:
        return bool(self.size) and (self.level is None or self.chance <= self.level)

    @cached_property
    def is_clear(self) -> bool:
        """Whether the difference is beyond chance, and no lower bound could explain it.

        "3 -> at least 4" is a rise, but "5 -> at least 4" may be no fall. "At least 3 -> 4" is a
        rise only if it stays one with the earlier bounds raised to the highest value in either run.
        """
        if not self.is_beyond_chance or (self.fell and self.b.at_least):
            return False
        if self.fell or not self.a.at_least:
            return True
        raised = (max(self.a.values + self.b.values),) * len(self.a.at_least)
        least = replace(self, a=replace(self.a, at_least=raised))
        return not least.fell and least.is_beyond_chance

    @property
    def is_worse(self) -> bool:
        return self.worsened and self.is_clear

    @property
    def could_be_chance(self) -> bool:
        """Whether more trials would settle it. They cannot if the lower side is only a bound."""
        lower = self.b if self.fell else self.a
        return bool(self.size) and not lower.at_least and not self.is_clear


def never_varied(a: Sample, b: Sample) -> bool:
    """Whether each sample has one value in all its trials. A script's difference is then exact."""
    return len(set(a.values)) == len(set(b.values)) == 1
