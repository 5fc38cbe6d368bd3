"""`bench changes`: lists the steps of a migrations folder, writes one as a task, or runs all."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from decorbench.cli import options
from decorbench.cli.streams import echo
from decorbench.text import counted, some

if TYPE_CHECKING:
    from decorbench.databases.base import Database
    from decorbench.schema.change.history import HistoryStep


@click.command("changes")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--dialect", type=options.DatabaseChoice(), required=True, help="The SQL's dialect.")
@click.option("--write", "step", metavar="STEP", help="Write this step as a change task.")
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The task's folder. [default: tasks/STEP]",
)
@click.option("--run", is_flag=True, help="Run every step, with the subject's reference.")
@options.subject
@options.config
@options.no_explore
@options.resume
@options.out
def command(
    folder: Path,
    dialect: str,
    step: str | None,
    to: Path | None,
    run: bool,
    subject: str | None,
    config: Path | None,
    no_explore: bool,
    resume: bool,
    out: Path | None,
) -> None:
    """List a migrations folder's steps, write one as a task, or run them all."""
    from decorbench.databases.registry import DATABASES
    from decorbench.schema.change.history import read_history

    if run and (step or to):
        raise click.UsageError("--run takes every step, so it goes without --write and --to.")
    if not run and (subject or config or no_explore or resume or out):
        raise click.UsageError("--subject, --config, --no-explore, --resume and --out need --run.")
    if run:
        from decorbench.cli.results import finish_run
        from decorbench.cli.screen import LiveProgress
        from decorbench.runs.group import OutputOptions
        from decorbench.runs.history_run import run_history

        output = OutputOptions(out, resume, explores=not no_explore)
        finish_run(run_history(folder, DATABASES[dialect], config, subject, output, LiveProgress()))
    history = read_history(folder, DATABASES[dialect])
    if step is None:
        echo("\n".join(_listing(history)))
    else:
        _write(history, step, DATABASES[dialect], to)


def _write(
    history: Sequence["HistoryStep"], step: str, database: "Database", to: Path | None
) -> None:
    from decorbench.kinds.change.task import ChangeTask
    from decorbench.kinds.change.writing import find_step, task_name, write_task

    place = find_step(history, step)
    to = to or Path("tasks", task_name(history[place]))
    task = ChangeTask.of(write_task(history, place, database, to).task)
    echo(f"Wrote {to}. Its prompt is:\n\n{task.prompt.text}")
    if not any(task.change.rows_before.values()):
        echo(f"Its tables are empty, so it cannot show a loss of rows. {to}/task.toml says why.")
    for name, table in task.change.tables.items():
        if table.unstated or table.has_other_rows:
            what = f"the values of {', '.join(table.unstated)}" if table.unstated else "the rows"
            echo(f"This cannot say how {what} in {name} are computed. Say it in {to}/prompt.md.")
    echo(f"Next, run it with `bench run --task {to}`.")


def _listing(history: Sequence["HistoryStep"]) -> Iterator[str]:
    usable = [step for step in history if not step.why_no_task]
    for kind in sorted({kind for step in usable for kind in step.kinds}):
        yield kind.capitalize().replace("not null", "NOT NULL")
        yield from (f"  {s.name}: {some(s.kinds[kind], 3)}" for s in usable if kind in s.kinds)
    if left_out := [step for step in history if step.why_no_task]:
        yield "Left out"
        yield from (f"  {step.name}: {step.why_no_task}" for step in left_out)
    yield f"\n{len(usable)} of {counted(len(history), 'step')} can be a task."
    yield "Add --write STEP for one, or --run for all."
