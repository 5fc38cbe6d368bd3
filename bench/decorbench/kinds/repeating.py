"""Makes a trial's good calls again, in an app that has no edit by hand."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, filterfalse

from decorbench.ledger.authorship import without_stamps
from decorbench.ledger.files import Changes, FileEntry, Store, Tree, applied
from decorbench.ledger.history import Author, AuthoredLine, FileHistory
from decorbench.ledger.restoring import changed_files
from decorbench.ledger.snapshots import Snapshotter
from decorbench.probes.app import App
from decorbench.replay.generator_steps import GeneratorStep
from decorbench.replay.player import Player
from decorbench.replay.steps import Step, writing_command
from decorbench.sandbox.sandbox import Result
from decorbench.trials.evidence import CallError
from decorbench.trials.rebuilder import AppRebuilder

_TIME_OF_DAY = re.compile(rb"\d\d:\d\d")


class UnknownAppError(Exception):
    """What the generators alone would leave cannot be found out."""


@dataclass
class Versions:
    #: The app before the first step, and after each one.
    trees: list[Tree]
    #: The calls that worked in the trial, and fail without its edits. They leave nothing.
    failed: list[CallError] = field(default_factory=list)
    #: How many lines and files the repeated generators wrote otherwise than in the trial.
    lines_unlike_trial: int = 0


def needs_repeating(steps: Sequence[GeneratorStep]) -> bool:
    return not all(step.is_pure for step in steps if step.writes)


def versions_after(
    steps: Sequence[GeneratorStep], scaffold: Tree, rebuilder: AppRebuilder
) -> Versions:
    """The app after each step. If no call has to be made again, it is read from the log."""
    if not needs_repeating(steps):
        return Versions(list(accumulate((s.changes for s in steps), applied, initial=scaffold)))
    return repeated(steps, scaffold, rebuilder)


def repeated(steps: Sequence[GeneratorStep], scaffold: Tree, rebuilder: AppRebuilder) -> Versions:
    # What only changed the database matters to a later call, and is not repeated after the last.
    end = max((place + 1 for place, step in enumerate(steps) if step.writes), default=0)
    versions, store = Versions([scaffold]), rebuilder.store
    with rebuilder.open(scaffold) as app:
        shell = _AppShell(rebuilder, app)
        repetition = _Repetition(shell, store)
        for step in steps[:end]:
            if (error := repetition.take(step)) and step.call and step.is_writing_call:
                versions.failed.append(CallError(step.call.id, error))
            before, after = versions.trees[-1], shell.look()
            versions.trees.append(after)
            if step.is_generator_call:
                changes = {path: after.get(path) for path in changed_files(before, after)}
                then, now = _added(step.changes, step.before, store), _added(changes, before, store)
                versions.lines_unlike_trial += (then - now).total() + (now - then).total()
    versions.trees.extend(versions.trees[-1:] * (len(steps) - end))
    return versions


def _added(changes: Changes, before: Changes, store: Store) -> Counter[str | bytes]:
    """The files and lines that a call wrote. A line with a time would match only by chance."""
    added = Counter[str | bytes]()
    for path, entry in changes.items():
        if entry and entry.kind != "folder":
            old = store.lines(found) if (found := before.get(path)) else []
            lines = (Counter(store.lines(entry)) - Counter(old)).elements()
            added.update([without_stamps(path), *filterfalse(_TIME_OF_DAY.search, lines)])
    return added


class _AppShell:
    """The player's shell in an opened app."""

    def __init__(self, rebuilder: AppRebuilder, app: App) -> None:
        self._sandbox = app.sandbox
        self._seconds = rebuilder.plan.budget.command_seconds
        self._snapshotter = Snapshotter(rebuilder.copy.app, rebuilder.store)

    def run(self, command: str) -> Result:
        self._sandbox.start(f"bash {self._sandbox.provide('step.sh', command)}", step=command)
        self._result = self._sandbox.wait(self._seconds)
        return self._result

    def answer(self, keys: str) -> Result:
        if self._result.ending == "question":
            self._sandbox.terminal.type(keys)
            self._result = self._sandbox.wait(self._seconds)
        return self._result

    def abandon_question(self) -> None:
        self._sandbox.kill("question")

    def look(self) -> Tree:
        self._snapshotter.scan()
        return self._snapshotter.tree

    def files(self) -> list[str]:
        return [path for path, entry in self.look().items() if entry.kind != "folder"]


class _Repetition:
    def __init__(self, shell: _AppShell, store: Store) -> None:
        self._shell = shell
        self._store = store
        self._player = Player(shell)
        self._home: Changes = {}

    def take(self, step: GeneratorStep) -> str | None:
        """Returns how the step failed, if it did."""
        if step.is_input:
            self._player.take(Step(writing_command(step.changes, self._store)))
            return None
        before = self._shell.look()
        if step.repeat is None:
            self._write(self._as_recorded(step, before))
            return None
        if step.call and step.home != self._home:
            self._write({**dict.fromkeys(self._home), **step.home})
            self._home = step.home
        result = self._player.take(Step(step.repeat, step.answers, step.new_files))
        if lacks_answer := result.ending == "question":
            self._shell.abandon_question()
        after = self._shell.look()
        if result.ok:
            if step.loses_new_files:
                self._write({p: None for p in self._shell.files() if p not in before})
            return None
        self._write({p: before.get(p) for p in {*before, *after} if before.get(p) != after.get(p)})
        if step.is_pure or lacks_answer:  # no missing edit is to blame, so keep what it wrote then
            self._write(self._as_recorded(step, before))
            return None
        if result.ending != "exited" and step.call and step.is_writing_call:
            typed = shlex.join(step.call.args)
            raise UnknownAppError(f"`{typed}`, repeated with no edit, {result.describe()}")
        return result.describe()

    def _as_recorded(self, step: GeneratorStep, tree: Tree) -> Changes:
        """What a call wrote in the trial, without the edits by hand that it left in place."""
        if step.is_mixed and step.call and step.is_writing_call:
            raise UnknownAppError(
                f"`{shlex.join(step.call.args)}` cannot be repeated, and what it wrote cannot be "
                "told from work by hand."
            )
        changes = {}
        for path, after in step.changes.items():
            here, found = self._player.renamed.get(path, path), step.before.get(path)
            if found and after and after.is_file and tree.get(here) != found:
                after = _merged(tree.get(here), found, after, self._store)
            changes[here] = after
        return changes

    def _write(self, changes: Changes) -> None:
        self._shell.run(writing_command(changes, self._store))


def _merged(
    unedited: FileEntry | None, found: FileEntry, left: FileEntry, store: Store
) -> FileEntry:
    """The change from `found` to `left`, made to the unedited file."""
    if b"\0" in store.get(left):
        return left
    program = Author("generator")
    written = [AuthoredLine(text, program) for text in store.lines(unedited)] if unedited else []
    history = FileHistory(written, store.lines(found))
    history.rewrite(store.lines(left), program)
    return FileEntry(left.kind, store.put(b"".join(line.text + b"\n" for line in history.written)))
