from pathlib import Path

import click

from decorbench.cli import options
from decorbench.cli.streams import echo


@click.command("list")
@options.config
@click.option("--clear-cache", is_flag=True, help="Empty the cache, but for the embedded model.")
@click.option("--with-model", is_flag=True, help="With --clear-cache, remove the model too.")
def command(config: Path | None, clear_cache: bool, with_model: bool) -> None:
    """Show the subjects, tasks, decors, workflows and judges, and the cache's size."""
    from rich.filesize import decimal

    from decorbench.onboarding import cache
    from decorbench.onboarding.inventory import inventory
    from decorbench.paths import cache_root
    from decorbench.plan.project import Project

    if with_model and not clear_cache:
        raise click.UsageError("--with-model goes with --clear-cache.")
    if clear_cache:
        cleared = cache.clear(with_model=with_model)
        echo(f"Removed {decimal(cleared.size)} from {cache_root()}.")
        if cleared.in_use:
            echo(f"Kept what a run is using ({cleared.in_use} of its entries).")
        if not with_model and (model := cache.sizes()["models"]):
            echo(f"Kept the model ({decimal(model)}); --with-model removes it too.")
        return
    sizes = cache.sizes()
    kinds = {k: f"{decimal(size):>9}  {cache.KINDS[k]}" for k, size in sizes.items() if size}
    heading = f"Cache: {decimal(sum(sizes.values()))} in {cache_root()}"
    sections = inventory(Project.open(config)) | {heading: kinds}
    width = max(len(name) for rows in sections.values() for name in rows)
    for title, rows in sections.items():
        lines = (f"  {name:{width}}  {text}".rstrip() for name, text in rows.items())
        echo("\n".join((title, *lines, "")))
    echo("`bench list --clear-cache` empties it, and keeps the model.")
