"""Writes a bash script that repeats a trial's commands, answers and kills, with no model."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from decorbench.ledger.events import (
    Answered,
    Asked,
    CallEnded,
    CallStarted,
    CommandEnded,
    CommandStarted,
    Event,
)
from decorbench.ledger.files import Store
from decorbench.ledger.replay_steps import GeneratedFile, ReplayRound, replay_rounds

#: Characters that would change when a script is read as text, or that a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
#: A command that was killed while silent gets this long after its last call.
_GRACE_SECONDS = 5.0


def replay_script(events: Sequence[Event], store: Store) -> str:
    rounds = replay_rounds(events, store)
    starts = [step.start for each in rounds for step in each.steps]
    if not starts and not rounds[0].began:
        return "echo 'This trial ran no command.' >&2\n"
    if all(start.is_script for start in starts) and len({start.text for start in starts}) == 1:
        return starts[0].text
    functions = Path(__file__).with_name("replay.bash").read_text()
    return "\n".join((functions, *(line for each in rounds for line in _script_round(each))))


def _script_round(own: ReplayRound) -> Iterator[str]:
    """Under a workflow, the script is run once for each round."""
    if began := own.began:
        yield f'if [[ "$BENCH_STAGE $BENCH_ROUND" == "{began.stage} {began.round}" ]]; then'
    yield from map(_finding, own.generated)
    for step in own.steps:
        if not step.is_undone:
            yield _script_command(step.start, step.during)
            yield from map(_finding, step.generated)
            continue
        # A script cannot put back the database, so it repeats only the calls that were counted.
        for call in step.during:
            if isinstance(call, CallStarted) and call.role == "generator" and call.repeat:
                yield from [] if call.within else [f"undone {_quoted(call.repeat)}\n"]
    if own.report:
        yield f'printf %s {_quoted(own.report)} >"$BENCH_REPORT"'
    if began:
        yield "exit\nfi\n"


def _finding(file: GeneratedFile) -> str:
    words = (file.path, file.patterns[0], file.patterns[-1], *file.others)
    return f"generated {' '.join(map(_quoted, words))}\n"


def _script_command(start: CommandStarted, during: Sequence[Event]) -> str:
    text = start.text.replace("\0", "")
    if start.is_script:
        text = f"bash <(printf %s {_quoted(text)})"
    typing = "" if start.is_script else "; ".join(_typing(start, during))
    run = f"run {shlex.quote(typing)}" if typing else "run"
    if _CONTROLS.search(text):
        return f"{run} 3<<<{_quoted(text)}\n"
    end = max(re.findall(r"END_*", text), default="END") + "_" * ("END" in text)
    return f"{run} 3<<'{end}'\n{text}\n{end}\n"


def _typing(start: CommandStarted, during: Sequence[Event]) -> Iterator[str]:
    """The steps of replay.bash that answer the command's questions, or kill it as the trial did."""
    since = busy_until = start.at
    for event in during:
        match event:
            case CallStarted():
                busy_until = event.at
            case CallEnded() if event.exit_code < 128:  # and not by the kill itself
                busy_until = event.at
            case Asked():
                word = (re.findall(r"\w+", event.text) or [""])[-1]
                seconds = event.at - since
                yield f"await {_quoted(word)} {round(10 * (3 * seconds + 5 if word else seconds))}"
            case Answered():
                since = busy_until = event.at
                yield f"printf %b {shlex.quote(_escaped(event.keys))}"
            case CommandEnded(ending="question"):
                yield "stop"
            case CommandEnded(ending="time limit" | "output limit"):
                # The whole script runs under the limit that this command reached, so stop it
                # sooner.
                busy, quiet = busy_until - since, event.at - busy_until
                yield f"sleep {busy + min(busy + _GRACE_SECONDS, quiet / 2):.1f}; stop"


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text.replace("\\", "\\\\"))


def _quoted(text: str) -> str:
    if not _CONTROLS.search(text):
        return shlex.quote(text)
    return "$'" + _escaped(text).replace("'", "\\'") + "'"
