"""Shows a comparison of two runs in a terminal."""

from collections.abc import Iterator
from statistics import fmean

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from decorbench.comparing import facts
from decorbench.comparing.comparison import MeasureChange, RunComparison, TaskComparison
from decorbench.comparing.summary import Scores, Summary, Values
from decorbench.scoring.measures import FROM_GENERATORS, MANUAL_LINES, Measure, figure
from decorbench.text import counted, escape_controls

_STYLES = {"better": "green", "closed": "green", "worse": "red", "opened": "red"}


def render_comparison(comparison: RunComparison, name_a: str, name_b: str) -> RenderableType:
    a, b = comparison.a, comparison.b
    setting = _grid()
    changed = [str(change) for change in comparison.changes] or ["nothing"]
    for label, lines in (
        ("Decor", [f"{a.names.get('decor')}, in both"]),
        ("Agent", list(dict.fromkeys((_agent(a), _agent(b))))),
        ("A", [name_a + _incomplete(a)]),
        ("B", [name_b + _incomplete(b)]),
        ("Changed", changed),
        ("Drift", comparison.drift),
    ):
        if lines:
            setting.add_row(label, _text("\n".join(lines)))
    return Group(setting, *(part for task in comparison.tasks for part in _task(task)))


def _agent(summary: Summary) -> str:
    agent, model = summary.names.get("agent"), summary.names.get("model")
    return f"{agent} (scripted: no model)" if summary.scripted else f"{agent}, {model}"


def _incomplete(summary: Summary) -> str:
    return "" if summary.complete else " (INCOMPLETE: a check was skipped, or a trial not judged)"


def _task(task: TaskComparison) -> Iterator[RenderableType]:
    yield Text()
    heading = f"{counted(task.a.trials, 'trial')} against {task.b.trials}, as means."
    yield Text.assemble(_text(f"{task.name}: ", "bold"), heading)
    table = _grid("left", "right", "right", "right")
    table.add_row("", "A", "B", "B - A", "" if task.scripted else "95% interval", "", style="dim")
    for difference in _rows(task):
        verdict = task.verdict(difference)
        table.add_row(
            _text(f"  {difference.measure.label}"),
            _mean(difference.measure, difference.a, task.a),
            _mean(difference.measure, difference.b, task.b),
            "-" if difference.size is None else figure(difference.size, signed=True),
            _interval(difference),
            _text(verdict, _STYLES.get(verdict, "")),
        )
    yield table
    yield Text("  Lines are counted in finished trials alone.", "dim")
    yield from (Text(f"  {note}", "yellow") for note in _notes(task))
    if facts.apply_to(task.a):
        yield from _gaps(task)


def _rows(task: TaskComparison) -> Iterator[MeasureChange]:
    for difference in task.differences:
        if difference.measure is FROM_GENERATORS:
            yield from (difference, *task.features)
        elif difference.a or difference.b or difference.measure is MANUAL_LINES:
            yield difference


def _notes(task: TaskComparison) -> Iterator[str]:
    for name, scores in (("A", task.a), ("B", task.b)):
        of_all = f"of {counted(scores.trials, 'trial')}"
        if unknown := facts.unknown(scores):
            yield f"The {FROM_GENERATORS.label} of {name} are unknown in {unknown} {of_all}."
        if bounds := len(scores.manual_at_least):
            yield f"The manual work of {name} is a lower bound in {bounds} {of_all}."
    if task.a.of_facts and task.b.of_facts and not facts.comparable(task.a, task.b):
        totals = f"{facts.totals(task.a)} facts in A, and {facts.totals(task.b)} in B"
        yield f"The task has {totals}, so they are not compared."


def _mean(measure: Measure, values: Values, scores: Scores) -> str:
    if not values:
        return "-"
    if measure.is_share:
        return f"{sum(values)} of {len(values)}"
    total = f" of {facts.totals(scores)}" if measure is FROM_GENERATORS else ""
    return f"{'at least ' * bool(scores.lower_bounds(measure))}{figure(fmean(values))}{total}"


def _interval(difference: MeasureChange) -> str:
    if difference.size is None:
        return "none finished" if difference.measure.only_finished else "not compared"
    if any(difference.bounded):
        return "uncertain"
    if difference.exact:
        return "exact"
    if difference.interval:
        return " to ".join(figure(end, signed=True) for end in difference.interval)
    alone = min(len(difference.a), len(difference.b)) == 1
    return "one trial: none" if alone else "no trial varied"


def _gaps(task: TaskComparison) -> Iterator[RenderableType]:
    yield Text()
    table = _grid("left", "left")
    for gap in task.gaps:
        style = _STYLES.get(gap.movement, "")
        table.add_row(_text(f"  Gap {gap.movement}", style), _text(gap.feature), gap.detail)
    if task.gaps:
        yield table
    partly = [(n, s) for n, s in (("A", task.a), ("B", task.b)) if s.gaps_known < s.trials]
    for name, scores in partly:
        unknown = f"{scores.trials - scores.gaps_known} of {counted(scores.trials, 'trial')}"
        yield Text(f"  The gaps of {name} are unknown in {unknown}.", "yellow")
    if not task.gaps and not partly:
        yield Text("  No gap in either.")


def _grid(*justified: str) -> Table:
    grid = Table.grid(padding=(0, 2))
    for justify in justified or ("left",):
        grid.add_column(justify="right" if justify == "right" else "left", no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(escape_controls(text), style)
