"""The steps that the commands which measure have in common."""

import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import click

from decorbench.agents.seat import Agent
from decorbench.cli.screen import show
from decorbench.errors import InputError
from decorbench.judging.judges import Judge, known_asks, load_judges
from decorbench.plan.plan import Choices, Plan, make_plan
from decorbench.plan.project import Project
from decorbench.progress import Progress
from decorbench.reporting import terminal, words
from decorbench.reporting.report import Report
from decorbench.runs.folder import RunFolder
from decorbench.runs.run import INTERRUPTED, Run


@dataclass(frozen=True)
class Session:
    project: Project
    judges: tuple[Judge, ...]
    plan: Plan

    @classmethod
    def open(cls, config: Path | None, choices: Choices) -> "Session":
        project = Project.open(config)
        judges = load_judges(project.folders("judges"))
        return cls(project, judges, make_plan(project, choices, known_asks(judges)))

    def measure(self, agent: Agent, out: Path | None, progress: Progress) -> tuple[Report, Path]:
        if not self.plan.subject.materialise:
            raise InputError(
                f"{self.plan.subject.name} has no `materialise`, so no database can be built to "
                "judge a schema task. Add the commands that create the app's tables."
            )
        runs = self.project.root / "reports" / "runs"
        folder = RunFolder.create(out) if out else RunFolder.create_under(runs)
        return Run(self.plan, agent, self.judges, folder, progress).carry_out(), folder.path


def finish(report: Report, folder: Path) -> NoReturn:
    """Print a report, and exit as it says."""
    for task in report.tasks:
        trials = [trial for trial in report.trials if trial.task == task.name]
        for line in words.disagreements(task, trials):
            click.echo(words.inert(f"Recount: {line}."), err=True)
    show(terminal.render(report))
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    click.echo(f"Report and evidence: {shown}")
    if report.cause == INTERRUPTED:
        sys.exit(128 + signal.SIGINT)
    if report.cause:
        click.echo(words.inert(f"Error: {report.cause}"), err=True)
    sys.exit(report.exit)
