"""Hunks between two lists of lines, as `diff` itself finds them, so that anyone can check one.

A line's indentation and its ending are no part of it.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.errors import DecorError

_HEADER = re.compile(rb"^(\d+)(?:,(\d+))?([acd])(\d+)(?:,(\d+))?$", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """The lines `old` became the lines `new`. Either may be empty."""

    old: range
    new: range


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    old, new = [line.strip() for line in old], [line.strip() for line in new]
    if old == new:
        return []
    if not old or not new:
        return [Hunk(range(len(old)), range(len(new)))]
    with os.fdopen(os.memfd_create("old"), "wb") as file:
        file.write(_joined(old))
        file.flush()
        compared = subprocess.run(
            ["diff", "--text", f"/proc/self/fd/{file.fileno()}", "-"],
            input=_joined(new),
            capture_output=True,
            pass_fds=(file.fileno(),),
        )
    if compared.returncode not in (0, 1):
        raise DecorError(f"diff failed: {compared.stderr.decode(errors='replace')}")
    return [
        Hunk(_span(a, b, empty=action == b"a"), _span(c, d, empty=action == b"d"))
        for a, b, action, c, d in _HEADER.findall(compared.stdout)
    ]


def origins(changes: Sequence[Hunk], new_length: int) -> list[int | None]:
    """For each new line, the old line that it is, or None if it was added."""
    found: list[int | None] = []
    old = 0
    for hunk in changes:
        found += range(old, hunk.old.start)
        found += [None] * len(hunk.new)
        old = hunk.old.stop
    return [*found, *range(old, old + new_length - len(found))]


def _joined(lines: Sequence[bytes]) -> bytes:
    return b"\n".join(lines) + b"\n"


def _span(first: bytes, last: bytes, *, empty: bool) -> range:
    return range(int(first), int(first)) if empty else range(int(first) - 1, int(last or first))
