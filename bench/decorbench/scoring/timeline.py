"""What a trial did and which files it touched, cut to a size that a report can carry."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from decorbench.errors import error_line
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.events import (
    Answered,
    Asked,
    AssignmentBegan,
    CallStarted,
    CommandEnded,
    CommandStarted,
    Event,
    FilesChanged,
    ModelTurn,
    StepChecked,
)
from decorbench.ledger.summaries import Call
from decorbench.scoring.detail import Line, Step, TouchedFile
from decorbench.text import clip, first_line

_TEXT = 600
#: Only a model that runs on without end writes a longer message than this.
_MESSAGE = 40_000
_CONTEXT = 2
_MOST_CONTEXT = 200
_EFFECTS = {
    "nearer": "nearer to the task",
    "same": "no nearer to the task",
    "further": "further from the task",
    "broken": "the app no longer builds",
}


def by_hand(event: FilesChanged) -> list[str]:
    changes = event.written.items() if event.call is None and not event.build else ()
    return [path for path, entry in changes if entry is None or entry.kind != "folder"]


def check_outcome(check: StepChecked) -> str:
    return f"{_EFFECTS[check.effect]}: {'undone' if check.undone else 'kept'}"


def find_steps(events: Sequence[Event], calls: Sequence[Call]) -> list[Step]:
    by_id = {call.id: call for call in calls}
    steps: list[Step] = []
    command = 0
    for event in events:
        if isinstance(event, CommandEnded) and steps:
            ending = f"exit {event.exit_code}" if event.ending == "exited" else event.ending
            failed = event.exit_code != 0
            output = _with_error(event.output) if failed else _short(event.output)
            steps[command] = replace(steps[command], outcome=ending, output=output, failed=failed)
        elif step := _step(event, by_id):
            if step.kind == "command":
                command = len(steps)
            elif step.kind == "hand" and command and steps[command - 1].kind == "model":
                # The reply and the diff both show this edit, so its command is shortened.
                text = first_line(steps[command].text, _TEXT)
                steps[command] = replace(steps[command], text=text)
            steps.append(step)
    return steps


def find_touched(attribution: Attribution, files: Mapping[str, str]) -> Iterator[TouchedFile]:
    near = defaultdict[str, set[int]](set)
    for edit in attribution.edits:
        end = edit.line + len(edit.added)
        near[edit.path] |= {*range(edit.line - _CONTEXT, edit.line), *range(end, end + _CONTEXT)}
    # Those that were edited come first, and so outlast a cut.
    for path in sorted(attribution.authors, key=lambda path: path not in near):
        authors = [
            span.author.kind for span in attribution.authors[path] for _ in range(span.lines)
        ]
        lines = files.get(path, "").split("\n")
        numbers = [n for n in sorted(near.get(path, ())) if 0 < n <= min(len(authors), len(lines))]
        context = (
            Line(number, authors[number - 1], clip(lines[number - 1], 200))
            for number in numbers[:_MOST_CONTEXT]
            if authors[number - 1] != "hand"
        )
        yield TouchedFile(path, dict(Counter[str](authors)), tuple(context))


def _step(event: Event, calls: Mapping[int, Call]) -> Step | None:
    match event:
        case ModelTurn():
            counts = event.input_tokens, event.output_tokens
            tokens = "unknown" if None in counts else "{} in, {} out".format(*counts)
            cost = f"{event.seconds:.1f} s, tokens: {tokens}"
            told, reply = (clip(text.strip(), _MESSAGE) for text in (event.told, event.reply))
            return Step(event.at, "model", reply, cost, told=told)
        case CommandStarted():
            return Step(event.at, "command", _short(event.text))
        case CallStarted():
            call = calls[event.call]
            who = "undeclared" if call.role == "other" else call.role
            quiet = call.outcome == "empty" and call.role != "generator"
            outcome = f"{who}: {'ok' if quiet else call.outcome}"
            typed = _short(shlex.join(call.args))
            return Step(event.at, "call", typed, outcome, failed=call.outcome == "failed")
        case AssignmentBegan():
            return Step(event.at, "stage", "", event.name)
        case StepChecked():
            error, broke = _with_error(event.error or ""), event.effect == "broken"
            return Step(event.at, "check", "", check_outcome(event), error, failed=broke)
        case Asked():
            return Step(event.at, "question", _short(event.text))
        case Answered():
            return Step(event.at, "answer", _short(event.keys))
        case FilesChanged() if paths := by_hand(event):
            return Step(event.at, "hand", _short(", ".join(paths)))
    return None


def _short(text: str) -> str:
    return clip(text.strip(), _TEXT)


def _with_error(output: str) -> str:
    """Like `_short`, with the line that holds the error on top if it would be cut out."""
    short, error = _short(output), clip(error_line(output), _TEXT)
    return short if error in short else f"{error}\n...\n{short}"
