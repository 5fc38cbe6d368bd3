from pathlib import Path

import click

from decorbench.cli import options


@click.command("rejudge")
@options.run_folder
@options.config
@options.baseline
def command(run: Path, config: Path | None, baseline: Path | None) -> None:
    """Judge a run's stored evidence again, with today's judges."""
    from decorbench.cli.session import finish
    from decorbench.gating.gate import Baseline
    from decorbench.judging.judges import load_judges
    from decorbench.plan.project import Project
    from decorbench.reporting.words import changed_verdicts, inert
    from decorbench.runs.conclusion import rejudge
    from decorbench.runs.folder import RunFolder

    folder = RunFolder(run if run.is_dir() else run.parent)
    judges = load_judges(Project.open(config).folders("judges"))
    earlier, report = rejudge(folder, judges, Baseline.load(baseline) if baseline else None)
    for line in list(changed_verdicts(earlier, report)) or ["No verdict changed."]:
        click.echo(inert(line), err=True)
    click.echo(f"The earlier verdicts are in {folder.path / 'earlier'}.", err=True)
    finish(report, folder.path, just_ran=False)
