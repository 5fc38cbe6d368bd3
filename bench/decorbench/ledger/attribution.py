"""Derives from a trial's log its calls, its edits by hand, and the author of each line."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from decorbench.globs import matcher
from decorbench.ledger.authorship import Authorship, discarded_calls
from decorbench.ledger.classification import FileClassifier
from decorbench.ledger.events import (
    Began,
    CallEnded,
    DependenciesEdited,
    Event,
    FilesChanged,
)
from decorbench.ledger.files import Changes, FileEntry, Store, applied
from decorbench.ledger.history import Author, AuthoredLine, Edit, FileHistory, edits_in
from decorbench.ledger.recognition import WatchedCommand
from decorbench.ledger.summaries import Call, calls_in
from decorbench.ledger.undeclared import Undeclared, undeclared_calls, written_by_builds
from decorbench.ledger.undone import undone_steps

_TOO_LARGE = b"(a file too large to count) "
#: A file that only these authors wrote came from neither the scaffold nor a call.
_NO_SOURCE = {"build", "formatter"}


@dataclass(frozen=True)
class Span:
    """Consecutive lines with one author."""

    author: Author
    lines: int


@dataclass(frozen=True)
class AttributionRules:
    """All that the attribution needs besides the log and the store. The evidence keeps it."""

    #: The globs of the files that generators read.
    inputs: tuple[str, ...] = ()
    declared: tuple[WatchedCommand, ...] = ()
    #: For each file that the app was tried without, whether it was needed.
    is_needed: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Attribution:
    rules: AttributionRules
    calls: tuple[Call, ...]
    edits: tuple[Edit, ...]
    #: The authors of each touched file, from the top. All other files are the scaffold's.
    authors: dict[str, tuple[Span, ...]]
    scaffold: dict[str, FileEntry]
    final: dict[str, FileEntry]
    #: The ids of the calls whose output the agent deleted, or the paced loop undid.
    thrown_away: tuple[int, ...]
    undeclared: tuple[Undeclared, ...]
    #: The files that were changed by hand, and whose lines could not all be kept to count them.
    uncounted: tuple[str, ...]
    #: Backups, and other files that the app was found not to need. They do not count as work.
    spare: frozenset[str]
    #: The files that count as work only if the app needs them, each in its unedited version.
    perhaps_spare: dict[str, FileEntry | None]

    @property
    def generator_calls(self) -> tuple[Call, ...]:
        return tuple(call for call in self.calls if call.role == "generator")

    @property
    def is_lower_bound(self) -> bool:
        """Whether there may be more work by hand than `edits` has."""
        return any(call.ambiguous for call in self.calls) or bool(self.undeclared or self.uncounted)


def attribute(events: Sequence[Event], store: Store, rules: AttributionRules) -> Attribution:
    began = events[0]
    assert isinstance(began, Began)
    calls = {call.id: call for call in calls_in(events)}
    undone = {call for step in undone_steps(events) for call in step.calls}
    changes = list(_changes_in(events))
    classifier = FileClassifier(began, (event.files for event in changes), store)
    by_programs = {*began.scaffold, *(path for e in changes if e.call for path in e.files)}
    touched = {path for event in changes for path in event.files}
    # A backup is taken to be spare until the app has been tried without it.
    backups = set(filter(classifier.is_backup, touched - by_programs))
    spare = frozenset(p for p in touched if not rules.is_needed.get(p, p not in backups))

    too_large = _too_large_in([began.scaffold, *(event.files for event in changes)])

    def lines_of(path: str, entry: FileEntry) -> list[bytes]:
        """A file that was ever too large is always one line, so that it never seems rewritten."""
        return [_TOO_LARGE + entry.digest.encode()] if path in too_large else store.lines(entry)

    def authorship_with(thrown_away: Collection[int]) -> Authorship:
        authorship = Authorship(began.scaffold, lines_of, thrown_away)
        for event in changes:
            _apply(authorship, event, calls, classifier, spare)
        return authorship

    authorship = authorship_with(())
    if thrown_away := discarded_calls(authorship, calls):
        authorship = authorship_with(thrown_away)

    is_input, histories = matcher(rules.inputs), authorship.histories()
    edits = [
        edit
        for path, history in histories.items()
        if not _is_deleted_build_output(history, classifier.is_ignored(path))
        for edit in edits_in(path, history, is_input=is_input(path), thrown_away=thrown_away)
    ]
    built = {path: entry for e in changes if e.build for path, entry in e.files.items()}
    perhaps_spare = {
        path: built.get(path) if classifier.is_ignored(path) else None
        for path in sorted({edit.path for edit in edits if edit.kind != "input"})
        if histories[path].writers <= _NO_SOURCE and classifier.may_be_unneeded(path)
    }
    final = final_tree(events)
    by_hand = {path for e in changes if not (e.call or e.build) for path in e.files}
    by_builds = sorted(set(written_by_builds(changes, histories, classifier, spare)))
    only_built = {path for _, path in by_builds} - by_programs - by_hand
    perhaps_spare |= dict.fromkeys(sorted((backups | only_built) & final.keys()))
    dependency_edits, uncounted = _edits_to_dependencies(events, store)
    undeclared = (
        *undeclared_calls(events, calls, authorship, classifier, thrown_away, rules.declared),
        *(Undeclared(*key, files) for key, files in Counter(key for key, _ in by_builds).items()),
    )
    return Attribution(
        rules=rules,
        calls=tuple(calls.values()),
        edits=(*edits, *dependency_edits),
        authors={path: _spans(h) for path, h in histories.items() if h.current is not None},
        scaffold=began.scaffold,
        final=final,
        thrown_away=tuple(sorted(thrown_away | {id for id in undone if calls[id].outcome == "ok"})),
        undeclared=undeclared,
        uncounted=(*sorted(too_large & by_hand - spare), *uncounted),
        spare=spare,
        perhaps_spare=perhaps_spare,
    )


def final_tree(events: Sequence[Event]) -> dict[str, FileEntry]:
    """The app as the agent left it."""
    scaffold = next(event.scaffold for event in events if isinstance(event, Began))
    changes = (event.files for event in events if isinstance(event, FilesChanged))
    return applied(scaffold, {path: entry for files in changes for path, entry in files.items()})


def _changes_in(events: Sequence[Event]) -> Iterator[FilesChanged]:
    """A file that a generator wrote in /tmp is still its call's once it is moved into the app."""
    writers: dict[str, int] = {}
    for event in events:
        if isinstance(event, CallEnded):
            writers |= dict.fromkeys(event.temporary_files, event.call)
        elif isinstance(event, FilesChanged):
            files = dict(event.files)
            for path, entry in () if event.call else event.files.items():
                if entry and entry.digest in writers:
                    yield FilesChanged(writers[entry.digest], {path: files.pop(path)})
            yield FilesChanged(event.call, files, event.build)


