"""Output whose reader may leave early, as `head` does."""

import io
import sys
from typing import Any, TextIO


class _IgnoresBrokenPipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlive_closed_pipes() -> None:
    """Drop what nobody reads, so that a run is still finished and saved.

    click and rich would exit with 1, which here means that a gate failed.
    """
    sys.stdout, sys.stderr = _ignoring_broken_pipe(sys.stdout), _ignoring_broken_pipe(sys.stderr)


def _ignoring_broken_pipe(stream: TextIO) -> TextIO:
    if stream is None or stream not in (sys.__stdout__, sys.__stderr__) or stream.isatty():
        return stream
    raw = _IgnoresBrokenPipe(stream.fileno(), "w", closefd=False)
    # By lines, so that the two streams keep their order in one log.
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, stream.errors, line_buffering=True
    )
