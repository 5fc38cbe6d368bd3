"""The ledger's account of a trial: its calls, its work by hand and each line's author."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from decorbench.globs import matcher
from decorbench.ledger.authorship import Authorship
from decorbench.ledger.calls import Call, calls_in
from decorbench.ledger.edits import Edit, edits_in
from decorbench.ledger.events import (
    Began,
    DependenciesChanged,
    DependenciesEdited,
    Event,
    FilesChanged,
)
from decorbench.ledger.false_starts import false_starts
from decorbench.ledger.files import Entry, Store, Tree, applied
from decorbench.ledger.history import Author, History, Line
from decorbench.ledger.leftovers import Leftovers
from decorbench.ledger.recognise import Watched
from decorbench.ledger.stages import without_undone

_COMMAND_WORD = re.compile(r"[a-z][\w:-]*")


@dataclass(frozen=True)
class Span:
    author: Author
    lines: int


@dataclass(frozen=True)
class Undeclared:
    """One of the subject's own programs that wrote in the app, and is no generator or tool."""

    program: str
    args: tuple[str, ...]
    files: int


@dataclass(frozen=True)
class Attribution:
    calls: tuple[Call, ...]
    edits: tuple[Edit, ...]
    #: For each file that was touched, its lines from the top. Other files are the scaffold's.
    authors: dict[str, tuple[Span, ...]]
    scaffold: dict[str, Entry]
    final: dict[str, Entry]
    #: The ids of the calls whose output the agent deleted.
    thrown_away: tuple[int, ...] = ()
    undeclared: tuple[Undeclared, ...] = ()
    #: An editor's backups, which are nobody's work.
    backups: tuple[str, ...] = ()
    #: Edited files that are work only if the app needs them, each as it would be with no edit.
    perhaps_spare: dict[str, Entry | None] = field(default_factory=dict)

    @property
    def generator_calls(self) -> tuple[Call, ...]:
        return tuple(call for call in self.calls if call.role == "generator")

    def without_edits_in(self, spare: Collection[str]) -> "Attribution":
        return replace(self, edits=tuple(edit for edit in self.edits if edit.path not in spare))


def attribute(
    events: Sequence[Event], store: Store, inputs: Sequence[str], declared: Sequence[Watched] = ()
) -> Attribution:
    began = events[0]
    assert isinstance(began, Began)
    calls = {call.id: call for call in calls_in(events)}
    changes = [event for event in without_undone(events) if isinstance(event, FilesChanged)]
    leftovers = Leftovers(began.scaffold, (event.files for event in changes), store)
    by_programs = {*began.scaffold, *(path for e in changes if e.call for path in e.files)}
    by_hand = {path for event in changes for path in event.files} - by_programs
    backups = set(filter(leftovers.is_backup, by_hand))

    def authorship_with(thrown_away: Collection[int]) -> Authorship:
        authorship = Authorship(began.scaffold, store, thrown_away)
        for event in changes:
            _add(authorship, event, calls, leftovers, backups)
        return authorship

    authorship = authorship_with(())
    if thrown_away := false_starts(authorship, calls):
        authorship = authorship_with(thrown_away)

    is_input, histories = matcher(inputs), authorship.histories()
    edits = [
        edit
        for path, history in histories.items()
        if not _is_cleaned_away(history, leftovers.is_ignored(path))
        for edit in edits_in(path, history, is_input=is_input(path), thrown_away=thrown_away)
    ]
    built = {path: entry for e in changes if e.build for path, entry in e.files.items()}
    perhaps_spare = {
        path: built.get(path) if leftovers.is_ignored(path) else None
        for path in sorted({edit.path for edit in edits if edit.kind != "input"})
        if histories[path].writers <= {"build", "formatter"}
        and (path in built or leftovers.may_be_spare(path))
    }
    return Attribution(
        tuple(calls.values()),
        (*edits, *_edits_to_dependencies(events, store)),
        {
            path: _spans(history)
            for path, history in histories.items()
            if history.current is not None
        },
        began.scaffold,
        _final(began.scaffold, changes),
        tuple(sorted(thrown_away)),
        tuple(_undeclared(events, calls, authorship, leftovers, thrown_away, declared)),
        tuple(sorted(backups)),
        perhaps_spare,
    )


def _add(
    authorship: Authorship,
    event: FilesChanged,
    calls: Mapping[int, Call],
    leftovers: Leftovers,
    backups: Collection[str],
) -> None:
    files = {path: entry for path, entry in event.files.items() if path not in backups}
    if event.call:
        role = calls[event.call].role
        authorship.by_program(files, Author("undeclared" if role == "other" else role, event.call))
        return
    # A build may run any command, so only what it writes where git ignores it is its own.
    if built := {p: files.pop(p) for p in list(files) if event.build and leftovers.is_ignored(p)}:
        authorship.by_program(built, Author("build"))
    authorship.by_hand(files)


def _is_cleaned_away(history: History, is_ignored: bool) -> bool:
    """As by `rm -r dist`."""
    return history.current is None and is_ignored and "generator" not in history.writers


def _spans(history: History) -> tuple[Span, ...]:
    return tuple(Span(author, len(list(lines))) for author, lines in groupby(history.authors()))


def _final(scaffold: Tree, changes: Sequence[FilesChanged]) -> dict[str, Entry]:
    return applied(scaffold, {path: entry for e in changes for path, entry in e.files.items()})


def _edits_to_dependencies(events: Sequence[Event], store: Store) -> Iterator[Edit]:
    """One that a generator ran under counts, even if it was undone afterwards."""
    versions = {
        path: (event.before[path], after)
        for event in events
        if isinstance(event, DependenciesEdited)
        for path, after in event.after.items()
    }
    for path, (before, after) in sorted(versions.items()):
        written = [Line(text, Author("scaffold")) for text in store.lines(before)] if before else []
        writers = frozenset(["scaffold"] if before else [])
        yield from edits_in(path, History(written, store.lines(after), writers))


def _undeclared(
    events: Sequence[Event],
    calls: Mapping[int, Call],
    authorship: Authorship,
    leftovers: Leftovers,
    thrown_away: Collection[int],
    declared: Sequence[Watched],
) -> Iterator[Undeclared]:
    """What git ignores is a build's output, and would be nobody's work whoever wrote it."""
    paths = defaultdict[tuple[str, tuple[str, ...]], set[str]](set)
    among_dependencies = Counter[tuple[str, tuple[str, ...]]]()
    written_there = {e.call: e.files for e in events if isinstance(e, DependenciesChanged)}
    for id, call in calls.items():
        if call.role == "other" and id not in thrown_away:
            key = call.name, _command_of(call, declared)
            written = authorship.created[id] | authorship.changed[id]
            paths[key] |= {path for path in written if not leftovers.is_ignored(path)}
            among_dependencies[key] = max(among_dependencies[key], written_there.get(id, 0))
    for key, found in paths.items():
        if files := len(found) + among_dependencies[key]:
            yield Undeclared(*key, files)


def _command_of(call: Call, declared: Sequence[Watched]) -> tuple[str, ...]:
    """Its first words, as many as tell it from the declared commands: `db merge`, and not `db`."""
    words = tuple(filter(_COMMAND_WORD.fullmatch, call.args))

    def shared_with(command: Watched) -> int:
        alike = (word in own.split("|") for word, own in zip(words, command.args, strict=False))
        return len(list(takewhile(bool, alike)))

    shared = (shared_with(command) for command in declared if command.program == call.name)
    return words[: max(shared, default=0) + 1]
