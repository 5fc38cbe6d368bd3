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
    from decorbench.cli.screen import show
    from decorbench.reporting.terminal import view
    from decorbench.scoring.stored import load_result

    format = FORMATS[name] if name else format_for(out) if out else TERMINAL
    result = load_result(run)
    if format is TERMINAL and not out:
        show(view(document_of(result)))
        return
    text = format.render(result)
    if not out:
        click.echo(text.encode(), nl=False)
    elif out.suffix.lower() == ".json" or out.resolve() == run.resolve():
        raise InputError(f"--out {out} could replace a stored report. No format here is JSON.")
    else:
        try:
            out.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}.") from None
