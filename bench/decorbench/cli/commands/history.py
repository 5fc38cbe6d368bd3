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
    from decorbench.comparing.history import read_history
    from decorbench.errors import InputError
    from decorbench.reporting.history import render_history
    from decorbench.text import counted

    history, out = read_history(folder), out or folder / "history.html"
    for cause in history.unread:
        echo(f"Passed over: {cause}", err=True)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(render_history(history), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}.") from None
    echo(f"The trend of {counted(len(history.entries), 'run')}: {out}")
