"""Cuts bash text into the commands that a person would type one after another."""

from collections.abc import Iterator
from dataclasses import dataclass

from decorbench.errors import InputError
from decorbench.log import run_logged
from decorbench.text import first_line

#: The limit on one script or one guide, since bash is started once for each line.
MOST_LINES = 2000


@dataclass(frozen=True)
class Command:
    text: str
    #: Where it starts in its script or its guide, from 1.
    line: int
    #: Why it is rightly not run: it only illustrates, or the author left it out.
    left_out: str | None = None
    #: A placeholder that nothing fills, so that it cannot be run.
    placeholder: str | None = None

    @property
    def is_run(self) -> bool:
        return not (self.left_out or self.placeholder)

    @property
    def headline(self) -> str:
        return f"`{first_line(self.text, 120)}`"


def split_commands(script: str, first_line: int = 1) -> Iterator[Command]:
    """Each command is then judged by its own exit code. `set -e` would miss a failed `a && b`."""
    lines = script.split("\n")
    held: list[str] = []
    for number, line in enumerate(lines, first_line):
        if held or line.strip()[:1] not in ("", "#"):
            held.append(line)
            text = "\n".join(held)
            if number == first_line + len(lines) - 1 or not is_unfinished(text):
                yield Command(text.strip(), number - len(held) + 1)
                held = []


def require_few_lines(count: int, what: str) -> None:
    if count > MOST_LINES:
        raise InputError(f"{what} has {count} lines of shell, over the limit of {MOST_LINES}.")


def is_unfinished(text: str) -> bool:
    """Whether bash would wait for another line. It only parses the text, and runs none of it."""
    parsed = run_logged(["bash", "-n"], input=text.encode(), env={"LC_ALL": "C"})
    waits = ("unexpected end of file", "unexpected EOF", "delimited by end-of-file")
    return text.endswith("\\") or any(sign in parsed.stderr for sign in waits)
