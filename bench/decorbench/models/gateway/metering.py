"""Reads what a model was told, what it replied and how many tokens that took, on four wires."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from decorbench.models.gateway.requests import Json, Wire

_DATA = re.compile(rb"^data:(.*)$", re.MULTILINE)
_STANDING = ("system", "instructions", "systemInstruction")
_TEXTS = ("text", "content", "parts", "output", "functionResponse", "response", "error")


@dataclass
class Reply:
    """A reply, put together from its events."""

    pieces: list[str] = field(default_factory=list)
    #: None where the endpoint did not say.
    input_tokens: int | None = None
    output_tokens: int | None = None
    #: Those of the input that were read from the provider's cache.
    cached_tokens: int = 0
    #: Whether its last event came.
    complete: bool = False
    #: What the endpoint reported in the middle of a stream.
    error: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def say(self, *pieces: object) -> None:
        self.pieces += (piece for piece in pieces if isinstance(piece, str))

    def call(self, tool: object, arguments: object = "") -> None:
        shown = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.say(f"\n[{tool}] " if tool else "", shown)


def told(body: Json) -> str:
    """What is new in a request: all that follows the model's last turn, or else all of it."""
    history = body.get("messages") or body.get("input") or body.get("contents")
    news = []
    for item in reversed(history if isinstance(history, list) else [history]):
        if isinstance(item, dict) and _is_from_model(item):
            break
        news.append(item)
    else:
        news += (body.get(name) for name in _STANDING)
    return "\n\n".join(_texts(news[::-1]))


def read_reply(wire: Wire, content: bytes) -> Reply:
    """From a JSON document, or from as much of a stream of server-sent events as came."""
    reply = Reply()
    is_whole = content.lstrip().startswith(b"{")
    for data in [content] if is_whole else _DATA.findall(content):
        # An event of another shape says nothing, so at worst the reply stays incomplete.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            event = json.loads(data)
            if event.get("error") or event.get("type") == "error":
                reply.error = json.dumps(event.get("error") or event)
            _READERS[wire](event, reply)
    reply.complete &= not reply.error
    return reply


def _is_from_model(item: Json) -> bool:
    kind = str(item.get("type"))
    return item.get("role") in ("assistant", "model") or kind.endswith(("_call", "reasoning"))


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, str) and part:
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _texts(item)
    elif isinstance(part, dict):
        yield from _texts([part[name] for name in _TEXTS if name in part])


def _tokens(usage: Json | None, main: str, *others: str) -> int | None:
    if not usage:
        return None
    counts = [usage.get(main), *(usage.get(name) or 0 for name in others)]
    known = [count for count in counts if isinstance(count, int) and count >= 0]
    return sum(known) if known == counts else None


def _chat(event: Json, reply: Reply) -> None:
    if usage := event.get("usage"):
        reply.input_tokens = _tokens(usage, "prompt_tokens")
        reply.output_tokens = _tokens(usage, "completion_tokens")
        reply.cached_tokens = _tokens(usage.get("prompt_tokens_details"), "cached_tokens") or 0
    for choice in event["choices"]:
        reply.complete |= bool(choice.get("finish_reason") or choice.get("message"))
        message = choice.get("delta") or choice["message"]
        reply.say(message.get("content"))
        for call in message.get("tool_calls") or ():
            reply.call(call["function"].get("name"), call["function"].get("arguments") or "")


def _responses(event: Json, reply: Reply) -> None:
    if event.get("type") == "response.output_item.done":
        _output_item(event["item"], reply)
    response = event.get("response", event)
    if response.get("error"):
        reply.error = json.dumps(response["error"])
    ends = event.get("type") in ("response.completed", "response.incomplete")
    if ends or "output" in event:
        reply.complete, usage = True, response.get("usage") or {}
        reply.input_tokens = _tokens(usage, "input_tokens")
        reply.output_tokens = _tokens(usage, "output_tokens")
        reply.cached_tokens = _tokens(usage.get("input_tokens_details"), "cached_tokens") or 0
        for item in () if reply.pieces else response["output"]:
            _output_item(item, reply)


def _output_item(item: Json, reply: Reply) -> None:
    if item["type"].endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action") or ""
        reply.call(item.get("name") or item["type"], arguments)
    elif item["type"] == "message":
        reply.say(*_texts(item))


def _messages(event: Json, reply: Reply) -> None:
    kind = event["type"]
    reply.complete |= kind in ("message", "message_stop")
    usage = event.get("message", event).get("usage") or {}
    cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
    if (read := _tokens(usage, "input_tokens", *cached)) is not None:
        # A later event may repeat the count, without its cached part.
        reply.input_tokens = max(read, reply.input_tokens or 0)
        reply.cached_tokens = _tokens(usage, "cache_read_input_tokens") or reply.cached_tokens
    if usage and kind != "message_start":
        reply.output_tokens = _tokens(usage, "output_tokens")
    for block in event.get("content") or [event.get("content_block") or event["delta"]]:
        reply.say(block.get("text"), block.get("partial_json"))
        if block.get("type") == "tool_use":
            reply.call(block["name"], block.get("input") or "")


def _gemini(event: Json, reply: Reply) -> None:
    usage = event.get("usageMetadata") or {}
    if "promptTokenCount" in usage:
        reply.input_tokens = _tokens(usage, "promptTokenCount")
        reply.cached_tokens = _tokens(usage, "cachedContentTokenCount") or 0
        # Protocol buffers leave out a count that is 0.
        written = {"candidatesTokenCount": 0, **usage}
        reply.output_tokens = _tokens(written, "candidatesTokenCount", "thoughtsTokenCount")
    reply.complete |= "blockReason" in event.get("promptFeedback", {})
    for candidate in event["candidates"]:
        reply.complete |= bool(candidate.get("finishReason"))
        for part in candidate["content"]["parts"]:
            if call := part.get("functionCall"):
                reply.call(call["name"], call.get("args", ""))
            elif not part.get("thought"):
                reply.say(part.get("text"))


_READERS: dict[Wire, Callable[[Json, Reply], None]] = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
    "gemini": _gemini,
}
