"""A trial's calls, each with its outcome."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from decorbench.errors import announces_error
from decorbench.ledger.events import (
    CallEnded,
    CallStarted,
    CommandEnded,
    CommandStarted,
    Event,
    ModelTurn,
)
from decorbench.ledger.recognise import Role

Outcome = Literal["ok", "empty", "failed", "help"]

_USAGE = re.compile(r"(?im)^\s*(usage|options|commands)\b")


@dataclass(frozen=True)
class Call:
    id: int
    role: Role
    name: str
    args: tuple[str, ...]
    outcome: Outcome
    exit_code: int
    output: str
    #: Something else was writing while it ran, so who wrote its lines is not certain.
    ambiguous: bool
    #: It failed with no error of its own, after the agent's pipe had closed.
    cut_off: bool = False


def calls_in(events: Sequence[Event]) -> Iterator[Call]:
    ends = {event.call: event for event in events if isinstance(event, CallEnded)}
    whole_output = dict(_commands_of_one_call(events))
    for start in events:
        if isinstance(start, CallStarted):
            end = ends[start.call]
            output = end.output or whole_output.get(start.call, "")
            own_error = announces_error(output) and not re.search(r"Broken ?[Pp]ipe|EPIPE", output)
            cut_off = end.pipe_closed and not own_error
            yield Call(
                start.call,
                start.role,
                start.name,
                start.args,
                _outcome(start, end, output, cut_off=cut_off),
                end.exit_code,
                output,
                end.overlapped and start.role != "other",
                cut_off,
            )


def _commands_of_one_call(events: Sequence[Event]) -> Iterator[tuple[int, str]]:
    """In `generate | tail`, what the call said reaches the terminal only after it has ended.

    Under an agent CLI it never does, and is in what the model is told next.
    """
    calls, under_cli = [], False
    for event in events:
        if isinstance(event, CommandStarted):
            under_cli = event.is_program
        elif isinstance(event, CallEnded if under_cli else CallStarted):
            calls.append(event.call)
        elif isinstance(event, ModelTurn if under_cli else CommandEnded):
            output = event.told if isinstance(event, ModelTurn) else event.output
            yield from ((call, output[-4000:]) for call in calls if len(calls) == 1)
            calls = []


def _outcome(start: CallStarted, end: CallEnded, output: str, *, cut_off: bool) -> Outcome:
    # Writing comes first, since `-h` is not help to every program.
    if end.exit_code == 0:
        return "ok" if end.wrote else "help" if start.asks_for_help else "empty"
    # Some programs exit 1 or 2 after they have printed the help that was asked for.
    helped = cut_off or (_USAGE.search(output) and not announces_error(output))
    return "help" if start.asks_for_help and helped else "failed"
