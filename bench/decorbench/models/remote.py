"""A model behind an endpoint, which is asked again until it gives a whole reply."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import count
from time import monotonic, sleep

from decorbench.errors import DecorError
from decorbench.log import timed
from decorbench.models.connection import Connection, ProviderApi
from decorbench.models.endpoint import Endpoint
from decorbench.models.failures import LONGEST_WAIT, Failure
from decorbench.models.model import Message, Reply, ReplyFormat, RequestOptions
from decorbench.models.thoughts import without_thoughts
from decorbench.records import digest
from decorbench.text import counted

_EMPTY = Failure(None, "its reply was empty", claimed_success=True)


class RemoteModel:
    is_remote = True
    needs_pacing = False

    def __init__(
        self, api: ProviderApi, endpoint: Endpoint, responses_api: ProviderApi | None = None
    ) -> None:
        """`responses_api` takes the place of `api` once the endpoint has asked for it."""
        self.api = api
        self.endpoint = endpoint
        self._responses_api = responses_api
        self._connection: Connection | None = None

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def digest(self) -> str:
        # The address is left out, since a local server's port may differ on each run.
        return digest(self.name, self.api)

    @contextmanager
    def ready(self) -> Iterator[None]:
        self._connection = Connection(self.api, self.endpoint)
        try:
            yield
        finally:
            self._connection.close()

    def reply(
        self,
        messages: tuple[Message, ...],
        reply_format: ReplyFormat,
        seed: int,
        options: RequestOptions,
    ) -> Reply:
        assert self._connection, "the model is not ready"
        response = self._ask(self._connection, messages, options)
        if isinstance(response, Failure) and response.asks_for_responses_api:
            response = self._ask_responses_api(messages, options) or response
        if isinstance(response, Failure):
            raise response.error(self.endpoint, options) or DecorError(response.describe())
        return replace(response, text=_extract(reply_format, response.text))

    def _ask_responses_api(
        self, messages: tuple[Message, ...], options: RequestOptions
    ) -> Reply | Failure | None:
        """Returns None if it is not served, as by a proxy that only passed the advice on."""
        assert self._connection
        if self._responses_api is None or self._connection.api is self._responses_api:
            return None
        with ExitStack() as unused:
            connection = Connection(self._responses_api, self.endpoint)
            unused.enter_context(closing(connection))
            response = self._ask(connection, messages, options)
            if isinstance(response, Failure) and (
                response.status in (404, 405) or response.asks_for_responses_api
            ):
                return None
            unused.pop_all()
        self._connection.close()
        self._connection = connection
        return response

    def _ask(
        self, connection: Connection, messages: tuple[Message, ...], options: RequestOptions
    ) -> Reply | Failure:
        """Returns a failure only if sending the same request again would not help."""
        request = connection.api.request(self.endpoint.model, messages, options)
        attempts, seconds = count(1), options.timeout
        while True:
            began = monotonic()
            try:
                with timed(f"request to {self.name}"):
                    response = connection.send(request, seconds)
            except TimeoutError:
                raise self._timeout_error(options.timeout) from None
            if isinstance(response, Reply):
                if response.calls or response.cut or without_thoughts(response.text).strip():
                    return response
                options.discard(response)
                response = _EMPTY
            if response.error(self.endpoint, options):
                return response
            cause, requested = response.describe(), response.requested_wait or 0
            if requested > LONGEST_WAIT:
                raise DecorError(f"{self.name} asks for a wait of {requested:.0f} s: {cause}")
            wait = response.retry_wait(attempt := next(attempts))
            # Broken replies share the time of one reply. A busy endpoint may be waited for longer.
            if response.claimed_success:
                seconds -= monotonic() - began + (wait or 0)
            if wait is None or seconds <= 0:
                options.credit_time(monotonic() - began)
                times = counted(attempt, "time")
                raise DecorError(f"{self.name} failed {times} in a row: {cause}")
            with timed(f"wait to retry {self.name} (status {response.status})"):
                sleep(wait)
            options.credit_time(monotonic() - began)

    def _timeout_error(self, seconds: float) -> DecorError:
        return DecorError(
            f"{self.name} gave no reply within {seconds:g} s. "
            "If it is only slow, raise reply_seconds and seconds in bench.toml's [budget]."
        )


def _extract(reply_format: ReplyFormat, text: str) -> str:
    """The part of a reply that has the format, which a remote model cannot be made to keep to."""
    answer = without_thoughts(text)
    if reply_format.choices:
        named = re.search(
            rf"\b({'|'.join(map(re.escape, reply_format.choices))})\b", answer, re.IGNORECASE
        )
        return next(
            (c for c in reply_format.choices if named and c.lower() == named[1].lower()), ""
        )
    if reply_format.opening:
        block = re.search(r"```[^\n]*\n(.*?)^\s*```", answer, re.DOTALL | re.MULTILINE)
        return block[1] if block else ""
    return text
