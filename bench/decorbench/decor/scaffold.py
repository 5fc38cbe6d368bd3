"""Runs the subject's scaffold, and says whose fault it is when that fails."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from decorbench.cache import walk
from decorbench.ecosystems.base import SCAFFOLD_FAULT, Ecosystem
from decorbench.ecosystems.builder import Builder, CommandError
from decorbench.ecosystems.prompt_detection import ends_in_question
from decorbench.errors import DecorError

_CROWDED = re.compile(r"(not|non|n't|must be|an)[ -]empty", re.IGNORECASE)
_GAVE_UP = "exited 0 and wrote nothing, as if it waited for an answer. Pass the answers as flags"


def run_scaffold(
    builder: Builder,
    ecosystem: Ecosystem,
    commands: Sequence[str],
    hint: Callable[[str], str | None],
) -> None:
    """Where packages are installed in the app, a scaffolder that refuses it gets an empty one."""
    builder = replace(builder, impatient=True)
    failure = _attempt(builder, commands)
    if failure is None:
        return
    lines, output = [str(failure)], failure.output
    if ecosystem.vacate(builder):
        second = _attempt(builder, commands)
        if second is None:
            return
        if second.account != failure.account:
            lines += ["Tried again in an empty folder:", second.account]
            output += f"\n{second.output}"
    raise DecorError("\n".join(filter(None, (*lines, hint(output)))))


def _attempt(builder: Builder, commands: Sequence[str]) -> CommandError | None:
    for command in commands:
        before = _files(builder)
        try:
            output = builder.run(command, fault=SCAFFOLD_FAULT)
        except CommandError as failure:
            return failure
        refused = _CROWDED.search(output[-500:])
        if (refused or ends_in_question(output)) and _files(builder) == before:
            return CommandError(SCAFFOLD_FAULT, command, _GAVE_UP, output)
    return None


def _files(builder: Builder) -> list[tuple[str, int]]:
    return [(path, stat.st_mtime_ns) for path, stat in walk(str(builder.folder / "app"))]
