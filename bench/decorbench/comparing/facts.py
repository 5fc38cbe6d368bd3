"""Compares what the generators alone gave in two runs: their facts and their gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean
from typing import Literal

from decorbench.comparing.inference import chance_of_as_low, is_lower
from decorbench.comparing.summary import Scores, Summary
from decorbench.scoring.measures import FROM_GENERATORS, GOOD_CALLS, RIGHT_COLUMNS, Measure, figure
from decorbench.text import counted

#: A rise excuses a higher cost only if chance would give it at most this often.
_CLEAR_RISE = Fraction(1, 100)


def apply_to(scores: Scores) -> bool:
    """Whether the task has facts and gaps at all."""
    return FROM_GENERATORS in scores.applicable


def can_compare(measure: Measure, a: Scores, b: Scores) -> bool:
    """Only the facts from the generators are out of a total that can differ between runs."""
    return measure is not FROM_GENERATORS or comparable(a, b)


def comparable(was: Scores, now: Scores) -> bool:
    """Whether both runs have facts, and both are out of the same total."""
    return len(was.of_facts) == 1 and was.of_facts == now.of_facts


def totals(scores: Scores) -> str:
    return " or ".join(map(str, scores.of_facts))


def unknown(scores: Scores) -> int:
    """How many trials should show facts, and do not."""
    return scores.trials - len(scores.values(FROM_GENERATORS)) if apply_to(scores) else 0


def shared_features(was: Scores, now: Scores) -> list[str]:
    return [name for name in was.facts if name in now.facts] if comparable(was, now) else []


def taken_up(was: Scores, now: Scores, scripted: bool) -> bool:
    """Whether the agent clearly used the generators for more of the task, and got more from them.

    A generator that only gives more for the same calls was improved, and not taken up.
    """

    def rose(a: Sequence[int], b: Sequence[int]) -> bool:
        return is_lower(a, b) and (scripted or chance_of_as_low(a, b) <= _CLEAR_RISE)

    calls = was.values(GOOD_CALLS), now.values(GOOD_CALLS)
    if not comparable(was, now):
        return rose(*map(_any, calls))
    facts = was.values(FROM_GENERATORS), now.values(FROM_GENERATORS)
    columns = was.facts.get("column_name", ()), now.facts.get("column_name", ())
    return rose(*facts) and (rose(*calls) or rose(*columns) or rose(*map(_any, facts)))


def uncertainties(baseline: Summary) -> Iterator[str]:
    """Say which numbers of a baseline are unknown, or are only lower bounds."""
    for name, scores in baseline.tasks.items():
        of_all = f"of {counted(scores.trials, 'trial')}"
        if missing := unknown(scores):
            yield f"{name}: the facts from the generators are unknown in {missing} {of_all}"
        if bounds := len(scores.manual_at_least):
            yield (
                f"{name}: manual work is a lower bound in {bounds} {of_all}. It is stored as "
                "that, and a rise above it may be left undecided"
            )


def _any(values: Sequence[int]) -> list[int]:
    return [int(value > 0) for value in values]


Movement = Literal["closed", "opened", "narrowed", "widened", "unchanged", "unknown", "unclear"]
_NAMES = ("table_name", "column_name")


@dataclass(frozen=True)
class GapChange:
    feature: str
    movement: Movement
    detail: str


def gap_changes(a: Scores, b: Scores) -> Iterator[GapChange]:
    for feature in sorted(a.gaps | b.gaps):
        if not (a.gaps_known and b.gaps_known):
            which = "later" if a.gaps_known else "earlier"
            detail = f"in the {which} run, what the generators alone gave is not known"
            yield GapChange(feature, "unknown", detail)
            continue
        was, now = (fmean(scores.gaps.get(feature, (0,))) for scores in (a, b))
        detail = f"{figure(was)} -> {figure(now)}"
        lower, higher = (b, a) if now < was else (a, b)
        if was != now and feature not in _NAMES and _made_fewer_columns(lower, higher):
            yield GapChange(feature, "unknown", f"{detail}, but the lower run made fewer columns")
        elif not now and b.gaps_known < b.trials:
            yield GapChange(feature, "unknown", f"{detail}, but only where the gaps are known")
        else:
            yield GapChange(feature, _movement(was, now), detail)


def _movement(was: float, now: float) -> Movement:
    if was == now:
        return "unchanged"
    if now < was:
        return "narrowed" if now else "closed"
    return "widened" if was else "opened"


def _made_fewer_columns(one: Scores, other: Scores) -> bool:
    """A column that was never made has no wrong type or length, but that closes no gap."""
    missing, built = (
        [fmean(values or (0,)) for values in pair]
        for pair in (
            (one.gaps.get("column_name"), other.gaps.get("column_name")),
            (one.values(RIGHT_COLUMNS), other.values(RIGHT_COLUMNS)),
        )
    )
    return missing[0] > missing[1] or built[0] < built[1]
