"""Turns a report's to-do list into a section."""

from collections.abc import Iterator

from decorbench.errors import error_line
from decorbench.reporting.document import (
    Block,
    Code,
    Entries,
    Entry,
    Quote,
    Section,
    Table,
    phrase,
    toned,
    with_aside,
    with_commands,
)
from decorbench.reporting.page import RunPage
from decorbench.reporting.todo_wording import evidence, title
from decorbench.scoring.report import COMMAND_CHECKS, TodoEntry, TrialReport
from decorbench.text import often


def todo_section(page: RunPage) -> Section:
    report = page.report
    entries = [_entry(todo, page) for todo in report.todo]
    if unknown := [trial.gaps_unknown for trial in report.trials if trial.gaps_unknown]:
        first, _, output = unknown[0].partition("\n")
        when = often(len(unknown), len(report.trials))
        text = f"Unknown{when}: with the generators alone, {first} {error_line(output)}"
        entries.insert(0, Entry("", text.strip(), tone="warning"))
    listed = Entries(entries, "To do", is_numbered=True, limit=6)
    return Section(phrase("The generator's to-do list"), [listed], "To do")


def _entry(todo: TodoEntry, page: RunPage) -> Entry:
    task = f"{todo.task}: " if page.report.tasks[1:] else ""
    # An earlier release's entry has only its sentence.
    what, why = (title(todo), evidence(todo)) if todo.basis else (todo.says, "")
    text = toned(task + what, "bad" if todo.feature in ("broken_app", "lost_rows") else "plain")
    return Entry("", with_aside(text, with_commands(why)), body=list(_body(todo, page)))


def _body(todo: TodoEntry, page: RunPage) -> Iterator[Block]:
    yield from (Quote(text) for text in (todo.call, todo.error) if text)
    if rows := [(Code(each.place), each.wanted, each.built) for each in todo.objects if each.built]:
        yield Table(["Object", "Wanted", "Generators alone"], rows)
        yield f"It has {todo.count - len(rows)} more objects." if todo.count > len(rows) else ""
    trials = (trial for trial in page.report.trials if trial.task == todo.task)
    if trial := next((trial for trial in trials if _shows(trial, todo)), None):
        yield phrase("{} shows this. To repeat it: {}", page.link(trial), Code(page.replay(trial)))


def _shows(trial: TrialReport, todo: TodoEntry) -> bool:
    own = {"broken_app": trial.broken, "lost_rows": trial.lost}.get(todo.feature)
    if todo.feature in COMMAND_CHECKS:
        return bool(trial.failed(COMMAND_CHECKS[todo.feature]))
    places = {each.place for each in todo.objects}
    gaps = (found for found in trial.shortfalls if found.feature == todo.feature)
    return bool(own) or any(found.place in places or not places for found in gaps)
