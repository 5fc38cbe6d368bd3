"""Notices from its token counts that an endpoint left out part of what it was sent.

When its context is full, Ollama drops the oldest messages but the system's, and answers as usual.
The first of those holds the task.
"""

import re
from collections.abc import Iterable

from decorbench.errors import DecorError
from decorbench.models.model import Message, Reply
from decorbench.models.thoughts import without_thoughts

#: Tokenizers cut a text into about these pieces first, and seldom join two of them.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\w\s]+\n*|\n+")
#: A first count below this is made up, rather than the size of a context.
_SMALLEST_CONTEXT = 2000


class TruncationCheck:
    """Follows one conversation. An endpoint that does not really count is never blamed."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._counts: set[int] = set()
        self._counts_truly = True
        self._previous: tuple[Message, ...] = ()
        #: The fewest tokens that the previous request can have held.
        self._fewest = 0
        #: The tokens of thinking, which many endpoints forget at the next user message.
        self._thinking = 0

    def require_all_read(self, messages: tuple[Message, ...], reply: Reply) -> None:
        if not (counted := reply.input_tokens) or not self._counts_truly:
            return
        fewest = self._fewest_in_request(messages)
        # A router may move to a server whose chat template differs a little.
        is_short = counted < fewest - max(32, _fewest_tokens(messages[1:2]) // 4, fewest // 50)
        is_first = not self._counts
        # A task that is too long by itself is cut to the context's size, which is a power of two.
        is_short |= (
            is_first and counted.bit_count() == 1 and _SMALLEST_CONTEXT < counted < fewest * 1.5
        )
        self._counts.add(counted)
        if is_short and is_first and counted < _SMALLEST_CONTEXT:
            self._counts_truly = False
        elif is_short and (is_first or len(self._counts) > 1):
            raise DecorError(
                f"{self._model}'s endpoint seems to drop the task when its context is full: it "
                f"counted only {counted} tokens in a longer request. Give the server a larger "
                "context. For Ollama, set OLLAMA_CONTEXT_LENGTH."
            )
        self._previous, self._fewest = messages, max(counted, fewest)
        written = _fewest_tokens([Message("assistant", reply.text, reply.calls)])
        self._thinking += max((reply.output_tokens or 0) - written, 0)

    def _fewest_in_request(self, messages: tuple[Message, ...]) -> int:
        known = len(self._previous)
        if not known or messages[:known] != self._previous:
            return _fewest_tokens(messages)
        fewest = self._fewest + _fewest_tokens(messages[known:])
        if any(message.role == "user" for message in messages[known:]):
            fewest, self._thinking = fewest - self._thinking, 0
        return fewest


def _fewest_tokens(messages: Iterable[Message]) -> int:
    texts: list[str] = []
    for message in messages:
        texts.append(without_thoughts(message.text))
        texts += (str(value) for call in message.calls for value in (call.parsed or {}).values())
    # Some proxies do not count, and estimate a token for every four characters.
    return sum(min(len(_PIECE.findall(text)) * 9 // 10, len(text) // 4) for text in texts)
