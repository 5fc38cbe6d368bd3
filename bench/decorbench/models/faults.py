"""What each of an endpoint's errors means for a trial."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from decorbench.errors import DecorError, InstrumentError
from decorbench.models.model import ContextFullError, Terms, ToolsRefusedError

# Compatible servers agree on no status or code for these, so their words are all there is.
_FULL = r"context.(length|window|size)|prompt is too long|maximum (context|model length)"
_NO_TOOLS = (
    r"(support|unrecognized|unknown|unexpected|extra).{0,60}\btools?\b"
    r"|\btools?\b.{0,60}(support|require|not (allowed|permitted))"
)
_NO_MODEL = r"model_not_found|(unknown|invalid|not a valid) model|model.{0,80}(not found|not exist)"
_NO_CREDIT = r"insufficient_quota|credit balance"
_NO_KEY = r"api.key.{0,20}(not valid|invalid)|(invalid|incorrect).api.key"


@dataclass(frozen=True)
class Fault:
    #: None where no connection was made.
    status: int | None
    text: str
    headers: Mapping[str, str]

    def __str__(self) -> str:
        return f"{self.status or 'no connection:'} {self.text[:400]}"

    def require_passing(self, where: str, key_variable: str, terms: Terms) -> None:
        """Raise what this fault means, unless the same request may yet succeed."""
        status = self.status
        if status is None:
            return
        if status == 401 or self._says(_NO_KEY):
            raise InstrumentError(f"{where} refused the key. Check {key_variable}.\n  {self}")
        if status == 402 or self._says(_NO_CREDIT):
            raise InstrumentError(f"{where} has no credit left for this key.\n  {self}")
        if status == 413 or (status != 429 and self._says(_FULL)):
            raise ContextFullError(str(self))
        if terms.effort and status in (400, 422) and self._says("effort"):
            raise InstrumentError(f"{where} refused the effort {terms.effort}.\n  {self}")
        if terms.tools and status != 429 and self._says(_NO_TOOLS):
            raise ToolsRefusedError(f"{where} refused the tools: {self}")
        if status == 404 or self._says(_NO_MODEL):
            raise InstrumentError(f"{where} is unknown. Check its name and base URL.\n  {self}")
        if status == 403:
            raise InstrumentError(f"{where} is forbidden to the key in {key_variable}.\n  {self}")
        # The rule of both SDKs.
        passing = status in (408, 409, 429) or status >= 500
        if self.headers.get("x-should-retry", str(passing).lower()) != "true":
            raise DecorError(f"{where} refused the request: {self}")

    @property
    def retry_after(self) -> float | None:
        """The seconds that the endpoint asks for, if it does."""
        wait = 0.0
        with suppress(ValueError):
            wait = parsedate_to_datetime(self.headers.get("retry-after", "")).timestamp()
            wait -= time.time()
        for header, unit in (("retry-after", 1), ("retry-after-ms", 0.001)):
            with suppress(ValueError):
                wait = float(self.headers.get(header, "")) * unit
        return wait if wait > 0 else None

    def _says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text[:4000], re.IGNORECASE))
