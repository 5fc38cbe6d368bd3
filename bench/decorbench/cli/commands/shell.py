from pathlib import Path
from typing import Any

import click

from decorbench.cli import options


@click.command("shell")
@options.decor
@options.config
@options.subject
@options.tasks
@options.without
@options.no_guide
@options.database
@options.out
@click.option(
    "--from",
    "trial_folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="TRIAL",
    help="Open the app that this trial left, and count nothing.",
)
def command(
    config: Path | None,
    without: tuple[str, ...],
    no_guide: bool,
    out: Path | None,
    trial_folder: Path | None,
    **flags: Any,
) -> None:
    """Do a task yourself, in the sandbox and under the same ledger."""
    from decorbench.agents.person import Person
    from decorbench.cli.results import finish_run
    from decorbench.cli.screen import LiveProgress
    from decorbench.plan.plan import RunOptions
    from decorbench.plan.subject import channels_named
    from decorbench.runs.executors.local import LocalExecutorFactory
    from decorbench.runs.final_app import open_final_app
    from decorbench.runs.group import OutputOptions
    from decorbench.runs.matrix import MatrixOptions, plan_run
    from decorbench.runs.run import run_all
    from decorbench.runs.stored_trial import TrialInRun

    progress = LiveProgress(plain=True)
    taken_away = channels_named(without + ("guide",) * no_guide)
    if trial_folder:
        if taken_away or out or any(flags.values()):
            raise click.UsageError("--from takes its setting from the trial, and only --config.")
        trial = TrialInRun.open(trial_folder)
        open_final_app(trial, trial.project(config).plan, progress)
        return
    chosen = RunOptions(without=taken_away, trials=1, **flags)
    spec = plan_run(config, chosen, MatrixOptions("person"), lambda *_: Person(), progress)
    finish_run(run_all(spec, OutputOptions(out), LocalExecutorFactory(1, progress), progress))
