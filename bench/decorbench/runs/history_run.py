"""`bench changes --run`: every step of a migrations folder as a task of one ordinary run."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from decorbench.agents.choose import choose_agent
from decorbench.comparing.gate import GateConfig
from decorbench.databases.base import Database
from decorbench.errors import InputError
from decorbench.kinds.change.writing import cached_task, task_name
from decorbench.paths import scratch
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Project
from decorbench.plan.task import FoundTask
from decorbench.progress import Progress
from decorbench.runs.conclusion import RunResult
from decorbench.runs.executors.local import LocalExecutorFactory
from decorbench.runs.group import OutputOptions
from decorbench.runs.matrix import MatrixOptions, plan_run
from decorbench.runs.run import run_all
from decorbench.schema.change.history import HistoryStep, read_history

_MOST_THREADS = 4


def run_history(
    folder: Path,
    database: Database,
    config: Path | None,
    subject: str | None,
    output: OutputOptions,
    progress: Progress,
) -> RunResult:
    """It runs on the history's own database, if the subject does."""
    project = Project.open(config)
    supported = project.subject(subject).subject.databases
    engine = database.name if database.name in supported else None
    history = read_history(folder, database)
    threads = project.config.run.jobs or min(os.cpu_count() or 1, _MOST_THREADS)
    with scratch() as written:
        write = partial(_task_or_reason, history, database, written)
        with (
            progress.task(f"Writing the tasks of {len(history)} steps", None),
            ThreadPoolExecutor(threads) as pool,
        ):
            found = list(zip(history, pool.map(write, range(len(history))), strict=True))
        left_out = {step.name: why for step, why in found if isinstance(why, str)}
        tasks = tuple(task for _, task in found if isinstance(task, FoundTask))
        if not tasks:
            reasons = "".join(f"\n  {name}: {why}" for name, why in left_out.items())
            raise InputError(f"no step of {folder} can be a task.{reasons}")
        options = RunOptions(subject=subject, loaded_tasks=tasks, database=engine, trials=1)
        spec = plan_run(config, options, MatrixOptions("reference"), choose_agent, progress)
        [cell] = spec.cells
        # The project's gate was set for its own tasks, so it does not apply.
        cell = replace(cell, plan=replace(cell.plan, steps_left_out=left_out), gate=GateConfig())
        executor = LocalExecutorFactory(spec.jobs, progress)
        return run_all(replace(spec, cells=[cell]), output, executor, progress)


def _task_or_reason(
    history: list[HistoryStep], database: Database, folder: Path, place: int
) -> FoundTask | str:
    step = history[place]
    try:
        return step.why_no_task or cached_task(history, place, database, folder / task_name(step))
    except InputError as error:
        return str(error)
