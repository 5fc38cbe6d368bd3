"""Standard output and error, whose reader may leave early and whose disk may be full."""

import errno
import io
import sys
from typing import Any, ClassVar, TextIO

import click

from decorbench.text import escape_controls


def echo(text: str, *, err: bool = False) -> None:
    """Print a line, with any escape code in it spelled out."""
    click.echo(escape_controls(text), err=err)


class _NeverFails(io.FileIO):
    #: Why some output was lost, unless that was only because nobody read it.
    error: ClassVar[OSError | None] = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A closed pipe, as after `| head`, or a terminal that has hung up.
            if error.errno not in (errno.EPIPE, errno.EIO):
                _NeverFails.error = error
            return len(data)


def outlive_failing_streams() -> None:
    """Drop what cannot be written, so that a run is still finished and saved.

    click and rich would exit with 1, which here means that a gate failed.
    """
    sys.stdout, sys.stderr = _never_failing(sys.stdout), _never_failing(sys.stderr)


def lost_output() -> OSError | None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    return _NeverFails.error


def _never_failing(stream: TextIO) -> TextIO:
    if stream is None or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    raw = _NeverFails(stream.fileno(), "w", closefd=False)
    # By lines, so that the two streams keep their order in one log.
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True
    )
