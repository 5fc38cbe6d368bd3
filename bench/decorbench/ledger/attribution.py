"""The ledger's account of a trial: its calls, its work by hand and each line's author."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from pathspec import GitIgnoreSpec

from decorbench.globs import matcher
from decorbench.ledger.authorship import Authorship, false_starts, likeness
from decorbench.ledger.events import (
    Began,
    DependenciesChanged,
    DependenciesEdited,
    Event,
    FilesChanged,
)
from decorbench.ledger.files import Changes, FileEntry, Store, Tree, applied
from decorbench.ledger.history import Author, AuthoredLine, Edit, FileHistory, edits_in
from decorbench.ledger.recognition import WatchedCommand
from decorbench.ledger.stages import without_undone
from decorbench.ledger.summaries import Call, calls_in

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
    scaffold: dict[str, FileEntry]
    final: dict[str, FileEntry]
    #: The ids of the calls whose output the agent deleted.
    thrown_away: tuple[int, ...] = ()
    undeclared: tuple[Undeclared, ...] = ()
    #: An editor's backups, which are nobody's work.
    backups: tuple[str, ...] = ()
    #: Edited files that are work only if the app needs them, each as it would be with no edit.
    perhaps_spare: dict[str, FileEntry | None] = field(default_factory=dict)

    @property
    def generator_calls(self) -> tuple[Call, ...]:
        return tuple(call for call in self.calls if call.role == "generator")

    def without_edits_in(self, spare: Collection[str]) -> "Attribution":
        return replace(self, edits=tuple(edit for edit in self.edits if edit.path not in spare))


def attribute(
    events: Sequence[Event],
    store: Store,
    inputs: Sequence[str],
    declared: Sequence[WatchedCommand] = (),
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
    leftovers: "Leftovers",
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


def _is_cleaned_away(history: FileHistory, is_ignored: bool) -> bool:
    """As by `rm -r dist`."""
    return history.current is None and is_ignored and "generator" not in history.writers


def _spans(history: FileHistory) -> tuple[Span, ...]:
    return tuple(Span(author, len(list(lines))) for author, lines in groupby(history.authors()))


def _final(scaffold: Tree, changes: Sequence[FilesChanged]) -> dict[str, FileEntry]:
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
        written = (
            [AuthoredLine(text, Author("scaffold")) for text in store.lines(before)]
            if before
            else []
        )
        writers = frozenset(["scaffold"] if before else [])
        yield from edits_in(path, FileHistory(written, store.lines(after), writers))


def _undeclared(
    events: Sequence[Event],
    calls: Mapping[int, Call],
    authorship: Authorship,
    leftovers: "Leftovers",
    thrown_away: Collection[int],
    declared: Sequence[WatchedCommand],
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


def _command_of(call: Call, declared: Sequence[WatchedCommand]) -> tuple[str, ...]:
    """Its first words, as many as tell it from the declared commands: `db merge`, and not `db`."""
    words = tuple(filter(_COMMAND_WORD.fullmatch, call.args))

    def shared_with(command: WatchedCommand) -> int:
        alike = (word in own.split("|") for word, own in zip(words, command.args, strict=False))
        return len(list(takewhile(bool, alike)))

    shared = (shared_with(command) for command in declared if command.program == call.name)
    return words[: max(shared, default=0) + 1]


_MARK = r"(bak|bk|bkp|backup|orig|old|save|prev|copy|tmp|rej)\d*"
_BACKUP = re.compile(rf"(?i)(.+?)(~|\.~\d+~|-e|[._-]{_MARK}([._-]?\d+)?)")
_SWAP = re.compile(r"\.(.+)\.sw[a-p]|#(.+)#|\.#(.+)")
_MARKED = re.compile(rf"(?i)(^|[ ./_-]){_MARK}s?([ ./_-]|$)|~$|\.sw[a-p]$")
#: A backup may be several edits behind its file.
_ALIKE = 0.3


class Leftovers:
    def __init__(self, scaffold: Tree, changes: Iterable[Changes], store: Store) -> None:
        self._store = store
        #: Every version of each file, in order.
        self._versions = defaultdict[str, list[FileEntry]](list)
        for files in (scaffold, *changes):
            for path, entry in files.items():
                if entry and entry.kind != "folder":
                    self._versions[path].append(entry)
        self._rules = dict(self._ignore_rules())

    def is_ignored(self, path: str) -> bool:
        folders = ["", *(path[: slash.end()] for slash in re.finditer("/", path))]
        return any(self._rules[f](path.removeprefix(f)) for f in folders if f in self._rules)

    def is_backup(self, path: str) -> bool:
        """It has another file's name with an editor's ending, and much of that file's content."""
        folder, name = posixpath.split(path)
        if swap := _SWAP.fullmatch(name):
            return posixpath.join(folder, swap[swap.lastindex or 0]) in self._versions
        backup = _BACKUP.fullmatch(name)
        originals = self._versions.get(posixpath.join(folder, backup[1]), []) if backup else []
        return bool(originals) and all(
            any(likeness(self._lines(own), self._lines(other)) >= _ALIKE for other in originals)
            for own in self._versions.get(path, [])[-1:]
        )

    def may_be_spare(self, path: str) -> bool:
        """It is ignored, or is named like a copy. Only a build without it can tell."""
        extends_a_name = (path[: dot.start()] in self._versions for dot in re.finditer(r"\.", path))
        return self.is_ignored(path) or bool(_MARKED.search(path)) or any(extends_a_name)

    def _lines(self, entry: FileEntry) -> list[bytes]:
        return [line.strip() for line in self._store.lines(entry)]

    def _ignore_rules(self) -> Iterator[tuple[str, Callable[[str], bool]]]:
        """By folder. One with a CACHEDIR.TAG says itself that all in it can be made again."""
        for path in sorted(self._versions):
            name = posixpath.basename(path)
            if name == "CACHEDIR.TAG" and name != path:
                yield path.removesuffix(name), lambda _: True
            elif name == ".gitignore":
                text = self._store.get(self._versions[path][-1]).decode("utf-8-sig", "replace")
                rules = GitIgnoreSpec.from_lines(filter(_is_rule, text.splitlines()))
                yield path.removesuffix(name), rules.match_file


def _is_rule(line: str) -> bool:
    """git passes over a pattern that it cannot read."""
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
