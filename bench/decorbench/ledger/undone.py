"""The work that the bench undid: a stage's forbidden writes, and the paced loop's bad steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from decorbench.ledger.events import (
    CallStarted,
    CommandStarted,
    DependenciesChanged,
    DependenciesEdited,
    Event,
    FilesChanged,
    StageBegan,
    StageEnded,
    StepChecked,
)
from decorbench.ledger.stages import by_round

_Write = FilesChanged | DependenciesChanged | DependenciesEdited


@dataclass(frozen=True)
class UndoneStep:
    #: Its places in the log, from the command that first wrote up to the check.
    places: range
    check: StepChecked
    #: The ids of the calls that it made.
    calls: frozenset[int]


def undone_steps(events: Sequence[Event]) -> Iterator[UndoneStep]:
    command, first = 0, None
    for place, event in enumerate(events):
        if isinstance(event, CommandStarted):
            command = place
        elif isinstance(event, _Write) and first is None:
            first = command
        elif isinstance(event, StepChecked | StageBegan):
            if isinstance(event, StepChecked) and event.undone and first is not None:
                calls = (e.call for e in events[first:place] if isinstance(e, CallStarted))
                yield UndoneStep(range(first, place), event, frozenset(calls))
            command, first = place, None


def undone_places(events: Sequence[Event]) -> set[int]:
    return {place for step in undone_steps(events) for place in step.places}


def without_undone(events: Sequence[Event]) -> Iterator[Event]:
    """The log without the writes that the bench undid, which do not count as work."""
    places = undone_places(events)
    remaining = [e for n, e in enumerate(events) if not (n in places and isinstance(e, _Write))]
    for _, during in by_round(remaining):
        undone: set[str] = set()
        kept: list[Event] = []
        for event in reversed(during):
            if isinstance(event, StageEnded):
                undone = set(event.undone)
            elif isinstance(event, FilesChanged) and undone:
                files = {path: entry for path, entry in event.files.items() if path not in undone}
                event = structs.replace(event, files=files)
            kept.append(event)
        yield from reversed(kept)
