"""A change task's starting app, and its database with the task's rows. Both are built once."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from decorbench import records
from decorbench.cache import Entry, seal_of
from decorbench.databases.base import Row
from decorbench.databases.registry import new_database, open_with_database
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import DecorError, error_line
from decorbench.paths import engine_digest
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, probe_catalog, with_rows
from decorbench.schema.change.shape import Change
from decorbench.schema.change.values import seeded_value
from decorbench.schema.comparison import ASK_OF, TablePair, compare
from decorbench.schema.shape import Schema, parents_first
from decorbench.schema.types import read_type

_FAULT = "This is a fault in the subject's set-up for the task, not a result."


@dataclass(frozen=True)
class StartingState:
    app: Path
    #: The files of its database.
    database: Path
    built: Built
    #: The tables that the framework has for itself.
    own: Schema
    #: Holding the cache entry stops other runs from removing the folders.
    entry: Entry = field(repr=False)


def starting_state(plan: Plan, task: Task, decor: Decor) -> StartingState:
    subject = plan.subject
    setting = plan.database, subject.materialise, subject.ignore_tables, engine_digest()
    key = decor.folder.name, seal_of(decor.folder), setting, task.change, task.asks
    entry = Entry("starts", (subject.name, task.name), key)
    folder = entry.fill(lambda draft: _build(plan, task, decor, draft), "The starting app")
    built = records.load(folder / "built.json", Built)
    own = records.load(folder / "own.json", Schema)
    return StartingState(folder / "app", folder / "database", built, own, entry)


def starting_database(plan: Plan, task: Task, decor: Decor) -> Path | None:
    """The files of the database that the task starts from, or None if that is empty."""
    return starting_state(plan, task, decor).database if task.change else None


def _build(plan: Plan, task: Task, decor: Decor, folder: Path) -> None:
    assert task.change
    subject, seconds = plan.subject, plan.budget.command_seconds
    with fresh_copy(decor) as copy, new_database(plan.database) as database:
        _set_up(plan, task, task.change, copy)
        with database.open(copy.sandbox_spec) as sandbox:
            app = App(sandbox, plan.database, subject.materialise, subject.serve)
            built = probe_catalog(app, subject.ignore_tables, seconds=seconds)
            schema = _require_start(task, task.change, built)
            _fill(app, task, task.change, schema)
            # The framework's own tables are left out, as they are from every later build.
            tables = {name: schema.tables[name] for name in _paired(task.change, schema)}
            own = {n: table for n, table in schema.tables.items() if n not in tables}
            built = with_rows(app, Built(replace(schema, tables=tables)), tables)
            database.stop(sandbox)
        database.save_as(folder / "database")
        # What `materialise` wrote is kept, since a user's app has the migrations that it applied.
        copy.save_app(folder / "app")
    records.save(folder / "built.json", built)
    records.save(folder / "own.json", Schema(plan.database, own))


def _set_up(plan: Plan, task: Task, change: Change, copy: Copy) -> None:
    with open_with_database(copy.sandbox_spec, plan.database) as sandbox:
        for command in change.setup:
            script = sandbox.provide("setup.sh", command)
            result = sandbox.run(
                f"bash {script}", seconds=plan.budget.command_seconds, step=command
            )
            if not result.ok:
                raise DecorError(
                    f"the set-up of {task.name} failed. {_FAULT}\nIt {result.describe()}"
                )


def _require_start(task: Task, change: Change, built: Built) -> Schema:
    if built.schema is None:
        raise DecorError(f"the starting app of {task.name} does not build. {_FAULT}\n{built.error}")
    differences = [
        found
        for found in compare(change.before, built.schema).differences
        if ASK_OF[found.feature] in task.asks or found.absent
        if not found.absent or found.feature in ("table_name", "column_name")
    ]
    if differences:
        listed = "".join(f"\n  {found}" for found in differences[:10])
        raise DecorError(
            f"the starting app of {task.name} does not have its schema. {_FAULT}{listed}"
        )
    return built.schema


def _paired(change: Change, built: Schema) -> dict[str, TablePair]:
    return {pair.built: pair for pair in compare(change.before, built).tables}


def _fill(app: App, task: Task, change: Change, built: Schema) -> None:
    pairs = _paired(change, built)
    for name, _ in parents_first({name: built.tables[name] for name in pairs}):
        for number, row in enumerate(change.rows_before[pairs[name].wanted]):
            values = _as_built(row, number, pairs[name], built)
            result = app.run(app.database.insert_command(name, values))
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
