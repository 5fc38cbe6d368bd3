"""The report at a glance: the decor, the numbers, what to fix, and what failed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from decorbench.errors import Exit
from decorbench.reporting import words
from decorbench.reporting.outline import Section, sections
from decorbench.scoring.friction import friction_log
from decorbench.scoring.report import DecorStatement, Report, TrialReport
from decorbench.scoring.todo import briefly, todo_list
from decorbench.text import clip, escape_controls, some

_MOST_TODOS = 5
_MOST_SNAGS = 2
_VERDICTS = {
    "fail": ("Failed", "red"),
    "skip": ("Skipped", "yellow"),
    "undecided": ("Undecided", "yellow"),
}
Row = tuple[str, Text]


def render(report: Report) -> RenderableType:
    tasks = list(sections(report))
    blocks = [_rows(_setting(report)), *map(_task, tasks)]
    lists = (
        [*_headed("To do", _todos(report)), *_headed("Friction", _friction(report))],
        [row for task in tasks for row in _findings(task, named=len(tasks) > 1)],
        list(_gate(report)),
    )
    blocks += [_rows(rows) for rows in lists if rows]
    style = {Exit.COMPLETE: "", Exit.INCOMPLETE: "yellow"}.get(report.exit, "bold red")
    return Group(
        *(part for block in blocks for part in (block, Text())),
        _text(words.exit_line(report), style),
    )


def render_decor(decor: DecorStatement) -> RenderableType:
    return _rows(_decor(decor, words.decor_details(decor)))


def _decor(decor: DecorStatement, details: Iterable[str]) -> Iterator[Row]:
    style = "bold red" if decor.sources_reachable else "bold"
    yield "Decor", _text(words.decor_headline(decor), style)
    yield from (("", _text(line, "dim")) for line in details)


def _setting(report: Report) -> Iterator[Row]:
    archives = [archive.file for archive in report.decor.archives]
    rest = list(words.decor_details(report.decor))[len(archives) :]
    yield from _decor(report.decor, filter(None, (some(archives, 3), *rest)))
    yield "Subject", _text(f"{words.subject_line(report)}; on {report.database}")
    yield "Agent", _text(words.agent_line(report))
    yield from _headed("Judges", (_text(words.proof_line(proof)) for proof in report.proofs))
    yield from _headed("Tasks", (_text(words.task_proof_line(p)) for p in report.task_proofs))


def _task(section: Section) -> RenderableType:
    title = _text(f"{section.task.name}: ", "bold") + _text(section.line)
    parts = [title, _rows(_numbers(section.trials, section.instrument, section.warnings))]
    if section.reference:
        parts += [_text(f"{section.reference_line}:"), _rows(_numbers([section.reference]))]
    return Group(*parts)


def _numbers(
    trials: Sequence[TrialReport],
    instrument: Sequence[tuple[str, str]] = (),
    warnings: Sequence[tuple[str, str]] = (),
) -> Iterator[Row]:
    if numbers := words.numbers(trials):
        finished = any(trial.passed_what_ran for trial in trials)
        renamed = some(words.renamed_tables(trials), 3)
        notes = {"Right name": renamed and f"built {renamed}"}
        for label, text in numbers.rows():
            style = "yellow" if label == "Manual work" and not finished else ""
            yield f"  {label}", _noted(text, notes.get(label, ""), style)
    yield from ((f"  {label}", _text(text)) for label, text in instrument)
    yield from ((f"  {label}", _text(text, "yellow")) for label, text in warnings)


def _todos(report: Report) -> Iterator[Text]:
    todos = todo_list(report)
    if broken := todos.breakage:
        shown = f"`{clip(broken.calls[0].typed, 100)}`: {clip(broken.error, 200)}"
        yield _noted(f"{broken.title}: {broken.size}", shown, "red")
    # Each cause has its first entry in full, so that the brief lines are never the only word of it.
    first = {todo.cause: todo for todo in reversed(todos.items)}
    for cause, group in groupby(enumerate(todos.items), lambda pair: pair[1].cause):
        rest = []
        for place, todo in group:
            if place < _MOST_TODOS or todo is first[cause]:
                call = todo.verdict.call and f": `{clip(todo.verdict.call, 80)}`"
                yield _noted(f"{todo.title}: {todo.size}", todo.evidence + call)
            else:
                rest.append(todo)
        if rest:
            yield _text(briefly(rest), "dim")
    if todos.note:
        yield _text(todos.note)
    if todos.agents_own:
        yield _text(f"{briefly(todos.agents_own)} (the agent asked for something else)", "dim")


def _friction(report: Report) -> Iterator[Text]:
    log = friction_log(report.trials)
    for group in log.groups[:_MOST_SNAGS]:
        yield _noted(group.headline, clip(group.first.said or group.first.typed, 100))
    rest = len(log.groups[_MOST_SNAGS:])
    if notes := [*([f"and {rest} more on the page"] if rest else []), *log.notes]:
        yield _text("; ".join(notes), "dim")


def _findings(section: Section, *, named: bool) -> Iterator[Row]:
    for finding in section.findings:
        label, style = _VERDICTS[finding.verdict]
        headline = f"{section.task.name}: {finding.headline}" if named else finding.headline
        example = some([clip(detail, 200) for detail in finding.examples], 1, "; ")
        yield label, _noted(headline, example, style)


def _gate(report: Report) -> Iterator[Row]:
    if gate := report.gate:
        passed = sum(finding.verdict == "pass" for finding in gate.findings)
        against = f" against {gate.baseline}" if gate.baseline else ""
        yield "Gate", _text(f"{passed} of {len(gate.findings)} passed{against}")
        for finding in gate.findings:
            if finding.verdict != "pass":
                label, style = _VERDICTS[finding.verdict]
                yield label, _text(f"{finding.measure}: {finding.detail}", style)
        yield from _headed("Note", (_text(note, "yellow") for note in gate.notes))


def _headed(label: str, texts: Iterable[Text]) -> Iterator[Row]:
    return (("" if index else label, text) for index, text in enumerate(texts))


def _rows(rows: Iterable[Row]) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(Text(label), text)
    return grid


def _noted(text: str, note: str, style: str = "") -> Text:
    return Text.assemble(_text(text, style), _text(note and f" ({note})", "dim"))


def _text(text: str, style: str = "") -> Text:
    return Text.assemble((escape_controls(text), style))
