from pathlib import Path

import click

from decorbench.cli.streams import echo


@click.command("init")
@click.option(
    "--ci",
    type=click.Choice(["github"], case_sensitive=False),
    help="Also write a nightly workflow.",
)
def command(ci: str | None) -> None:
    """Write a bench.toml and a first task for the checkout in this folder."""
    from decorbench.onboarding.init import CONFIG, initialise, left_to_fill_in

    for line in initialise(Path.cwd(), with_workflow=bool(ci)):
        echo(line)
    if left := left_to_fill_in(Path(CONFIG)) if Path(CONFIG).is_file() else []:
        echo("Left to fill in:\n" + "\n".join(f"  {line}" for line in left))
    if ci:
        echo("The workflow needs the repository variable DECORBENCH_SOURCE: see its top.")
    echo("Next: `bench doctor` tries it all, and `bench run` measures.")
