"""The Chat Completions API, of OpenAI and of the servers that imitate it."""

import json
from dataclasses import dataclass, field
from types import ModuleType
from typing import Annotated, Any

import msgspec

from decorbench.errors import DecorError
from decorbench.models.endpoint import Endpoint
from decorbench.models.model import Message, Reply, RequestOptions, ToolCall
from decorbench.models.remote import Create


@dataclass(frozen=True)
class _Function:
    name: str | None = None
    #: This is JSON text, which some servers send already parsed.
    arguments: Any = None


@dataclass(frozen=True)
class _Call:
    id: str | None = None
    function: _Function = field(default_factory=_Function)


@dataclass(frozen=True)
class _ReplyMessage:
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


@dataclass(frozen=True)
class _Choice:
    message: _ReplyMessage
    finish_reason: str | None = None


@dataclass(frozen=True)
class _Details:
    cached_tokens: int | None = None


@dataclass(frozen=True)
class _Usage:
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


@dataclass(frozen=True)
class _Completion:
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


@dataclass(frozen=True)
class OpenAIChat:
    """Sends only what every compatible server takes: no stream, no seed and no sampling."""

    highest_effort: str = "xhigh"

    @property
    def sdk(self) -> ModuleType:
        import openai

        return openai

    def connect(self, endpoint: Endpoint) -> tuple[Any, Create]:
        # The SDK insists on a key, even for a server that does not.
        client = self.sdk.OpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "none", max_retries=0
        )
        return client, client.chat.completions.with_streaming_response.create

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
        if choice.finish_reason in ("content_filter", "error"):
            raise DecorError(f"the endpoint withheld the model's reply ({choice.finish_reason}).")
        content = choice.message.content or ""
        if not isinstance(content, str):
            content = "".join(str(part.get("text", "")) for part in content)
        # No request is empty, so a server that says 0 has not counted.
        counted = bool(usage.prompt_tokens)
        return Reply(
            content,
            usage.prompt_tokens if counted else None,
            usage.completion_tokens if counted else None,
            cut=choice.finish_reason == "length",
            calls=tuple(_call(n, call) for n, call in enumerate(choice.message.tool_calls or ())),
            cached_tokens=(usage.prompt_tokens_details or _Details()).cached_tokens or 0,
        )


def _call(number: int, call: _Call) -> ToolCall:
    given = call.function.arguments
    arguments = given if isinstance(given, str) else json.dumps(given)
    return ToolCall(call.id or f"call_{number}", call.function.name or "unnamed", arguments)


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.sendable}
    if message.role == "tool":
        sent["tool_call_id"] = message.call_id
    if message.calls:
        sent["tool_calls"] = [
            # llama.cpp and vLLM parse earlier calls again, and would refuse a malformed one.
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.parsed or {})},
            }
            for call in message.calls
        ]
    return sent
