"""What the harness did in a trial, from its log."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from decorbench.ledger.events import Event, HarnessActed, ModelTurn


@dataclass(frozen=True)
class EditUse:
    attempts: int
    #: Those that were refused, or that changed nothing.
    failed: int
    #: Of the replies that held an edit. None where the endpoint did not say.
    output_tokens: int | None


def acts(events: Iterable[Event]) -> dict[str, int]:
    """How often each option fired, and each thing that the loop had to get round."""
    return dict(Counter(event.what for event in events if isinstance(event, HarnessActed)))


def edit_use(events: Sequence[Event]) -> EditUse | None:
    """None with no edit that the loop knew to be one."""
    failures: list[bool] = []
    tokens: list[int | None] = []
    turn = None
    for event in events:
        if isinstance(event, ModelTurn):
            turn = event
        elif isinstance(event, HarnessActed) and event.what == "edit":
            failures.append(event.failed)
            tokens += [turn.output_tokens] if turn else []
            turn = None
    if not failures:
        return None
    total = None if None in tokens else sum(count or 0 for count in tokens)
    return EditUse(len(failures), sum(failures), total)
