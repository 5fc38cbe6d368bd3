"""Renders a task's prompt from its schema and what it asks for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prompt:
    """A request, and the parts (one per table) that a paced agent is given one at a time."""

    request: str
    parts: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join((self.request, *self.parts)) + "\n"
