"""The Chat Completions API, of OpenAI and of the servers that imitate it."""

import json
import os
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import msgspec

from decorbench.errors import DecorError
from decorbench.models.connection import Tokens
from decorbench.models.failures import FAILED_ENDINGS
from decorbench.models.model import (
    Message,
    Reasoning,
    ReasoningPart,
    Reply,
    RequestOptions,
    ToolCall,
)

#: DeepSeek, OpenRouter and Gemini each want one of these fields of a reply back.
_REASONING_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")


@dataclass(frozen=True)
class _Function:
    name: str | None = None
    #: This is JSON text, which some servers send already parsed.
    arguments: Any = None


@dataclass(frozen=True)
class _Call:
    id: str | None = None
    function: _Function = field(default_factory=_Function)
    extra_content: Any = None


@dataclass(frozen=True)
class _ReplyMessage:
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


@dataclass(frozen=True)
class _Choice:
    message: _ReplyMessage
    finish_reason: str | None = None


@dataclass(frozen=True)
class InputDetails:
    cached_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


@dataclass(frozen=True)
class _Usage:
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None
    total_tokens: Tokens | None = None
    prompt_tokens_details: InputDetails | None = None


@dataclass(frozen=True)
class _Completion:
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


@dataclass(frozen=True)
class OpenAIChat:
    """Sends only what every compatible server takes: no stream, no seed and no sampling."""

    path: ClassVar[str] = "/chat/completions"
    highest_effort: str = "xhigh"

    def headers(self) -> dict[str, str]:
        names = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
        return {header: os.environ[name] for header, name in names.items() if os.environ.get(name)}

    def request(
        self, model: str, messages: tuple[Message, ...], options: RequestOptions
    ) -> dict[str, Any]:
        request: dict[str, Any] = {"model": model, "messages": list(map(_message, messages))}
        if options.tools:
            request["tools"] = [
                {
                    "type": "function",
                    "function": {"name": t.name, "description": t.purpose, "parameters": t.schema},
                }
                for t in options.tools
            ]
        if options.effort:
            request["reasoning_effort"] = options.effort.replace("highest", self.highest_effort)
        return request

    def read(self, body: Any) -> Reply:
        completion = msgspec.convert(body, _Completion)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if choice.finish_reason == "content_filter":
            raise DecorError(f"the endpoint withheld the model's reply ({choice.finish_reason}).")
        if choice.finish_reason in FAILED_ENDINGS:
            raise ValueError(f'it ended with "{choice.finish_reason}"')
        content = choice.message.content or ""
        if not isinstance(content, str):
            texts = (part for part in content if part.get("type", "text") == "text")
            content = "".join(str(part.get("text", "")) for part in texts)
        # No request is empty, so a server that says 0 has not counted.
        read = usage.prompt_tokens or None
        written = usage.completion_tokens if read else None
        if read and written is not None:
            # Gemini counts its thinking only in the total.
            written = max(written, (usage.total_tokens or 0) - read)
        details = usage.prompt_tokens_details or InputDetails()
        return Reply(
            content,
            read,
            written,
            cut=choice.finish_reason == "length",
            filled_context=choice.finish_reason == "length" and filled_context(read, written),
            calls=tuple(_call(n, call) for n, call in enumerate(choice.message.tool_calls or ())),
            cached_tokens=details.cached_tokens or 0,
            cache_write_tokens=details.cache_write_tokens or 0,
            reasoning=_reasoning(body["choices"][0]["message"]),
        )


def filled_context(read: int | None, written: int | None) -> bool:
    """Whether a cut reply met the end of the context, and not the server's limit on a reply.

    The API has one word for both. A limit on a reply is a round number, and what is left of a
    context seldom is.
    """
    if read is None or written is None or written >= read:
        return False
    return not written or bool(written % 128 and written % 100)


def _reasoning(message: dict[str, Any]) -> Reasoning:
    return tuple(
        ReasoningPart({name: value}, name == "reasoning_details" and _is_anthropics(value))
        for name in _REASONING_FIELDS
        if (value := message.get(name)) is not None
    )


def _is_anthropics(details: object) -> bool:
    """Whether OpenRouter's reasoning holds Anthropic's thinking, which keeps its own rules."""
    return isinstance(details, list) and any(
        isinstance(detail, dict) and str(detail.get("format")).startswith("anthropic")
        for detail in details
    )


def _call(number: int, call: _Call) -> ToolCall:
    given = call.function.arguments
    arguments = given if isinstance(given, str) else json.dumps(given)
    name = call.function.name or "unnamed"
    return ToolCall(call.id or f"call_{number}", name, arguments, call.extra_content)


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.sendable}
    for part in message.reasoning:
        sent |= part.content
    if message.role == "tool":
        sent["tool_call_id"] = message.call_id
    if message.calls:
        sent["tool_calls"] = [
            # llama.cpp and vLLM parse earlier calls again, and would refuse a malformed one.
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.parsed or {})},
                **({"extra_content": call.extra_content} if call.extra_content else {}),
            }
            for call in message.calls
        ]
    return sent
