import sys
from pathlib import Path
from typing import Any

import click

from decorbench.cli import completion, options
from decorbench.cli.streams import echo
from decorbench.linux import require_linux


@click.command("table")
@options.config
@click.option(
    "--subject",
    "subjects",
    multiple=True,
    metavar="NAME",
    shell_complete=completion.subjects,
    help="One more framework, beside the shipped ones. Repeatable.",
)
@click.option("--only", is_flag=True, help="Leave out the shipped subjects that are not named.")
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME|DIR",
    shell_complete=completion.tasks,
    help="Repeatable.  [default: the shipped schema and change tasks]",
)
@click.option(
    "--agent",
    type=click.Choice(["builtin", "reference"], case_sensitive=False),
    default="builtin",
    help="With reference, only the scripts run, and no model.",
)
@click.option(
    "--model", metavar="SPEC", shell_complete=completion.models, help="[default: embedded]"
)
@options.database
@options.trials
@options.seed
@options.no_explore
@options.resume
@options.out
@click.option(
    "--from",
    "stored",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="RUN",
    help="Run nothing: draw the table of a stored run.",
)
def command(
    config: Path | None,
    subjects: tuple[str, ...],
    only: bool,
    agent: str,
    model: str | None,
    no_explore: bool,
    resume: bool,
    out: Path | None,
    stored: Path | None,
    **flags: Any,
) -> None:
    """Measure many frameworks, and draw what each one's generators can do."""
    from decorbench.cli.results import exit_if_interrupted, write_file
    from decorbench.cli.screen import LiveProgress, show
    from decorbench.frameworks.document import table_document
    from decorbench.frameworks.runs import read_table, shipped_subjects, table_tasks
    from decorbench.plan.plan import RunOptions
    from decorbench.reporting.formats import FORMATS
    from decorbench.reporting.location import Location
    from decorbench.reporting.terminal import view

    if stored and any((config, subjects, only, model, no_explore, resume, out, *flags.values())):
        raise click.UsageError("--from reads a stored run, so it takes no other option.")
    if only and not subjects:
        raise click.UsageError("--only needs a --subject.")
    folder = stored
    if folder is None:
        require_linux("table")
        from decorbench.agents.choose import choose_agent
        from decorbench.runs.executors.local import LocalExecutorFactory
        from decorbench.runs.group import OutputOptions
        from decorbench.runs.matrix import MatrixOptions, plan_run
        from decorbench.runs.run import run_all

        names, progress = (*([] if only else shipped_subjects()), *subjects), LiveProgress()
        chosen = RunOptions(**flags)
        by_subject = table_tasks(config, chosen, names, needs_reference=agent == "reference")
        matrix = MatrixOptions(agent, names, [model] if model else (), chosen_tasks=by_subject)
        spec = plan_run(config, chosen, matrix, choose_agent, progress)
        output = OutputOptions(out, resume, chosen.seed, chosen.trials, explores=not no_explore)
        executor = LocalExecutorFactory(spec.jobs, progress)
        folder = run_all(spec, output, executor, progress).folder.path
    table, location = read_table(folder), Location.beside(folder)
    for name, file in (("html", "table.html"), ("markdown", "table.md")):
        if table.unread and (folder / file).exists():
            echo(f"{folder / file} is kept as it was, since a cell cannot be read.", err=True)
        else:
            write_file(folder / file, FORMATS[name].render(table_document(table, location)))
    show(view(document := table_document(table, location)))
    echo(f"The table, with each cell's evidence: {folder / 'table.html'}")
    if not stored:
        exit_if_interrupted(table.matrix.cause)
    sys.exit(document.exit)
