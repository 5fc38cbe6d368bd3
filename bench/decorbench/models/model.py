"""The seam between the built-in agent and a language model."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import msgspec

from decorbench.errors import DecorError
from decorbench.ledger.events import ModelTurn

Json = dict[str, Any]
#: The format of requests and replies. The first two are OpenAI's, and the third is Anthropic's.
Wire = Literal["chat", "responses", "messages", "gemini"]


@dataclass(frozen=True)
class ReasoningPart:
    """A part of a reply that its provider wants back untouched, to carry on the reasoning."""

    content: dict[str, Any]
    #: Whether the provider refuses it once anything before it has changed.
    is_bound_to_history: bool = False


Reasoning = tuple[ReasoningPart, ...]


@dataclass(frozen=True)
class ToolCall:
    #: A call that was written in a reply's text has an empty id.
    id: str
    name: str
    #: This is a JSON object, unless the model made a mistake.
    arguments: str
    #: Gemini signs a call here, and refuses a history without the signature.
    extra_content: Any = None

    @property
    def parsed(self) -> dict[str, Any] | None:
        try:
            return msgspec.json.decode(self.arguments, type=Json)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    #: The meaning of each argument, by its name. Every argument is a required string.
    arguments: Mapping[str, str]

    @property
    def schema(self) -> dict[str, Any]:
        properties = {n: {"type": "string", "description": d} for n, d in self.arguments.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def arguments_of(self, call: ToolCall) -> dict[str, str] | None:
        """The call's arguments, or None if the call is malformed."""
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
    #: In a tool's message, this is the id of the call that it answers.
    call_id: str = ""
    reasoning: Reasoning = ()

    @property
    def sendable(self) -> str:
        """The text, without what UTF-8 cannot carry."""
        return self.text.encode(errors="replace").decode()


@dataclass(frozen=True)
class RequestOptions:
    """The settings of one request. A local model uses only the last."""

    tools: tuple[Tool, ...] = ()
    effort: str | None = None
    #: How many seconds one reply may take.
    timeout: float = 300.0
    #: This is called with the seconds of each wait that the endpoint caused.
    credit_time: Callable[[float], None] = lambda _: None
    #: The most tokens that a reply may have, and the size of the context, if they were declared.
    reply_tokens: int | None = None
    context_tokens: int | None = None
    #: This is called with each reply that was paid for, and is of no use.
    discard: Callable[["Reply"], None] = lambda _: None
    is_first_turn: bool = True


@dataclass(frozen=True)
class ReplyFormat:
    """The shape that a reply must have, for a model too weak to keep to one when asked."""

    #: The model is made to begin with this text, which is left out of the reply.
    opening: str = ""
    #: The model is stopped at this text, which is also left out of the reply.
    closing: str = ""
    #: If there are any, the reply is one of them.
    choices: tuple[str, ...] = ()

    def whole_text(self, reply: "Reply") -> str:
        """A reply's text, with the opening and the closing that were left out of it."""
        return self.opening + reply.text + ("" if reply.cut else self.closing)


@dataclass
class Reply:
    text: str = ""
    #: The input is all that the model was shown, whether or not it had read some of it before.
    #: Both counts are None if the endpoint does not report them.
    input_tokens: int | None = None
    output_tokens: int | None = None
    #: Whether the reply was cut off at the limit on its length.
    cut: bool = False
    calls: tuple[ToolCall, ...] = ()
    #: How many of the input tokens the provider had cached.
    cached_tokens: int = 0
    reasoning: Reasoning = ()
    #: How many of the input tokens the provider wrote to its cache.
    cache_write_tokens: int = 0
    #: Whether it was the end of the context that cut the reply off.
    filled_context: bool = False
    #: Whether the endpoint could not parse the model's tool call, and so did not pass it on.
    has_malformed_call: bool = False

    def as_turn(
        self, told: str, text: str, seconds: float, *, discarded: bool = False
    ) -> ModelTurn:
        return ModelTurn(
            told,
            text,
            self.input_tokens,
            self.output_tokens,
            seconds,
            self.cached_tokens,
            cache_write_tokens=self.cache_write_tokens,
            discarded=discarded,
        )


class ContextFullError(Exception):
    """The messages leave no room for a reply."""


class ToolsRefusedError(DecorError):
    """The endpoint takes no native tools."""


class Model(Protocol):
    @property
    def is_remote(self) -> bool: ...

    @property
    def may_drop_messages(self) -> bool:
        """Whether its server might silently leave out what does not fit in its context."""

    @property
    def needs_pacing(self) -> bool:
        """Whether the model is too weak to take a whole task at once."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """A hash of all that can change the replies: the weights, the runtime and the sampling."""

    def ready(self) -> AbstractContextManager[None]:
        """Fetch and load the model, and keep it loaded until the block ends."""

    def reply(
        self,
        messages: tuple[Message, ...],
        reply_format: ReplyFormat,
        seed: int,
        options: RequestOptions,
    ) -> Reply:
        """Raises ContextFullError, or DecorError if the model itself fails."""
