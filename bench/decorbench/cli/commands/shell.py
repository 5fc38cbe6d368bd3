from pathlib import Path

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
    database: str | None,
    out: Path | None,
) -> None:
    """Do a task yourself, in the sandbox and under the same ledger."""
    from decorbench.agents.person import Person
    from decorbench.cli.results import finish_run
    from decorbench.cli.screen import PlainSteps
    from decorbench.plan.plan import RunOptions
    from decorbench.runs.executors.local import LocalExecutorFactory
    from decorbench.runs.group import OutputOptions
    from decorbench.runs.matrix import MatrixOptions, plan_run
    from decorbench.runs.run import run_all

    chosen = RunOptions(decor, subject, tasks, database, not no_guide, trials=1)
    progress = PlainSteps()
    spec = plan_run(config, chosen, MatrixOptions("person"), lambda *_: Person(), progress)
    finish_run(run_all(spec, OutputOptions(out), LocalExecutorFactory(1, progress), progress))
