"""A model behind an endpoint, which is reached through its provider's SDK."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from time import monotonic, sleep
from types import ModuleType
from typing import Any, Protocol

import msgspec

from decorbench.errors import DecorError
from decorbench.log import timed
from decorbench.models.endpoint import Endpoint, Scrubber
from decorbench.models.failures import ATTEMPTS, LONGEST_WAIT, Failure
from decorbench.models.model import Message, Reply, ReplyFormat, RequestOptions
from decorbench.records import digest

_BULKY = ("messages", "tools")

#: An SDK's function that sends a request, and returns a response whose body is still to be read.
Create = Callable[..., AbstractContextManager[Any]]


class ProviderApi(Protocol):
    """One provider's protocol, through its own SDK."""

    @property
    def sdk(self) -> ModuleType: ...

    def connect(self, endpoint: Endpoint) -> tuple[Any, Create]:
        """The SDK's client. Its own retries are off, since their waits could not be credited."""

    def request(
        self, model: str, messages: tuple[Message, ...], options: RequestOptions
    ) -> dict[str, Any]: ...

    def read(self, body: Any) -> Reply: ...


@dataclass
class RemoteModel:
    api: ProviderApi
    endpoint: Endpoint
    create: Create | None = None
    is_remote = True
    needs_pacing = False

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def digest(self) -> str:
        # The address is left out, since a local server's port may differ on each run.
        return digest(self.name, self.api)

    @contextmanager
    def ready(self) -> Iterator[None]:
        client, self.create = self.api.connect(self.endpoint)
        with closing(client):
            yield

    def reply(
        self,
        messages: tuple[Message, ...],
        reply_format: ReplyFormat,
        seed: int,
        options: RequestOptions,
    ) -> Reply:
        request = self.api.request(self.endpoint.model, messages, options)
        attempts = count(1)
        while True:
            began = monotonic()
            with timed(f"request to {self.name}"):
                response = self._send(request, options.timeout)
            if isinstance(response, Reply):
                return replace(response, text=_extract(reply_format, response.text))
            response.require_transient(self.endpoint, options)
            cause, requested = response.describe(), response.requested_wait or 0
            if requested > LONGEST_WAIT:
                raise DecorError(f"{self.name} asks for a wait of {requested:.0f} s: {cause}")
            if (wait := response.retry_wait(next(attempts))) is None:
                options.credit_time(monotonic() - began)
                raise DecorError(f"{self.name} failed {ATTEMPTS} times in a row: {cause}")
            with timed(f"wait to retry {self.name} (status {response.status})"):
                sleep(wait)
            options.credit_time(monotonic() - began)

    def _send(self, request: dict[str, Any], seconds: float) -> Reply | Failure:
        assert self.create, "the model is not ready"
        sdk = self.api.sdk
        # The SDKs check each named argument against its type, which for a long conversation takes
        # longer than all else that the bench does. They send `extra_body` as it is.
        bulk = {name: request[name] for name in _BULKY if name in request}
        named = request | dict.fromkeys(bulk, ())
        try:
            with self.create(**named, extra_body=bulk, timeout=seconds) as response:
                text = self._body(response.iter_bytes(), seconds)
        except sdk.APIStatusError as error:
            return self._failure(error.status_code, error.body or "", error.response.headers)
        except sdk.APITimeoutError:
            raise self._timeout_error(seconds) from None
        except sdk.APIConnectionError as error:
            cause = f"{error.__cause__ or error}. Check {self.endpoint.url_variable}."
            return self._failure(None, cause, {})
        try:
            # The body is encoded again before it is scrubbed, so that no JSON escape hides the key.
            body = json.loads(self._scrubbed(json.dumps(json.loads(text))))
            if isinstance(body, dict) and body.get("error"):
                # A router that has already said 200 can only put the status in the body.
                code = body["error"].get("code") if isinstance(body["error"], dict) else None
                return self._failure(code if isinstance(code, int) else 500, body, {})
            return self.api.read(body)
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
                    raise self._timeout_error(seconds)
        except httpx2.TimeoutException:
            raise self._timeout_error(seconds) from None
        except httpx2.HTTPError as error:
            cause = self._scrubbed(str(error))
            raise DecorError(f"{self.name}'s reply was cut off: {cause}") from None
        return body.decode(errors="replace")

    def _failure(self, status: int | None, body: object, headers: Mapping[str, str]) -> Failure:
        text = body if isinstance(body, str) else json.dumps(body)
        return Failure(status, self._scrubbed(text), headers)

    def _scrubbed(self, text: str) -> str:
        return Scrubber(self.endpoint.key).text(text)

    def _timeout_error(self, seconds: float) -> DecorError:
        return DecorError(
            f"{self.name} gave no reply within {seconds:g} s. "
            "If it is only slow, raise reply_seconds and seconds in bench.toml's [budget]."
        )


def _extract(reply_format: ReplyFormat, text: str) -> str:
    """The part of a reply that has the format, which a remote model cannot be made to keep to."""
    if reply_format.choices:
        named = re.search(
            rf"\b({'|'.join(map(re.escape, reply_format.choices))})\b", text, re.IGNORECASE
        )
        return next(
            (c for c in reply_format.choices if named and c.lower() == named[1].lower()), ""
        )
    if reply_format.opening:
        block = re.search(r"```[^\n]*\n(.*?)^\s*```", text, re.DOTALL | re.MULTILINE)
        return block[1] if block else ""
    return text
