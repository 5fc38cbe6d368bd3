"""Draws a history as one page, with a chart for each measure of each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.history import History, HistoryEntry
from decorbench.comparing.summary import Scores
from decorbench.reporting import templates
from decorbench.scoring.measures import FROM_GENERATORS, Measure, figure

#: The plot's edges in the template's view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 334, 22, 112


@dataclass(frozen=True)
class Point:
    night: HistoryEntry
    x: float
    #: The heights of the mean, the least and the most; None where the night has no value.
    heights: tuple[float, float, float] | None
    text: str


@dataclass(frozen=True)
class Chart:
    measure: Measure
    top: str
    points: tuple[Point, ...]
    #: An SVG path that joins neighbouring nights, where both have a value and are comparable.
    line: str


def render_history(history: History) -> str:
    nights = history.nights
    tasks = sorted({task for night in nights if night.summary for task in night.summary.tasks})
    return templates.render(
        "trend.html",
        nights=nights,
        unread=history.unread,
        tasks={task: _charts(nights, task) for task in tasks},
        step=(_RIGHT - _LEFT) / len(nights),
    )


def _charts(nights: Sequence[HistoryEntry], task: str) -> list[Chart]:
    series = [night.summary.tasks.get(task) if night.summary else None for night in nights]
    scored = list(filter(None, series))
    charts = []
    for measure in dict.fromkeys(measure for scores in scored for measure in scores.shown):
        values = [value for scores in scored for value in scores.values(measure)]
        if (measure.worse and (values or measure.id != "regressions")) or any(values):
            totals = [n for scores in scored for n in _totals(measure, scores)]
            charts.append(_chart(nights, measure, series, max([1, *values, *totals])))
    return charts


def _totals(measure: Measure, scores: Scores) -> tuple[int, ...]:
    return scores.of_facts if measure is FROM_GENERATORS else ()


def _chart(
    nights: Sequence[HistoryEntry], measure: Measure, series: Sequence[Scores | None], top: int
) -> Chart:
    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)

    points, line, last_totals = [], "", None
    for index, (night, scores) in enumerate(zip(nights, series, strict=True)):
        x = round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(nights), 1)
        heights = totals = None
        if scores and (values := scores.values(measure)):
            totals = _totals(measure, scores)
            mean = fmean(values)
            least, most = (mean, mean) if measure.is_share else (min(values), max(values))
            heights = height(mean), height(least), height(most)
            joined = totals == last_totals and not night.breaks_the_trend
            line += f"{'L' if joined else 'M'}{x} {heights[0]}"
        last_totals = totals
        points.append(Point(night, x, heights, _text(measure, scores)))
    return Chart(measure, "all" if measure.is_share else str(top), tuple(points), line)


def _text(measure: Measure, scores: Scores | None) -> str:
    if not (scores and (values := scores.values(measure))):
        return "no value"
    if measure.is_share:
        return f"{sum(values)} of {len(values)}"
    spread = f" ({min(values)} to {max(values)})" if min(values) < max(values) else ""
    text = f"{'at least ' * bool(scores.lower_bounds(measure))}{figure(fmean(values))}{spread}"
    if measure is not FROM_GENERATORS:
        return text
    unknown = f", unknown in {facts.unknown(scores)} of {scores.trials} trials"
    return f"{text} of {facts.totals(scores)}{unknown if facts.unknown(scores) else ''}"
