import sys
from pathlib import Path
from typing import Any

import click

from decorbench.cli import options

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command("doctor")
@options.decor
@options.config
@options.subject
@options.tasks
@options.database
def command(config: Path | None, **flags: Any) -> None:
    """Try the machine and the configuration, and give the fix for each fault."""
    from decorbench.cli.screen import LiveProgress
    from decorbench.onboarding.doctor import Doctor
    from decorbench.onboarding.finding import Finding
    from decorbench.plan.plan import RunOptions
    from decorbench.text import escape_controls

    def tell(finding: Finding) -> None:
        state = click.style(f"{finding.state:6}", fg=_COLOURS[finding.state])
        text = escape_controls(finding.text).replace("\n", "\n" + " " * 19)
        click.echo(f"{state} {finding.topic:11} {text}")

    code = Doctor(tell, LiveProgress()).examine(config, RunOptions(**flags))
    click.echo("Mend each fault, then run this again." if code else "Nothing is wrong.")
    sys.exit(code)
