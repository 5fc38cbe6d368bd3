"""Opens a sandbox on a copy of the decor, with its database up and the ledger watching."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from decorbench.decor.copies import Copy
from decorbench.ledger.events import Log
from decorbench.ledger.files import Camera, Store
from decorbench.ledger.hooks import hook_walls
from decorbench.ledger.observer import LedgerObserver
from decorbench.ledger.recorder import Recorder
from decorbench.ledger.sources import Sources
from decorbench.plan.plan import Plan
from decorbench.sandbox.box import Sandbox
from decorbench.sandbox.database import open_with_database
from decorbench.sandbox.walls import Walls
from decorbench.sandbox.watcher import watching


@dataclass(frozen=True)
class Ledger:
    sandbox: Sandbox
    recorder: Recorder
    observer: LedgerObserver


@contextmanager
def open_ledger(plan: Plan, copy: Copy, store: Store, log: Log, *extra: Walls) -> Iterator[Ledger]:
    walls = copy.walls.plus(hook_walls(plan.subject), *extra)
    with open_with_database(walls, plan.database) as sandbox:
        recorder = Recorder(sandbox, Camera(copy.app, store), log)
        observer = LedgerObserver(sandbox, plan.subject, Sources(copy.decor), recorder, log)
        with watching(sandbox, observer):
            yield Ledger(sandbox, recorder, observer)
        recorder.snapshot()  # nothing is left alive that could write after this
