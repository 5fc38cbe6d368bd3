"""Where a remote model is, and the key that must go nowhere else."""

import json
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from decorbench.errors import InputError

#: A shorter key is a local server's placeholder, such as "test", and may be any word of a command.
_SHORTEST_SECRET = 7


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str

    @classmethod
    def from_environment(cls, url_variable: str, default_url: str, *keys: str) -> "Endpoint":
        variable = next((name for name in keys if os.environ.get(name, "").strip()), keys[0])
        url, key = (os.environ.get(name, "").strip() for name in (url_variable, variable))
        if not url and not key:
            raise InputError(f"set {variable}, or {url_variable} for a server that needs no key.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a character that no key has. Copy it again.")
        if url and not _is_address(url):
            raise InputError(f"{url_variable} must be an address such as http://localhost:8080/v1.")
        return cls(url or default_url, key, variable)

    @property
    def host(self) -> str:
        """Without the parts of an address that can hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def hidden(self, text: str) -> str:
        """The text without the key, which some endpoints echo."""
        if len(self.key) < _SHORTEST_SECRET:
            return text
        return text.replace(self.key, "[key]").replace(json.dumps(self.key)[1:-1], "[key]")


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
