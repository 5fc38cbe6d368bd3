"""The seam between which trials are left, in which order, and who runs them."""

from dataclasses import dataclass
from typing import Protocol

from decorbench.errors import BenchError
from decorbench.scoring.report import TrialReport


@dataclass(frozen=True)
class TrialId:
    """One trial's place in a run."""

    #: Which of the runs that go side by side, from 0.
    arm: int
    task: str
    number: int
    #: The subject's own script takes the agent's place.
    reference: bool = False


@dataclass(frozen=True)
class TrialOutcome:
    trial_id: TrialId
    #: None leaves the run to judge whatever the slot's folder holds.
    trial: TrialReport | None = None
    #: A fault that later trials would meet too. Those under way end, and no other starts.
    fault: BenchError | None = None


class Executor(Protocol):
    @property
    def size(self) -> int:
        """How many trials may be under way at once. It is asked before each start."""

    def start(self, trial_id: TrialId) -> None:
        """Take on a trial, without waiting for it."""

    def wait(self) -> TrialOutcome:
        """The next trial to end, whose evidence is by then in its run's folder."""
