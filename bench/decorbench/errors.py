"""Exit codes, and the faults that end a command with a message instead of a traceback."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    COMPLETE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    REFUSED = 4


class BenchError(Exception):
    """A fault whose message names the cause and the next step."""

    exit: Exit


class InputError(BenchError):
    """The user's flags or files are wrong."""

    exit = Exit.BAD_INPUT


class DecorError(BenchError):
    """An install, a download, a database or a model failed: never the agent's fault."""

    exit = Exit.INCOMPLETE


class InstrumentError(DecorError):
    """A fault that every later trial would meet too, such as a refused key: the run stops."""


class RefusalError(BenchError):
    """A measure would be worthless, so no agent runs."""

    exit = Exit.REFUSED


def last_lines(output: str, count: int = 15) -> str:
    """The end of a tool's output, indented to stand under a message."""
    lines = [line for line in output.splitlines() if line.strip()]
    return "\n".join(f"  {line[:400]}" for line in lines[-count:]) or "  (no output)"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else all of them."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), spellings, n=1):
        return f'Did you mean "{spellings[nearest[0]]}"?'
    names = sorted(spellings.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if names[30:] else '.'}"
