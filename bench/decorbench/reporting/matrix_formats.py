"""A matrix as files: JSON, HTML, Markdown and JUnit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from decorbench import records
from decorbench.reporting import junit, matrix_table, templates, words
from decorbench.reporting.formats import FORMATS
from decorbench.reporting.markdown import code, prose
from decorbench.scoring.matrix import Matrix
from decorbench.text import escape_controls

#: GitHub refuses a longer comment than 65,536 characters.
_MOST_CHARACTERS = 60_000


def as_html(matrix: Matrix) -> str:
    return templates.render("matrix.html", matrix=matrix, lineup=matrix_table)


def as_markdown(matrix: Matrix) -> str:
    text = ""
    for block in filter(None, _blocks(matrix)):
        if len(text) + len(block) > _MOST_CHARACTERS:
            return f"{text}Cut here, to fit a comment. The rest is in `report.html`.\n"
        text += f"{block}\n\n"
    return text[:-1]


def _blocks(matrix: Matrix) -> Iterator[str]:
    yield f"## {len(matrix.cells)} runs side by side in the {prose(matrix.decor.name)} decor"
    setting = {
        "Decor": words.decor_headline(matrix.decor),
        "Subject": matrix_table.subjects_line(matrix),
        "Agent": matrix_table.agents_line(matrix),
        "Result": words.exit_line(matrix.worst),
    }
    yield "\n".join(f"- **{label}:** {prose(text)}" for label, text in setting.items())
    for table in matrix_table.matrix_tables(matrix):
        yield f"### Task {code(table.task)}"
        rows = [
            ["", *(prose(cell.title) for cell in table.cells)],
            ["---"] * (len(table.cells) + 1),
            *([label, *map(prose, row)] for label, row in table.rows.items()),
        ]
        # Even in code, a bar would end its column.
        yield "\n".join(f"| {' | '.join(t.replace('|', '¦') for t in row)} |" for row in rows)
    yield matrix_table.LEGEND
    yield "\n".join(f"- {prose(note)}" for note in matrix_table.notes(matrix))


def as_junit(matrix: Matrix) -> str:
    """Every cell's suites, each under its cell's name."""
    root = ElementTree.Element("testsuites", name="decorbench")
    for cell in matrix.cells:
        own = ElementTree.fromstring(junit.render(matrix.report_of(cell)).encode())
        for count in own.attrib.keys() - {"name"}:
            root.set(count, str(int(root.get(count, 0)) + int(own.attrib[count])))
        for suite in own:
            suite.set("name", name := f"{escape_controls(cell.title)}.{suite.attrib['name']}")
            for case in suite.iter("testcase"):
                case.set("classname", name)
            root.append(suite)
    root.attrib = dict(sorted(root.attrib.items()))
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


MATRIX_FORMATS: dict[str, Callable[[Matrix], str]] = {
    "html": as_html,
    "markdown": as_markdown,
    "junit": as_junit,
}


def save_matrix(matrix: Matrix, folder: Path) -> None:
    records.save_long(folder / "report.json", replace(matrix, trials=()), "trials", matrix.trials)
    for name, render in MATRIX_FORMATS.items():
        (folder / FORMATS[name][0]).write_text(render(matrix), encoding="utf-8")
