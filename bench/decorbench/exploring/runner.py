"""Runs several experiments at once, each in a sandbox with a fresh app and an empty database."""

import os
import re
import shlex
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from decorbench.databases.base import DatabaseLostError
from decorbench.databases.registry import open_with_database
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.exploring.experiments import Ending, Experiment, Outcome
from decorbench.faults import undisturbed
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.snapshots import Snapshotter
from decorbench.paths import scratch
from decorbench.plan.plan import Plan
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, is_ignored
from decorbench.probes.row_tests import with_rows_tried
from decorbench.records import digest
from decorbench.sandbox.sandbox import Result
from decorbench.schema.catalog import read_catalog
from decorbench.schema.shape import Schema
from decorbench.trials.control import untouched_app

#: A generator's call that takes longer than this hangs, whatever the budget allows an agent.
_CALL_SECONDS = 60
_MOST_AT_ONCE = 4
_NOTHING_WRITTEN = digest([], [])
#: A time or a random id. A shorter number may be a length or a default, and so must count.
_STAMP = re.compile(rb"\d[\dT_:. -]{8,}\d|(?=[a-f-]*\d)[0-9a-f-]{8,}")


@dataclass
class _Shared:
    plan: Plan
    decor: Decor
    store: Store
    #: What each set of written files built, so that no app is built twice.
    built: dict[str, Outcome]
    is_stopped: threading.Event


class SandboxRunner:
    def __init__(self, shared: _Shared, pool: ThreadPoolExecutor) -> None:
        self._shared, self._pool = shared, pool
        self._local = threading.local()
        self.workers: list[_Worker] = []

    def __call__(self, experiments: Sequence[Experiment]) -> list[Outcome]:
        return list(self._pool.map(lambda e: undisturbed(lambda: self._worker.run(e)), experiments))

    def ask(self, commands: Iterable[str]) -> list[Result | None]:
        """Run commands that are only to print. One that wrote a file or did not end gives None."""
        return list(self._pool.map(lambda c: undisturbed(lambda: self._worker.ask(c)), commands))

    @property
    def _worker(self) -> "_Worker":
        # A sandbox dies with the thread that opened it, so each thread has its own.
        if not hasattr(self._local, "worker"):
            self._local.worker = _Worker(self._shared)
            self.workers.append(self._local.worker)
        worker: _Worker = self._local.worker
        return worker


@contextmanager
def open_runner(plan: Plan, decor: Decor) -> Iterator[SandboxRunner]:
    untouched_app(plan, decor)  # so that the threads find it in the cache
    count = min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE)
    with scratch() as folder, ThreadPoolExecutor(count) as pool, ExitStack() as stack:
        shared = _Shared(plan, decor, Store(folder), {}, threading.Event())
        runner = SandboxRunner(shared, pool)
        try:
            yield runner
        finally:
            shared.is_stopped.set()
            for worker in runner.workers:
                stack.callback(worker.close)


class _Worker:
    """One copy of the app. Its sandbox stays open for as long as nothing in it has changed."""

    def __init__(self, shared: _Shared) -> None:
        self._shared, self._plan = shared, shared.plan
        self._lock = threading.Lock()
        self._held, self._open = ExitStack(), ExitStack()
        self._copy = self._held.enter_context(fresh_copy(shared.decor))
        self._snapshotter = Snapshotter(self._copy.app, shared.store)
        self._scaffold = self._look()
        self._app: App | None = None
        #: Whether a build has filled the database, or a call is still running.
        self._is_spent = False
        before = untouched_app(self._plan, shared.decor).schema
        self._tables_before = set(before.tables if before else ())

    def close(self) -> None:
        with self._lock, self._held:
            self._open.close()

    def ask(self, command: str) -> Result | None:
        with self._app_with(self._scaffold) as app:
            result = self._call(app, command)
            wrote = self._hash(self._look(), self._scaffold) != _NOTHING_WRITTEN
            return result if result.ending == "exited" and not wrote else None

    def run(self, experiment: Experiment) -> Outcome:
        tree = experiment.after.tree if experiment.after else self._scaffold
        with self._app_with(tree) as app:
            for call in experiment.calls:
                result, before, tree = self._call(app, call), tree, self._look()
                if not result.ok or self._hash(tree, before) == _NOTHING_WRITTEN:
                    endings: dict[str, Ending] = {"exited": "refused", "question": "asked"}
                    return Outcome(endings.get(result.ending, "hung"), result.output)
            outcome = Outcome("written", result.output, {}, self._hash(tree, self._scaffold), tree)
            if not experiment.is_built:
                return outcome
            if (key := digest(outcome.written, experiment.task)) not in self._shared.built:
                self._shared.built[key] = self._build(app, experiment, outcome)
            return replace(self._shared.built[key], tree=tree)

    @contextmanager
    def _app_with(self, tree: Tree) -> Iterator[App]:
        with self._lock:
            if self._shared.is_stopped.is_set():
                raise KeyboardInterrupt
            app, self._app = self._app, None
            if app is None or not app.sandbox.is_alive or self._look() != tree:
                self._open.close()
                self._copy.empty_app()
                self._shared.store.write_tree(tree, self._copy.app)
                opening = open_with_database(self._copy.sandbox_spec, self._plan.database)
                app = App.of(self._open.enter_context(opening), self._plan)
            self._is_spent = False
            yield app
            self._app = None if self._is_spent else app

    def _call(self, app: App, command: str) -> Result:
        """It runs on a terminal, as an agent's call does, so that a question shows."""
        app.sandbox.start(f"bash -c {shlex.quote(command)}", keep=200_000, step=command)
        seconds = min(self._plan.budget.command_seconds, _CALL_SECONDS)
        result = app.sandbox.wait(seconds, until=self._shared.is_stopped.is_set)
        self._is_spent |= result.ending != "exited"
        return result

    def _build(self, app: App, experiment: Experiment, outcome: Outcome) -> Outcome:
        self._is_spent = True
        if failure := app.watch_build(seconds=self._plan.budget.command_seconds).failure:
            ending: Ending = "hung" if failure.was_cut_short else "broken_app"
            return replace(outcome, ending=ending, output=failure.output)
        try:
            tables = read_catalog(app.sandbox, app.engine).tables
        except DatabaseLostError as lost:
            return replace(outcome, ending="broken_app", output=str(lost))
        ignored = self._plan.subject.ignore_tables
        new = {
            n: t
            for n, t in tables.items()
            if n not in self._tables_before and not is_ignored(n, ignored)
        }
        built = Schema(app.engine, new)
        if experiment.task:
            built = with_rows_tried(app, Built(built), *experiment.task).schema or built
        return replace(outcome, ending="built", tables=new, row_findings=built.row_findings)

    def _look(self) -> Tree:
        self._snapshotter.scan()
        return self._snapshotter.tree

    def _hash(self, tree: Tree, before: Tree) -> str:
        """A hash of the files that differ from `before`."""
        files = [
            _STAMP.sub(b"", os.fsencode(path) + b"\0" + self._shared.store.get(entry)).hex()
            for path, entry in sorted(tree.items())
            if entry != before.get(path) and entry.kind != "folder"
        ]
        return digest(files, sorted(before.keys() - tree.keys()))
