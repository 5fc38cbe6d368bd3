"""The formats that are files."""

from collections.abc import Callable
from pathlib import Path

from decorbench.reporting import junit, markdown, page
from decorbench.scoring.report import Report

#: Each format's file in a run's folder, and what makes it.
FORMATS: dict[str, tuple[str, Callable[[Report], str]]] = {
    "html": ("report.html", page.render),
    "markdown": ("report.md", markdown.render),
    "junit": ("junit.xml", junit.render),
}


def write_formats(report: Report, folder: Path) -> None:
    for name, render in FORMATS.values():
        (folder / name).write_text(render(report), encoding="utf-8")
