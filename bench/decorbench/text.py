"""Puts numbers, lists and untrusted text into sentences."""

import re
from collections.abc import Sequence
from statistics import median

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# rich's decoder would also drop text before a carriage return, and keep titles that end in BEL.
_ANSI = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[0-Z\\^-~])")


def escape_controls(text: str) -> str:
    """Text from a schema, a command or a model, with what a terminal would obey spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def printable(line: str) -> str:
    """Like `escape_controls`, for text that must also stay on one line, such as a file's name."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def strip_ansi(output: str) -> str:
    """Remove colours, cursor movements and other escape sequences from a program's output."""
    return _ANSI.sub("", output)


def counted(number: float | str, noun: str) -> str:
    return f"{number} {noun}{'' if str(number) == '1' else 's'}"


def spread(values: Sequence[float]) -> str:
    """The median, and the range where there is one. It is empty if there are no values."""
    middle, least, most = (f"{of(values):.12g}" if values else "" for of in (median, min, max))
    return middle if least == most else f"{middle} ({least} to {most})"


def some(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first items, and how many more there are."""
    more = [f"and {len(items) - most} more"] if items[most + 1 :] else items[most:]
    return separator.join((*items[:most], *more))


def often(times: int, trials: int) -> str:
    return f" in {times} of {trials} trials" if trials > 1 else ""


def percent(part: float, whole: int) -> str:
    """Only none is 0%, and only all is 100%."""
    share = round(100 * part / whole)
    return f"{share if part in (0, whole) else min(max(share, 1), 99)}%"


def first_line(text: str, most: int) -> str:
    """The start of a text's first line, with dots if anything is left out."""
    start = text.strip().partition("\n")[0][:most]
    return start if start == text.strip() else f"{start} ..."


def clip(text: str, most: int) -> str:
    """A text's start and end, which says how much was cut between them."""
    if len(text) <= most + 30:
        return text
    half = most // 2
    return f"{text[:half]} [... {len(text) - 2 * half} characters cut ...] {text[-half:]}"