def _apply(
    authorship: Authorship,
    event: FilesChanged,
    calls: Mapping[int, Call],
    classifier: FileClassifier,
    spare: Collection[str],
) -> None:
    files = {
        path: entry
        for path, entry in event.files.items()
        if path not in spare and not classifier.is_lock_file(path)
    }
    if event.call:
        role = calls[event.call].role
        authorship.by_program(files, Author("undeclared" if role == "other" else role, event.call))
    elif event.build:
        authorship.by_program(files, Author("build"))
    else:
        authorship.by_hand(files)


def _too_large_in(versions: Iterable[Changes]) -> set[str]:
    return {p for files in versions for p, e in files.items() if e and e.kind == "too large"}


def _is_deleted_build_output(history: FileHistory, is_ignored: bool) -> bool:
    """Deleting a build's output, as `rm -r dist` does, is not a correction."""
    is_output = "generator" not in history.writers if is_ignored else history.writers <= _NO_SOURCE
    return history.current is None and is_output


def _spans(history: FileHistory) -> tuple[Span, ...]:
    return tuple(Span(author, len(list(lines))) for author, lines in groupby(history.authors()))


def _edits_to_dependencies(events: Sequence[Event], store: Store) -> tuple[list[Edit], list[str]]:
    """The edits, and the paths whose edits could not be counted.

    An edit counts if a generator ran while it was in place, even if it was undone later.
    """
    logged = [event for event in events if isinstance(event, DependenciesEdited)]
    versions = {path: (e.before[path], after) for e in logged for path, after in e.after.items()}
    too_large = _too_large_in(files for e in logged for files in (e.before, e.after))
    edits: list[Edit] = []
    for path, (before, after) in sorted(versions.items()):
        old, new = store.lines(before) if before else [], store.lines(after)
        if path in too_large:
            old, new = [], [_TOO_LARGE]
        written = [AuthoredLine(text, Author("scaffold")) for text in old]
        edits += edits_in(path, FileHistory(written, new, frozenset(["scaffold"] if old else [])))
    return edits, sorted(too_large | {path for event in logged for path in event.unread})
