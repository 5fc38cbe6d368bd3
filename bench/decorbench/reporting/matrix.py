"""Turns a matrix into a document that sets its cells side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from decorbench.kinds.registry import stored_kind
from decorbench.reporting import words
from decorbench.reporting.document import (
    Code,
    Document,
    Entries,
    Entry,
    Inline,
    Section,
    Suite,
    Table,
    link,
    phrase,
    toned,
    warning,
    with_commands,
)
from decorbench.reporting.headline import run_headline
from decorbench.reporting.location import Location
from decorbench.reporting.matrix_numbers import cell_numbers, matrix_notes, trials_by_task_and_cell
from decorbench.reporting.suites import run_suites
from decorbench.scoring.matrix import Cell, Matrix

#: More columns than this cannot be read, so the rest go in a further table.
_MOST_COLUMNS = 4
_LEGEND = "Medians of the judged trials, with their ranges. The cells share their seeds."


@dataclass(frozen=True)
class MatrixTable:
    task: str
    cells: tuple[Cell, ...]
    #: Each row's label, with a text for each cell.
    rows: dict[str, tuple[str, ...]]


def matrix_document(matrix: Matrix, location: Location) -> Document:
    runs = [cell.run for cell in matrix.cells]
    subjects = (
        ", on ".join(filter(None, (words.subject_line(run), run.database_label))) for run in runs
    )
    # Where the workflows differ, the columns name them.
    is_named = len({run.workflow for run in runs}) > 1
    agents = (words.agent_line(replace(r, workflow="direct") if is_named else r) for r in runs)
    by_name = {run.decor.name: run.decor for run in runs}
    decors = list(by_name.values()) if len(by_name) > 1 else [matrix.decor]
    return Document(
        title=phrase(f"{len(runs)} runs side by side in the {{}} decor", matrix.decor.name),
        setting=[
            *(entry for decor in decors for entry in words.decor_entries(decor)),
            Entry("Subject", "; ".join(dict.fromkeys(subjects))),
            Entry("Agent", "; ".join(dict.fromkeys(agents))),
            words.run_entry(runs[0]),
        ],
        sections=_sections(matrix, location),
        exit=matrix.worst.exit,
        exit_line=words.exit_line(matrix.worst),
        top=[Entries([_headline(matrix, cell, location) for cell in matrix.cells])],
        suites=_suites(matrix),
    )


def _headline(matrix: Matrix, cell: Cell, location: Location) -> Entry:
    sentence, tone = run_headline(matrix.report_of(cell))
    page = location.page_of(cell.name)
    missing = [] if page else [f"Its own page is missing from the folder {cell.name}."]
    return Entry("", phrase("{} · {}", link(cell.title, page), toned(sentence, tone)), missing)


def _sections(matrix: Matrix, location: Location) -> Iterator[Section]:
    for table in matrix_tables(matrix):
        head: list[Inline] = [
            table.task,
            *(link(c.title, location.page_of(c.name)) for c in table.cells),
        ]
        rows = [[phrase(label), *map(with_commands, texts)] for label, texts in table.rows.items()]
        yield Section(phrase("Task {}", Code(table.task)), [Table(head, rows, has_long_cells=True)])
    notes = [warning("", note) for note in matrix_notes(matrix)]
    yield Section("", [toned(_LEGEND, "faint"), Entries(notes, layout="lines")])


def _suites(matrix: Matrix) -> Iterator[Suite]:
    for cell in matrix.cells:
        for suite in run_suites(matrix.report_of(cell)):
            yield replace(suite, name=f"{cell.title}.{suite.name}")


def matrix_tables(matrix: Matrix) -> Iterator[MatrixTable]:
    """A row in which no cell has anything to show is left out."""
    measures = {t.name: stored_kind(t).measures for cell in matrix.cells for t in cell.run.tasks}
    for task, by_cell in trials_by_task_and_cell(matrix).items():
        cells = [cell for cell in matrix.cells if cell.name in by_cell]
        for start in range(0, len(cells), _MOST_COLUMNS):
            shown = tuple(cells[start : start + _MOST_COLUMNS])
            trials = [by_cell[cell.name] for cell in shown]
            columns = [dict(cell_numbers(measures.get(task, ()), each)) for each in trials]
            labels = (label for label in columns[0] if any(column[label] for column in columns))
            rows = {label: tuple(column[label] or "-" for column in columns) for label in labels}
            yield MatrixTable(task, shown, rows)
