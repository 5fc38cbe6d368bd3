"""Makes a trial's good calls again, in an app that has no edit by hand."""

import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from decorbench.ledger.files import Changes, FileEntry, Store, Tree, applied
from decorbench.ledger.generator_steps import GeneratorStep
from decorbench.ledger.history import Author, AuthoredLine, FileHistory
from decorbench.ledger.snapshots import Snapshotter
from decorbench.probes.app import App
from decorbench.trials.evidence import CallError
from decorbench.trials.rebuilder import AppRebuilder

_TIME_IN_NAME = re.compile(r"\d[\dT_:-]{8,}\d")


class UnknownAppError(Exception):
    """What the generators alone would leave cannot be found out."""


@dataclass(frozen=True)
class Versions:
    #: The app before the first step, and after each one.
    trees: list[Tree]
    #: The calls that worked in the trial, and fail without its edits. They leave nothing.
    failed: list[CallError] = field(default_factory=list)


def versions_after(
    steps: Sequence[GeneratorStep], scaffold: Tree, rebuilder: AppRebuilder
) -> Versions:
    """The app after each step. The calls are only made again if one ran after an edit by hand."""
    writing = (
        place + 1 for place, step in enumerate(steps) if step.changes or step.is_writing_call
    )
    # What only changed the database matters to a later call, and is not repeated after the last.
    end = max(writing, default=0)
    versions = Versions([scaffold])
    if all(step.is_pure or not (step.changes or step.is_writing_call) for step in steps):
        for step in steps[:end]:
            versions.trees.append(applied(versions.trees[-1], step.changes))
    else:
        with rebuilder.open(scaffold) as app:
            repetition = _Repetition(rebuilder, app)
            for step in steps[:end]:
                if (error := repetition.take(step)) and step.call and step.is_writing_call:
                    versions.failed.append(CallError(step.call.id, error))
                versions.trees.append(repetition.look())
    versions.trees.extend(versions.trees[-1:] * (len(steps) - end))
    return versions


class _Repetition:
    def __init__(self, rebuilder: AppRebuilder, app: App) -> None:
        self._app = app
        self._store = rebuilder.store
        self._seconds = rebuilder.plan.budget.command_seconds
        self._snapshotter = Snapshotter(rebuilder.copy.app, rebuilder.store)
        #: A file with a time or a random id in its name has another name when it is made again.
        self._renamed: dict[str, str] = {}
        self._last_dated = 0

    def look(self) -> Tree:
        self._snapshotter.scan()
        return self._snapshotter.tree

    def take(self, step: GeneratorStep) -> str | None:
        """Returns how the step failed, if it did."""
        if step.is_input:
            self._write({self._renamed.get(p, p): entry for p, entry in step.changes.items()})
            return None
        before = self.look()
        if step.repeat is None:
            self._write(self._as_recorded(step, before))
            return None
        is_dated = any(map(_TIME_IN_NAME.search, step.new_files))
        if is_dated:  # two files of one second would be sorted by the rest of their names
            time.sleep(max(0.0, self._last_dated + 1 - time.time()))
        result = self._app.run(step.repeat, seconds=self._seconds)
        self._last_dated = int(time.time()) if is_dated else self._last_dated
        after = self.look()
        if result.ok:
            new = sorted(p for p in after.keys() - before.keys() if after[p].kind != "folder")
            self._follow(step, new)
            return None
        self._write({p: before.get(p) for p in {*before, *after} if before.get(p) != after.get(p)})
        if step.is_pure:  # it needed no edit in the trial, so keep what it wrote there
            self._write(self._as_recorded(step, before))
            return None
        if result.ending != "exited" and step.call and step.is_writing_call:
            typed = shlex.join(step.call.args)
            raise UnknownAppError(f"`{typed}`, repeated with no edit, {result.describe()}")
        return result.describe()

    def _follow(self, step: GeneratorStep, new: list[str]) -> None:
        if step.loses_new_files:
            self._write(dict.fromkeys(new))
        then, now = sorted(set(step.new_files) - set(new)), sorted(set(new) - set(step.new_files))
        if len(then) == len(now):
            self._renamed |= zip(then, now, strict=True)

    def _as_recorded(self, step: GeneratorStep, tree: Tree) -> Changes:
        """What a call wrote in the trial, without the edits by hand that it left in place."""
        if step.is_mixed and step.call and step.is_writing_call:
            raise UnknownAppError(
                f"`{shlex.join(step.call.args)}` cannot be repeated, and what it wrote cannot be "
                "told from work by hand."
            )
        changes = {}
        for path, after in step.changes.items():
            here, found = self._renamed.get(path, path), step.before.get(path)
            is_plain = after is None or after.kind not in ("file", "executable")
            if found and after and not is_plain and tree.get(here) != found:
                after = _merged(tree.get(here), found, after, self._store)
            changes[here] = after
        return changes

    def _write(self, changes: Changes) -> None:
        """Write from inside, where a link that a call made cannot lead out."""
        for path, entry in sorted(changes.items()):
            target = shlex.quote(f"./{path}")
            if entry is None:
                self._app.run(f"rm -rf {target}")
            elif entry.kind == "folder":
                self._app.run(f"mkdir -p {target}")
            elif entry.kind != "too large":
                given = self._app.sandbox.provide("input", self._store.get(entry))
                mode = 755 if entry.kind == "executable" else 644
                link, copy = f'ln -sfn -- "$(cat {given})"', f"install -D -m {mode} {given}"
                self._app.run(f"{link if entry.kind == 'link' else copy} {target}")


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
