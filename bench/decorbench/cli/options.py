"""The options that several commands share."""

from functools import cached_property
from pathlib import Path

import click

from decorbench.cli import completion


class DatabaseChoice(click.Choice[str]):
    """The registered engines. They are imported late, so that `bench --help` stays fast."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from decorbench.databases.registry import DATABASES

        return tuple(DATABASES)


config = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="[default: ./bench.toml, if any]",
)
decor = click.option(
    "--decor",
    metavar="NAME",
    shell_complete=completion.decors,
    help="The setting.  [default: installed]",
)
subject = click.option(
    "--subject",
    metavar="NAME",
    shell_complete=completion.subjects,
    help="The framework.  [default: bench.toml's, or else sequelize]",
)
tasks = click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME|DIR",
    shell_complete=completion.tasks,
    help="Repeatable.  [default: chinook-small]",
)
database = click.option(
    "--database",
    type=DatabaseChoice(),
    help="Each trial has one of its own.  [default: postgres]",
)
without = click.option(
    "--without",
    multiple=True,
    metavar="CHANNEL",
    shell_complete=lambda *_: ["guide", "skills", "mcp", "docs"],
    help="Take the subject's guide, skills, mcp or docs away. Repeatable.",
)
no_guide = click.option("--no-guide", is_flag=True, help="The same as --without guide.")
no_explore = click.option(
    "--no-explore", is_flag=True, help="Do not explore the generators to learn the causes of gaps."
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The run's folder.  [default: a new one in reports/runs/]",
)
trials = click.option(
    "--trials", type=click.IntRange(min=1), metavar="N", help="For each task.  [default: 1]"
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31), metavar="N", help="[default: a random one]"
)
resume = click.option(
    "--resume",
    is_flag=True,
    help="Go on with the run in --out, or else with the newest unfinished one.",
)
baseline = click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Exit 1 on a regression from this run's folder, report.json or baseline file.",
)
run_folder = click.argument("run", type=click.Path(exists=True, path_type=Path))
