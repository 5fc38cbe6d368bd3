"""A feature task's starting app: the scaffold, then its start/ folder, then its `setup`."""

from pathlib import Path

from decorbench.cache import Entry, seal_of
from decorbench.databases.registry import open_with_database
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import InputError
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.plan.task_files import write_folder


def write_starting_app(plan: Plan, task: Task, copy: Copy) -> None:
    """Turn a fresh copy's scaffold into the starting app, which is built once for all trials."""
    if task.feature and (task.feature.setup or plan.found(task).start):
        entry = Entry("starts", (plan.subject.name, task.name), start_key(plan, task, copy.decor))
        built = entry.fill(
            lambda folder: _build(plan, task, copy.decor, folder / "app"), "The starting app"
        )
        copy.replace_app(built / "app")


def start_key(plan: Plan, task: Task, decor: Decor) -> object:
    assert task.feature
    scaffold = decor.folder.name, seal_of(decor.folder)
    modes = [file.executable for file in plan.found(task).start.values()]
    return scaffold, plan.database, task.feature.start_digest, modes, task.feature.setup


def _build(plan: Plan, task: Task, decor: Decor, target: Path) -> None:
    assert task.feature
    found = plan.found(task)
    with fresh_copy(decor) as copy:
        try:
            write_folder(found.start, copy.app)
        except OSError as error:
            raise InputError(
                f"{found.folder / 'start'} cannot be laid over the scaffold: {error.strerror} "
                f"at {Path(error.filename).relative_to(copy.app)}."
            ) from None
        if task.feature.setup:
            _set_up(plan, task, copy)
        copy.save_app(target)


def _set_up(plan: Plan, task: Task, copy: Copy) -> None:
    assert task.feature
    with open_with_database(copy.sandbox_spec, plan.database) as sandbox:
        for command in task.feature.setup:
            given = sandbox.provide("setup.sh", command)
            result = sandbox.run(f"bash {given}", seconds=plan.budget.command_seconds, step=command)
            if not result.ok:
                file = plan.found(task).folder / "task.toml"
                raise InputError(f"{file}: setup: `{command}` {result.describe()}")
