from pathlib import Path
from typing import Any

import click

from decorbench.cli import completion, options

_MOST_JOBS = 256


@click.command("run")
@options.decor
@options.config
@click.option(
    "--subject",
    "subjects",
    multiple=True,
    metavar="NAME",
    shell_complete=completion.subjects,
    help="The framework. Repeatable.  [default: bench.toml's, or else sequelize]",
)
@options.tasks
@click.option(
    "--agent",
    default="builtin",
    shell_complete=completion.agents,
    metavar="NAME",
    help="builtin (the default), reference, explorer, script:FILE, or an agent CLI such as codex.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="SPEC",
    shell_complete=completion.models,
    help="embedded (the default), gguf:PATH, openai:NAME or anthropic:NAME. Repeat it to see "
    "several side by side.",
)
@click.option(
    "--harness",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="Repeatable: pacing, must_correct, edit=whole|replace|hashline, verify, loop_detection, "
    "layout, time_warnings, effort=PLAN,BUILD,VERIFY.",
)
@click.option(
    "--workflow",
    "workflows",
    multiple=True,
    metavar="NAME|FILE",
    shell_complete=completion.workflows,
    help="direct (the default), plan, tests-first, roles or your own. Repeatable.",
)
@options.without
@options.no_guide
@options.no_explore
@options.database
@options.trials
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, _MOST_JOBS),
    metavar="N",
    help="Trials at once.  [default: what the cores and memory allow; 1 for a local model]",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster's workers."
)
@click.option("--shard", metavar="I/N", help="Run one Nth of the trials, for `bench merge`.")
@options.seed
@options.baseline
@click.option(
    "--versus",
    metavar="CHANGE",
    help="Run a second arm in turns with this one, and compare them: without=CHANNEL, "
    "decor=NAME, config=FILE, model=SPEC, harness=OPTION or workflow=NAME.",
)
@options.resume
@options.out
def command(
    config: Path | None,
    subjects: tuple[str, ...],
    agent: str,
    models: tuple[str, ...],
    workflows: tuple[str, ...],
    without: tuple[str, ...],
    no_guide: bool,
    no_explore: bool,
    jobs: int | None,
    scheduler: str | None,
    shard: str | None,
    baseline: Path | None,
    versus: str | None,
    resume: bool,
    out: Path | None,
    **flags: Any,
) -> None:
    """Give an agent a task in a fresh app, and count what it took."""
    from decorbench.agents.choose import choose_agent
    from decorbench.cli.results import finish_experiment, finish_run
    from decorbench.cli.screen import LiveProgress
    from decorbench.plan.plan import RunOptions
    from decorbench.plan.subject import channels_named
    from decorbench.runs.executors.base import ExecutorFactory
    from decorbench.runs.executors.local import LocalExecutorFactory
    from decorbench.runs.group import OutputOptions
    from decorbench.runs.matrix import MatrixOptions, plan_run
    from decorbench.runs.run import run_all
    from decorbench.runs.setting import Shard

    repeatable = {"--subject": subjects, "--model": models, "--workflow": workflows}
    _check_combination(repeatable, has_baseline=bool(baseline), has_versus=versus is not None)
    subject, workflow = (next(iter(names), None) for names in (subjects, workflows))
    taken_away = channels_named(without + ("guide",) * no_guide)
    chosen = RunOptions(subject=subject, workflow=workflow, without=taken_away, **flags)
    matrix = MatrixOptions(agent, subjects, models, workflows, versus, baseline)
    own_shard = None if shard is None else Shard.parse(shard)
    output = OutputOptions(
        out, resume, chosen.seed, chosen.trials, own_shard, explores=not no_explore
    )
    progress = LiveProgress()
    make_executor: ExecutorFactory
    if scheduler is None:
        spec = plan_run(config, chosen, matrix, choose_agent, progress)
        make_executor = LocalExecutorFactory(jobs or spec.jobs, progress)
    else:
        from decorbench.runs.executors.cluster.factory import ClusterExecutorFactory

        spec = plan_run(config, chosen, matrix, ClusterExecutorFactory.choose_agent, progress)
        make_executor = ClusterExecutorFactory(scheduler, jobs or spec.jobs, progress)
    result = run_all(spec, output, make_executor, progress)
    if spec.is_experiment and not output.shard:
        finish_experiment(result)
    else:
        finish_run(result)


def _check_combination(
    repeatable: dict[str, tuple[str, ...]], *, has_baseline: bool, has_versus: bool
) -> None:
    if has_baseline and has_versus:
        raise click.UsageError("--versus compares its own two arms, so it takes no --baseline.")
    for flag, names in repeatable.items():
        if names[1:] and (has_baseline or has_versus):
            raise click.UsageError(f"--baseline and --versus take one {flag}.")
        if len(set(names)) < len(names):
            raise click.UsageError(f"Give each {flag} once.")
