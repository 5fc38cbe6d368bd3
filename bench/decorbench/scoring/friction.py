"""Finds the failed calls, questions, repeats and requests for help in a trial's events."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from decorbench.errors import error_in_message, error_line
from decorbench.ledger.events import (
    Answered,
    Asked,
    CallEnded,
    CallStarted,
    CommandEnded,
    CommandStarted,
    Event,
    FilesChanged,
    ModelTurn,
    StepChecked,
)
from decorbench.ledger.summaries import Call
from decorbench.scoring.detail import Friction, FrictionEvent, FrictionKind
from decorbench.scoring.report import TrialReport
from decorbench.scoring.timeline import by_hand
from decorbench.text import clip, counted, often, spread

_OFFLINE = re.compile(
    r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|Temporary failure in name resolution|Could not resolve host"
    r"|Network is unreachable|Name or service not known"
)
_CUT_OFF = "the agent's pipe closed before the call had ended, as after `| head`"
#: What bash says of a line that it cannot parse, or whose program does not exist.
_UNSTARTED = re.compile(
    r"(?m)^\S+: (?:-c: )?line \d+: (syntax error.*?|unexpected EOF.*?|.+: command not found)\r?$"
)
#: Quotations, and words with a digit or with punctuation inside, such as `title:varchar(80)`.
_PARTICULAR = re.compile(r"""(?<!\w)(["'`]).*?\1(?!\w)|\S*(\d|\w[:/.=_]\w)\S*""")


def is_offline(call: Call) -> bool:
    return call.outcome == "failed" and _OFFLINE.search(call.output) is not None


def find_friction(
    events: Sequence[Event], calls: Sequence[Call], names: Collection[str]
) -> Friction:
    """`names` are the task's own tables and columns, which do not make an error another one."""
    by_id = {call.id: call for call in calls}
    good = {call.id for call in calls if (call.role, call.outcome) == ("generator", "ok")}
    turns, before = 0, None
    for event in events:
        turns += isinstance(event, ModelTurn) and not event.discarded
        if turns and before is None and isinstance(event, CallStarted) and event.call in good:
            before = turns - 1
    return Friction(tuple(_friction_events(events, by_id, names)), turns or None, before)


def _friction_events(
    events: Sequence[Event], calls: dict[int, Call], names: Collection[str]
) -> Iterator[FrictionEvent]:
    made: set[tuple[str, ...]] = set()
    asking: set[int] = set()
    typed = edited = ""
    for event, then in zip(events, _next_moves(events), strict=True):
        if isinstance(event, FilesChanged) and by_hand(event):
            edited = f"(wrote {', '.join(by_hand(event))} by hand)"
            made.clear()  # After an edit, the same call may give another result.
        elif isinstance(event, CommandStarted):
            typed = event.text
        elif isinstance(event, CommandEnded) and event.exit_code in (2, 127):
            for line in _UNSTARTED.findall(event.output)[-1:]:
                said = clip(line, 300)
                yield FrictionEvent("failed", False, clip(typed.strip(), 400), said, said, then)
        elif isinstance(event, Asked) and event.calls and _is_new(event, asking):
            said = event.text.strip().rpartition("\n")[2]
            yield _friction_event("question", calls[event.calls[-1]], said, then, names)
        elif isinstance(event, StepChecked) and event.is_correction and event.error:
            said = clip(error_in_message(event.error), 300)
            yield FrictionEvent("broken", False, edited, said, _PARTICULAR.sub("_", said), then)
        elif isinstance(event, CallEnded):
            yield from _of_call(calls[event.call], made, then, names)


def _of_call(
    call: Call, made: set[tuple[str, ...]], then: str | None, names: Collection[str]
) -> Iterator[FrictionEvent]:
    """`made` has the calls since the last edit, and gets this one."""
    if kind := _kind(call):
        said = _CUT_OFF if call.cut_off and kind != "help" else _said(call)
        yield _friction_event(kind, call, said, then, names)
    if call.role == "generator" and (call.name, *call.args) in made:
        yield _friction_event("repeat", call, "", then, names)
    made.add((call.name, *call.args))


def _said(call: Call) -> str:
    """Help that is refused still counts as help, but its author should hear of the refusal."""
    if call.outcome != "help":
        return error_line(call.output)
    is_refused = call.exit_code and not call.cut_off
    return f"it exited {call.exit_code}: {error_line(call.output)}" if is_refused else ""


def _is_new(question: Asked, asking: set[int]) -> bool:
    """A call that goes on waiting, with nothing more to say, is still at the same question."""
    call = question.calls[-1]
    is_new = call not in asking or bool(question.text.strip())
    asking.add(call)
    return is_new


def _kind(call: Call) -> FrictionKind | None:
    if is_offline(call):
        return "offline"
    if call.outcome == "ok" or call.role == "formatter":
        return None
    # Many of a program's other commands are meant to write nothing.
    return None if call.outcome == "empty" and call.role != "generator" else call.outcome


def _friction_event(
    kind: FrictionKind, call: Call, said: str, then: str | None, names: Collection[str]
) -> FrictionEvent:
    said = clip(said, 300)
    words = _PARTICULAR.sub("_", said).split()
    given = set(re.findall(r"[\w-]+", " ".join(call.args)))
    if words and words[-1].rstrip(".") in given:
        words[-1] = "_"
    pattern = " ".join("_" if word.strip(".,:;()") in names else word for word in words)
    program = (call.name.split()[0],) if call.role != "generator" else ()
    typed = clip(shlex.join((*program, *call.args)), 400)
    return FrictionEvent(kind, call.role == "generator", typed, said, pattern, then, call.id)


def _next_moves(events: Sequence[Event]) -> list[str | None]:
    """For each event, the first thing that the agent did after it."""
    moves: list[str | None] = []
    move = None
    for event in reversed(events):
        moves.append(move and clip(move, 400))
        match event:
            case CommandStarted():
                move = event.text.strip()
            case CallStarted():
                move = shlex.join(event.args) or event.name
            case Answered():
                move = f"(answered {event.keys.rstrip()!r})"
            case FilesChanged() if paths := by_hand(event):
                move = f"(wrote {', '.join(paths)} by hand)"
    return moves[::-1]


_NOT_RUN = "the shell could not run a command"
#: The label of each kind of event, for a generator and for another command, in the log's order.
_LABELS: dict[tuple[FrictionKind, bool], str] = {
    ("failed", True): "a generator call failed",
    ("empty", True): "a generator call exited 0 and wrote nothing",
    ("question", True): "a generator asked a question",
    ("broken", False): "an edit broke the app",
    ("failed", False): "another command failed",
    ("question", False): "another command asked a question",
    ("offline", True): "a generator call printed a network error (the decor has no network)",
    ("offline", False): "another command printed a network error (the decor has no network)",
    ("repeat", True): "repeated a call",
    ("help", True): "read a generator's help",
    ("help", False): "read other help",
}


@dataclass(frozen=True)
class FrictionGroup:
    """The events of all trials that have the same error."""

    label: str
    cases: tuple[tuple[TrialReport, FrictionEvent], ...]
    of_trials: int

    @property
    def first(self) -> FrictionEvent:
        return self.cases[0][1]

    @property
    def headline(self) -> str:
        trials = len({(trial.task, trial.number) for trial, _ in self.cases})
        return f"{self.label}, {counted(len(self.cases), 'time')}{often(trials, self.of_trials)}"


@dataclass(frozen=True)
class FrictionLog:
    groups: tuple[FrictionGroup, ...]
    #: A sentence on the turns before the first good call, if a model took any.
    notes: tuple[str, ...]


def friction_log(trials: Sequence[TrialReport]) -> FrictionLog:
    judged = [trial for trial in trials if trial.status == "judged"]
    by_error = defaultdict[tuple[str, str], list[tuple[TrialReport, FrictionEvent]]](list)
    for trial in judged:
        for event in trial.friction.stumbles:
            is_not_run = event.kind == "failed" and event.call is None
            if label := _NOT_RUN if is_not_run else _LABELS.get((event.kind, event.generator)):
                by_error[label, event.pattern].append((trial, event))
    order = [_NOT_RUN, *_LABELS.values()]
    groups = [
        FrictionGroup(label, tuple(cases), len(judged)) for (label, _), cases in by_error.items()
    ]
    groups.sort(key=lambda group: (order.index(group.label), -len(group.cases)))
    return FrictionLog(tuple(groups), tuple(filter(None, [_turns_before_good_call(judged)])))


def _turns_before_good_call(trials: Sequence[TrialReport]) -> str:
    turns = [t.friction.turns_before_good_call for t in trials if t.friction.turns is not None]
    reached = [count for count in turns if count is not None]
    parts = [f"{counted(spread(reached), 'turn')} before the first good call"] if reached else []
    if never := len(turns) - len(reached):
        parts.append(f"no good call{often(never, len(turns))}")
    return "; ".join(parts)
