"""Prices a trial's turns, and holds them against its own budget and its run's."""

import threading
from dataclasses import asdict, replace

from decorbench.agents.seat import Turn
from decorbench.errors import InstrumentError
from decorbench.ledger.cost import Cost
from decorbench.ledger.events import ModelTurn
from decorbench.plan.budget import Budget, Limits, Price

_UNITS = {"turns": "{} turns", "tokens": "{} tokens", "seconds": "{:g} s", "money": "${:g}"}


class Meter:
    """May be used from any thread."""

    def __init__(self, budget: Budget, price: Price | None, run_so_far: Cost) -> None:
        self._own = Limits(budget.turns, budget.tokens, None, budget.money)
        self._run = budget.run
        self._price = price
        self._before = run_so_far
        self._cost = Cost()
        self._lock = threading.Lock()
        self._fault: str | None = None

    def charge(self, turn: Turn) -> ModelTurn:
        money = None
        if self._price and turn.input_tokens is not None and turn.output_tokens is not None:
            money = self._price.of(turn.input_tokens, turn.cached_tokens, turn.output_tokens)
        event = ModelTurn(**asdict(turn), money=money)
        with self._lock:
            self._cost += Cost.of_turn(event)
        return event

    def spent(self, seconds: float) -> str | None:
        """The limit that forbids another turn, if any does."""
        cost = replace(self._cost, seconds=seconds)
        limited = any(limits.tokens or limits.money for limits in (self._own, self._run))
        if limited and cost.tokens is None:
            self._fault = (
                "the endpoint does not report its tokens, so no budget of tokens or money can be "
                "kept. Set a budget of turns or seconds instead."
            )
            return "a budget that cannot be kept"
        if limit := reached(self._own, cost):
            return f"its budget of {limit}"
        if limit := reached(self._run, self._before + cost):
            self._fault = run_is_spent(limit)
            return f"the run's budget of {limit}"
        return None

    def require_fair_end(self) -> None:
        """A trial that got less than the others, through no fault of the agent, is no measure."""
        if self._fault:
            raise InstrumentError(self._fault)


def reached(limits: Limits, cost: Cost) -> str | None:
    for name, unit in _UNITS.items():
        limit, used = getattr(limits, name), getattr(cost, name)
        if limit is not None and used is not None and used >= limit:
            return unit.format(limit)
    return None


def run_is_spent(limit: str) -> str:
    return f"the run reached its budget of {limit}. The trials that had ended are kept."
