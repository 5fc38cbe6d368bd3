"""The seam between the built-in agent and a language model."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from decorbench.errors import DecorError

#: A provider's own record of a model's reasoning, which it must be sent back untouched.
Thoughts = tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class ToolCall:
    #: Empty for a call that was written as a fenced block.
    id: str
    name: str
    #: JSON, if the model got it right.
    arguments: str

    @property
    def parsed(self) -> dict[str, Any] | None:
        try:
            parsed = json.loads(self.arguments)
        except ValueError:
            return None
        return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    #: What each one means. All are required, and all are text.
    arguments: Mapping[str, str]

    @property
    def schema(self) -> dict[str, Any]:
        properties = {n: {"type": "string", "description": d} for n, d in self.arguments.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def arguments_of(self, call: ToolCall) -> dict[str, str] | None:
        """None if the call is malformed."""
        given = call.parsed or {}
        return given if all(isinstance(given.get(name), str) for name in self.arguments) else None

    def complaint(self, call: ToolCall) -> str:
        wanted = json.dumps(dict.fromkeys(self.arguments, "..."))
        return f"{self.name} takes JSON of the form {wanted}, and got: {call.arguments[:200]}"


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    #: For a tool's message, the id of its call.
    answers: str = ""
    thoughts: Thoughts = ()

    @property
    def sendable(self) -> str:
        """The text, without what UTF-8 cannot carry."""
        return self.text.encode(errors="replace").decode()


@dataclass(frozen=True)
class RequestOptions:
    """What only a remote model heeds."""

    tools: tuple[Tool, ...] = ()
    effort: str | None = None
    #: How long one reply may take.
    seconds: float = 300.0
    #: Told of each wait that the endpoint imposed.
    credit_time: Callable[[float], None] = lambda _: None


PLAIN = RequestOptions()


@dataclass(frozen=True)
class ReplyFormat:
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
    #: Both are None where the endpoint does not say.
    input_tokens: int | None
    output_tokens: int | None
    #: It reached the limit on a reply's length before it ended.
    cut: bool = False
    calls: tuple[ToolCall, ...] = ()
    #: Those of the input that the provider had cached.
    cached_tokens: int = 0
    thoughts: Thoughts = ()


class ContextFullError(Exception):
    """The messages leave no room for a reply."""


class ToolsRefusedError(DecorError):
    """The endpoint takes no native tools."""


class Model(Protocol):
    @property
    def is_remote(self) -> bool: ...

    @property
    def needs_pacing(self) -> bool:
        """Whether it is too weak to take a whole task at once."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Changes with whatever changes the replies: weights, runtime and sampling."""

    def ready(self) -> AbstractContextManager[None]:
        """Fetch and load the model, and hold it."""

    def reply(
        self,
        messages: tuple[Message, ...],
        form: ReplyFormat,
        seed: int,
        terms: RequestOptions = PLAIN,
    ) -> Reply:
        """Raises ContextFullError, or DecorError if the model itself fails."""
