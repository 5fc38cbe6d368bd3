"""The contents of run.json: all that a run's report needs besides its trials."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from decorbench import records
from decorbench.comparing.gate import GateConfig
from decorbench.errors import InputError
from decorbench.kinds.registry import StoredTask, kind_of
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.scoring.report import Fingerprint, Report
from decorbench.scoring.revision import SCORING_REVISION


@dataclass(frozen=True)
class Shard:
    #: From 1.
    index: int
    of: int
    #: How many trials the cells before this one have. A matrix is split as one list of trials.
    before: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.index <= self.of:
            raise ValueError(f"there is no shard {self}")

    def __str__(self) -> str:
        return f"{self.index}/{self.of}"

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(f'--shard takes I/N with I from 1 to N, such as 1/4, not "{text}".')
        return cls(int(found[1]), int(found[2]))

    def share(self, tasks: Sequence[str], trials: int) -> list[tuple[str, int]]:
        """Every Nth trial, sorted by task, so that each shard gets its part of a slow task."""
        before = {task: self.before + rank * trials for rank, task in enumerate(sorted(tasks))}
        return [
            (task, number)
            for task in tasks
            for number in range((self.index - 1 - before[task]) % self.of + 1, trials + 1, self.of)
        ]


@dataclass(frozen=True)
class Origin:
    """Where a run's project was, so that a trial can be replayed from any folder."""

    config: str | None = None
    #: Each task's folder, by its name.
    tasks: dict[str, str] = field(default_factory=dict)
    #: It is None for a workflow that was given by its name.
    workflow: str | None = None

    @classmethod
    def of(cls, plan: Plan) -> "Origin":
        tasks = {found.task.name: str(found.folder) for found in plan.tasks}
        config, workflow = (
            str(f.absolute()) if f else None for f in (plan.config, plan.workflow_file)
        )
        return cls(config, tasks, workflow)

    def find(self, path: str | None, root: Path) -> str | None:
        """Find one of these paths for the project in `root`, which may be another checkout."""
        if path and self.config and Path(path).is_relative_to(was := Path(self.config).parent):
            path = str(root / Path(path).relative_to(was))
        return path if path and Path(path).exists() else None


@dataclass(frozen=True, kw_only=True)
class Setting:
    version: int = 2
    #: The report without its trials: the decor, the agent, the fingerprint, and why the run ended.
    heading: Report
    tasks: tuple[StoredTask, ...]
    trials: int
    #: The first trial's seed.
    seed: int
    #: The baseline and the thresholds that the regression gate applies.
    terms: GateConfig = field(default_factory=GateConfig)
    #: False until the first trial may start.
    has_begun: bool = False
    #: What third parties changed before the run was resumed, or between its machines.
    drift: tuple[str, ...] = ()
    shard: Shard | None = None
    origin: Origin = field(default_factory=Origin)
    scoring_revision: int = SCORING_REVISION

    @property
    def fingerprint(self) -> Fingerprint:
        """Only a run whose decor was built has one."""
        assert self.heading.fingerprint
        return self.heading.fingerprint

    @property
    def ran_trials(self) -> bool:
        return self.has_begun and self.heading.status != "refused"

    def stating(self, **heading: Any) -> "Setting":
        """A copy with these fields of the heading changed."""
        return replace(self, heading=replace(self.heading, **heading))

    def task(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    def places(self) -> list[tuple[str, int]]:
        """The task and the number of each trial, in the report's order."""
        return (self.shard or Shard(1, 1)).share([task.name for task in self.tasks], self.trials)

    def referenced(self) -> list[str]:
        """The tasks whose reference script can run here. Each runs in one shard only."""
        return [task for task, number in self.places() if number == 1]

    def diff(self, other: "Setting") -> list[str]:
        """Name each part in which the two differ. The shards of one run differ in none."""
        own, others = self._parts(), other._parts()
        differing = [name for name in own if own[name] != others[name]]
        return [*differing, *self.fingerprint.diff(other.fingerprint)]

    def _parts(self) -> dict[str, object]:
        return {
            "number of shards": self.shard and (self.shard.of, self.shard.before),
            "seed": self.seed,
            "trials": self.trials,
            "stored tasks": sorted(records.digest(kind_of(t).hashed(t)) for t in self.tasks),
            "gate": (self.terms.limits, self.terms.baseline and self.terms.baseline.summary),
            "decorbench version": self.heading.bench_version,
        }
