"""Prints what a command found, and exits with its code."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from decorbench.cli.screen import show
from decorbench.cli.streams import echo
from decorbench.comparing.comparison import compare_runs
from decorbench.comparing.summary import load_summary
from decorbench.errors import INTERRUPTED, InputError
from decorbench.reporting import terminal
from decorbench.reporting.channels import use_notes
from decorbench.reporting.formats import document_of, format_for
from decorbench.reporting.location import Location
from decorbench.reporting.next_command import next_command
from decorbench.reporting.trial_notes import agent_notes
from decorbench.runs.conclusion import RunResult
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report


def finish_run(result: RunResult) -> NoReturn:
    """Like `finish`, for a run that has just ended and so may have been interrupted."""
    finish(result.overall, result.folder.path, just_ran=True)


def finish_experiment(result: RunResult) -> NoReturn:
    """Print the comparison of its two cells, or else the matrix that shows why there is none."""
    a, b = (_shown(cell.path) for cell in result.cells)
    echo(f"Both arms side by side: {_shown(result.folder.path)}", err=True)
    if not next(iter(result.cells.values())).cause:
        for arm, report in zip("AB", result.cells.values(), strict=True):
            trials = report.trials
            for label, line in (*agent_notes(report, trials), *use_notes(report, trials)):
                echo(f"{label} of {arm}: {line}")
        with suppress(InputError):
            finish_comparison(a, b)
    echo(f"The experiment is not whole. Its runs are {a} and {b}.", err=True)
    finish_run(result)


def finish_comparison(run_a: Path, run_b: Path, out: Path | None = None) -> NoReturn:
    comparison = compare_runs(load_summary(run_a), load_summary(run_b), (str(run_a), str(run_b)))
    if out:
        write_file(out, format_for(out).render(comparison, Location(Path(), out.parent)))
        echo(f"Wrote {out}", err=True)
    show(terminal.view(document := document_of(comparison)))
    sys.exit(document.exit)


def write_file(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}.") from None


def exit_if_interrupted(cause: str | None) -> None:
    if cause == INTERRUPTED:
        echo("To go on, give the same command with --resume.", err=True)
        sys.exit(128 + signal.SIGINT)


def finish(result: Report | Matrix, folder: Path, *, just_ran: bool = False) -> NoReturn:
    """Print a report or a matrix. The exit code of a matrix is that of its worst cell."""
    show(terminal.view(document_of(result)))
    if isinstance(result, Matrix):
        report = result.worst
        echo(f"Report, with each cell's evidence in the folder of its letter: {_shown(folder)}")
    else:
        report = result
        echo(f"Report and evidence: {_shown(folder)}")
        if command := next_command(report, _shown(folder)):
            echo(f"Next: {command}")
    if just_ran:
        exit_if_interrupted(report.cause)
    if report.cause:
        echo(f"Error: {report.cause}", err=True)
    sys.exit(report.exit)


def _shown(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
