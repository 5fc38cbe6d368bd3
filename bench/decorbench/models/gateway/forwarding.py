"""Takes a request to the endpoint with the real key, and streams the reply back without it."""

import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import httpx2

from decorbench.errors import DecorError, InstrumentError
from decorbench.models.endpoint import Endpoint, Scrubber
from decorbench.models.gateway.failures import Failure
from decorbench.models.gateway.meter import ExchangeTracker, PendingRequest
from decorbench.models.gateway.requests import NotAllowedError, admit

_SENT_ON = {
    *("accept", "user-agent", "anthropic-version", "anthropic-beta", "openai-beta"),
    *("x-goog-api-client", "x-app", "originator", "session_id", "session-id"),
}
_SENT_BACK = ("content-type", "request-id", "x-request-id", "x-should-retry")
_LONGEST_ERROR = 2**16


@dataclass(frozen=True)
class RetryPolicy:
    retries: int = 6
    #: Where the endpoint names no wait. It doubles at each retry.
    first_wait: float = 1.0
    longest_wait: float = 300.0
    #: As in the providers' SDKs: a reasoning model may think for minutes before its first byte.
    silence: float = 600.0


class Caller(Protocol):
    """The CLI's end of one request."""

    def open_reply(self, status: int, headers: Mapping[str, str]) -> None: ...

    def pass_on(self, chunk: bytes) -> None:
        """An empty chunk ends the reply. Without one, the CLI sees that it was cut."""

    def hangs_up_within(self, seconds: float) -> bool: ...


class Forwarder:
    def __init__(self, endpoint: Endpoint, meter: ExchangeTracker, patience: RetryPolicy) -> None:
        self._endpoint = endpoint
        self._meter = meter
        self._patience = patience
        self._scrubber = Scrubber(endpoint.key)
        timeout = httpx2.Timeout(patience.silence, connect=min(patience.silence, 20))
        self._client = httpx2.Client(timeout=timeout, follow_redirects=False)

    def close(self) -> None:
        self._client.close()

    def forward(
        self, target: str, headers: Iterable[tuple[str, str]], content: bytes, caller: Caller
    ) -> None:
        request = admit(self._endpoint, target, content)
        if refusal := self._meter.refusal:
            raise NotAllowedError(400, refusal)
        sent = {n.lower(): v for n, v in headers if n.lower() in _SENT_ON and v.isascii()}
        outgoing = self._client.build_request(
            "POST",
            self._endpoint.url + request.path,
            headers={**sent, "content-type": "application/json", **self._endpoint.credentials},
            content=request.content,
        )
        flight = self._meter.begin(request, lambda: caller.hangs_up_within(0))
        try:
            answer = self._insist(outgoing, flight, caller)
            if isinstance(answer, Failure):
                self._report(answer, flight, caller)
            else:
                with closing(answer):
                    self._stream(answer, flight, caller)
        finally:
            self._meter.abandon(flight)

    def _insist(
        self, outgoing: httpx2.Request, flight: PendingRequest, caller: Caller
    ) -> httpx2.Response | Failure:
        patience, hangs = self._patience, 0
        for attempt in count():
            answer = self._ask(outgoing)
            if not isinstance(answer, Failure):
                flight.setback = None
                break
            asked = answer.asked_wait
            wait = patience.first_wait * 2**attempt if asked is None else max(0, asked)
            hopeless = answer.remedy(self._endpoint) or not answer.may_pass
            hangs += time.monotonic() - flight.began >= patience.silence
            exhausted = attempt == patience.retries or hangs == 2 or wait > patience.longest_wait
            if hopeless or exhausted or flight.is_abandoned():
                break
            flight.setback = answer.describe()
            self._meter.credit_time(flight.began, time.monotonic() + wait)
            if caller.hangs_up_within(wait) or self._meter.refusal:
                break
            flight.began = flight.heard = time.monotonic()
        return answer

    def _ask(self, outgoing: httpx2.Request) -> httpx2.Response | Failure:
        try:
            response = self._client.send(outgoing, stream=True)
            if response.is_success:
                return response
            with closing(response):
                text = self._scrubber.whole(response.read())[:_LONGEST_ERROR]
            return Failure(response.status_code, text.decode(errors="replace"), response.headers)
        except httpx2.HTTPError as error:
            return Failure(None, self._scrubber.text(f"{type(error).__name__}: {error}"))

    def _report(self, failure: Failure, flight: PendingRequest, caller: Caller) -> None:
        if flight.request.wire and (remedy := failure.remedy(self._endpoint)):
            self._meter.abort(InstrumentError(f"{failure.describe()}\n{remedy}"))
        elif flight.request.wire and failure.may_pass and not flight.is_abandoned():
            self._meter.abort(DecorError(f"{failure.describe()}\nRetrying did not help."))
        self._meter.end(flight, failure.describe())
        caller.open_reply(failure.status or 502, self._sent_back(failure.headers))
        if failure.text:
            caller.pass_on(failure.text.encode())
        caller.pass_on(b"")

    def _stream(self, response: httpx2.Response, flight: PendingRequest, caller: Caller) -> None:
        caller.open_reply(response.status_code, self._sent_back(response.headers))
        try:
            for chunk in self._scrubber.stream(response.iter_bytes()):
                flight.chunks.append(chunk)
                flight.heard = time.monotonic()
                caller.pass_on(chunk)
        except httpx2.HTTPError as error:
            self._meter.end(flight, f"the endpoint's reply was cut ({type(error).__name__})")
        else:
            self._meter.end(flight, "the endpoint's reply was cut, or is not a model's reply")
            caller.pass_on(b"")

    def _sent_back(self, headers: Mapping[str, str]) -> dict[str, str]:
        kept = (name for name in _SENT_BACK if name in headers and headers[name].isascii())
        return {name: self._scrubber.text(headers[name]) for name in kept}
