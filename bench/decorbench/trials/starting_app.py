"""The app that a task starts from: the scaffold, then the task's files, `setup` and rows.

It is built once for all trials, and cached.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from decorbench import records
from decorbench.cache import Entry, seal_of
from decorbench.databases.base import Row
from decorbench.databases.registry import installed_version, new_database, open_with_database
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.decor.emptied import emptied
from decorbench.errors import DecorError, InputError, error_line
from decorbench.paths import engine_digest
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.plan.task_files import Files, write_folder
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, probe_catalog, with_rows
from decorbench.probes.row_tests import with_rows_tried
from decorbench.schema.change.seeding import insert_row
from decorbench.schema.change.values import seeded_value
from decorbench.schema.comparison import ALL_ASKS, TablePair, compare
from decorbench.schema.shape import Schema, parents_first
from decorbench.schema.types import read_type

_FAULT = "This is a fault in the subject's set-up for the task, not a result."


@dataclass(frozen=True)
class StartingSchema:
    """What a starting app with rows builds."""

    #: The task's tables, with their rows.
    built: Built
    #: The tables that the framework has for itself.
    own: Schema


@dataclass(frozen=True)
class StartingApp:
    #: It is None if the task starts from the scaffold.
    files: Path | None = None
    #: The files of its database, and what that holds. They are None if it is empty.
    database: Path | None = None
    schema: StartingSchema | None = None
    #: Holding the cache entry stops other runs from removing the folders.
    entry: Entry | None = field(default=None, repr=False)


def starting_app(plan: Plan, task: Task, decor: Decor) -> StartingApp:
    if not (_files(plan, task) or task.start.setup or task.start.schema):
        return StartingApp()
    entry = Entry("starts", (plan.subject.name, task.name), start_key(plan, task, decor))
    folder = entry.fill(lambda draft: _build(plan, task, decor, draft), "The starting app")
    if task.start.schema is None:
        return StartingApp(folder / "app", entry=entry)
    schema = records.load(folder / "schema.json", StartingSchema)
    return StartingApp(folder / "app", folder / "database", schema, entry)


@contextmanager
def fresh_app(plan: Plan, task: Task, decor: Decor) -> Iterator[Copy]:
    """A copy of the decor that holds the task's starting app."""
    start = starting_app(plan, task, decor)
    with fresh_copy(emptied(decor) if task.start.is_empty else decor) as copy:
        if task.start.is_empty:
            copy.empty_app()
        if start.files:
            copy.replace_app(start.files)
        yield copy


def start_key(plan: Plan, task: Task, decor: Decor) -> object:
    """All that can change the starting app."""
    modes = [file.executable for file in _files(plan, task).values()]
    database = installed_version(plan.database)
    setting = database, plan.subject.materialise, plan.subject.ignore_tables, engine_digest()
    own = task.start, modes, task.asks, task.wanted
    return decor.folder.name, seal_of(decor.folder), setting, own


def _files(plan: Plan, task: Task) -> Files:
    return plan.found(task).start if task.start.files_digest else {}


def _build(plan: Plan, task: Task, decor: Decor, folder: Path) -> None:
    with fresh_copy(decor) as copy:
        try:
            write_folder(_files(plan, task), copy.app)
        except OSError as error:
            raise InputError(
                f"{plan.found(task).folder / 'start'} cannot be laid over the scaffold: "
                f"{error.strerror} at {Path(error.filename).relative_to(copy.app)}."
            ) from None
        if task.start.setup:
            _set_up(plan, task, copy)
        if task.start.schema:
            _build_database(plan, task, task.start.schema, copy, folder)
        # What `materialise` wrote is kept, since a user's app has the migrations that it applied.
        copy.save_app(folder / "app")


def _set_up(plan: Plan, task: Task, copy: Copy) -> None:
    with open_with_database(copy.sandbox_spec, plan.database) as sandbox:
        for command in task.start.setup:
            script = sandbox.provide("setup.sh", command)
            ran = sandbox.run(f"bash {script}", seconds=plan.budget.command_seconds, step=command)
            # The commands that build a starting schema may be the subject's, and not the task's.
            if not ran.ok and task.start.schema:
                raise DecorError(f"the set-up of {task.name} failed. {_FAULT}\nIt {ran.describe()}")
            if not ran.ok:
                file = plan.found(task).folder / "task.toml"
                raise InputError(f"{file}: setup: `{command}` {ran.describe()}")


def _build_database(plan: Plan, task: Task, wanted: Schema, copy: Copy, folder: Path) -> None:
    with new_database(plan.database) as database:
        with database.open(copy.sandbox_spec) as sandbox:
            app, seconds = App.of(sandbox, plan), plan.budget.command_seconds
            built = probe_catalog(app, plan.subject.ignore_tables, seconds=seconds)
            for other in (wanted, task.wanted):
                built = with_rows_tried(app, built, other, task.asks)
            schema = _require_schema(task, wanted, built)
            pairs = {pair.built: pair for pair in compare(wanted, schema).tables}
            _fill(app, task, pairs, schema)
            # The framework's own tables are left out, as they are from every later build.
            tables = {name: schema.tables[name] for name in pairs}
            own = {name: table for name, table in schema.tables.items() if name not in tables}
            built = with_rows(app, Built(replace(schema, tables=tables)), tables)
            database.stop(sandbox)
        database.save_as(folder / "database")
    records.save(folder / "schema.json", StartingSchema(built, Schema(plan.database, own)))


def _require_schema(task: Task, wanted: Schema, built: Built) -> Schema:
    if built.schema is None:
        raise DecorError(f"the starting app of {task.name} does not build. {_FAULT}\n{built.error}")
    comparison = compare(wanted, built.schema)
    absent = (found for found in comparison.gaps(ALL_ASKS) if found.absent)
    differences = list(dict.fromkeys((*absent, *comparison.gaps(task.asks))))
    if differences:
        listed = "".join(f"\n  {found}" for found in differences[:10])
        raise DecorError(
            f"the starting app of {task.name} does not have its schema. {_FAULT}{listed}"
        )
    return built.schema


def _fill(app: App, task: Task, pairs: dict[str, TablePair], built: Schema) -> None:
    for name, _ in parents_first({name: built.tables[name] for name in pairs}):
        for number, row in enumerate(task.start.rows[pairs[name].wanted]):
            values = _as_built(row, number, pairs[name], built)
            result = insert_row(app.database, app.sandbox, name, built.tables[name], values)
            if not result.ok:
                raise DecorError(
                    f"the starting app of {task.name} does not take the task's rows. {_FAULT}\n"
                    f"  {name}: {error_line(result.output)}"
                )


def _as_built(row: Row, number: int, pair: TablePair, built: Schema) -> Row:
    """Where names are not asked, the app may have other names, and columns of its own."""
    values = {
        column.name: seeded_value(read_type(column.type, built.dialect), number, position)
        for position, column in enumerate(built.tables[pair.built].columns)
        if not (column.nullable or column.has_default)
    }
    for column in pair.columns:
        value = row[column.wanted.name]
        is_bare_uuid = column.built.type.lower() == "char(32)" and isinstance(value, str)
        values[column.built.name] = value.replace("-", "") if is_bare_uuid else value
    return values
