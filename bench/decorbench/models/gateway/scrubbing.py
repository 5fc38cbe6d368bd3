"""Takes the key out of what an endpoint sends back."""

import json
from collections.abc import Iterable, Iterator

MASK = "***"
# Local servers take a word such as "EMPTY" or "ollama". Masking that would corrupt replies.
_SHORTEST_SECRET = 8


class Scrubber:
    def __init__(self, key: str) -> None:
        in_json = json.dumps(key)[1:-1]
        spellings = dict.fromkeys((in_json.replace("/", "\\/"), in_json, key))
        self._secrets = [s.encode() for s in spellings] if len(key) >= _SHORTEST_SECRET else []

    def text(self, text: str) -> str:
        return self.whole(text.encode(errors="replace")).decode()

    def whole(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, MASK.encode())
        return data

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Holds back only an ending that could begin the key, which no whole event has."""
        held = b""
        for chunk in chunks:
            data = self.whole(held + chunk)
            cut = min((_opening(secret, data) for secret in self._secrets), default=len(data))
            held = data[cut:]
            if cut:
                yield data[:cut]
        if held:
            yield held


def _opening(secret: bytes, data: bytes) -> int:
    """Where the longest ending of `data` that begins `secret` starts."""
    start = data.find(secret[0], -len(secret))
    while start >= 0 and not secret.startswith(data[start:]):
        start = data.find(secret[0], start + 1)
    return start if start >= 0 else len(data)
