from pathlib import Path
from typing import Literal

import click

from decorbench.cli import options


@click.command("shell")
@options.decor
@options.config
@options.subject
@options.tasks
@options.no_guide
@options.database
@options.out
def command(
    decor: str | None,
    config: Path | None,
    subject: str | None,
    tasks: tuple[str, ...],
    no_guide: bool,
    database: Literal["postgres", "sqlite"] | None,
    out: Path | None,
) -> None:
    """Do a task yourself, in the sandbox and under the same ledger."""
    from decorbench.agents.person import Person
    from decorbench.cli.results import run_and_report
    from decorbench.cli.screen import PlainSteps
    from decorbench.plan.plan import RunOptions
    from decorbench.runs.executors.local import Jobs
    from decorbench.runs.project import LoadedProject
    from decorbench.runs.run import OutputOptions

    session = LoadedProject.open(
        config, RunOptions(decor, subject, tasks, database, not no_guide, trials=1)
    )
    progress = PlainSteps()
    arm = session.gated(session.arm(Person()))
    run_and_report([arm], None, OutputOptions(session.runs, out), Jobs(1, progress), progress)
