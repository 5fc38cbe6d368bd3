"""Keeps one trial's account of its exchanges, and says whether the endpoint served it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from decorbench.errors import DecorError
from decorbench.models.gateway.metering import Reply, read_reply, told
from decorbench.models.gateway.requests import Request

#: A request that is given up after this much silence, or half the trial so far, met a hang.
HANG_SECONDS = 120.0
_LAST_WORDS_SECONDS = 0.5


@dataclass(frozen=True)
class Exchange:
    told: str
    reply: str
    input_tokens: int | None
    output_tokens: int | None
    seconds: float
    cached_tokens: int


@dataclass(frozen=True)
class TrialCallbacks:
    """The trial's side of the gateway. Each is called from the gateway's threads."""

    #: Which budget has run out, if any.
    spent: Callable[[], str | None]
    note: Callable[[Exchange], None]
    #: Told of seconds that the endpoint lost.
    credit_time: Callable[[float], None]


@dataclass(eq=False)
class PendingRequest:
    """A request that the endpoint has not yet answered in full."""

    request: Request
    is_abandoned: Callable[[], bool]
    began: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)
    chunks: list[bytes] = field(default_factory=list)
    #: Why it has had to be sent again.
    setback: str | None = None


class ExchangeTracker:
    def __init__(self, account: TrialCallbacks, stop_agent: Callable[[], None]) -> None:
        self._account = account
        self._stop_agent = stop_agent
        self._changed = threading.Condition()
        self._flights: set[PendingRequest] = set()
        self._opened = self._excused_until = time.monotonic()
        self._trouble: tuple[float, str] | None = None
        self._fatal: DecorError | None = None
        self._closed = False
        #: How many replies came whole.
        self.replies = 0

    @property
    def refusal(self) -> str | None:
        """Why no further request may leave."""
        if self._closed or self._fatal:
            return "the trial has ended"
        return (spent := self._account.spent()) and f"the trial reached {spent}"

    def begin(self, request: Request, is_abandoned: Callable[[], bool]) -> PendingRequest:
        with self._changed:
            # A thread that waits on a silent endpoint cannot see that the CLI has moved on.
            for earlier in self._flights.copy():
                if earlier.is_abandoned():
                    self.abandon(earlier)
            self._flights.add(flight := PendingRequest(request, is_abandoned))
            return flight

    def credit_time(self, start: float, end: float) -> None:
        """Time that several requests lose together is excused once."""
        with self._changed:
            if end > (start := max(start, self._excused_until)):
                self._excused_until = end
                self._account.credit_time(end - start)

    def end(self, flight: PendingRequest, trouble: str | None) -> None:
        """Note what came. `trouble` is the endpoint's fault, should that be no whole reply."""
        with self._changed:
            if flight in self._flights:
                self._flights.remove(flight)
                self._changed.notify_all()
                if wire := flight.request.wire:
                    self._settle(flight, read_reply(wire, b"".join(flight.chunks)), trouble)

    def abandon(self, flight: PendingRequest) -> None:
        """The CLI stopped listening: on a spent budget or of its own accord, or in a hang."""
        now = time.monotonic()
        silence = now - flight.heard
        hung = silence > min(HANG_SECONDS, (now - self._opened) / 2)
        hang = f"the endpoint was silent for {silence:.0f} s" if hung else None
        self.end(flight, flight.setback or hang)

    def abort(self, fault: DecorError) -> None:
        """End the trial now: a CLI would go on trying for minutes."""
        self._fatal = self._fatal or fault
        self._stop_agent()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            # A CLI may exit on a reply's last event, before the stream has been seen to end.
            self._changed.wait_for(lambda: not self._flights, _LAST_WORDS_SECONDS)
            for flight in self._flights.copy():
                self.abandon(flight)

    def require_served(self) -> None:
        """Raise if the trial ended on the endpoint's fault. Call it once closed."""
        if self._fatal:
            raise self._fatal
        if self._trouble:
            raise DecorError(f"{self._trouble[1]}\nThe agent got no whole reply after that.")

    def _settle(self, flight: PendingRequest, reply: Reply, trouble: str | None) -> None:
        if reply.complete:
            self.replies += 1
            # Only a request that was sent after a fault shows that the CLI got over it.
            if self._trouble and self._trouble[0] < flight.began:
                self._trouble = None
        elif cause := f"the endpoint reported {reply.error[:400]}" if reply.error else trouble:
            self._trouble = time.monotonic(), cause
            self.credit_time(flight.began, time.monotonic())
        if flight.chunks:
            seconds = round(flight.heard - flight.began, 3)
            tokens = reply.input_tokens, reply.output_tokens if reply.complete else None
            news = told(flight.request.body)
            self._account.note(Exchange(news, reply.text, *tokens, seconds, reply.cached_tokens))
