"""OpenAI's Responses API, which its newer models need in order to both reason and call tools."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import msgspec

from decorbench.errors import DecorError
from decorbench.models.connection import Tokens
from decorbench.models.model import Message, ReasoningPart, Reply, RequestOptions, ToolCall
from decorbench.models.openai_chat import InputDetails, OpenAIChat, filled_context


@dataclass(frozen=True)
class _Part:
    text: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class _Item:
    type: str
    content: list[_Part] | None = None
    call_id: str = ""
    name: str = ""
    arguments: Any = ""


@dataclass(frozen=True)
class _Usage:
    input_tokens: Tokens | None = None
    #: This includes the reasoning.
    output_tokens: Tokens | None = None
    input_tokens_details: InputDetails | None = None


@dataclass(frozen=True)
class _Incomplete:
    reason: str | None = None


@dataclass(frozen=True)
class _Response:
    output: list[_Item]
    incomplete_details: _Incomplete | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class OpenAIResponses:
    """Has the provider store nothing, so each request carries the whole conversation."""

    path: ClassVar[str] = "/responses"
    chat: OpenAIChat = field(default_factory=OpenAIChat)

    def headers(self) -> dict[str, str]:
        return self.chat.headers()

    def request(
        self, model: str, messages: tuple[Message, ...], options: RequestOptions
    ) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": model,
            "input": [item for message in messages for item in _items(message)],
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if options.tools:
            request["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.purpose,
                    "parameters": tool.schema,
                    "strict": False,
                }
                for tool in options.tools
            ]
        if options.effort:
            effort = options.effort.replace("highest", self.chat.highest_effort)
            request["reasoning"] = {"effort": effort}
        return request

    def read(self, body: Any) -> Reply:
        response = msgspec.convert(body, _Response)
        reason = (response.incomplete_details or _Incomplete()).reason
        if reason == "content_filter":
            raise DecorError(f"the endpoint withheld the model's reply ({reason}).")
        usage = response.usage or _Usage()
        details = usage.input_tokens_details or InputDetails()
        read, written = usage.input_tokens or None, usage.output_tokens
        messages = (item for item in response.output if item.type == "message")
        return Reply(
            "\n\n".join("".join(p.text + p.refusal for p in m.content or ()) for m in messages),
            read,
            written if read else None,
            cut=reason is not None,
            filled_context=reason == "max_output_tokens" and filled_context(read, written),
            calls=tuple(
                ToolCall(item.call_id, item.name, str(item.arguments))
                for item in response.output
                if item.type == "function_call"
            ),
            cached_tokens=details.cached_tokens or 0,
            cache_write_tokens=details.cache_write_tokens or 0,
            reasoning=tuple(map(ReasoningPart, body["output"])),
        )


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"call_id": message.call_id, "output": message.sendable}
        return [{"type": "function_call_output", **result}]
    # A reply that came through chat completions has no items of its own.
    if own := [part.content for part in message.reasoning if "type" in part.content]:
        return own
    text = [{"role": message.role, "content": message.sendable}]
    return [
        *(text if message.text or not message.calls else ()),
        *(
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
            for c in message.calls
        ),
    ]
