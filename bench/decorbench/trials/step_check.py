"""Builds the app after each step of the paced loop, and can put back the last one that was kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from decorbench.agents.agent import TableState
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.faults import undisturbed
from decorbench.globs import matcher
from decorbench.ledger.events import DependenciesChanged, Effect, StepChecked
from decorbench.ledger.files import Changes, Tree
from decorbench.ledger.restoring import changed_files, undo
from decorbench.log import timed
from decorbench.paths import scratch
from decorbench.probes.catalog import Built
from decorbench.sandbox.mirror import mirror
from decorbench.schema.comparison import ASK_OF, compare, facts_asked, facts_held
from decorbench.schema.prompt import type_text
from decorbench.schema.shape import Schema
from decorbench.trials.agent_sandbox import AgentSandbox
from decorbench.trials.control import control_of
from decorbench.trials.rebuilder import AppRebuilder
from decorbench.trials.spec import TrialSpec


@dataclass(frozen=True)
class _Version:
    tree: Tree
    #: What successful calls had written among the dependencies.
    dependencies: Changes
    built: Built
    #: How many changes to the dependencies the log held.
    dependency_changes: int


class AppStepChecker:
    """The agent's `StepChecker`. It builds in another copy of the decor, on the bench's time."""

    def __init__(self, trial: TrialSpec, copy: Copy, sandbox: AgentSandbox, folder: Path) -> None:
        self._trial = trial
        self._copy = copy
        self._sandbox = sandbox
        self._ledger = sandbox.ledger
        self._tables = trial.task.prompt.tables
        self._saved_database = folder
        self._seconds = 0.0

    def begin(self) -> None:
        with self._between_sandboxes():
            self._kept = self._latest = self._build()
            mirror(self._sandbox.database.folder, self._saved_database)

    def check(self) -> bool:
        self._sandbox.log_changes()
        files = changed_files(self._latest.tree, self._ledger.tree)
        if not files and self._latest.dependency_changes == self._dependency_changes:
            return False
        with self._between_sandboxes(), timed("the check of a step"):
            self._latest = self._build()
        return True

    @property
    def effect(self) -> Effect | None:
        return None if self._latest is self._kept else self._effect

    def table(self, part: int) -> TableState:
        name, task = self._tables[part], self._trial.task
        comparison = compare(task.wanted, self._schema(self._latest))
        columns = {column.name: column for column in task.wanted.tables[name].columns}
        dialects = task.wanted.dialect, self._trial.plan.database
        differences = (
            # The model is told of a type in the words of its prompt.
            replace(found, wanted_value=type_text(columns[found.columns[0]], *dialects))
            if found.feature in ("type", "length") and found.wanted_value
            else found
            for found in comparison.differences
            if found.table == name and ASK_OF[found.feature] in task.asks
            if not found.absent or found.feature == "column_name"
        )
        # A table that is to be changed is there from the start.
        has_begun = not task.start.schema or self._latest.tree != self._ledger.scaffold
        return TableState(
            has_begun and any(pair.wanted == name for pair in comparison.tables),
            tuple(columns),
            tuple(differences),
            self._latest.built.error,
        )

    def starting_inputs(self, part: int) -> list[str]:
        task, store = self._trial.task, self._trial.folder.store
        columns = [c.name.lower().encode() for c in task.wanted.tables[self._tables[part]].columns]
        is_input = matcher(self._trial.plan.subject.inputs if task.start.schema else ())
        files = self._ledger.scaffold.items()
        texts = (
            (p, store.get(entry).lower()) for p, entry in files if entry.is_file and is_input(p)
        )
        return [path for path, text in texts if sum(c in text for c in columns) > len(columns) / 2]

    def keep(self, *, is_correction: bool) -> None:
        with self._between_sandboxes():
            mirror(self._sandbox.database.folder, self._saved_database)
        self._record(is_correction=is_correction, undone=False)
        self._kept = self._latest

    def undo(self, *, is_correction: bool) -> None:
        ledger, kept = self._ledger, self._kept
        with self._between_sandboxes():
            changed = sorted({path for path, _ in kept.tree.items() ^ ledger.tree.items()})
            undo(changed, kept.tree, self._copy.app, self._trial.folder.store)
            ledger.dependencies.go_back_to(kept.dependencies)
            mirror(self._saved_database, self._sandbox.database.folder)
            self._record(is_correction=is_correction, undone=True)
            ledger.record_undo(changed, kept.tree)
        self._kept = self._latest = replace(kept, dependency_changes=self._dependency_changes)

    @property
    def _effect(self) -> Effect:
        if self._latest.built.error and not self._kept.built.error:
            return "broken"
        before, after = self._nearness(self._kept), self._nearness(self._latest)
        return "nearer" if after > before else "further" if after < before else "same"

    def _nearness(self, version: _Version) -> tuple[int, int]:
        """The facts that hold, and then the fewest extras, since all extra columns are one fact."""
        task, schema = self._trial.task, self._schema(version)
        comparison = compare(task.wanted, schema)
        asked = facts_asked(task.wanted, task.asks, schema.dialect)
        held = facts_held({*asked, *task.facts(schema.dialect)}, comparison)
        unwanted = (found for found in comparison.differences if found.wanted_value is None)
        extra = sum(ASK_OF[found.feature] in task.asks for found in unwanted)
        return len(held), -extra

    def _schema(self, version: _Version) -> Schema:
        return version.built.schema or Schema(self._trial.plan.database, {})

    @property
    def _dependency_changes(self) -> int:
        return sum(isinstance(event, DependenciesChanged) for event in self._ledger.log.events)

    def _build(self) -> _Version:
        trial, dependencies, tree = self._trial, self._ledger.dependencies, dict(self._ledger.tree)
        control = control_of(trial.plan, trial.task, trial.decor)
        if tree == self._ledger.scaffold and not dependencies.kept:
            return _Version(tree, {}, control.built, self._dependency_changes)

        def build() -> Built:
            with fresh_copy(trial.decor) as copy:
                dependencies.write_kept(copy)
                return AppRebuilder(trial.plan, trial.task, copy, trial.folder.store).build(tree)

        return _Version(tree, dependencies.kept, undisturbed(build), self._dependency_changes)

    @contextmanager
    def _between_sandboxes(self) -> Iterator[None]:
        began = self._ledger.log.seconds
        with self._sandbox.closed():
            yield
        seconds = self._ledger.log.seconds - began
        self._sandbox.shell.exclude_time(seconds)
        self._seconds += seconds

    def _record(self, *, is_correction: bool, undone: bool) -> None:
        seconds, self._seconds = round(self._seconds, 3), 0.0
        error = self._latest.built.error
        self._ledger.log.add(StepChecked(seconds, self._effect, is_correction, undone, error))


@contextmanager
def step_checker(
    trial: TrialSpec, copy: Copy, sandbox: AgentSandbox
) -> Iterator[AppStepChecker | None]:
    """It is None unless the prompt gives the tables, since the differences would give them away."""
    if not trial.task.prompt.parts:
        yield None
        return
    with scratch() as folder:
        yield AppStepChecker(trial, copy, sandbox, folder)
