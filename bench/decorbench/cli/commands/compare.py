from pathlib import Path

import click


@click.command("compare")
@click.argument("run_a", type=click.Path(path_type=Path))
@click.argument("run_b", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the comparison as a page (.html), or for a pull request (.md).",
)
def command(run_a: Path, run_b: Path, out: Path | None) -> None:
    """Say whether one change helped, made things worse, or could be chance.

    Each run is a folder, a cell's folder in a matrix, a report.json or a baseline.
    """
    from decorbench.cli.results import finish_comparison

    if out and out.suffix.lower() not in (".html", ".md"):
        raise click.UsageError("--out takes a file that ends in .html or .md.")
    finish_comparison(run_a, run_b, out)
