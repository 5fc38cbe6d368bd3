"""The sentence with which a comparison ends: it helped, it is worse, or it could be chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from decorbench.comparing.comparison import MeasureChange, RunComparison, TaskComparison
from decorbench.comparing.inference import trials_to_tell
from decorbench.scoring.measures import FROM_GENERATORS, figure
from decorbench.text import some

_MOST_NAMED = 2
_GAP_VERDICTS = {"closed": "better", "narrowed": "better", "opened": "worse", "widened": "worse"}


@dataclass(frozen=True)
class Verdict:
    kind: Literal["helped", "worse", "mixed", "chance", "variation", "same"]
    sentence: str


def verdict_of(comparison: RunComparison) -> Verdict:
    moved = [(task, d) for task in comparison.tasks for d in task.differences if d.size]
    if not moved and not any(g.movement != "unchanged" for t in comparison.tasks for g in t.gaps):
        return Verdict("same", "No difference: no number moved.")
    if not comparison.changes:
        also = ", or comes from third parties' drift" if comparison.drift else ""
        return Verdict("variation", f"Nothing changed, so the difference is variation{also}.")
    better, worse = (
        some(list(_clear(comparison, verdict)), _MOST_NAMED, "; ")
        for verdict in ("better", "worse")
    )
    if better and worse:
        return Verdict("mixed", f"It is worse in part ({worse}), and better in part ({better}).")
    if better or worse:
        sentence = f"It helped: {better}." if better else f"It is worse: {worse}."
        return Verdict("helped" if better else "worse", sentence)
    unclear = [(task, d) for task, d in moved if d.measure.worse and d.could_be_chance]
    if not unclear:
        return Verdict("same", "No verdict: nothing moved that can be called a gain or a loss.")
    leading = [pair for pair in unclear if pair[1].measure is FROM_GENERATORS] or unclear
    task, difference = min(leading, key=lambda pair: _needed(pair[1]))
    at_least = ", or more if they vary" if min(len(difference.a), len(difference.b)) == 1 else ""
    return Verdict(
        "chance",
        f"It could be chance ({_move(comparison, task, difference)}), and needs about "
        f"{_needed(difference, task)} trials on each side{at_least}.",
    )


def _clear(comparison: RunComparison, verdict: str) -> Iterator[str]:
    for task in comparison.tasks:
        for difference in task.differences:
            if task.verdict(difference) == verdict:
                yield _move(comparison, task, difference)
    # A script's total can hide one gap that opened behind another that closed.
    for task in (task for task in comparison.tasks if task.scripted):
        for gap in task.gaps:
            if _GAP_VERDICTS.get(gap.movement) == verdict:
                yield f"the gap in {gap.feature.replace('_', ' ')} {gap.movement}"


def _move(comparison: RunComparison, task: TaskComparison, difference: MeasureChange) -> str:
    was, now = (
        f"{sum(values)} of {len(values)}" if difference.measure.is_share else figure(fmean(values))
        for values in (difference.a, difference.b)
    )
    where = f" in {task.name}" if comparison.tasks[1:] else ""
    return f"{difference.measure.label}{where} went from {was} to {now}"


def _needed(difference: MeasureChange, task: TaskComparison | None = None) -> int:
    """Some trials give a measure no value, so a task needs more trials than it needs values."""
    values = trials_to_tell(difference.a, difference.b, difference.level)
    if task is None:
        return values
    share = min(len(difference.a) / task.a.trials, len(difference.b) / task.b.trials)
    return int(float(f"{values / share:.2g}"))
