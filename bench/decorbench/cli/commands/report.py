from pathlib import Path

import click

from decorbench.cli import options
from decorbench.errors import InputError
from decorbench.reporting.formats import FORMATS, TERMINAL, document_of, format_for


@click.command("report")
@options.run_folder
@click.option(
    "--format",
    "name",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="[default: by the ending of --out, or else terminal]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write there, and not to standard output.",
)
def command(run: Path, name: str | None, out: Path | None) -> None:
    """Show a stored run again, from its report.json alone."""
    from decorbench.cli.results import write_file
    from decorbench.cli.screen import show
    from decorbench.reporting.location import Location
    from decorbench.reporting.terminal import view
    from decorbench.scoring.stored import load_result, matrix_above

    format = FORMATS[name] if name else format_for(out) if out else TERMINAL
    result = load_result(run)
    if format is TERMINAL and not out:
        show(view(document_of(result)))
        return
    folder = run if run.is_dir() else run.parent
    text = format.render(
        result, Location(folder, out.parent if out else None, matrix_above(folder))
    )
    if not out:
        click.echo(text.encode(), nl=False)
    elif out.suffix.lower() == ".json" or out.resolve() == run.resolve():
        raise InputError(f"--out {out} could replace a stored report. No format here is JSON.")
    else:
        write_file(out, text)
