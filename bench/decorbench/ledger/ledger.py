"""Opens a sandbox on a copy of the decor, with its database up and the ledger watching."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from decorbench.databases.registry import open_with_database
from decorbench.decor.copies import Copy
from decorbench.ledger.dependencies import Dependencies
from decorbench.ledger.events import Began, FilesChanged, LimitReached, Log
from decorbench.ledger.files import Snapshotter, Store, Tree, applied
from decorbench.ledger.hooks import hook_sandbox_spec
from decorbench.ledger.observer import LedgerObserver, MissingGenerators
from decorbench.ledger.recorder import Recorder
from decorbench.ledger.sources import Sources
from decorbench.plan.plan import Plan
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.sandbox.watcher import watching

Opener = Callable[[SandboxSpec], AbstractContextManager[Sandbox]]


@dataclass(frozen=True)
class WatchedSandbox:
    sandbox: Sandbox
    recorder: Recorder
    observer: LedgerObserver


class TrialLedger:
    """One trial's ledger, which goes on from each of its sandboxes to the next."""

    def __init__(self, plan: Plan, copy: Copy, store: Store, log: Log) -> None:
        self.log = log
        self.missing_generators = MissingGenerators()
        self._plan = plan
        self._sources = Sources(copy.decor)
        self.dependencies = Dependencies(copy, store, log)
        self._snapshotter = Snapshotter(copy.app, store)
        self._snapshotter.look()
        log.add(Began(dict(self.tree)))

    @property
    def tree(self) -> Tree:
        """The app, as the last sandbox left it."""
        return self._snapshotter.tree

    @contextmanager
    def open(self, sandbox_spec: SandboxSpec, opener: Opener) -> Iterator[WatchedSandbox]:
        plan, log = self._plan, self.log
        with opener(sandbox_spec.plus(hook_sandbox_spec(plan.subject))) as sandbox:
            recorder = Recorder(sandbox, self._snapshotter, self.dependencies, log)
            observer = LedgerObserver(
                sandbox, plan, self._sources, recorder, log, self.missing_generators
            )
            with watching(sandbox, observer):
                yield WatchedSandbox(sandbox, recorder, observer)
            recorder.last_snapshot()  # nothing is left alive that could write after this
            for limit, allowed in sandbox.reached.items():
                log.add(LimitReached(limit, allowed))

    def forget(self, undone: Collection[str], before: Tree) -> None:
        """The bench has put these files back. Whatever else that changed is logged."""
        expected = applied(self.tree, {path: before.get(path) for path in undone})
        self._snapshotter.look()
        paths = sorted(expected.keys() | self.tree.keys())
        if rest := {p: self.tree.get(p) for p in paths if self.tree.get(p) != expected.get(p)}:
            self.log.add(FilesChanged(None, rest))


def open_ledger(
    plan: Plan, copy: Copy, store: Store, log: Log, *extra: SandboxSpec
) -> AbstractContextManager[WatchedSandbox]:
    """For work that needs one sandbox."""
    opener = partial(open_with_database, engine=plan.database)
    return TrialLedger(plan, copy, store, log).open(copy.sandbox_spec.plus(*extra), opener)
