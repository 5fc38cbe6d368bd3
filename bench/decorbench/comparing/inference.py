"""The statistics: an exact permutation test for the gate, and intervals for a comparison."""

import itertools
import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, comb, hypot, sqrt
from statistics import NormalDist, fmean, variance

Interval = tuple[float, float]

#: Adding this many bits takes about 5 s. Counting 100 trials against 100 usually needs far fewer.
_MOST_WORK = 5 * 10**10
#: Counts of tokens can differ by millions, and counting the draws would then fill the memory.
_MOST_SLACK = 200_000
_SHUFFLES = 20_000
#: Student's t at 97.5%, by degrees of freedom.
_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306, 9: 2.262}
_T |= {10: 2.228, 12: 2.179, 15: 2.131, 20: 2.086, 30: 2.042, 60: 2.000, 120: 1.980}
_Z = 1.96


def chance_of_as_low(sample: Sequence[int], others: Sequence[int]) -> Fraction:
    """The chance that a draw of this size from both samples has a sum no higher than `sample`."""
    pool, size = sorted((*sample, *others)), len(sample)
    draws = comb(len(pool), size)
    slack = sum(sample) - sum(pool[:size])
    width = draws.bit_length() + 1
    if size * len(others) * (slack + 1) * width > _MOST_WORK or slack > _MOST_SLACK:
        return _sampled(pool, size, sum(sample))
    # ways[k] counts the draws of k values by how far their sum exceeds the least possible, as
    # digits of one big integer. The excess never shrinks, so digits past the slack are dropped.
    ways, kept = [1] + [0] * size, (1 << width * (slack + 1)) - 1
    for index, value in enumerate(pool):
        for k in range(min(index, size - 1), max(index - len(others), 0) - 1, -1):
            if (excess := value - pool[k]) <= slack:
                ways[k + 1] += (ways[k] << width * excess) & kept
    # A number in base B, modulo B - 1, is the sum of its digits.
    return Fraction(ways[size] % ((1 << width) - 1), draws)


def _sampled(pool: Sequence[int], size: int, observed: int) -> Fraction:
    """Counting the observed draw among the sampled ones keeps the false alarms within bounds."""
    draw, as_low = random.Random(0).sample, 1
    for draws in range(2, _SHUFFLES + 1):
        as_low += sum(draw(pool, size)) <= observed
        if as_low > _SHUFFLES // 100:  # plainly above any level that the gate uses
            return Fraction(as_low, draws)
    return Fraction(as_low, _SHUFFLES)


def least_chance(values: Sequence[int], before: int, after: int) -> Fraction:
    """The lowest result that these values can give, however they are dealt to two runs' trials.

    Ties can keep it high. Where some trials have no value, either run could have had those.
    """
    pool, least = sorted(values), Fraction(1)
    for size in range(max(len(pool) - before, 1), min(after, len(pool)) + 1):
        below, through = bisect_left(pool, pool[size - 1]), bisect_right(pool, pool[size - 1])
        least = min(least, Fraction(comb(through - below, size - below), comb(len(pool), size)))
    return least


def chance_of_all(chosen: int, trials: int, others: int) -> Fraction:
    """The chance that so many trials, chosen blindly from two runs, are all from the first."""
    return Fraction(comb(trials, chosen), comb(trials + others, chosen))


def upper_group(values: Sequence[int]) -> list[int]:
    """The higher of the two groups that the values fall into most cleanly (Otsu's rule)."""
    pool = sorted(values)

    def variance_between(cut: int) -> float:
        return cut * (len(pool) - cut) * (fmean(pool[cut:]) - fmean(pool[:cut])) ** 2

    cuts = (cut for cut in range(1, len(pool)) if pool[cut - 1] < pool[cut])
    return pool[max(cuts, key=variance_between, default=0) :]


def ranked(a: Sequence[int], b: Sequence[int]) -> tuple[list[int], list[int]]:
    """Each value's place among both samples, doubled so that ties share a whole number."""
    pool = sorted((*a, *b))
    x, y = ([bisect_left(pool, v) + bisect_right(pool, v) for v in values] for values in (a, b))
    return x, y


def is_lower(sample: Sequence[int], others: Sequence[int]) -> bool:
    """Whether the sample's mean is lower. An empty sample is neither lower nor higher."""
    return sum(sample) * len(others) < sum(others) * len(sample)


def can_reach(before: int, after: int, level: Fraction) -> bool:
    """Whether the most extreme result that so many trials can give would reach the level."""
    return comb(before + after, after) * level >= 1


def trials_to_tell(a: Sequence[int], b: Sequence[int], level: Fraction) -> int:
    """How many values on each side would show this difference four times in five, if it is real."""
    spread = sum(variance(values) for values in (a, b) if values[1:])
    z = NormalDist().inv_cdf(1 - float(level)) + NormalDist().inv_cdf(0.8)
    by_power = ceil(z**2 * spread / (fmean(b) - fmean(a)) ** 2)
    least = next(n for n in itertools.count(2) if can_reach(n, n, level))
    return max(by_power, least, min(len(a), len(b)) + 1)


def mean_interval(a: Sequence[int], b: Sequence[int]) -> Interval | None:
    """Welch's 95% interval for mean(b) - mean(a). It is None if no values varied."""
    if min(len(a), len(b)) < 2:
        return None
    errors = [(variance(values) / len(values), len(values)) for values in (a, b)]
    total = sum(error for error, _ in errors)
    if not total:
        return None
    freedom = total**2 / sum(error**2 / (count - 1) for error, count in errors)
    margin = _T[max(known for known in _T if known <= freedom + 1e-9)] * sqrt(total)
    difference = fmean(b) - fmean(a)
    return difference - margin, difference + margin


def share_interval(a: Sequence[int], b: Sequence[int]) -> Interval | None:
    """Newcombe's 95% interval for a difference of shares, which holds at none and at all."""
    if min(len(a), len(b)) < 2:
        return None
    (a_below, a_above), (b_below, b_above) = _wilson_margins(a), _wilson_margins(b)
    difference = fmean(b) - fmean(a)
    return difference - hypot(b_below, a_above), difference + hypot(b_above, a_below)


def _wilson_margins(values: Sequence[int]) -> Interval:
    count, share = len(values), fmean(values)
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    half = _Z * sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return share - (centre - half), centre + half - share
