"""The programs that really ran and exited 0, for the probes that ask whether one did."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import dataclass

from decorbench.ledger.recognise import LAUNCHERS, launch_of
from decorbench.plan.plan import Plan
from decorbench.sandbox.process import Process
from decorbench.sandbox.spec import APP, ROOT

_APPS_OWN = (f"{APP}/", f"{ROOT}/venv/")


@dataclass(frozen=True)
class Program:
    #: Its interpreter, if it has one, and then its own name: `python manage.py`.
    names: tuple[str, ...]
    args: tuple[str, ...] = ()
    #: It is the app's or a dependency's, and none of the system's, such as echo or grep.
    own: bool = False

    @property
    def lines(self) -> list[str]:
        """Its command line, with its interpreter and without."""
        return [" ".join((*self.names[n:], *self.args)) for n in range(len(self.names))]


class ProgramMatcher:
    """Keeps the programs that a probe could ask about: a trial starts thousands of others."""

    def __init__(self, plan: Plan) -> None:
        features = (found.task.feature for found in plan.tasks if found.task.feature)
        self._wanted = [re.compile(p.ran) for feature in features for p in feature.probes if p.ran]
        self._running: dict[int, list[Program]] = {}

    def executed(self, process: Process) -> None:
        program = _program(process) if self._wanted else None
        if program and any(ran.search(line) for ran in self._wanted for line in program.lines):
            # A launcher becomes what it launches, and both end with one exit code.
            self._running.setdefault(process.pid, []).append(program)

    def exiting(self, pid: int, exit_code: int) -> list[Program]:
        """What this process was, if it succeeded."""
        programs = self._running.pop(pid, [])
        return [] if exit_code else programs


def programs_in(lines: Iterable[str]) -> tuple[Program, ...]:
    """What the ledger would see if these sample command lines were run."""
    return tuple(filter(None, map(_typed, lines)))


def _typed(line: str) -> Program | None:
    words = shlex.split(line)
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    if not words:
        return None
    last = next((n for n, word in enumerate(words) if word not in LAUNCHERS), 0)
    if words[last].startswith("-"):  # code given as text, as in `bash -c`
        return Program((words[0],))
    names = tuple(map(_name, words[: last + 1]))
    is_systems = shutil.which(posixpath.basename(words[last]), path=os.defpath)
    return Program(names, tuple(words[last + 1 :]), own=not is_systems)


def _program(process: Process) -> Program | None:
    argv, launch = process.argv, launch_of(process)
    if not argv:
        return None
    first = posixpath.basename(argv[0])
    if launch is None:  # code given as text: whatever that starts is seen by itself
        return Program((first,))
    if launch.module:
        return Program((first, "-m", launch.module), launch.args, own=True)
    script = argv[len(argv) - len(launch.args) - 1]
    names = (first,) if script is argv[0] else (first, _name(script))
    return Program(names, launch.args, own=str(launch.file).startswith(_APPS_OWN))


def _name(path: str) -> str:
    """A file of the app by its path there, and an installed program by its name alone."""
    inside = posixpath.normpath(path).removeprefix(f"{APP}/")
    installed = inside.startswith(("/", "..")) or "node_modules/" in inside
    return posixpath.basename(inside) if installed else inside
