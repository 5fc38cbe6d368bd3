"""The to-do entries for calls whose migration loses what a table held."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from decorbench.scoring.detail import LostValues
from decorbench.scoring.report import Cause, TrialReport
from decorbench.text import counted, often, some


@dataclass(frozen=True)
class LossTodo:
    title: str
    cause: Cause
    #: Each table or column once.
    objects: tuple[LostValues, ...]
    evidence: str
    #: One that shows it.
    trial: TrialReport

    @property
    def size(self) -> str:
        return counted(len(self.objects), "column" if self.objects[0].column else "table")

    @property
    def call(self) -> str:
        return self.objects[0].typed

    @property
    def examples(self) -> str:
        return some([found.place for found in self.objects], 3)


def loss_todos(trials: Sequence[TrialReport], every: Sequence[TrialReport]) -> Iterator[LossTodo]:
    """`every` has the reference script's trials too, which may show a call that loses nothing."""
    safe = {
        trial.task: next(iter(trial.got.values())).call
        for trial in every
        if (share := trial.from_generators) and 0 < share.facts == share.of_facts and not trial.lost
    }
    groups = defaultdict[tuple[str, Cause, str], list[tuple[TrialReport, LostValues]]](list)
    for trial, found in ((each, lost) for each in trials for lost in each.lost):
        what = "a renamed column" if found.old_name else "a column" if found.column else "a table"
        cause: Cause = "usage" if trial.task in safe or found.was_asked else "generator"
        if trial.task in safe:
            why = f"can keep them, and the agent did not find how: `{safe[trial.task]}`"
        else:
            why = "the agent asked to drop it" if found.was_asked else "with no edit by hand"
        groups[f"loses the rows of {what}", cause, why].append((trial, found))
    for (title, cause, why), members in groups.items():
        objects = {(trial.task, found.place): found for trial, found in reversed(members)}
        affected = len({(trial.task, trial.number) for trial, _ in members})
        evidence = why + often(affected, len(trials)).replace(" in", ", in", 1)
        yield LossTodo(title, cause, tuple(objects.values()), evidence, members[0][0])
