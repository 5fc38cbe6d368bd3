"""A model behind an endpoint: its waits, its faults and its key, whichever protocol it speaks."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from time import monotonic, sleep
from types import ModuleType
from typing import Any, Protocol

import msgspec

from decorbench.errors import DecorError
from decorbench.models.endpoint import Endpoint
from decorbench.models.faults import Fault
from decorbench.models.model import PLAIN, Form, Message, Reply, Terms
from decorbench.records import digest

_ATTEMPTS = 6
_LONGEST_WAIT = 600


class Dialect(Protocol):
    """One provider's protocol, through its own SDK."""

    @property
    def sdk(self) -> ModuleType: ...

    def connect(self, endpoint: Endpoint) -> Any:
        """The SDK's client, with its own retries off: their waits could not be excused."""

    def send(
        self, client: Any, model: str, messages: tuple[Message, ...], terms: Terms
    ) -> AbstractContextManager[Any]:
        """A response whose body is still to be read."""

    def read(self, body: Any) -> Reply: ...


@dataclass
class RemoteModel:
    #: As in --model.
    name: str
    dialect: Dialect
    endpoint: Endpoint
    client: Any = None
    is_remote = True
    needs_pacing = False

    @property
    def digest(self) -> str:
        # Not the address: a local server's port may differ on each run.
        return digest(self.name, self.dialect)

    @contextmanager
    def ready(self) -> Iterator[None]:
        self.client = self.dialect.connect(self.endpoint)
        with closing(self.client):
            yield

    def reply(
        self, messages: tuple[Message, ...], form: Form, seed: int, terms: Terms = PLAIN
    ) -> Reply:
        for attempt in range(_ATTEMPTS):
            began = monotonic()
            answer = self._request(messages, terms)
            if isinstance(answer, Reply):
                return replace(answer, text=_within(form, answer.text))
            where = f"{self.name} at {self.endpoint.host}"
            answer.require_passing(where, self.endpoint.key_variable, terms)
            wait = answer.retry_after or 0.5 * 2**attempt
            if wait > _LONGEST_WAIT:
                raise DecorError(f"{where} asks for a wait of {wait:.0f} s: {answer}")
            if attempt + 1 < _ATTEMPTS:
                sleep(wait)
            terms.excuse(monotonic() - began)
        raise DecorError(f"{where} failed {_ATTEMPTS} times in a row: {answer}")

    def _request(self, messages: tuple[Message, ...], terms: Terms) -> Reply | Fault:
        sdk, model = self.dialect.sdk, self.name.partition(":")[2]
        deadline = monotonic() + terms.seconds
        try:
            with self.dialect.send(self.client, model, messages, terms) as response:
                text = self._body(response.iter_bytes(), deadline, terms)
        except sdk.APIStatusError as error:
            return self._fault(error.status_code, error.body, error.response.headers)
        except sdk.APITimeoutError:
            raise self._hung(terms) from None
        except sdk.APIConnectionError as error:
            return self._fault(None, str(error.__cause__ or error), {})
        try:
            body = json.loads(self.endpoint.hidden(json.dumps(json.loads(text))))
            if isinstance(body, dict) and body.get("error"):
                # A router that has already said 200 can only put the status in the body.
                code = body["error"].get("code") if isinstance(body["error"], dict) else None
                return self._fault(code if isinstance(code, int) else 500, body, {})
            return self.dialect.read(body)
        except (ValueError, msgspec.ValidationError) as error:
            raise DecorError(
                f"{self.name} at {self.endpoint.host} sent a reply that is cut or is no reply "
                f"({error}): {self.endpoint.hidden(text)[:200]!r}"
            ) from None

    def _body(self, chunks: Iterator[bytes], deadline: float, terms: Terms) -> str:
        import httpx2

        body = bytearray()
        try:
            for chunk in chunks:
                body += chunk
                # Some endpoints keep a connection alive with blanks, so no read would time out.
                if monotonic() > deadline:
                    raise self._hung(terms)
        except httpx2.TimeoutException:
            raise self._hung(terms) from None
        except httpx2.HTTPError as error:
            cause = self.endpoint.hidden(str(error))
            raise DecorError(f"{self.name}'s reply was cut off: {cause}") from None
        return body.decode(errors="replace")

    def _fault(self, status: int | None, body: object, headers: Mapping[str, str]) -> Fault:
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        return Fault(status, " ".join(self.endpoint.hidden(text).split()), headers)

    def _hung(self, terms: Terms) -> DecorError:
        return DecorError(
            f"{self.name} at {self.endpoint.host} gave no reply within {terms.seconds:g} s. "
            "If it is only slow, raise reply_seconds in bench.toml's [budget]."
        )


def _within(form: Form, text: str) -> str:
    """The part of a free reply that has the form: nothing can be put in this model's mouth."""
    if form.choices:
        named = re.search(rf"\b({'|'.join(map(re.escape, form.choices))})\b", text, re.IGNORECASE)
        return next((c for c in form.choices if named and c.lower() == named[1].lower()), "")
    if form.opening:
        block = re.search(r"```[^\n]*\n(.*?)^\s*```", text, re.DOTALL | re.MULTILINE)
        return block[1] if block else ""
    return text
