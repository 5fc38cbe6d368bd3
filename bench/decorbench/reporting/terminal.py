"""The report for a terminal: the decor, the three numbers, then what failed and was skipped."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from decorbench.reporting import words
from decorbench.reporting.report import DecorStatement, Report, TaskStatement, TrialReport

_MOST_DETAILS = 3
Row = tuple[str, str, str]


def render(report: Report) -> RenderableType:
    parts = [_rows(_setting(report))]
    for task in report.tasks:
        parts += _task(report, task)
    cause = f": {report.cause.splitlines()[0]}" if report.cause else "."
    ending = f"{report.status.capitalize()}{cause}"
    return Group(*parts, Text(), _text(ending, "" if report.status == "complete" else "yellow"))


def render_decor(decor: DecorStatement) -> RenderableType:
    return _rows(_decor(decor))


def _decor(decor: DecorStatement) -> Iterator[Row]:
    yield "Decor", words.decor_headline(decor), "bold red" if decor.sources_reachable else "bold"
    yield from (("", line, "dim") for line in words.decor_details(decor))


def _setting(report: Report) -> Iterator[Row]:
    yield from _decor(report.decor)
    yield "Subject", words.subject_line(report), ""
    yield "Agent", words.agent_line(report), ""
    yield "Database", report.database, ""
    for index, proof in enumerate(report.proofs):
        yield "" if index else "Judges", words.proof_line(proof), ""


def _task(report: Report, task: TaskStatement) -> Iterator[RenderableType]:
    trials = [trial for trial in report.trials if trial.task == task.name]
    if not trials:
        return
    yield Text()
    line = words.trials_line(trials, scripted=report.agent.scripted)
    yield Text.assemble(_text(f"{task.name}: ", "bold"), line)
    yield _rows(_numbers(trials), indent=2)
    for reference in report.scripted_reference:
        if reference.task == task.name:
            yield Text()
            state = "finished" if reference.finished else "did not finish"
            yield Text(f"For scale, the subject's reference script (scripted, no model) {state}:")
            yield _rows(_numbers([reference]), indent=2)
    if findings := list(_findings(task, trials)):
        yield Text()
        yield _rows(findings, indent=2)


def _numbers(trials: Sequence[TrialReport]) -> Iterator[Row]:
    if numbers := words.numbers(trials):
        finished = any(trial.finished for trial in trials)
        yield "Generator calls", numbers.calls, ""
        yield "Manual work", numbers.manual, "" if finished else "yellow"
        yield "Right name", numbers.right_name, ""
    if renamed := words.renamed_tables(trials):
        yield "", f"built {_some(renamed, ', ', 6)}", "dim"
    for cause in dict.fromkeys(trial.cause for trial in trials if trial.cause):
        yield "Not judgeable", cause, "yellow"


def _findings(task: TaskStatement, trials: Sequence[TrialReport]) -> Iterator[Row]:
    for verdict, label, style in (("fail", "Failed", "red"), ("skip", "Skipped", "yellow")):
        for name, checks in words.checks_by_id(trials, verdict).items():
            often = f" in {len(checks)} of {len(trials)} trials" if trials[1:] else ""
            yield label, f"{name}{often}: {checks[0].reason}", style
            if checks[0].details:
                yield "", _some(checks[0].details, "\n", _MOST_DETAILS), "dim"
    for caveat in dict.fromkeys(caveat for trial in trials for caveat in trial.caveats):
        yield "Note", caveat, "yellow"
    for line in words.disagreements(task, trials):
        yield "Recount", line, "yellow"


def _some(items: Sequence[str], separator: str, most: int) -> str:
    more = [f"and {len(items) - most} more"] if items[most + 1 :] else items[most:]
    return separator.join((*items[:most], *more))


def _rows(rows: Iterable[Row], indent: int = 0) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text, style in rows:
        grid.add_row(Text(" " * indent + label), _text(text, style))
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(words.inert(text), style)
