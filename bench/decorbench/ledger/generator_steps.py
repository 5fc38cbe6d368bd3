"""The steps that give the app of the generators alone: the inputs and the good calls, in order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from decorbench.globs import matcher
from decorbench.ledger.attribution import Attribution, Leftovers
from decorbench.ledger.events import (
    CallEnded,
    CallStarted,
    CommandStarted,
    DependenciesChanged,
    Event,
    FilesChanged,
)
from decorbench.ledger.files import Changes, FileEntry, Store, is_lock_file
from decorbench.ledger.stages import without_undone
from decorbench.ledger.summaries import Call

_FOLDER = FileEntry("folder")


@dataclass(frozen=True)
class GeneratorStep:
    """A good call, a build, or inputs written by hand."""

    #: What it changed in the trial, and the versions that it found there.
    changes: Changes
    before: Changes = field(default_factory=dict)
    call: Call | None = None
    #: Bash text that makes a call or a build again.
    repeat: str | None = None
    #: It ran on the app of the generators alone, so it would write the same there.
    is_pure: bool = True
    #: Its changes may hold work by hand that cannot be told from its own.
    is_mixed: bool = False
    #: The agent deleted the files that it created, and kept what it added to others.
    loses_new_files: bool = False
    writes_dependencies: bool = False

    @property
    def is_input(self) -> bool:
        return self.call is None and self.repeat is None

    @property
    def is_writing_call(self) -> bool:
        return self.call is not None and bool(self.changes or self.writes_dependencies)

    @property
    def new_files(self) -> list[str]:
        paths = (path for path, entry in self.changes.items() if entry and entry != _FOLDER)
        return [path for path in paths if not self.before.get(path)]


def generator_steps(
    events: Sequence[Event], attribution: Attribution, inputs: Sequence[str], store: Store
) -> list[GeneratorStep]:
    events = list(without_undone(events))
    reader = _StepReader(events, attribution, inputs, store)
    return [step for event in events if (step := reader.read(event))]


def without_late_inputs(steps: Sequence[GeneratorStep]) -> list[GeneratorStep]:
    """No call saw the inputs that were written after the last one."""
    end = max((place + 1 for place, step in enumerate(steps) if step.call), default=0)
    is_pure = not any(step.is_input for step in steps[end:])
    builds = (step for step in steps[end:] if not step.is_input)
    return [*steps[:end], *(replace(step, is_pure=step.is_pure and is_pure) for step in builds)]


class _StepReader:
    """Follows the app as the trial had it, beside the app of the generators alone."""

    def __init__(
        self, events: Sequence[Event], attribution: Attribution, inputs: Sequence[str], store: Store
    ) -> None:
        written = [event for event in events if isinstance(event, FilesChanged)]
        self._attribution = attribution
        self._calls = {call.id: call for call in attribution.calls}
        self._is_input = matcher(inputs)
        self._leftovers = Leftovers(attribution.scaffold, (event.files for event in written), store)
        self._step_of = _calls_to_keep(events, attribution)
        self._changes = defaultdict[int, dict[str, FileEntry | None]](dict)
        for event in written:
            if event.call in self._step_of:
                self._changes[self._step_of[event.call]] |= event.files
        changers = (e.call for e in events if isinstance(e, DependenciesChanged) and e.call)
        self._among_dependencies = {self._step_of.get(call) for call in changers}
        self._real: dict[str, FileEntry | None] = dict(attribution.scaffold)
        self._alone = self._real.copy()
        self._differing: set[str] = set()
        self._is_patched = False

    def read(self, event: Event) -> GeneratorStep | None:
        step = None
        if isinstance(event, DependenciesChanged):
            self._is_patched |= event.call is None
        elif isinstance(event, CallStarted) and self._step_of.get(event.call) == event.call:
            step = self._of_call(self._calls[event.call], event.repeat)
        elif isinstance(event, FilesChanged):
            step = self._of_files(event)
            self._change(self._real, event.files)
        if step is None or not (step.call or step.changes):
            return None
        self._change(self._alone, step.changes)
        return step

    def _of_call(self, call: Call, repeat: str | None) -> GeneratorStep:
        changes, is_mixed = self._changes[call.id], self._is_patched or call.ambiguous
        step = GeneratorStep(
            changes,
            {path: self._real.get(path) for path in changes},
            call,
            repeat,
            is_pure=not (self._differing or is_mixed),
            is_mixed=is_mixed,
            loses_new_files=call.id in self._attribution.thrown_away,
            writes_dependencies=call.id in self._among_dependencies,
        )
        lost = set(step.new_files if step.loses_new_files else ())
        return replace(step, changes={p: e for p, e in changes.items() if p not in lost})

    def _of_files(self, event: FilesChanged) -> GeneratorStep | None:
        if event.build:
            built = {p: e for p, e in event.files.items() if self._leftovers.is_ignored(p)}
            is_pure = not (self._differing or self._is_patched)
            return GeneratorStep(built, repeat=event.build, is_pure=is_pure)
        if event.call and self._calls[event.call].role != "formatter":
            return None
        paths = (p for p, entry in event.files.items() if entry == _FOLDER or self._is_input(p))
        return GeneratorStep(
            {p: event.files[p] for p in paths if p not in self._attribution.backups}
        )

    def _change(self, app: dict[str, FileEntry | None], changes: Changes) -> None:
        app.update(changes)
        for path in changes.keys() - set(self._attribution.backups):
            versions = {self._real.get(path), self._alone.get(path)}
            is_alike = len(versions) == 1 or versions == {_FOLDER, None} or is_lock_file(path)
            (self._differing.discard if is_alike else self._differing.add)(path)


def _calls_to_keep(events: Sequence[Event], attribution: Attribution) -> dict[int, int]:
    """Each call's step, by id: its own, or that of the call which launched it."""
    starts = [event for event in events if isinstance(event, CallStarted)]
    writers = {e.call for e in events if isinstance(e, FilesChanged | DependenciesChanged)}
    standing = {span.author.call for spans in attribution.authors.values() for span in spans}
    launchers, servers = {start.within for start in starts}, _left_running(events)
    step_of: dict[int, int] = {}
    for start, call in zip(starts, attribution.calls, strict=True):
        # One that wrote no file may have changed the database, which a later call reads.
        is_good = call.outcome == "ok" or (call.outcome == "empty" and call.role != "generator")
        is_idle = call.role == "other" and call.id not in writers
        if start.within in step_of:
            step_of[call.id] = step_of[start.within]
        elif (
            is_good
            and call.role != "formatter"
            and not (is_idle and (call.id in launchers or call.id in servers))
            and (call.id in standing or call.id not in attribution.thrown_away)
        ):
            step_of[call.id] = call.id
    return step_of


def _left_running(events: Sequence[Event]) -> set[int]:
    """The calls that were still running when the agent went on to something else."""
    running: set[int] = set()
    found: set[int] = set()
    for event in events:
        if isinstance(event, CallEnded):
            running.discard(event.call)
        elif isinstance(event, CommandStarted):
            found |= running
        elif isinstance(event, CallStarted):
            found |= running - {event.within}
            running.add(event.call)
    return found
