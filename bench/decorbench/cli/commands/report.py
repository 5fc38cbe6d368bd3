from pathlib import Path

import click

from decorbench.cli import options
from decorbench.errors import InputError


@click.command("report")
@options.run_folder
@click.option(
    "--format",
    "name",
    type=click.Choice(["terminal", "html", "markdown", "junit"], case_sensitive=False),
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
    from decorbench.cli.screen import as_text, show
    from decorbench.reporting import terminal
    from decorbench.reporting.formats import FORMATS
    from decorbench.reporting.matrix_formats import MATRIX_FORMATS
    from decorbench.reporting.matrix_table import render_lineup
    from decorbench.scoring.stored import find_matrix, load_report

    by_ending = {Path(file).suffix: format for format, (file, _) in FORMATS.items()}
    name = name or by_ending.get(out.suffix.lower() if out else "")
    if matrix := find_matrix(run):
        view = MATRIX_FORMATS[name](matrix) if name in FORMATS else render_lineup(matrix)
    else:
        report = load_report(run)
        view = FORMATS[name][1](report) if name in FORMATS else terminal.render(report)
    if name not in FORMATS and not out:
        show(view)
        return
    text = view if isinstance(view, str) else as_text(view)
    if not out:
        click.echo(text.encode(), nl=False)
    elif out.suffix.lower() == ".json" or out.resolve() == run.resolve():
        raise InputError(f"--out {out} could replace a stored report. No format here is JSON.")
    else:
        try:
            out.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}.") from None
