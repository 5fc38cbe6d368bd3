"""The sentence with which a comparison ends: it helped, it is worse, or it could be chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from decorbench.comparing.comparison import RunComparison, TaskComparison
from decorbench.comparing.measure_change import MeasureChange
from decorbench.scoring.measures import FROM_GENERATORS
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
    task, difference = min(leading, key=lambda pair: pair[1].values_needed)
    a, b = len(difference.a.values), len(difference.b.values)
    # Some trials give a measure no value, so a task needs more trials than it needs values.
    needed = difference.values_needed / min(a / task.a.trials, b / task.b.trials)
    at_least = ", or more if they vary" if min(a, b) == 1 else ""
    return Verdict(
        "chance",
        f"It could be chance ({_move(comparison, task, difference)}), and needs about "
        f"{float(f'{needed:.2g}'):.0f} trials on each side{at_least}.",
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
        f"{sum(s.values)} of {len(s.values)}" if s.measure.is_share else s.mean_text + s.mark
        for s in (difference.a, difference.b)
    )
    where = f" in {task.name}" if comparison.tasks[1:] else ""
    return f"{difference.measure.label}{where} went from {was} to {now}"
