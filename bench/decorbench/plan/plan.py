"""Everything that a run will do, settled and checked before any of it starts."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from decorbench.databases.database import Engine
from decorbench.errors import InputError, suggestion
from decorbench.plan.budget import Budget, Price
from decorbench.plan.decor import DecorFile, load_decor
from decorbench.plan.document import Document, read_text
from decorbench.plan.harness import Harness
from decorbench.plan.project import Project, look_up
from decorbench.plan.subject import Subject
from decorbench.plan.task import FoundTask, Task, is_for, load_task
from decorbench.plan.workflow import Workflow, find_workflow


@dataclass(frozen=True)
class RunOptions:
    """The command line's flags. What is left out comes from the project."""

    decor: str | None = None
    subject: str | None = None
    tasks: tuple[str, ...] = ()
    database: Engine | None = None
    with_guide: bool = True
    trials: int | None = None
    seed: int | None = None
    harness: tuple[str, ...] = ()
    workflow: str | None = None


@dataclass(frozen=True)
class Plan:
    decor_name: str
    decor: DecorFile
    subject: Subject
    #: The folder that the subject's paths are relative to.
    home: Path
    references: Path
    tasks: tuple[FoundTask, ...]
    database: Engine
    with_guide: bool
    #: The text of the subject's `guide` file, where it names one.
    guide: str | None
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

    @property
    def source(self) -> Path | None:
        return (self.home / self.subject.source).resolve() if self.subject.source else None

    @property
    def has_schema_task(self) -> bool:
        return any(found.task.kind == "schema" for found in self.tasks)

    def found(self, task: Task) -> FoundTask:
        return next(found for found in self.tasks if found.task.name == task.name)

    @property
    def checkouts(self) -> tuple[Path, ...]:
        """What must be out of reach: the source, and the folder that describes the subject."""
        return tuple(dict.fromkeys(path for path in (self.source, self.home) if path))


def make_plan(project: Project, choices: RunOptions, known_asks: Collection[str]) -> Plan:
    defaults = project.config.run
    decor_file = look_up("decor", choices.decor or defaults.decor, project.decors())
    found = project.subject(choices.subject)
    subject = found.subject
    database = choices.database or defaults.database or _usual_database(subject)
    if subject.databases and database not in subject.databases:
        supported = " or ".join(subject.databases)
        raise InputError(f"{subject.name} does not run on {database}. Use --database {supported}.")
    tasks = load_tasks(project, choices, known_asks)
    for task in tasks:
        _require_fit(task, subject)
    own = [project.root / kind for kind in ("decors", "judges", "tasks", "reports")]
    return Plan(
        decor_name=decor_file.stem,
        decor=load_decor(decor_file),
        subject=subject,
        home=found.home,
        references=found.references,
        tasks=tasks,
        database=database,
        with_guide=choices.with_guide,
        guide=read_text(found.home / subject.guide) if subject.guide else None,
        trials=choices.trials or defaults.trials,
        # A fixed default would make every night the same sample.
        seed=random.randrange(10**9) if choices.seed is None else choices.seed,
        budget=project.config.budget,
        prices=project.config.prices,
        harness=project.config.harness.with_flags(choices.harness),
        workflow=find_workflow(choices.workflow, project.folders("decors"), subject, tasks),
        decor_folders=project.folders("decors"),
        secrets=(*own, *(path for task in tasks for path in (task.folder, task.answer))),
    )


def _usual_database(subject: Subject) -> Engine:
    """A subject that builds no tables, and names no database, needs no server."""
    indifferent = not subject.materialise and subject.databases == Subject.databases
    return "sqlite" if indifferent or not subject.databases else subject.databases[0]


def _require_fit(found: FoundTask, subject: Subject) -> None:
    task, file = found.task, found.folder / "task.toml"
    if not is_for(task.subjects, subject.name):
        names = " or ".join(task.subjects or ())
        message = f"the task is for {names}, not for {subject.name}. Choose one with --subject."
        raise Document.open(file).error(("subjects",), message)
    generators = [generator.name for generator in subject.generators]
    for index, probe in enumerate(task.feature.probes if task.feature else ()):
        if probe.generator and probe.generator not in generators:
            hint = suggestion(probe.generator, generators)
            message = f'{subject.name} has no generator "{probe.generator}". {hint}'
            raise Document.open(file).error(("probes", index, "generator"), message)


def load_tasks(
    project: Project, choices: RunOptions, known_asks: Collection[str]
) -> tuple[FoundTask, ...]:
    base = Path.cwd() if choices.tasks else project.root
    folders: dict[str, Path] = {}
    for name in choices.tasks or project.config.run.tasks:
        given = "/" in name or (base / name / "task.toml").exists()
        folder = (base / name if given else look_up("task", name, project.tasks())).resolve()
        if folders.setdefault(folder.name, folder) != folder:
            raise InputError(
                f'two tasks are named "{folder.name}": {folders[folder.name]}, {folder}.'
            )
    return tuple(load_task(folder, known_asks) for folder in folders.values())
