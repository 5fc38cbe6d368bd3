"""Reads what a model was told, what it replied and its token counts, in four wire formats."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from decorbench.models.failures import FAILED_ENDINGS
from decorbench.models.gateway.requests import Json, Wire

_DATA = re.compile(rb"^data:(.*)$", re.MULTILINE)
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction")
_TEXT_KEYS = ("text", "content", "parts", "output", "functionResponse", "response", "error")


@dataclass
class ParsedReply:
    """A reply, put together from its events."""

    pieces: list[str] = field(default_factory=list)
    #: Each count is None if the endpoint did not report it.
    input_tokens: int | None = None
    output_tokens: int | None = None
    #: How many of the input tokens the provider had cached.
    cached_tokens: int = 0
    #: How many of the input tokens the provider wrote to its cache.
    cache_write_tokens: int = 0
    #: Whether the reply's last event came.
    complete: bool = False
    #: An error that the endpoint reported in the middle of a stream.
    error: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def add_text(self, *pieces: object) -> None:
        self.pieces += (piece for piece in pieces if isinstance(piece, str))

    def add_call(self, tool: object, arguments: object = "") -> None:
        shown = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.add_text(f"\n[{tool}] " if tool else "", shown)


def new_text(body: Json) -> str:
    """What is new in a request: all that follows the model's last turn, if it has had one."""
    history = body.get("messages") or body.get("input") or body.get("contents")
    new_items = []
    for item in reversed(history if isinstance(history, list) else [history]):
        if isinstance(item, dict) and _is_from_model(item):
            break
        new_items.append(item)
    else:
        new_items += (body.get(name) for name in _SYSTEM_KEYS)
    return "\n\n".join(_texts(new_items[::-1]))


def read_reply(wire: Wire, content: bytes) -> ParsedReply:
    """Read a JSON document, or as much of a stream of server-sent events as arrived."""
    reply = ParsedReply()
    is_whole = content.lstrip().startswith(b"{")
    for data in [content] if is_whole else _DATA.findall(content):
        # An event of another shape is ignored, so at worst the reply stays incomplete.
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
        yield from _texts([part[name] for name in _TEXT_KEYS if name in part])


def _tokens(usage: Json | None, main: str, *others: str) -> int | None:
    """The sum of some counts. Only `main` must be present, and all must be whole numbers."""
    if not usage:
        return None
    counts = [usage.get(main), *(usage.get(name) or 0 for name in others)]
    known = [count for count in counts if isinstance(count, int) and count >= 0]
    return sum(known) if known == counts else None


def _input_details(details: Json | None, reply: ParsedReply) -> None:
    reply.cached_tokens = _tokens(details, "cached_tokens") or 0
    reply.cache_write_tokens = _tokens(details, "cache_write_tokens") or 0


def _chat(event: Json, reply: ParsedReply) -> None:
    if usage := event.get("usage"):
        reply.input_tokens = _tokens(usage, "prompt_tokens")
        reply.output_tokens = _tokens(usage, "completion_tokens")
        if reply.input_tokens and reply.output_tokens is not None:
            # Gemini counts its thinking only in the total.
            beyond_input = (_tokens(usage, "total_tokens") or 0) - reply.input_tokens
            reply.output_tokens = max(reply.output_tokens, beyond_input)
        _input_details(usage.get("prompt_tokens_details"), reply)
    for choice in event["choices"]:
        reply.complete |= bool(choice.get("finish_reason") or choice.get("message"))
        if choice.get("finish_reason") in FAILED_ENDINGS:
            reply.error = f'the reply ended with "{choice["finish_reason"]}"'
        message = choice.get("delta") or choice["message"]
        reply.add_text(message.get("content"))
        for call in message.get("tool_calls") or ():
            reply.add_call(call["function"].get("name"), call["function"].get("arguments") or "")


def _responses(event: Json, reply: ParsedReply) -> None:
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
        _input_details(usage.get("input_tokens_details"), reply)
        for item in () if reply.pieces else response["output"]:
            _output_item(item, reply)


def _output_item(item: Json, reply: ParsedReply) -> None:
    if item["type"].endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action") or ""
        reply.add_call(item.get("name") or item["type"], arguments)
    elif item["type"] == "message":
        reply.add_text(*_texts(item))


def _messages(event: Json, reply: ParsedReply) -> None:
    kind = event["type"]
    reply.complete |= kind in ("message", "message_stop")
    usage = event.get("message", event).get("usage") or {}
    cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
    if (read := _tokens(usage, "input_tokens", *cached)) is not None:
        # A later event may repeat the count, without its cached part.
        reply.input_tokens = max(read, reply.input_tokens or 0)
        reply.cached_tokens = _tokens(usage, "cache_read_input_tokens") or reply.cached_tokens
        cache_writes = _tokens(usage, "cache_creation_input_tokens")
        reply.cache_write_tokens = cache_writes or reply.cache_write_tokens
    if usage and kind != "message_start":
        reply.output_tokens = _tokens(usage, "output_tokens")
    for block in event.get("content") or [event.get("content_block") or event["delta"]]:
        reply.add_text(block.get("text"), block.get("partial_json"))
        if block.get("type") == "tool_use":
            reply.add_call(block["name"], block.get("input") or "")


def _gemini(event: Json, reply: ParsedReply) -> None:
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
                reply.add_call(call["name"], call.get("args", ""))
            elif not part.get("thought"):
                reply.add_text(part.get("text"))


_READERS: dict[Wire, Callable[[Json, ParsedReply], None]] = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
    "gemini": _gemini,
}
