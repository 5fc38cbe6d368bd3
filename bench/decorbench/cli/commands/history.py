from pathlib import Path

import click

from decorbench.cli.streams import echo


@click.command("history")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="[default: history.html in FOLDER]",
)
def command(folder: Path, out: Path | None) -> None:
    """Turn a folder of nightly runs into a trend page."""
    from decorbench.cli.results import write_file
    from decorbench.comparing.history import read_history
    from decorbench.reporting.history import render_history
    from decorbench.reporting.location import Location
    from decorbench.text import counted

    history, out = read_history(folder), out or folder / "history.html"
    for cause in history.unread:
        echo(f"Passed over: {cause}", err=True)
    write_file(out, render_history(history, Location(folder, out.parent)))
    echo(f"The trend of {counted(history.runs, 'run')}: {out}")
