"""The friction log: the stumbles of all trials, with the same error told once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.scoring.detail import FrictionEvent, FrictionKind
from decorbench.scoring.report import TrialReport
from decorbench.text import counted, often, spread

#: In the order in which they are listed.
_LABELS: dict[tuple[FrictionKind, bool], str] = {
    ("failed", True): "failed",
    ("empty", True): "exited 0 and wrote nothing",
    ("question", True): "asked a question",
    ("failed", False): "another command failed",
    ("question", False): "another command asked a question",
    ("repeat", True): "repeated a call",
    ("help", True): "read a generator's help",
    ("help", False): "read other help",
}


@dataclass(frozen=True)
class FrictionGroup:
    label: str
    cases: tuple[tuple[TrialReport, FrictionEvent], ...]
    of_trials: int

    @property
    def first(self) -> FrictionEvent:
        return self.cases[0][1]

    @property
    def headline(self) -> str:
        trials = len({(trial.task, trial.number) for trial, _ in self.cases})
        return f"{self.label}, {counted(len(self.cases), 'time')}{often(trials, self.of_trials)}"


@dataclass(frozen=True)
class FrictionLog:
    groups: tuple[FrictionGroup, ...]
    #: Turns before the first good call, and calls that wanted the network.
    notes: tuple[str, ...]


def friction_log(trials: Sequence[TrialReport]) -> FrictionLog:
    judged = [trial for trial in trials if trial.status == "judged"]
    by_error = defaultdict[tuple[str, str], list[tuple[TrialReport, FrictionEvent]]](list)
    offline = 0
    for trial in judged:
        for stumble in trial.friction.stumbles:
            if label := _LABELS.get((stumble.kind, stumble.generator)):
                by_error[label, stumble.pattern].append((trial, stumble))
            offline += stumble.kind == "offline"
    order = list(_LABELS.values())
    groups = [
        FrictionGroup(label, tuple(cases), len(judged)) for (label, _), cases in by_error.items()
    ]
    groups.sort(key=lambda group: (order.index(group.label), -len(group.cases)))
    notes = [_turns(judged)]
    if offline:
        notes += [f"{counted(offline, 'call')} wanted the network: the decor's limit, not friction"]
    return FrictionLog(tuple(groups), tuple(filter(None, notes)))


def _turns(trials: Sequence[TrialReport]) -> str:
    turns = [t.friction.turns_before_good_call for t in trials if t.friction.turns is not None]
    reached = [count for count in turns if count is not None]
    parts = [f"{counted(spread(reached), 'turn')} before the first good call"] if reached else []
    if never := len(turns) - len(reached):
        parts.append(f"no good call{often(never, len(turns))}")
    return "; ".join(parts)
