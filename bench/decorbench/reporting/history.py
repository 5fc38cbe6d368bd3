"""Draws a history as one page, with a chart for each measure of each task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from decorbench.comparing.history import History, HistoryEntry
from decorbench.comparing.measure_change import MeasureChange
from decorbench.comparing.todo_history import TodoLife, todo_lives
from decorbench.errors import Exit
from decorbench.reporting import html, words
from decorbench.reporting.document import (
    Document,
    Drawing,
    Entries,
    Entry,
    Inline,
    Section,
    Tone,
    joined,
    link,
    phrase,
    toned,
    warning,
    with_commands,
)
from decorbench.reporting.location import Location
from decorbench.reporting.numbers import mean_of
from decorbench.scoring.measures import REGRESSIONS, Measure
from decorbench.scoring.sample import Sample, figure
from decorbench.text import counted

#: The plot's edges in the template's view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 334, 22, 112
_TONES: dict[str, Tone] = {"gate failed": "bad", "gate passed": "good", "complete": "plain"}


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


def render_history(history: History, location: Location) -> str:
    every = [entry for entries in history.series.values() for entry in entries]
    links = {entry.name: location.link(_page_of(entry.name, location)) for entry in every}
    latest = [_latest(name, entries, links) for name, entries in history.series.items()]
    unread = [warning("Passed over", cause) for cause in history.unread]
    document = Document(
        title=f"History of {counted(history.runs, 'run')}",
        top=[Entries(latest), Entries(unread, limit=5), Drawing("chart_key.html", {})],
        sections=[s for name, own in history.series.items() for s in _sections(name, own, links)],
    )
    return html.write(document)


def _sections(
    name: str, entries: Sequence[HistoryEntry], links: dict[str, str]
) -> Iterator[Section]:
    prefix = name and f"{name}: "
    for task in sorted(
        {task for entry in entries if entry.summary for task in entry.summary.tasks}
    ):
        values = {"charts": _charts(entries, task), "entries": entries, "links": links}
        step = (_RIGHT - _LEFT) / len(entries)
        yield Section(f"{prefix}Task {task}", [Drawing("charts.html", values | {"step": step})])
    lives = [_life(life, links) for life in todo_lives(entries)]
    yield Section(f"{prefix}The to-do list over time", [Entries(lives)])
    nights = [_night(entry, links) for entry in reversed(entries)]
    yield Section(f"{prefix}Runs, newest first", [Entries(nights)])


def _day(entry: HistoryEntry, links: dict[str, str]) -> Inline:
    return link(entry.run.started[:10], links[entry.name])


def _latest(name: str, entries: Sequence[HistoryEntry], links: dict[str, str]) -> Entry:
    night = _night(entries[-1], links)
    still_open = sum(life.is_open for life in todo_lives(entries))
    details = [*night.details, f"{counted(still_open, 'to-do item')} open."]
    bad = list(takewhile(lambda entry: entry.run.exit != Exit.COMPLETE, reversed(entries)))
    if failed := [entry for entry in bad if entry.run.exit == Exit.GATE_FAILED]:
        details.insert(0, phrase("The first bad night was {}.", _day(failed[-1], links)))
    return replace(night, text=joined(": ", (name, night.text)), details=details)


def _night(entry: HistoryEntry, links: dict[str, str]) -> Entry:
    run, has_tasks = entry.run, entry.summary and len(entry.summary.tasks) > 1
    judged = f"{entry.judged_trials} of {counted(entry.trials, 'trial')} judged"
    setting = f"{run.decor.name} decor; {run.subject.name}; {words.agent_line(run)}; {judged}"
    moves = [
        toned(f"{task}: " * bool(has_tasks) + _said(move), "bad" if move.is_worse else "plain")
        for (task, _), move in entry.moves.items()
    ]
    details = [
        *entry.reasons,
        phrase("Moved: {}.", joined("; ", moves)) if moves else "",
        *(
            toned(f"Changed {c}", "warning" if entry.breaks_the_trend else "plain")
            for c in entry.changes
        ),
        f"Third-party drift: {'; '.join(entry.drift)}" if entry.drift else "",
    ]
    day = link(words.started(run), links[entry.name])
    text = phrase("{} {}", day, toned(f"{entry.name}: {setting}", "faint"))
    label = "measured" if entry.outcome == "complete" else entry.outcome
    return Entry(
        label, text, list(filter(None, details)), tone=_TONES.get(entry.outcome, "warning")
    )


def _life(life: TodoLife, links: dict[str, str]) -> Entry:
    spans = [
        joined(", closed ", (_day(run, links) for run in (span.opened, span.closed) if run))
        for span in life.spans[-3:]
    ]
    lately = f"It opened {len(life.spans)} times. " if life.spans[3:] else ""
    details = [phrase(f"{lately}Opened {{}}.", joined(". Opened ", spans))]
    feature = toned(life.entry.feature.replace("_", " "), "strong")
    text = phrase("{} in {}: {}", feature, life.entry.task, with_commands(life.entry.says))
    if life.is_open:
        return Entry("open", text, details, tone="warning")
    return Entry("closed", text, details, tone="good")


def _page_of(run: str, location: Location) -> str:
    """A run that was killed has no page, and a matrix can outlive the folder of a cell."""
    top = run.partition("/")[0]
    pages = (f"{run}/report.html", f"{top}/report.html")
    return next(filter(location.has, pages), f"{top}/report.json")


def _said(move: MeasureChange) -> str:
    return f"{move.measure.label} {mean_of(move.a)} → {mean_of(move.b)}"


def _against_gate(entry: HistoryEntry, task: str, measure: Measure) -> str:
    """A number can be marked though it did not move since the night before."""
    gate = entry.run.gate
    for found in gate.findings if gate else ():
        if (found.task, found.measure_id, found.verdict) == (task, measure.id, "fail"):
            return f"marked against the baseline or a threshold: {found.detail}"
    return ""


def _charts(entries: Sequence[HistoryEntry], task: str) -> list[Chart]:
    series = [entry.summary.tasks.get(task) if entry.summary else None for entry in entries]
    charts = []
    for measure in dict.fromkeys(m for scores in series if scores for m in scores.applicable):
        samples = [scores[measure] if scores else Sample(measure, ()) for scores in series]
        values = [value for sample in samples for value in sample.shown]
        # An app with no tests of its own has no regressions to count, and a script spends nothing.
        may_be_absent = measure is REGRESSIONS or measure.topic == "spending"
        if any(values) or (measure.worse and (values or not may_be_absent)):
            top = max([1, *values, *(total for sample in samples for total in sample.totals)])
            charts.append(_chart(entries, task, samples, top))
    return charts


def _chart(
    entries: Sequence[HistoryEntry], task: str, samples: Sequence[Sample], top: float
) -> Chart:
    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)

    measure, points, line, last_totals = samples[0].measure, [], "", None
    for index, (entry, sample) in enumerate(zip(entries, samples, strict=True)):
        x = round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(entries), 1)
        heights, text = None, "no value"
        if sample.values:
            values = [sample.mean] if measure.is_share else sample.shown
            least, most = min(values), max(values)
            heights = height(sample.mean), height(least), height(most)
            joined = sample.totals == last_totals and not entry.breaks_the_trend
            line += f"{'L' if joined else 'M'}{x} {heights[0]}"
            text = mean_of(sample, f" ({figure(least)} to {figure(most)})" if least < most else "")
            if sample.unknown and not measure.is_share:
                trials = len(values) + sample.unknown
                text += f", unknown in {sample.unknown} of {trials} trials"
        last_totals = sample.totals if sample.values else None
        said = _said(move) if (move := entry.moves.get((task, measure))) else ""
        said = "; ".join(filter(None, (said, _against_gate(entry, task, measure))))
        points.append(Point(entry, x, heights, text, said, entry.got_worse(task, measure)))
    return Chart(measure, "all" if measure.is_share else figure(top), tuple(points), line)
