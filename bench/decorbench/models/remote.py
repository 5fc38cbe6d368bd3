"""A model behind an endpoint: its waits, its faults and its key, whichever protocol it speaks."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from time import monotonic, sleep
from types import ModuleType
from typing import Any, Protocol

import msgspec

from decorbench.errors import DecorError
from decorbench.models.endpoint import Endpoint, Scrubber
from decorbench.models.faults import require_passing
from decorbench.models.gateway.failures import Failure
from decorbench.models.model import PLAIN, Message, Reply, ReplyFormat, RequestOptions
from decorbench.records import digest

_ATTEMPTS = 6
_LONGEST_WAIT = 600
_BULKY = ("messages", "tools")

#: Sends a request, and gives a response whose body is still to be read.
Create = Callable[..., AbstractContextManager[Any]]


class ProviderApi(Protocol):
    """One provider's protocol, through its own SDK."""

    @property
    def sdk(self) -> ModuleType: ...

    def connect(self, endpoint: Endpoint) -> tuple[Any, Create]:
        """The SDK's client, with its own retries off: their waits could not be excused."""

    def request(
        self, model: str, messages: tuple[Message, ...], terms: RequestOptions
    ) -> dict[str, Any]: ...

    def read(self, body: Any) -> Reply: ...


@dataclass
class RemoteModel:
    dialect: ProviderApi
    endpoint: Endpoint
    create: Create | None = None
    is_remote = True
    needs_pacing = False

    @property
    def name(self) -> str:
        return f"{self.endpoint.provider}:{self.endpoint.model}"

    @property
    def digest(self) -> str:
        # Not the address: a local server's port may differ on each run.
        return digest(self.name, self.dialect)

    @contextmanager
    def ready(self) -> Iterator[None]:
        client, self.create = self.dialect.connect(self.endpoint)
        with closing(client):
            yield

    def reply(
        self,
        messages: tuple[Message, ...],
        form: ReplyFormat,
        seed: int,
        terms: RequestOptions = PLAIN,
    ) -> Reply:
        request = self.dialect.request(self.endpoint.model, messages, terms)
        for attempt in range(_ATTEMPTS):
            began = monotonic()
            answer = self._send(request, terms.seconds)
            if isinstance(answer, Reply):
                return replace(answer, text=_within(form, answer.text))
            require_passing(answer, self.endpoint, terms)
            asked, told = answer.asked_wait or 0, answer.describe()
            wait = asked if asked > 0 else 0.5 * 2**attempt
            if wait > _LONGEST_WAIT:
                raise DecorError(f"{self.name} asks for a wait of {wait:.0f} s: {told}")
            if attempt + 1 < _ATTEMPTS:
                sleep(wait)
            terms.credit_time(monotonic() - began)
        raise DecorError(f"{self.name} failed {_ATTEMPTS} times in a row: {told}")

    def _send(self, request: dict[str, Any], seconds: float) -> Reply | Failure:
        assert self.create, "the model is not ready"
        sdk = self.dialect.sdk
        # The SDKs walk each named argument against its type, which for a long conversation takes
        # longer than all else that the bench does. What is in `extra_body` goes as it is.
        bulk = {name: request[name] for name in _BULKY if name in request}
        named = request | dict.fromkeys(bulk, ())
        try:
            with self.create(**named, extra_body=bulk, timeout=seconds) as response:
                text = self._body(response.iter_bytes(), seconds)
        except sdk.APIStatusError as error:
            return self._failure(error.status_code, error.body or "", error.response.headers)
        except sdk.APITimeoutError:
            raise self._hung(seconds) from None
        except sdk.APIConnectionError as error:
            cause = f"{error.__cause__ or error}. Check {self.endpoint.url_variable}."
            return self._failure(None, cause, {})
        try:
            # Written out again, so that no way of escaping the key hides it.
            body = json.loads(self._scrubbed(json.dumps(json.loads(text))))
            if isinstance(body, dict) and body.get("error"):
                # A router that has already said 200 can only put the status in the body.
                code = body["error"].get("code") if isinstance(body["error"], dict) else None
                return self._failure(code if isinstance(code, int) else 500, body, {})
            return self.dialect.read(body)
        except (ValueError, msgspec.ValidationError) as error:
            raise DecorError(
                f"{self.name} sent a reply that is cut or is no reply ({error}): "
                f"{self._scrubbed(text)[:200]!r}"
            ) from None

    def _body(self, chunks: Iterator[bytes], seconds: float) -> str:
        import httpx2

        body, deadline = bytearray(), monotonic() + seconds
        try:
            for chunk in chunks:
                body += chunk
                # Some endpoints keep a connection alive with blanks, so no read would time out.
                if monotonic() > deadline:
                    raise self._hung(seconds)
        except httpx2.TimeoutException:
            raise self._hung(seconds) from None
        except httpx2.HTTPError as error:
            cause = self._scrubbed(str(error))
            raise DecorError(f"{self.name}'s reply was cut off: {cause}") from None
        return body.decode(errors="replace")

    def _failure(self, status: int | None, body: object, headers: Mapping[str, str]) -> Failure:
        text = body if isinstance(body, str) else json.dumps(body)
        return Failure(status, self._scrubbed(text), headers)

    def _scrubbed(self, text: str) -> str:
        return Scrubber(self.endpoint.key).text(text)

    def _hung(self, seconds: float) -> DecorError:
        return DecorError(
            f"{self.name} gave no reply within {seconds:g} s. "
            "If it is only slow, raise reply_seconds and seconds in bench.toml's [budget]."
        )


def _within(form: ReplyFormat, text: str) -> str:
    """The part of a free reply that has the form: nothing can be put in this model's mouth."""
    if form.choices:
        named = re.search(rf"\b({'|'.join(map(re.escape, form.choices))})\b", text, re.IGNORECASE)
        return next((c for c in form.choices if named and c.lower() == named[1].lower()), "")
    if form.opening:
        block = re.search(r"```[^\n]*\n(.*?)^\s*```", text, re.DOTALL | re.MULTILINE)
        return block[1] if block else ""
    return text
