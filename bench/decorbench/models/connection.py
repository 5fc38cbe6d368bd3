"""Sends one request to a provider, and ends it on time whatever the endpoint does."""

import json
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Protocol

import msgspec

from decorbench import __version__
from decorbench.models.endpoint import Endpoint, Scrubber
from decorbench.models.failures import Failure
from decorbench.models.model import Message, Reply, RequestOptions, read_json

if TYPE_CHECKING:
    import httpx2

_LARGEST_REPLY = 2**25

#: A count of tokens in a reply.
Tokens = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class ProviderApi(Protocol):
    """One provider's protocol."""

    #: Where requests go, after the endpoint's address.
    path: ClassVar[str]

    def headers(self) -> dict[str, str]:
        """What each request carries beside the key."""

    def request(
        self, model: str, messages: tuple[Message, ...], options: RequestOptions
    ) -> dict[str, Any]: ...

    def read(self, body: Any) -> Reply:
        """Raises ValueError if the body is no reply."""


class Connection:
    def __init__(self, api: ProviderApi, endpoint: Endpoint) -> None:
        self.api = api
        self._endpoint = endpoint
        self._scrubber = Scrubber(*endpoint.secrets)
        self._client = self._connect()

    def _connect(self) -> "httpx2.Client":
        import httpx2

        headers = {"content-type": "application/json", "user-agent": f"decorbench/{__version__}"}
        return httpx2.Client(headers=headers | self.api.headers() | self._endpoint.credentials)

    def close(self) -> None:
        self._client.close()

    def send(self, request: dict[str, Any], seconds: float) -> Reply | Failure:
        """Raises TimeoutError unless the whole response comes within `seconds`."""
        received = Future[str | Failure]()

        def receive() -> None:
            try:
                received.set_result(self._receive(request, seconds))
            except Exception as error:
                received.set_exception(error)

        # A client's timeout is for each read, so an endpoint that trickles would never reach it.
        threading.Thread(target=receive, daemon=True).start()
        try:
            response = received.result(seconds)
        except TimeoutError:
            self.close()  # which ends the thread at its next read
            self._client = self._connect()
            raise
        return response if isinstance(response, Failure) else self._read(response)

    def _receive(self, request: dict[str, Any], seconds: float) -> str | Failure:
        import httpx2

        url, content = self._endpoint.url + self.api.path, json.dumps(request)
        response, body = None, bytearray()
        try:
            with self._client.stream("POST", url, content=content, timeout=seconds) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _LARGEST_REPLY:
                        return self._broken(f"is over {_LARGEST_REPLY // 2**20} MB")
        except httpx2.TimeoutException:
            raise TimeoutError from None
        except httpx2.HTTPError as error:
            if response is None:
                return self._failure(None, f"{error}. Check {self._endpoint.url_variable}.", {})
            if response.is_success:
                return self._broken(f"was cut off: {error}")
        text = body.decode(errors="replace")
        if response.is_success:
            return text
        with suppress(ValueError):
            return self._failure(response.status_code, read_json(text), response.headers)
        return self._failure(response.status_code, text, response.headers)

    def _read(self, text: str) -> Reply | Failure:
        try:
            # The body is encoded again before it is scrubbed, so that no JSON escape hides the key.
            body = json.loads(self._scrubber.text(json.dumps(read_json(text))))
            if error := _error_in(body):
                # A router that has already said 200 can only put the status in the body.
                code = error.get("code") if isinstance(error, dict) else None
                status = code if isinstance(code, int) and 400 <= code < 600 else 500
                return replace(self._failure(status, {"error": error}, {}), claimed_success=True)
            return self.api.read(body)
        except (ValueError, msgspec.ValidationError) as error:
            return self._broken(
                f"is cut or is no reply ({error}): {self._scrubber.text(text)[:200]!r}"
            )

    def _failure(self, status: int | None, body: object, headers: Mapping[str, str]) -> Failure:
        text = body if isinstance(body, str) else json.dumps(body)
        return Failure(status, self._scrubber.text(text), headers)

    def _broken(self, fault: str) -> Failure:
        return Failure(None, self._scrubber.text(f"its reply {fault}"), claimed_success=True)


def _error_in(body: object) -> object:
    match body:
        case {"error": error} | [{"error": error}] if error:
            return error
        case {"choices": [{"error": error}]}:
            return error
    return None
