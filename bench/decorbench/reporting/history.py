"""Draws a history as one page, with a chart for each measure of each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from decorbench.comparing import facts
from decorbench.comparing.history import History, HistoryEntry, Move
from decorbench.comparing.summary import Scores
from decorbench.comparing.todo_history import TodoLife, todo_lives
from decorbench.reporting import html
from decorbench.reporting.location import Location
from decorbench.scoring.measures import FROM_GENERATORS, Measure, figure

#: The plot's edges in the template's view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 334, 22, 112


@dataclass(frozen=True)
class Point:
    entry: HistoryEntry
    x: float
    #: The heights of the mean, the least and the most. None if the run has no value.
    heights: tuple[float, float, float] | None
    text: str
    #: How it moved since the run before.
    move: str
    is_worse: bool


@dataclass(frozen=True)
class Chart:
    measure: Measure
    top: str
    points: tuple[Point, ...]
    #: An SVG path that joins neighbouring runs, if both have a value and are comparable.
    line: str


@dataclass(frozen=True)
class Series:
    name: str
    entries: tuple[HistoryEntry, ...]
    charts: dict[str, list[Chart]]
    todos: list[TodoLife]

    @property
    def step(self) -> float:
        return (_RIGHT - _LEFT) / len(self.entries)


def render_history(history: History, location: Location) -> str:
    series: list[Series] = []
    links: dict[str, str] = {}
    for name, entries in history.series.items():
        tasks = sorted({task for entry in entries if entry.summary for task in entry.summary.tasks})
        charts = {task: _charts(entries, task) for task in tasks}
        series.append(Series(name, entries, charts, todo_lives(entries)))
        links |= {entry.name: location.link(_page_of(entry.name, location)) for entry in entries}
    return html.fill("trend.html", history=history, series=series, links=links, said=_said)


def _page_of(run: str, location: Location) -> str:
    """A run that was killed has no page, and a matrix can outlive the folder of a cell."""
    top = run.partition("/")[0]
    pages = (f"{run}/report.html", f"{top}/report.html")
    return next(filter(location.has, pages), f"{top}/report.json")


def _said(move: Move) -> str:
    was, now = (
        f"{value:.0%}" if move.measure.is_share else figure(value) for value in (move.was, move.now)
    )
    return f"{move.measure.label} {was} → {now}"


def _charts(entries: Sequence[HistoryEntry], task: str) -> list[Chart]:
    series = [entry.summary.tasks.get(task) if entry.summary else None for entry in entries]
    scored = list(filter(None, series))
    charts = []
    for measure in dict.fromkeys(measure for scores in scored for measure in scores.applicable):
        values = [value for scores in scored for value in scores.values(measure)]
        if (measure.worse and (values or not measure.is_optional)) or any(values):
            totals = [n for scores in scored for n in _totals(measure, scores)]
            charts.append(_chart(entries, task, measure, max([1, *values, *totals])))
    return charts


def _totals(measure: Measure, scores: Scores) -> tuple[int, ...]:
    return scores.of_facts if measure is FROM_GENERATORS else ()


def _chart(entries: Sequence[HistoryEntry], task: str, measure: Measure, top: int) -> Chart:
    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)

    points, line, last_totals = [], "", None
    for index, entry in enumerate(entries):
        scores = entry.summary.tasks.get(task) if entry.summary else None
        x = round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(entries), 1)
        heights = totals = None
        if scores and (values := scores.values(measure)):
            totals = _totals(measure, scores)
            mean = fmean(values)
            least, most = (mean, mean) if measure.is_share else (min(values), max(values))
            heights = height(mean), height(least), height(most)
            joined = totals == last_totals and not entry.breaks_the_trend
            line += f"{'L' if joined else 'M'}{x} {heights[0]}"
        last_totals = totals
        move = next((_said(m) for m in entry.moves if (m.task, m.measure) == (task, measure)), "")
        text, is_worse = _text(measure, scores), entry.got_worse(task, measure)
        points.append(Point(entry, x, heights, text, move, is_worse))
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
