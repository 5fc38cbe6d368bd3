from pathlib import Path

import click

from decorbench.cli import options


@click.command("merge")
@click.argument(
    "shards",
    nargs=-1,
    required=True,
    metavar="RUN...",
    type=click.Path(exists=True, path_type=Path),
)
@options.config
@options.baseline
@options.out
def command(
    shards: tuple[Path, ...], config: Path | None, baseline: Path | None, out: Path | None
) -> None:
    """Join all the shards of a run, and gate it as a whole."""
    from decorbench.cli.results import finish
    from decorbench.comparing.gate import Baseline
    from decorbench.kinds.judges import load_judges
    from decorbench.plan.project import Project
    from decorbench.runs.folder import RunFolder
    from decorbench.runs.merging import merge

    project = Project.open(config)
    judges = load_judges(project.folders("judges"))
    held_to = Baseline.load(baseline) if baseline else None
    folders = [RunFolder(path if path.is_dir() else path.parent) for path in shards]
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise click.UsageError(f"{out} already exists, and is never overwritten.")
    whole = RunFolder.create_under(project.runs_folder, out)
    finish(merge(folders, whole, judges, held_to).overall, whole.path)
