from pathlib import Path

import click

from decorbench.cli.streams import echo


@click.command("init")
@click.argument("package", required=False)
@click.option("--ecosystem", metavar="NAME", help="The registry of PACKAGE: python, node or ruby.")
@click.option(
    "--ci",
    type=click.Choice(["github"], case_sensitive=False),
    help="Also write a workflow for pull requests and nights.",
)
@click.option("--schemas", is_flag=True, help="Also write JSON Schemas, for your editor.")
def command(package: str | None, ecosystem: str | None, ci: str | None, schemas: bool) -> None:
    """Write a bench.toml and a first task for this folder's checkout, or for PACKAGE."""
    from decorbench.onboarding.init import CONFIG, InitOptions, initialise, left_to_fill_in

    if ecosystem and not package:
        raise click.UsageError("--ecosystem says where PACKAGE is, so give a package too.")
    for line in initialise(Path.cwd(), InitOptions(package, ecosystem, bool(ci), schemas)):
        echo(line)
    if left := left_to_fill_in(Path(CONFIG)) if Path(CONFIG).is_file() else []:
        echo("Left to fill in:\n" + "\n".join(f"  {line}" for line in left))
    if ci:
        echo("The workflow needs the repository variable DECORBENCH_SOURCE: see its top.")
    echo("Next: `bench doctor` tries it all, `bench truth` checks it, and `bench run` measures.")
