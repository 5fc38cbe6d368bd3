"""What the text of one test says, in any language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ParsedTest:
    #: Each in a form that formatting does not move, after the conditions that it stands under.
    assertions: tuple[str, ...] = ()
    #: The markers that stop it from running, or from failing.
    skips: frozenset[str] = frozenset()
    #: False for a function that only serves tests.
    is_test: bool = True
