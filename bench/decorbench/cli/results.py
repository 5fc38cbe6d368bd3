"""The steps that the commands which measure have in common."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from decorbench.cli.screen import show
from decorbench.comparing.comparison import compare_runs
from decorbench.comparing.summary import load_summary
from decorbench.errors import Exit, InputError
from decorbench.progress import Progress
from decorbench.reporting import terminal, words
from decorbench.reporting.agent_lines import instrument_lines
from decorbench.reporting.comparison import render_comparison
from decorbench.reporting.matrix_table import render_lineup
from decorbench.runs.cell import CellSpec
from decorbench.runs.run import (
    INTERRUPTED,
    ExecutorFactory,
    MatrixOptions,
    OutputOptions,
    open_sitting,
    run_all,
)
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report
from decorbench.text import escape_controls

Measured = tuple[Report, Path]


def run_and_report(
    arms: Sequence[CellSpec],
    layout: MatrixOptions | None,
    to: OutputOptions,
    make_executor: ExecutorFactory,
    progress: Progress,
) -> NoReturn:
    """Run, print the report, and exit as it says."""
    with open_sitting(arms, layout, to, progress) as sitting:
        reports = run_all(sitting, make_executor, progress)
    whole = sitting.folder.path
    if layout is None:
        finish(reports[0], whole)
    measured = [(r, run.folder.path) for r, run in zip(reports, sitting.runs, strict=True)]
    if layout.is_experiment and not to.shard:
        click.echo(f"Both arms side by side: {_shown(whole)}", err=True)
        finish_experiment(measured)
    if any(r.cause for r in reports) and not any(
        trial.cost for report in reports for trial in report.trials
    ):
        # None began, and for one cause. The last that was reached shows it.
        reached = [arm for arm in measured if arm[0].proofs]
        finish(*(reached or measured)[-1 if reached else 0])
    finish_matrix(sitting.gather(reports), whole)


def finish(report: Report, folder: Path, *, just_ran: bool = True) -> NoReturn:
    """Print a report, and exit as it says."""
    for task in report.tasks:
        trials = [trial for trial in report.trials if trial.task == task.name]
        for line in words.disagreements(task, trials):
            click.echo(escape_controls(f"Recount: {line}."), err=True)
    show(terminal.render(report))
    click.echo(f"Report and evidence: {_shown(folder)}")
    _leave(report, just_ran=just_ran)


def finish_experiment(arms: Sequence[Measured]) -> NoReturn:
    """Print the comparison, or else the report of the arm that shows why there is none."""
    (report, a), (_, b) = arms
    if not report.cause:
        for arm, (ran, _) in zip("AB", arms, strict=True):
            for label, line in instrument_lines(ran, ran.trials):
                click.echo(escape_controls(f"{label} of {arm}: {line}"))
        with suppress(InputError):
            finish_comparison(_shown(a), _shown(b))
    click.echo(f"The experiment is not whole. Its runs are {_shown(a)} and {_shown(b)}.", err=True)
    finish(*min(arms, key=lambda arm: sum(t.status == "judged" for t in arm[0].trials)))


def finish_matrix(matrix: Matrix, folder: Path, *, just_ran: bool = True) -> NoReturn:
    """Print several runs side by side, and exit as the worst of them says."""
    show(render_lineup(matrix))
    click.echo(f"Report, with each cell's evidence in the folder of its letter: {_shown(folder)}")
    _leave(matrix.worst, just_ran=just_ran)


def _leave(report: Report, *, just_ran: bool) -> NoReturn:
    if report.cause == INTERRUPTED and just_ran:
        click.echo("To go on, give the same command with --resume.", err=True)
        sys.exit(128 + signal.SIGINT)
    if report.cause:
        click.echo(escape_controls(f"Error: {report.cause}"), err=True)
    sys.exit(report.exit)


def _shown(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder


def finish_comparison(run_a: Path, run_b: Path) -> NoReturn:
    a, b = load_summary(run_a), load_summary(run_b)
    show(render_comparison(compare_runs(a, b), str(run_a), str(run_b)))
    sys.exit(Exit.COMPLETE if a.complete and b.complete else Exit.INCOMPLETE)
