import sys
from pathlib import Path
from typing import Any

import click

from decorbench.cli import options
from decorbench.cli.streams import echo


@click.command("explore")
@options.decor
@options.config
@options.subject
@options.database
@options.out
def command(config: Path | None, out: Path | None, **flags: Any) -> None:
    """Learn by experiment, with no model, what each generator can write."""
    from decorbench.cli.screen import LiveProgress, show
    from decorbench.plan.plan import RunOptions
    from decorbench.reporting.terminal import view
    from decorbench.runs.exploring import explore_subject
    from decorbench.runs.folder import RunFolder
    from decorbench.runs.planning import LoadedProject

    loaded = LoadedProject.open(config, RunOptions(**flags))
    folder = RunFolder.create_under(loaded.project.runs_folder, out)
    document = explore_subject(loaded.plan, folder, LiveProgress())
    show(view(document))
    echo(f"The page, with a call for each finding: {folder.path / 'explore.html'}")
    sys.exit(document.exit)
