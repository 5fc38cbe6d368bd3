"""One trial as it is ordered: what to do, and where its evidence goes."""

from collections.abc import Callable
from dataclasses import dataclass

from decorbench.ledger.events import Event
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.trials.budget import Spending
from decorbench.trials.evidence import TrialFolder


@dataclass(frozen=True)
class TrialSpec:
    plan: Plan
    task: Task
    number: int
    folder: TrialFolder
    #: Told each event as it happens.
    listener: Callable[[Event], None]
    #: What the whole run may spend.
    spending: Spending

    @property
    def seed(self) -> int:
        return self.plan.seed + self.number - 1
