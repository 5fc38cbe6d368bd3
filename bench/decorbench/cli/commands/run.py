from pathlib import Path
from typing import Literal

import click

from decorbench.cli import options


@click.command("run")
@options.decor
@options.config
@options.subject
@options.tasks
@click.option(
    "--agent",
    default="builtin",
    metavar="NAME",
    help="builtin (the default), reference or script:FILE.",
)
@click.option("--model", metavar="SPEC", help="embedded (the default) or gguf:PATH.")
@options.no_guide
@options.database
@click.option(
    "--trials", type=click.IntRange(min=1), metavar="N", help="For each task.  [default: 1]"
)
@click.option("--seed", type=click.IntRange(0, 2**31), metavar="N", help="[default: a random one]")
@options.baseline
@click.option(
    "--versus",
    metavar="CHANGE",
    help="Run a second arm in turns with this one, and compare them: no-guide, config=FILE or "
    "model=SPEC.",
)
@options.out
def command(
    decor: str | None,
    config: Path | None,
    subject: str | None,
    tasks: tuple[str, ...],
    agent: str,
    model: str | None,
    no_guide: bool,
    database: Literal["postgres", "sqlite"] | None,
    trials: int | None,
    seed: int | None,
    baseline: Path | None,
    versus: str | None,
    out: Path | None,
) -> None:
    """Give an agent a task in a fresh app, and count what it took."""
    from decorbench.agents.choose import choose_agent
    from decorbench.cli.screen import LiveProgress
    from decorbench.cli.session import Session, finish, finish_experiment
    from decorbench.plan.plan import Choices
    from decorbench.runs.versus import Versus

    if baseline and versus is not None:
        raise click.UsageError("--versus compares its own two arms, so it takes no --baseline.")
    choices = Choices(decor, subject, tasks, database, not no_guide, trials, seed)
    session, progress = Session.open(config, choices), LiveProgress()
    chosen = choose_agent(agent, model, session.plan, progress)
    if versus is None:
        finish(*session.measure(chosen, out, progress, baseline))
    change = Versus.parse(versus)
    other = session.varied(change, choices)
    rival = choose_agent(agent, change.model or model, other.plan, progress)
    finish_experiment(session.measure_versus(chosen, other, rival, out, progress))
