"""Puts a version of the app back on a copy of the decor, and probes it in a new sandbox."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from decorbench.databases.registry import open_with_database
from decorbench.decor.copies import Copy
from decorbench.ledger.files import Store, Tree
from decorbench.output_log import log_heading
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, probe_catalog, with_rows
from decorbench.probes.round_trip import probe_round_trips
from decorbench.probes.suite import Suite, run_suite
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.shape import Table
from decorbench.trials.starting_state import starting_database


@dataclass(frozen=True)
class AppRebuilder:
    plan: Plan
    task: Task
    copy: Copy
    store: Store
    #: Whether to use an empty database even in a task that starts from one with rows.
    is_from_nothing: bool = False
    #: What the output log calls the apps that it opens.
    version_name: str = "The agent's app"

    @property
    def from_nothing(self) -> "AppRebuilder":
        return replace(self, is_from_nothing=True)

    @contextmanager
    def open(self, tree: Tree, *extra: SandboxSpec) -> Iterator[App]:
        plan, subject = self.plan, self.plan.subject
        log_heading(f"{self.version_name}, in a new sandbox")
        self.copy.empty_app()
        self.store.write_tree(tree, self.copy.app)
        spec = self.copy.sandbox_spec.plus(*extra)
        start = (
            None if self.is_from_nothing else starting_database(plan, self.task, self.copy.decor)
        )
        with open_with_database(spec, plan.database, start) as sandbox:
            yield App(
                sandbox,
                plan.database,
                subject.materialise,
                subject.serve,
                self.task.wanted,
                subject.sign_in,
            )

    def build(self, tree: Tree, own: Mapping[str, Table], *, try_models: bool = False) -> Built:
        """Build the app and read its schema.

        `own` has the untouched app's tables. One that is unchanged is left out, unless the task
        wants its name, so that it is never taken for a renamed table.
        """
        with self.open(tree) as app:
            seconds = self.plan.budget.command_seconds
            built = probe_catalog(app, self.plan.subject.ignore_tables, seconds=seconds)
            if built.schema is not None:
                change = self.task.change
                named = {*self.task.wanted.tables, *(change.before.tables if change else ())}
                tables = {
                    name: table
                    for name, table in built.schema.tables.items()
                    if own.get(name) != table or name in named
                }
                built = replace(built, schema=replace(built.schema, tables=tables))
                if change and not self.is_from_nothing:
                    built = with_rows(app, built, tables)
            if try_models and (command := self.plan.subject.write_and_read):
                trips = probe_round_trips(app, command, built.schema, seconds=seconds)
                built = replace(built, round_trips=trips)
            return built


def build_and_test(app: App, command: str, *, seconds: float) -> Suite:
    """Create the app's tables, then run its tests.

    A failed build is not reported, since it fails the tests that need its tables and no others.
    """
    app.build(seconds=seconds)
    return run_suite(app.sandbox, command, seconds=seconds)
