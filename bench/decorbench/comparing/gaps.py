"""Which gaps a change closed and opened, and of which that cannot be said."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from decorbench.comparing.summary import Scores
from decorbench.scoring.measures import figure

Movement = Literal["closed", "opened", "narrowed", "widened", "unchanged", "unknown"]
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
        if was != now and feature not in _NAMES and _sees_less(lower, higher):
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


def _sees_less(one: Scores, other: Scores) -> bool:
    """A column that was never made has no wrong type or length: that closes nothing."""
    missing, built = (
        [fmean(values or (0,)) for values in pair]
        for pair in (
            (one.gaps.get("column_name"), other.gaps.get("column_name")),
            (one.measures["right_columns"], other.measures["right_columns"]),
        )
    )
    return missing[0] > missing[1] or built[0] < built[1]
