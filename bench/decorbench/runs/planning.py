"""Turns a project and the command line's options into a plan, and finds its judges."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from decorbench.databases.registry import SERVERLESS_ENGINE, Engine
from decorbench.document import Document, read_text
from decorbench.errors import InputError, suggestion
from decorbench.judging.judges import Judge, has_check, known_asks
from decorbench.kinds.judges import judges_for, load_judges
from decorbench.kinds.registry import kind_by_folders, kind_named_in, kind_of, load_task
from decorbench.plan.plan import Plan, RunOptions, load_decor
from decorbench.plan.project import CONFIG, DEFAULT_SUBJECT, Project, look_up
from decorbench.plan.scripts import SubjectScripts
from decorbench.plan.skills import declared_skills
from decorbench.plan.subject import Subject
from decorbench.plan.task import FoundTask, is_for
from decorbench.workflows.loading import find_workflow, workflow_file


@dataclass(frozen=True)
class LoadedProject:
    project: Project
    judges: tuple[Judge, ...]
    plan: Plan

    @classmethod
    def open(cls, config: Path | None, options: RunOptions) -> "LoadedProject":
        project = Project.open(config)
        judges = load_judges(project.folders("judges"))
        checks = [check_spec.id for judge in judges for check_spec in judge.check_specs]
        for name in project.config.gate.must_pass:
            if not has_check(judges, name):
                message = f'no judge has the check "{name}". {suggestion(name, checks)}'
                raise Document.open(config or Path(CONFIG)).error(("gate", "must_pass"), message)
        plan = make_plan(project, options, known_asks(judges))
        return cls(project, judges_for(judges, [found.task for found in plan.tasks]), plan)


def make_plan(project: Project, options: RunOptions, known_asks: Collection[str]) -> Plan:
    defaults = project.config.run
    decor_file = look_up("decor", options.decor or defaults.decor, project.decors())
    found = project.subject(options.subject)
    subject = found.subject
    database = _database(subject, options.database or defaults.database)
    tasks = options.loaded_tasks or load_tasks(project, options, known_asks)
    for task in tasks:
        _require_fit(task, subject)
    scripts = SubjectScripts(found.script_folders, database)
    tasks = tuple(kind_of(task.task).for_subject(task, scripts) for task in tasks)
    references = {t.task.name: kind_of(t.task).reference(t.task, scripts) for t in tasks}
    own = [project.root / kind for kind in ("decors", "judges", "tasks", "reports")]
    return Plan(
        decor_name=decor_file.stem,
        decor=load_decor(decor_file),
        subject=subject,
        ecosystem=found.ecosystem,
        home=found.home,
        scripts=scripts,
        reference_of={name: script for name, script in references.items() if script},
        tasks=tasks,
        database=database,
        without=options.without,
        guide=read_text(found.home / subject.guide) if subject.guide else None,
        skills=tuple(s for folder in subject.skills for s in declared_skills(found.home / folder)),
        trials=options.trials or defaults.trials,
        # A fixed default would make every night the same sample.
        seed=random.randrange(10**9) if options.seed is None else options.seed,
        budget=project.config.budget,
        prices=project.config.prices,
        harness=project.config.harness.with_flags(options.harness),
        workflow=find_workflow(options.workflow, project, subject, tasks),
        decor_folders=project.folders("decors"),
        secrets=(*own, *(path for task in tasks for path in (task.folder, task.answer))),
        config=project.file,
        workflow_file=workflow_file(options.workflow),
    )


def _database(subject: Subject, chosen: Engine | None) -> Engine:
    if not subject.materialise:
        return SERVERLESS_ENGINE
    if chosen and subject.databases and chosen not in subject.databases:
        supported = " or ".join(subject.databases)
        raise InputError(f"{subject.name} does not run on {chosen}. Use --database {supported}.")
    return chosen or next(iter(subject.databases), SERVERLESS_ENGINE)


def _require_fit(found: FoundTask, subject: Subject) -> None:
    task, file = found.task, found.folder / "task.toml"
    if not is_for(task.subjects, subject.name):
        names = " or ".join(task.subjects or ())
        message = f"the task is for {names}, not for {subject.name}. Choose one with --subject."
        raise Document.open(file).error(("subjects",), message)
    kind_of(task).require_fit(found, subject)


def tasks_to_prove(project: Project, subject: str | None) -> list[str]:
    """The folders of the project's own tasks that have a proof, or of all a named subject's."""
    name = subject or (project.config.subject.name if project.config.subject else DEFAULT_SUBJECT)
    folders = []
    for task, folder in project.tasks().items():
        is_own = project.has_config and folder.is_relative_to(project.root)
        if (is_own or task in project.config.run.tasks or subject) and _has_proof(folder, name):
            folders.append(str(folder))
    return folders


def _has_proof(folder: Path, subject: str) -> bool:
    try:
        document = Document.open(folder / "task.toml")
        kind = kind_named_in(document)
        return kind.has_proof and is_for(kind.read_file(document).subjects, subject)
    except InputError:  # loading it will say what is wrong
        likely = kind_by_folders(folder)
        return bool(likely and likely.has_proof)


def load_tasks(
    project: Project, options: RunOptions, known_asks: Collection[str]
) -> tuple[FoundTask, ...]:
    base = Path.cwd() if options.tasks else project.root
    folders: dict[str, Path] = {}
    for name in options.tasks or project.config.run.tasks:
        given = "/" in name or (base / name / "task.toml").exists()
        folder = (base / name if given else look_up("task", name, project.tasks())).resolve()
        if folders.setdefault(folder.name, folder) != folder:
            raise InputError(
                f'two tasks are named "{folder.name}": {folders[folder.name]}, {folder}.'
            )
    return tuple(load_task(folder, known_asks) for folder in folders.values())
