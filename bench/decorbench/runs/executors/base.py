"""The seam between the queue of trials and whatever runs them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from decorbench.runs.cell import Cell, TrialId, TrialOutcome
from decorbench.trials.budget import Spending


class Executor(Protocol):
    @property
    def size(self) -> int:
        """How many trials may run at once. It is asked again before each start."""

    def start(self, trial_id: TrialId) -> None:
        """Start a trial, without waiting for it."""

    def wait(self) -> TrialOutcome:
        """Wait for the next trial to end. Its evidence is then in its cell's folder."""


#: Creates the executor, from the prepared cells, their shared budget and the number of trials left.
ExecutorFactory = Callable[[Sequence[Cell], Spending, int], AbstractContextManager[Executor]]
