"""A task: a frozen prompt, what it asks for, and what the agent must not see."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from decorbench.plan.discovery import Discovery
from decorbench.plan.staged_gate import GateGroup
from decorbench.plan.task_files import Files
from decorbench.schema.prompt import Prompt
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Schema

#: What a feature task asks of the judges. The first always, and the others where they apply.
HIDDEN_TESTS, EARLIER_TESTS, DISCOVERY = "hidden-tests", "earlier-tests", "discoverability"


@dataclass(frozen=True)
class Feature:
    """All that a run stores of a feature task. Runs get shared, so the hidden files are not."""

    tests: tuple[str, ...]
    hidden_digest: str
    start_digest: str
    setup: tuple[str, ...] = ()
    #: The limit on the hidden tests. None leaves it to the budget's limit on a command.
    seconds: float | None = None
    probes: tuple[Discovery, ...] = ()


@dataclass(frozen=True)
class Task:
    name: str
    asks: tuple[str, ...]
    #: It has no tables in a feature task.
    wanted: Schema
    prompt: Prompt
    #: Tables of the wanted schema on which the recount disagrees with the catalog.
    disagreements: tuple[Disagreement, ...] = ()
    #: Its name in kinds/registry.py.
    kind: str = "schema"
    #: Where they are set, these take the place of the subject's.
    test: str | None = None
    staged_gate: tuple[GateGroup, ...] = ()
    #: The subjects that it is written for. None means any.
    subjects: tuple[str, ...] | None = None
    feature: Feature | None = None


@dataclass(frozen=True)
class FoundTask:
    task: Task
    folder: Path
    #: The schema's file or folder, or the hidden tests' folder, which no agent may reach.
    answer: Path
    hidden: Files = field(default_factory=dict, repr=False)
    start: Files = field(default_factory=dict, repr=False)


def is_for(subjects: Collection[str] | None, subject: str) -> bool:
    return subjects is None or subject.casefold() in map(str.casefold, subjects)
