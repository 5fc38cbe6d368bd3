"""Asks each generator for its help under the real ledger, to see that its calls would count."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import InputError
from decorbench.ledger.events import CallStarted, Log, open_log
from decorbench.ledger.files import Store
from decorbench.ledger.observer import LedgerObserver
from decorbench.ledger.opening import open_ledger
from decorbench.places import scratch
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Generator
from decorbench.sandbox.box import Result, Sandbox

_NONSENSE = "zzyzx"
_MOST_SPELLINGS = 4
_INTERPRETERS = {".py": "python", ".js": "node", ".cjs": "node", ".mjs": "node"}


@dataclass(frozen=True)
class Rehearsal:
    """A fresh app under the ledger, with no agent."""

    app: Path
    sandbox: Sandbox
    log: Log
    observer: LedgerObserver
    seconds: float

    def try_generator(self, entries: Sequence[Generator]) -> str:
        """Entries of one name, and aliases, are spellings of one generator: one must work."""
        faults = []
        for generator in entries:
            aliases = (word.split("|") for word in " ".join(generator.args).split())
            for words in islice(product(*aliases), _MOST_SPELLINGS):
                if (fault := self._fault(generator, words)) is None:
                    return f"`{self._command(generator, words)}` ran, and the ledger counted it"
                faults.append(f"`{self._command(generator, words)}` {fault}")
        raise InputError(faults[0])

    def _fault(self, generator: Generator, words: Sequence[str]) -> str | None:
        before = len(self.log.events)
        result = self._help(generator, words)
        calls = [e for e in self.log.events[before:] if isinstance(e, CallStarted)]
        counted = [call.name for call in calls if call.role == "generator"]
        if not counted:
            return (
                f"started no program that the ledger knows. It {result.describe()}\n"
                "Correct `program`: a console script, an npm bin, or a file of the app."
            )
        if generator.name not in counted:
            return f'was counted for the generator "{counted[0]}". Put the more precise one first.'
        if not result.ok and "usage" not in result.output.lower():
            return f"{result.describe()}\nCorrect `args`, or add what it lacks to `requires`."
        for index, word in enumerate(words):
            # Many programs print one help whatever precedes --help, so nonsense is the control.
            control = self._help(generator, (*words[:index], _NONSENSE, *words[index + 1 :]))
            if not _knows(word, result, control):
                return (
                    f'answers as it does to nonsense, and never mentions "{word}". Correct `args`.'
                )
        return None

    def _help(self, generator: Generator, words: Sequence[str]) -> Result:
        return self.sandbox.run(self._command(generator, words), seconds=self.seconds)

    def _command(self, generator: Generator, words: Sequence[str]) -> str:
        program, file = [generator.program], self.app / generator.program
        if file.is_file():
            interpreter = _INTERPRETERS.get(file.suffix)
            program = [interpreter, *program] if interpreter else [f"./{generator.program}"]
        return shlex.join((*program, *words, "--help"))


@contextmanager
def rehearse(plan: Plan, decor: Decor) -> Iterator[Rehearsal]:
    with (
        fresh_copy(decor) as copy,
        scratch() as work,
        open_log(work / "events", lambda _: None) as log,
        open_ledger(plan, copy, Store(work / "files"), log) as ledger,
    ):
        yield Rehearsal(copy.app, ledger.sandbox, log, ledger.observer, plan.budget.command_seconds)


def _knows(word: str, result: Result, control: Result) -> bool:
    if re.search(rf"(?<![\w:-]){re.escape(word)}(?![\w-]|:\w)", control.output):
        return True
    same = result.output.replace(word, _NONSENSE) == control.output.replace(word, _NONSENSE)
    return result.ok and not (control.ok and same)
