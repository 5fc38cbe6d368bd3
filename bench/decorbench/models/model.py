"""The seam between the built-in agent and a language model."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True)
class Form:
    """The shape that a reply must have, for a model too weak to keep to one when asked."""

    #: Put in the model's mouth, and left out of the reply.
    opening: str = ""
    #: Ends the reply, and is left out of it.
    closing: str = ""
    #: If there are any, the reply is one of them.
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    #: All that the model was shown, whether or not it had read some of it before.
    input_tokens: int
    output_tokens: int
    #: It reached the limit on a reply's length before it ended.
    cut: bool = False


class ContextFullError(Exception):
    """The messages leave no room for a reply."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Changes with whatever changes the replies: weights, runtime and sampling."""

    def ready(self) -> AbstractContextManager[None]:
        """Fetch and load the model, and hold it."""

    def reply(self, messages: tuple[Message, ...], form: Form, seed: int) -> Reply:
        """Raises ContextFullError, or DecorError if the model itself fails."""
