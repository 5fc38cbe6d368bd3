"""Exit codes, and the faults that end a command with a message instead of a traceback."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise, takewhile
from typing import Literal

Step = Literal["fetch", "pack", "install", "scaffold", "materialise"]
#: How an error announces itself: `TypeError: ...`, `error: ...`, `ERROR [name] ...`, `FAILED: ...`.
_ANNOUNCED = re.compile(
    r"(^|[\s\[.:])(?<!\b0 )(?<!\b[Nn]o )(\w*(Error|Exception)( \[\w+\])?: |ERROR\b|FATAL\b|FAILED:"
    r"|(error( ?\[?[A-Z]+\d+\]?)?|fatal|panic):)"
)
_COMPLAINT = re.compile(
    r"(?i)error|invalid|unknown|unrecogni[sz]ed|missing|required|cannot|not found|no such|exists"
    r"|\bno \w+ found"
)
#: A line such as `The command failed.`, which leaves it to the next one to say why.
_ONLY_FAILED = re.compile(r"(?i)\W*(the )?(\w+ )?failed\W*")
#: A line that announces an error, and leaves its cause to a later line.
_BANNER = re.compile(r":\s*$|\b(Command failed|Failed query)\b|Error: [A-Z]+\d+\s*$")
#: A logger's own line, such as `FATAL It went wrong`, with the exception directly below it.
_LOGGED_EXCEPTION = re.compile(r".*\b(ERROR|FATAL)\b(?!:).*\n\s*\w*(Error|Exception)\b.*: ")
_CAUSE = re.compile(r"(?i)\s*(\[?cause\]?|caused by):\s*\S")
_TRACEBACK = "Traceback (most recent call last):"
_USAGE = re.compile(r"(?i)\s*usage\b")
#: Where a list of quoted words goes on in the next line.
_WRAPPED_LIST = re.compile(r"""(?<=['"]), ?\n(?=['"])""")
#: Python's warnings, each with the line of source that it quotes.
_WARNING = re.compile(r"(?m)^\S+:\d+: \w*Warning: .*\n(  \S.*\n)?")
#: Stack frames, quoted source, the fields of a dumped object, and what launchers add at the end.
_NOT_THE_ERROR = re.compile(
    r"""\s+(at |File "|from \S+:\d|\w+: .*[,{\[]$|\w+: (undefined|null)$)|.*\b(throw|raise) \S+\("""
    r"|\s*(\[?(INFO|DEBUG)\b|npm (error|ERR!) (A complete log|Log files)|Node\.js v\d|\W*$)"
    r"|\(Background on this error|.*for (more )?(help|information|usage)\W*$|.*(--\^$|\^--)"
)
#: How bash, sh, env, `python -m`, npx and pytest say that a program or a plugin is not there.
_NOT_FOUND = re.compile(
    r"""(?: ^\S*sh:\ (?:line\ )?\d+:\ ([\w.-]+):\ (?:command\ )?not\ found
      | ^\S*env:\ \W([\w.-]+)\W:\ No\ such\ file
      | ^\S*python[\d.]*:\ No\ module\ named\ ([\w-]+)$
      | ^npm\ \S+\ request\ to\ \S+?/((?:@[\w.-]+%2[fF])?[\w.-]+)\ failed
      | (?:pytest|__main__\.py):\ error:\ unrecognized\ arguments:\ (--[\w-]+) )""",
    re.MULTILINE | re.VERBOSE,
)


INTERRUPTED = "it was interrupted. The trials that had ended are kept."


class Exit(IntEnum):
    COMPLETE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    REFUSED = 4


@dataclass(frozen=True)
class Failure:
    """How a command failed. Code decides from these fields, and never from a message."""

    step: Step
    command: str
    #: "exited", or what stopped it, such as "time limit".
    ending: str
    #: None unless it exited.
    exit_code: int | None
    output: str

    @property
    def program_not_found(self) -> bool:
        return self.exit_code == 127

    @property
    def was_cut_short(self) -> bool:
        """Whether a limit or a signal ended it. A shell reports a signal as 128 plus its number."""
        return self.exit_code is None or 130 <= self.exit_code < 200


class BenchError(Exception):
    """A fault whose message names the cause and the next step."""

    exit: Exit
    advice: tuple[str, ...] = ()

    def advise(self, *lines: str | None) -> None:
        """Add lines below the message. Empty ones are left out."""
        self.advice += tuple(filter(None, lines))

    def __str__(self) -> str:
        return "\n".join((super().__str__(), *self.advice))


class InputError(BenchError):
    """The user's flags or files are wrong."""

    exit = Exit.BAD_INPUT


class DecorError(BenchError):
    """An install, a download, a database or a model failed: never the agent's fault."""

    exit = Exit.INCOMPLETE


class BuildError(DecorError):
    """A step of a decor's build failed. `failure` is None if the bench itself found the fault."""

    def __init__(self, message: str, step: Step, failure: Failure | None = None) -> None:
        super().__init__(message)
        self.step, self.failure = step, failure

    def __reduce__(self) -> tuple[object, ...]:
        return BuildError, (self.args[0], self.step, self.failure), vars(self)


class InstrumentError(DecorError):
    """A fault that every later trial would meet too, such as a refused key: the run stops."""


class RefusalError(BenchError):
    """A measure would be worthless, so no agent runs."""

    exit = Exit.REFUSED


def last_lines(output: str, count: int = 15) -> str:
    """The end of a tool's output, indented to stand under a message."""
    lines = [line for line in output.splitlines() if line.strip()]
    return "\n".join(f"  {line[:400]}" for line in lines[-count:]) or "  (no output)"


def error_and_ending(output: str, count: int = 15) -> str:
    """Like `last_lines`, with the line that holds the error on top if it came earlier."""
    error, ending = error_line(output)[:400], last_lines(output, count)
    return ending if error[:100] in ending else f"  {error}\n  ...\n{ending}"


def error_line(output: str) -> str:
    """The line of a program's output that holds its error, or else its last line."""
    # Python prints an exception after its frames. Most other programs begin with the error.
    traceback, lines = _TRACEBACK in output, _telling_lines(output)
    if traceback and (raised := [line for line in lines if not line[0].isspace()]):
        return _cause_after(raised[0], lines)
    if announced := [line for line in lines if _ANNOUNCED.search(line)]:
        return _cause_after(announced[0], lines)
    # The help that follows an error has words such as "required" too.
    before_help = list(takewhile(lambda line: not _USAGE.match(line), lines))
    others = lines if before_help else lines[:1]
    return (_complaints(before_help) or _complaints(lines) or others or [""])[-1].strip()


def error_in_message(message: str) -> str:
    """The error in a message that says how a command ended, with that command's output below."""
    ending, _, output = message.partition("\n")
    return error_line(output or ending)


def _telling_lines(output: str) -> list[str]:
    rest = _WRAPPED_LIST.sub(", ", _WARNING.sub("", output.rpartition(_TRACEBACK)[2]))
    return [line for line in rest.splitlines() if not _NOT_THE_ERROR.match(line)]


def _cause_after(error: str, lines: list[str]) -> str:
    """The error itself, unless it only wraps another one that follows it."""
    later = lines[lines.index(error) + 1 :]
    causes = [line for line in later if _CAUSE.match(line)][-1:]
    is_logged = _LOGGED_EXCEPTION.match("\n".join((error, *later[:1])))
    if not causes and (is_logged or _BANNER.search(error)):
        announced = [line for line in later if _ANNOUNCED.search(line) and not _BANNER.search(line)]
        causes = announced or (later if error.rstrip().endswith(":") else [])
    return (causes or [error])[0].strip()


def _complaints(lines: list[str]) -> list[str]:
    explained = [line for above, line in pairwise(lines) if _ONLY_FAILED.fullmatch(above)]
    return explained or [line for line in lines if _COMPLAINT.search(line)]


def announces_error(output: str) -> bool:
    return any(_ANNOUNCED.search(line) for line in _telling_lines(output))


def not_found(output: str) -> list[str]:
    """The programs, modules and plugins' options that a command says it could not find."""
    return [re.sub("%2[fF]", "/", "".join(groups)) for groups in _NOT_FOUND.findall(output)]


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else all of them."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), spellings, n=1):
        return f'Did you mean "{spellings[nearest[0]]}"?'
    names = sorted(spellings.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if names[30:] else '.'}"
