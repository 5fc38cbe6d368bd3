"""When each entry of the to-do list opened and closed, over a history's runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from decorbench.comparing.history import HistoryEntry
from decorbench.scoring.measures import FROM_GENERATORS
from decorbench.scoring.report import TodoEntry


@dataclass
class Span:
    opened: HistoryEntry
    #: The first run that lacks the entry again. It is None while the entry is open.
    closed: HistoryEntry | None = None


@dataclass
class TodoLife:
    #: The entry, as the last run that had it worded it.
    entry: TodoEntry
    spans: list[Span] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.spans[-1].closed is None


def todo_lives(entries: Sequence[HistoryEntry]) -> list[TodoLife]:
    """The open ones come first. A feature stays open when only its cause changes."""
    lives: dict[tuple[str, str], TodoLife] = {}
    for run in entries:
        listed = {(entry.task, str(entry.feature)): entry for entry in reversed(run.run.todo)}
        for key, entry in reversed(listed.items()):
            life = lives.setdefault(key, TodoLife(entry))
            life.entry = entry
            if not life.spans or not life.is_open:
                life.spans.append(Span(run))
        for key, life in lives.items():
            if key not in listed and life.is_open and _can_close(run, *key):
                life.spans[-1].closed = run
    return sorted(lives.values(), key=lambda life: not life.is_open)


def _can_close(run: HistoryEntry, task: str, feature: str) -> bool:
    """An entry stays open if the run could not have shown it, as when nothing was generated."""
    scores = run.summary.tasks.get(task) if run.summary else None
    if scores is None or not scores.gaps_known or any(scores.gaps.get(feature, ())):
        return False
    return any(scores.facts.get(feature) or scores[FROM_GENERATORS].values)
