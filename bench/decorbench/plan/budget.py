"""What a trial and a run may spend, and what a model's tokens cost."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from msgspec import Meta

from decorbench.records import hashed_fields
from decorbench.sandbox.limits import ResourceLimits

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Rate = Annotated[float, Meta(ge=0, le=10**9)]


@dataclass(frozen=True)
class Limits:
    turns: Count | None = None
    #: Input and output tokens together.
    tokens: Count | None = None
    seconds: Positive | None = None
    money: Positive | None = None


@dataclass(frozen=True)
class Budget(ResourceLimits):
    """The `[budget]` table. `run` limits the whole run, and every other key each trial."""

    commands: Count = 100
    seconds: Positive = 1800.0
    command_seconds: Positive = 120.0
    turns: Count | None = None
    tokens: Count | None = None
    money: Positive | None = None
    #: An endpoint that takes longer than this over one reply has hung.
    reply_seconds: Positive = 300.0
    run: Limits = field(default_factory=Limits)

    @property
    def hashed(self) -> dict[str, object]:
        """The limits that can move a judged trial's numbers. The others leave it not judgeable."""
        own = replace(self, reply_seconds=Budget.reply_seconds, run=Limits())
        return hashed_fields(own, always=("commands", "seconds", "command_seconds"))


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: Rate
    output: Rate
    #: For input that the provider had cached. By default, as for any input.
    cached_input: Rate | None = None
    #: For input that the provider wrote to its cache. By default, as for any input.
    cache_write: Rate | None = None

    def of(self, read: int, cached: int, cache_writes: int, written: int) -> float:
        """`read` is all the input, including what was cached and what was written to the cache."""
        cached_rate = self.input if self.cached_input is None else self.cached_input
        write_rate = self.input if self.cache_write is None else self.cache_write
        plain = max(read - cached - cache_writes, 0)
        for_input = plain * self.input + cached * cached_rate + cache_writes * write_rate
        return (for_input + written * self.output) / 1e6
