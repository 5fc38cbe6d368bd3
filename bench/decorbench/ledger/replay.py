"""Writes a bash script that repeats a trial's commands, answers and kills, with no model."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from glob import escape as glob_escape
from pathlib import Path

from decorbench.ledger.events import (
    Answered,
    Asked,
    CallEnded,
    CallStarted,
    CommandEnded,
    CommandStarted,
    Event,
    FilesChanged,
    StageBegan,
    StageEnded,
)
from decorbench.ledger.stages import by_round
from decorbench.ledger.undone import undone_places
from decorbench.sandbox.spec import APP

#: Characters that would change when a script is read as text, or that a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
#: A time or a random id.
_STAMP = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8,}")
#: A command that was killed while silent gets this long after its last call.
_GRACE_SECONDS = 5.0
_NO_REPLAY = "echo 'An agent CLI runs its own commands, so there is no replay.' >&2; exit 1\n"


def replay_script(events: Sequence[Event]) -> str:
    starts = [event for event in events if isinstance(event, CommandStarted)]
    undone = undone_places(events)  # a script cannot put back the app and its database
    (_, unstaged), *rounds = by_round([e for n, e in enumerate(events) if n not in undone])
    if any(start.is_program for start in starts):
        return _NO_REPLAY
    if not starts and not rounds:
        return "echo 'This trial ran no command through the bench.' >&2; exit 1\n"
    if all(start.is_script for start in starts) and len({start.text for start in starts}) == 1:
        return starts[0].text
    functions = Path(__file__).with_name("replay.bash").read_text()
    stamped = _stamped_files(events)
    stages = (_script_round(began, during, stamped) for began, during in rounds if began)
    return "\n".join((functions, *_script_commands(unstaged, stamped), *stages))


def _script_round(began: StageBegan, events: Sequence[Event], stamped: Mapping[str, str]) -> str:
    """Under a workflow, the script is run once for each round."""
    lines = [f'if [[ "$BENCH_STAGE $BENCH_ROUND" == "{began.stage} {began.round}" ]]; then']
    lines += _script_commands(events, stamped)
    for end in events:
        if isinstance(end, StageEnded) and end.report:
            lines.append(f'printf %s {_quoted(end.report)} >"$BENCH_REPORT"')
    return "\n".join((*lines, "exit", "fi\n"))


def _script_commands(events: Sequence[Event], stamped: Mapping[str, str]) -> list[str]:
    commands: list[tuple[CommandStarted, list[Event]]] = []
    for event in events:
        if isinstance(event, CommandStarted):
            commands.append((event, []))
        elif commands:
            commands[-1][1].append(event)
    lines: list[str] = []
    for start, during in commands:
        lines += (
            f"now_named {_quoted(name)} {_quoted(glob)}"
            for name, glob in stamped.items()
            if name in start.text
        )
        lines.append(_script_command(start, during))
    return lines


def _stamped_files(events: Sequence[Event]) -> dict[str, str]:
    """Each generated file's name that a replay will not give it again, with a glob for the file."""
    paths = (path for e in events if isinstance(e, FilesChanged) and e.call for path in e.files)
    return {
        name: "*".join(map(glob_escape, _STAMP.split(f"{APP}/{path}")))
        for path in paths
        if _STAMP.search(name := posixpath.basename(path))
    }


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
