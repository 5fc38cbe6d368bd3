"""Everything that a run will do, settled and checked before any of it starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from decorbench.databases.registry import Engine
from decorbench.document import Document
from decorbench.ecosystems.base import Ecosystem
from decorbench.plan.budget import Budget, Price
from decorbench.plan.harness import Harness
from decorbench.plan.scripts import Script, SubjectScripts
from decorbench.plan.skills import Skill
from decorbench.plan.subject import Channel, Subject
from decorbench.plan.task import FoundTask, Task
from decorbench.plan.workflow import Workflow


@dataclass(frozen=True)
class DecorFile:
    version: int = 1
    description: str = ""
    install: Literal["archives", "link"] = "archives"
    checkout: Literal["unreachable", "readable"] = "unreachable"


def load_decor(path: Path) -> DecorFile:
    document = Document.open(path)
    decor = document.parse(DecorFile)
    if decor.install == "link" and decor.checkout == "unreachable":
        raise document.error(
            ("install",),
            "a link runs the checkout's own files, so the checkout cannot be unreachable. "
            'Set checkout = "readable", or install = "archives".',
        )
    return decor


@dataclass(frozen=True)
class RunOptions:
    """The command line's flags. What is left out comes from the project."""

    decor: str | None = None
    subject: str | None = None
    tasks: tuple[str, ...] = ()
    database: Engine | None = None
    without: frozenset[Channel] = frozenset()
    trials: int | None = None
    seed: int | None = None
    harness: tuple[str, ...] = ()
    workflow: str | None = None
    #: Tasks that are loaded already, which take the place of `tasks`.
    loaded_tasks: tuple[FoundTask, ...] = ()


@dataclass(frozen=True)
class Plan:
    decor_name: str
    decor: DecorFile
    subject: Subject
    ecosystem: Ecosystem
    #: The folder that the subject's paths are relative to.
    home: Path
    scripts: SubjectScripts
    #: The subject's reference for each task that has one.
    reference_of: Mapping[str, Script]
    tasks: tuple[FoundTask, ...]
    database: Engine
    #: The channels that are taken away.
    without: frozenset[Channel]
    #: The text of the subject's `guide` file, where it names one.
    guide: str | None
    #: The skills in the folders that the subject's `skills` key names.
    skills: tuple[Skill, ...]
    trials: int
    seed: int
    budget: Budget
    #: By the model's name.
    prices: Mapping[str, Price]
    harness: Harness
    workflow: Workflow
    #: The shipped decors/ folder and the author's.
    decor_folders: tuple[Path, ...]
    #: The bench's own tasks, judges and reports, which no decor shows.
    secrets: tuple[Path, ...]
    #: The project's bench.toml, and the workflow's file if it was given by its path.
    config: Path | None = None
    workflow_file: Path | None = None
    #: Set in a run of a history: why each step that is no task is none.
    steps_left_out: Mapping[str, str] | None = None

    @property
    def source(self) -> Path | None:
        return (self.home / self.subject.source).resolve() if self.subject.source else None

    @property
    def named_database(self) -> Engine | None:
        """None for a subject that has no database. `database` is then one that starts nothing."""
        return self.database if self.subject.materialise else None

    def found(self, task: Task) -> FoundTask:
        return next(found for found in self.tasks if found.task.name == task.name)

    @property
    def checkouts(self) -> tuple[Path, ...]:
        """What must be out of reach: the source, and the folder that describes the subject."""
        return tuple(dict.fromkeys(path for path in (self.source, self.home) if path))
