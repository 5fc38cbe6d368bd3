"""What an endpoint's error means: try again, tell the CLI, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from decorbench.models.endpoint import Endpoint

# Gemini and some proxies answer 400 for these, and OpenAI 429 for an empty account.
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key")
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|invalid model", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


@dataclass(frozen=True)
class Failure:
    """An answer that is no success, already without the key."""

    #: None where nothing was answered.
    status: int | None
    text: str
    headers: Mapping[str, str] = field(default_factory=dict)

    def describe(self) -> str:
        how = f"answered {self.status}" if self.status else "gave no answer"
        return f"the endpoint {how}: {' '.join(self.text.split())[:400] or '(no message)'}"

    def remedy(self, endpoint: Endpoint) -> str | None:
        """What the user must do, if every later request would fail in the same way."""
        status, text = self.status or 0, self.text
        if status in (401, 403) or _BAD_KEY.search(text):
            return f"The key was refused. Check {endpoint.key_variable}."
        if status == 402 or _NO_CREDIT.search(text):
            return "The account has no credit left."
        if status in (404, 405) or _NO_MODEL.search(text):
            return (
                f'Check the model\'s name, "{endpoint.model}", and that {endpoint.url_variable} '
                "serves the API that this agent speaks."
            )
        if 300 <= status < 400:
            return f"No redirect is followed. Set {endpoint.url_variable} to the final address."
        return None

    @property
    def may_pass(self) -> bool:
        if (asked := self.headers.get("x-should-retry")) in ("true", "false"):
            return asked == "true"
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    @property
    def asked_wait(self) -> float | None:
        """In seconds, in any of the ways that providers say it."""
        after = self.headers.get("retry-after", "")
        with suppress(ValueError):
            return float(self.headers.get("retry-after-ms", "")) / 1000
        with suppress(ValueError):
            return float(after)
        with suppress(ValueError):
            return parsedate_to_datetime(after).timestamp() - time.time()
        with suppress(ValueError):
            return float(found[1]) if (found := _RETRY_DELAY.search(self.text)) else None
        return None
