"""Several models' runs of one plan, side by side."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from decorbench.reporting import words
from decorbench.reporting.instrument import cost_line, edits_line
from decorbench.reporting.report import Report
from decorbench.reporting.terminal import render_decor


def render_lineup(reports: Sequence[Report]) -> RenderableType:
    tables = (_table(task.name, reports) for task in reports[0].tasks)
    warnings = (_text(f"Warning: {line}", "yellow") for r in reports for line in r.warnings)
    return Group(render_decor(reports[0].decor), *tables, *warnings)


def _table(task: str, reports: Sequence[Report]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in (task, *(report.agent.model or "" for report in reports)):
        table.add_column(_text(heading), overflow="fold")
    columns = [dict(_cells(task, report)) for report in reports]
    for label in dict.fromkeys(label for column in columns for label in column):
        if any(cells := [column.get(label, "") for column in columns]):
            table.add_row(label, *map(_text, cells))
    return table


def _cells(task: str, report: Report) -> Iterator[tuple[str, str]]:
    trials = [trial for trial in report.trials if trial.task == task]
    judged = [trial for trial in trials if trial.status == "judged"]
    finished = sum(trial.finished for trial in judged)
    yield "Trials", f"{len(judged)} of {len(trials)} judged, {finished} finished"
    if numbers := words.numbers(trials):
        yield "Generator calls", numbers.calls
        yield "Manual work", numbers.manual
        yield "Right name", numbers.right_name
        stumbles = words.spread([len(trial.friction.stumbles) for trial in judged])
        yield "Friction", words.counted(stumbles, "stumble")
    yield "Cost", cost_line(trials)
    yield "Edits", edits_line(trials)
    yield "Not judgeable", next((t.cause.splitlines()[0] for t in trials if t.cause), "")


def _text(text: str, style: str = "") -> Text:
    return Text(words.inert(text), style)
