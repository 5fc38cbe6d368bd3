from pathlib import Path
from typing import Any

import click

from decorbench.cli import options


@click.command("audit")
@options.decor
@options.config
@options.subject
@options.tasks
@options.database
@click.option("--all", "name_all", is_flag=True, help="Name every leak, however many there are.")
def command(config: Path | None, name_all: bool, **flags: Any) -> None:
    """Build the decor and prove its sources unreachable, with no agent."""
    from decorbench.cli.screen import LiveProgress, show
    from decorbench.decor.audit.audit import MOST_NAMED, audit_decor
    from decorbench.decor.build import build_decor
    from decorbench.onboarding.cache import new_log
    from decorbench.output_log import naming_log
    from decorbench.plan.plan import RunOptions
    from decorbench.reporting.document import Entries
    from decorbench.reporting.terminal import view_block
    from decorbench.reporting.words import decor_entries
    from decorbench.runs.planning import LoadedProject
    from decorbench.runs.statement import describe_decor

    plan = LoadedProject.open(config, RunOptions(**flags)).plan
    with naming_log(log := new_log(plan), str(log)):
        built = build_decor(plan, LiveProgress())
    audit = audit_decor(plan, built)
    stated = describe_decor(plan, built, audit)
    show(view_block(Entries(list(decor_entries(stated)))))
    audit.require_sources_unreachable(None if name_all else MOST_NAMED)
