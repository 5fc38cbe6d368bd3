from pathlib import Path

import click

from decorbench.cli import options


@click.command("rejudge")
@options.run_folder
@options.config
@options.baseline
def command(run: Path, config: Path | None, baseline: Path | None) -> None:
    """Judge a run's stored evidence again, with today's judges."""
    from decorbench.cli.results import finish, finish_matrix
    from decorbench.comparing.gate import Baseline
    from decorbench.judging.judges import load_judges
    from decorbench.plan.project import Project
    from decorbench.reporting.words import changed_verdicts
    from decorbench.runs.folder import RunFolder
    from decorbench.runs.rejudging import rejudge
    from decorbench.text import escape_controls

    whole = RunFolder(run if run.is_dir() else run.parent)
    judges = load_judges(Project.open(config).folders("judges"))
    pairs, matrix = rejudge(whole, judges, Baseline.load(baseline) if baseline else None)
    for folder, (earlier, report) in pairs.items():
        prefix = f"{folder.path.name}: " if matrix else ""
        for line in list(changed_verdicts(earlier, report)) or ["No verdict changed."]:
            click.echo(escape_controls(prefix + line), err=True)
        click.echo(f"The earlier verdicts are in {folder.path / 'earlier'}.", err=True)
    if matrix:
        finish_matrix(matrix, whole.path, just_ran=False)
    finish(pairs[whole][1], whole.path, just_ran=False)
