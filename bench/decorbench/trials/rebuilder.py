"""Puts a version of the app back on a copy of the decor, and probes it in a new sandbox."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, TypeVarTuple, cast

from decorbench.databases.registry import open_with_database
from decorbench.decor.copies import Copy
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.mcp_calls import provide_relay
from decorbench.output_log import log_heading
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, probe_catalog, with_rows
from decorbench.probes.migrations import probe_drift, probe_rollback
from decorbench.probes.round_trip import probe_round_trips
from decorbench.probes.row_tests import with_rows_tried
from decorbench.probes.suite import Suite, build_and_test
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.shape import Schema
from decorbench.trials.control import control_of
from decorbench.trials.starting_app import starting_app

Seen = TypeVar("Seen")
Arguments = TypeVarTuple("Arguments")


@dataclass(frozen=True, eq=False)
class AppRebuilder:
    plan: Plan
    task: Task
    copy: Copy
    store: Store
    #: Whether to use an empty database even in a task that starts from one with rows.
    is_from_nothing: bool = False
    #: What the output log calls the apps that it opens.
    version_name: str = "The agent's app"
    #: The remembered results. `replace` starts without them, since its copy may differ.
    _seen: dict[Any, object] = field(default_factory=dict, init=False, repr=False)

    @property
    def test_command(self) -> str | None:
        return self.task.test or self.plan.subject.test

    @property
    def from_nothing(self) -> "AppRebuilder":
        return replace(self, is_from_nothing=True)

    @contextmanager
    def open(self, tree: Tree, *extra: SandboxSpec) -> Iterator[App]:
        log_heading(f"{self.version_name}, in a new sandbox")
        with self.copy.keeping([path for path in tree if tree[path].kind == "too large"]):
            self.copy.empty_app()
            self.store.write_tree(tree, self.copy.app)
        spec, rows = self.copy.sandbox_spec.plus(*extra), None
        if self.task.start.schema and not self.is_from_nothing:
            rows = starting_app(self.plan, self.task, self.copy.decor).database
        with open_with_database(spec, self.plan.database, rows) as sandbox:
            provide_relay(sandbox)  # with which a call of an MCP tool is repeated
            yield App.of(sandbox, self.plan, self.task.wanted)

    def observe(
        self, tree: Tree, probe: Callable[[App, *Arguments], Seen], *arguments: *Arguments
    ) -> Seen:
        """What `probe(app, *arguments)` gives on this version. It is run once, and remembered."""
        key = frozenset(tree.items()), probe, arguments
        if key not in self._seen:
            with self.open(tree) as app:
                self._seen[key] = probe(app, *arguments)
        return cast(Seen, self._seen[key])

    def build(self, tree: Tree, *, try_models: bool = False) -> Built:
        return self.observe(tree, self._build, try_models)

    def build_fresh(self, tree: Tree) -> Built:
        """Build on an empty database, where no row is in the way of the subject's `rollback`."""
        fresh = self.from_nothing
        if self.plan.subject.rollback:
            return fresh.observe(tree, fresh._build_and_roll_back)
        return fresh.build(tree)

    def run_tests(self, tree: Tree, seconds: float | None = None) -> Suite:
        assert self.test_command
        limit = seconds or self.plan.budget.command_seconds
        return self.observe(tree, build_and_test, self.test_command, limit)

    def _build(self, app: App, try_models: bool) -> Built:
        """Build the app and read its schema.

        A table that is as the untouched app has it is left out, unless the task names it, so that
        it is never taken for a renamed table.
        """
        subject, seconds = self.plan.subject, self.plan.budget.command_seconds
        built, before = probe_catalog(app, subject.ignore_tables, seconds=seconds), self.task.start
        if built.schema is not None:
            own = control_of(self.plan, self.task, self.copy.decor).tables
            named = {*self.task.wanted.tables, *(before.schema.tables if before.schema else ())}
            tables = {n: t for n, t in built.schema.tables.items() if own.get(n) != t or n in named}
            built = replace(built, schema=replace(built.schema, tables=tables))
            if before.schema and not self.is_from_nothing:
                built = with_rows(app, built, tables)
            built = with_rows_tried(app, built, self.task.wanted, self.task.asks)
        if try_models and subject.drift:
            drift = probe_drift(app, subject.drift, seconds=seconds) if built.schema else ()
            built = replace(built, drift=drift)
        if try_models and subject.write_and_read:
            trips = probe_round_trips(app, subject.write_and_read, built.schema, seconds=seconds)
            built = replace(built, round_trips=trips)
        return built

    def _build_and_roll_back(self, app: App) -> Built:
        subject, built = self.plan.subject, self._build(app, try_models=False)
        if built.schema is None:
            return replace(built, rollback=("a database cannot be built from nothing",))
        control = control_of(self.plan, self.task, self.copy.decor)
        start = Schema(app.engine, control.tables | (control.built.schema or built.schema).tables)
        seconds = self.plan.budget.command_seconds
        faults = probe_rollback(
            app, subject.rollback, start, subject.ignore_tables, seconds=seconds
        )
        return replace(built, rollback=faults)
