"""One experiment is some calls in an untouched app, and then a build of that app."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from decorbench.exploring.findings import Obstacle
from decorbench.ledger.files import Tree
from decorbench.schema.shape import RowFinding, Schema, Table

#: "written" is an experiment whose calls worked, and that was not to be built.
#: A call that exits 0 and writes nothing is "refused" too. Only a spelling can be "dropped":
#: its call gave a table, and that table lacks its column.
Ending = Literal["built", "written", "refused", "dropped", "broken_app", "asked", "hung"]
#: Each call that hangs costs its whole time limit, so hangs are counted after every few calls.
_MOST_HANGS = 3
_MOST_AT_ONCE = 12


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    #: What the last call printed, or the build if that failed.
    output: str = ""
    #: The tables that the untouched app lacks.
    tables: Mapping[str, Table] = field(default_factory=dict)
    #: A hash of the files that were written, apart from the times and random ids in them.
    written: str = ""
    #: The app's files, from which a later experiment can go on.
    tree: Tree = field(default_factory=dict)
    #: As in `Schema`, for the experiment's task.
    row_findings: Mapping[str, tuple[RowFinding, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    calls: tuple[str, ...]
    #: An earlier experiment, whose app takes the place of the untouched one.
    after: Outcome | None = None
    is_built: bool = True
    #: The wanted schema and the asks of a task, whose defaults and checks are then tried on rows.
    task: tuple[Schema, Collection[str]] | None = None


#: Runs experiments that do not depend on each other, and returns their outcomes in order.
Runner = Callable[[Sequence[Experiment]], list[Outcome]]


class SearchEndedError(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


class Experiments:
    """Bounds a search by its number of calls, so that its result does not depend on time."""

    def __init__(self, runner: Runner, most_calls: int) -> None:
        self._runner = runner
        self._most_calls = most_calls
        self._done: dict[object, Outcome] = {}
        self.calls = 0
        self.hangs: list[Obstacle] = []

    def run_all(self, experiments: Sequence[Experiment]) -> list[Outcome]:
        """Raises SearchEndedError at the limit of calls, or once several have hung."""
        keys = [(e.calls, e.after and e.after.written, e.is_built, not e.task) for e in experiments]
        new = {
            key: one for key, one in zip(keys, experiments, strict=True) if key not in self._done
        }
        if self.calls + sum(len(one.calls) for one in new.values()) > self._most_calls:
            raise SearchEndedError(Obstacle("call limit"))
        for start in range(0, len(new), _MOST_AT_ONCE):
            some = list(new)[start : start + _MOST_AT_ONCE]
            for key, outcome in zip(some, self._runner([new[key] for key in some]), strict=True):
                self.calls += len(new[key].calls)
                self._done[key] = outcome
                if outcome.ending == "hung":
                    self.hangs.append(Obstacle("hung", new[key].calls[-1], outcome.output))
            if len(self.hangs) >= _MOST_HANGS:
                raise SearchEndedError(self.hangs[0])
        return [self._done[key] for key in keys]

    def run_each(self, calls: Iterable[str], *, is_built: bool = True) -> list[Outcome]:
        return self.run_all([Experiment((call,), is_built=is_built) for call in calls])

    def run(self, call: str) -> Outcome:
        return self.run_each([call])[0]
