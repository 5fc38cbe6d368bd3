from pathlib import Path

import click


@click.command("compare")
@click.argument("run_a", type=click.Path(path_type=Path))
@click.argument("run_b", type=click.Path(path_type=Path))
def command(run_a: Path, run_b: Path) -> None:
    """Show what one change did to the numbers.

    Each run is a folder, a report.json or a baseline.
    """
    from decorbench.cli.results import finish_comparison

    finish_comparison(run_a, run_b)
