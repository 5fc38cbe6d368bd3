"""How slow work tells the user what it is doing, without knowing about terminals."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

#: Moves a task on by that many bytes. It may be called from any thread.
Advance = Callable[[int], None]


class Progress(Protocol):
    def say(self, text: str) -> None:
        """Announce something, on a line that stays."""

    def task(self, label: str, total: int | None) -> AbstractContextManager[Advance]:
        """Show work on `total` bytes, or on an unknown amount, for as long as it lasts."""


class Silent:
    def say(self, text: str) -> None:
        pass

    def task(self, label: str, total: int | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda _: None)
