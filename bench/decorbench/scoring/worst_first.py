"""The order in which a page lists trials, and which of them it shows in full."""

from collections.abc import Iterable, Sequence

from decorbench.scoring.measures import (
    FAILED_CHECKS,
    FROM_GENERATORS,
    HIDDEN_FAILURES,
    MANUAL_LINES,
    WASTED_CALLS,
)
from decorbench.scoring.report import TrialReport

#: Every trial has a row. Only so many also have their timeline and diffs, to keep the page small.
MOST_IN_FULL = 40
_MANY_TRIALS, _IN_FULL_AMONG_MANY = 200, 12
#: Among many trials, the conversations on a page hold about this many characters at most.
_CHARACTERS_AMONG_MANY = 500_000


def worst_first(trials: Iterable[TrialReport]) -> list[TrialReport]:
    return sorted(trials, key=_rank)


def shown_in_full(trials: Sequence[TrialReport]) -> set[tuple[str, int]]:
    """The task and number of the worst judged trials. Each task has its share of them."""
    places: dict[str, list[tuple[str, int]]] = {}
    for trial in worst_first(trial for trial in trials if trial.status == "judged"):
        places.setdefault(trial.task, []).append((trial.task, trial.number))
    in_turns = sorted((turn, place) for own in places.values() for turn, place in enumerate(own))
    if len(trials) <= _MANY_TRIALS:
        return {place for _, place in in_turns[:MOST_IN_FULL]}
    timelines = {(trial.task, trial.number): trial.timeline for trial in trials}
    shown, characters = set(), 0
    for _, place in in_turns[:_IN_FULL_AMONG_MANY]:
        if characters < _CHARACTERS_AMONG_MANY:
            shown.add(place)
            characters += sum(len(s.told) + len(s.text) + len(s.output) for s in timelines[place])
    return shown


def _rank(trial: TrialReport) -> tuple[object, ...]:
    """A trial whose share is unknown comes first, since a reader should look at it."""
    share = FROM_GENERATORS.share(trial)
    measures = (HIDDEN_FAILURES, FAILED_CHECKS, WASTED_CALLS, MANUAL_LINES)
    faults = (-(measure.read(trial) or 0) for measure in measures)
    return trial.status == "judged", -1 if share is None else share, *faults, trial.number
