"""Which of the subject's source files the agent went to, and what it copied from them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Copied:
    """So many lines by hand in the app's file `path` stand in the subject's file `source` too."""

    path: str
    source: str
    lines: int


@dataclass(frozen=True)
class SourceUse:
    named: tuple[str, ...] = ()
    copied: tuple[Copied, ...] = ()
