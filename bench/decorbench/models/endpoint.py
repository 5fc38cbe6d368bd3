"""Where a provider's models are, and with which key, from the variables that its SDK reads."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from decorbench.errors import InputError

Provider = Literal["openai", "anthropic", "gemini"]


@dataclass(frozen=True)
class _Conventions:
    url_variable: str
    url: str
    #: Each variable that may hold the key, with the header that then carries it.
    keys: dict[str, str]


_CONVENTIONS: dict[Provider, _Conventions] = {
    "openai": _Conventions(
        "OPENAI_BASE_URL", "https://api.openai.com/v1", {"OPENAI_API_KEY": "authorization"}
    ),
    "anthropic": _Conventions(
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        {"ANTHROPIC_API_KEY": "x-api-key", "ANTHROPIC_AUTH_TOKEN": "authorization"},
    ),
    "gemini": _Conventions(
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        {"GEMINI_API_KEY": "x-goog-api-key", "GOOGLE_API_KEY": "x-goog-api-key"},
    ),
}


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    url: str = field(repr=False)
    key_variable: str
    key: str = field(repr=False)

    @classmethod
    def from_environment(
        cls, provider: Provider, model: str, environment: Mapping[str, str] = os.environ
    ) -> "Endpoint":
        def variable(name: str) -> str:
            return environment.get(name, "").strip()

        usual = _CONVENTIONS[provider]
        chosen = variable(usual.url_variable)
        key_variable = next(filter(variable, usual.keys), next(iter(usual.keys)))
        key = variable(key_variable)
        # A server of one's own often takes no key.
        if not key and not chosen:
            raise InputError(
                f"{provider}:{model} needs a key. Set {key_variable}, or set "
                f"{usual.url_variable} to a server that takes none."
            )
        if not all("!" <= character <= "~" for character in key):
            raise InputError(f"{key_variable} holds a space or a character that no key has.")
        if chosen and not _is_url(chosen):
            raise InputError(f"{usual.url_variable} must be a URL such as {usual.url}.")
        return cls(provider, model, (chosen or usual.url).rstrip("/"), key_variable, key)

    @property
    def url_variable(self) -> str:
        return _CONVENTIONS[self.provider].url_variable

    @property
    def credentials(self) -> dict[str, str]:
        header = _CONVENTIONS[self.provider].keys[self.key_variable]
        scheme = "Bearer " if header == "authorization" else ""
        return {header: scheme + self.key} if self.key else {}


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_web = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return False
    return is_web and bool(parts.hostname) and not parts.query and text.isprintable()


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
