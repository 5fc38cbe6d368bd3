"""A fresh app under the real ledger, with no agent: to see whether a generator's calls count."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.ledger.events import CallStarted, Log, open_log
from decorbench.ledger.files import Store
from decorbench.ledger.ledger import open_ledger
from decorbench.ledger.observer import LedgerObserver
from decorbench.paths import scratch
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Generator
from decorbench.sandbox.sandbox import Sandbox

#: What starts a file of the app, by its ending.
_INTERPRETERS = {
    **dict.fromkeys((".js", ".cjs", ".mjs"), "node"),
    **dict.fromkeys(
        (".ts", ".cts", ".mts"), "$(command -v tsx || command -v ts-node || echo node)"
    ),
    ".py": "python",
    ".sh": "bash",
    ".pl": "perl",
    ".rb": "ruby",
    ".php": "php",
}


@dataclass(frozen=True)
class GeneratorCheck:
    app: Path
    sandbox: Sandbox
    log: Log
    observer: LedgerObserver
    seconds: float

    def help_command(self, generator: Generator, words: Sequence[str]) -> str:
        file = self.app / generator.program
        interpreter = _INTERPRETERS.get(file.suffix) if file.is_file() else None
        program = f"./{generator.program}" if file.is_file() else generator.program
        if interpreter:
            return f"{interpreter} {shlex.join((generator.program, *words, '--help'))}"
        return shlex.join((program, *words, "--help"))

    def counted_since(self, mark: int) -> list[str]:
        """The generators that were called since the log had `mark` events."""
        starts = (event for event in self.log.events[mark:] if isinstance(event, CallStarted))
        return [start.name for start in starts if start.role == "generator"]


@contextmanager
def open_generator_check(plan: Plan, decor: Decor) -> Iterator[GeneratorCheck]:
    with (
        fresh_copy(decor) as copy,
        scratch() as work,
        open_log(work / "events", lambda _: None) as log,
        open_ledger(plan, copy, Store(work / "files"), log) as ledger,
    ):
        yield GeneratorCheck(
            copy.app, ledger.sandbox, log, ledger.observer, plan.budget.command_seconds
        )
