"""Anthropic's Messages API."""

import json
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar

import msgspec

from decorbench.errors import DecorError
from decorbench.models.connection import Tokens
from decorbench.models.model import Message, ReasoningPart, Reply, RequestOptions, ToolCall


@dataclass(frozen=True)
class _Block:
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


@dataclass(frozen=True)
class _Usage:
    #: This counts only the tokens that were neither read from the cache nor written to it.
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None


@dataclass(frozen=True)
class _Response:
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class AnthropicMessages:
    path: ClassVar[str] = "/v1/messages"
    max_tokens: int = 16_000
    highest_effort: str = "max"

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"}

    def request(
        self, model: str, messages: tuple[Message, ...], options: RequestOptions
    ) -> dict[str, Any]:
        system, *rest = messages
        by_role = groupby(rest, lambda m: "assistant" if m.role == "assistant" else "user")
        request: dict[str, Any] = {
            "model": model,
            "max_tokens": self.max_tokens,
            # Nothing is cached unless this asks for it.
            "cache_control": {"type": "ephemeral"},
            "system": system.sendable,
            "messages": [
                {"role": role, "content": [block for m in group for block in _blocks(m)]}
                for role, group in by_role
            ],
        }
        if options.tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.purpose, "input_schema": tool.schema}
                for tool in options.tools
            ]
        if options.effort:
            effort = options.effort.replace("highest", self.highest_effort)
            request["output_config"] = {"effort": effort}
        return request

    def read(self, body: Any) -> Reply:
        response = msgspec.convert(body, _Response)
        if response.stop_reason == "refusal":
            raise DecorError("the endpoint withheld the model's reply (refusal).")
        usage = response.usage or _Usage()
        cached = usage.cache_read_input_tokens or 0
        cache_writes = usage.cache_creation_input_tokens or 0
        read = (usage.input_tokens or 0) + cache_writes + cached
        filled_context = response.stop_reason == "model_context_window_exceeded"
        # Thinking is bound to all that precedes it, so the blocks around it go back as they came.
        parts = tuple(
            ReasoningPart(block, is_bound_to_history=block["type"].endswith("thinking"))
            for block in body["content"]
            if block["type"] != "text" or block.get("text", "").strip()
        )
        return Reply(
            "".join(block.text for block in response.content),
            read or None,
            usage.output_tokens if read else None,
            cut=filled_context or response.stop_reason == "max_tokens",
            filled_context=filled_context,
            calls=tuple(
                ToolCall(block.id, block.name, json.dumps(block.input))
                for block in response.content
                if block.type == "tool_use"
            ),
            cached_tokens=cached,
            cache_write_tokens=cache_writes,
            reasoning=parts,
        )


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [
            {"type": "tool_result", "tool_use_id": message.call_id, "content": message.sendable}
        ]
    if any(part.is_bound_to_history for part in message.reasoning):
        return [part.content for part in message.reasoning]
    # Neither a text nor a message may be blank.
    text = message.sendable if message.text.strip() else "" if message.calls else "(nothing)"
    return [
        *([{"type": "text", "text": text}] if text else []),
        *(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed or {}}
            for call in message.calls
        ),
    ]
