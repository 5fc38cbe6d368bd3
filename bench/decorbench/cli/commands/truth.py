import signal
import sys
from pathlib import Path
from typing import Any

import click

from decorbench.cli import options
from decorbench.cli.streams import echo
from decorbench.linux import require_linux


@click.command("truth")
@options.decor
@options.config
@options.subject
@click.option(
    "--database", type=options.DatabaseChoice(), help="[default: each that the subject claims]"
)
@options.out
@click.option(
    "--from",
    "stored",
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="Run nothing: judge the evidence of an earlier truth check again, and show it.",
)
def command(config: Path | None, out: Path | None, stored: Path | None, **flags: Any) -> None:
    """Check, with no model, that what the generators write works."""
    from decorbench.cli.screen import LiveProgress, show
    from decorbench.errors import INTERRUPTED
    from decorbench.plan.plan import RunOptions
    from decorbench.reporting.formats import document_of
    from decorbench.reporting.terminal import view
    from decorbench.runs.folder import RunFolder
    from decorbench.runs.planning import LoadedProject
    from decorbench.runs.truth import find_truth, stored_truth

    if stored:
        if config or out or any(flags.values()):
            raise click.UsageError("--from reads a stored result, so it takes no other option.")
        result = stored_truth(stored if stored.is_dir() else stored.parent)
        show(view(document_of(result)))
        sys.exit(result.exit)
    require_linux("truth")
    loaded = LoadedProject.open(config, RunOptions(**flags))
    folder = RunFolder.create_under(loaded.project.runs_folder, out)
    plan = loaded.plan
    claimed = plan.subject.databases if plan.named_database and not flags["database"] else ()
    databases = list(dict.fromkeys(claimed)) or [plan.database]
    result = find_truth(plan, databases, folder, LiveProgress())
    show(view(document_of(result)))
    echo(f"Result and evidence: {folder.path}")
    if result.cause == INTERRUPTED:
        sys.exit(128 + signal.SIGINT)
    if result.cause:
        echo(f"Error: {result.cause}", err=True)
    sys.exit(result.exit)
