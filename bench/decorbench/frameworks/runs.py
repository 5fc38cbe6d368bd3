"""`bench table`: plans one run of many frameworks, and reads it back as their table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from decorbench.databases.registry import SERVERLESS_ENGINE
from decorbench.document import Document
from decorbench.errors import InputError
from decorbench.frameworks.capabilities import Framework, FrameworkTable
from decorbench.judging.judges import known_asks
from decorbench.kinds.judges import load_judges
from decorbench.kinds.registry import kind_named_in, kind_of
from decorbench.kinds.schema.loading import SchemaFile
from decorbench.paths import SHIPPED
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Config, FoundSubject, Project
from decorbench.plan.scripts import SubjectScripts
from decorbench.plan.task import FoundTask
from decorbench.runs.folder import RunFolder
from decorbench.runs.matrix import SubjectTasks, select_tasks
from decorbench.runs.planning import load_tasks
from decorbench.schema.change.shape import CHANGE
from decorbench.scoring.matrix import Matrix, gather
from decorbench.scoring.stored import load_report, load_result


def shipped_subjects() -> list[str]:
    """Those that have a database, since the table is of schemas."""
    shipped = Project(SHIPPED, Config(), None)
    return sorted(name for name in shipped.subjects() if shipped.subject(name).subject.materialise)


def table_tasks(
    config: Path | None, options: RunOptions, subjects: Sequence[str], *, needs_reference: bool
) -> SubjectTasks:
    """Each subject with the tasks that it can take. The default is every shipped one on schemas."""
    project = Project.open(config)
    asks = known_asks(load_judges(project.folders("judges")))
    tasks = load_tasks(project, replace(options, tasks=options.tasks or _shipped_tasks()), asks)
    if not options.tasks:
        tasks = tuple(t for t in tasks if {*t.task.asks} <= {*SchemaFile.asks, CHANGE})
    if other := next((t.task for t in tasks if not kind_of(t.task).needs_materialise), None):
        raise InputError(f"{other.name} is a {other.kind} task, and the table is of schemas.")
    each_once = {project.subject(typed).subject.name: typed for typed in subjects}
    why_not = partial(_why_not, options=options, needs_reference=needs_reference)
    return select_tasks(project, options, list(each_once.values()), tasks, why_not)


def _shipped_tasks() -> tuple[str, ...]:
    files = sorted(SHIPPED.glob("tasks/*/task.toml"))
    return tuple(str(f.parent) for f in files if kind_named_in(Document.open(f)).needs_materialise)


def _why_not(
    found: FoundTask, subject: FoundSubject, options: RunOptions, *, needs_reference: bool
) -> str | None:
    task, databases = found.task, subject.subject.databases
    if options.database and databases and options.database not in databases:
        return f"it does not run on {options.database}"
    database = options.database or next(iter(databases), SERVERLESS_ENGINE)
    scripts = SubjectScripts(subject.script_folders, database)
    if needs_reference and not kind_of(task).reference(task, scripts):
        return "it has no reference script for that task"
    try:
        kind_of(task).for_subject(found, scripts)
    except InputError:
        return "it has no set-up script for that task"
    return None


def read_table(run: Path) -> FrameworkTable:
    """A cell that is missing or damaged is named, and the others are still read."""
    matrix = load_result(run)
    folders = [cell.name for cell in matrix.cells] if isinstance(matrix, Matrix) else ["."]
    matrix = matrix if isinstance(matrix, Matrix) else gather({".": matrix}, ())
    if len({cell.subject for cell in matrix.cells}) < len(folders):
        raise InputError(
            f"{run} has several cells of one subject, and the table takes one of each."
        )
    frameworks, unread = [], []
    for name, cell in zip(folders, matrix.cells, strict=True):
        try:
            tasks = RunFolder(run / name).setting().tasks
            frameworks.append(Framework(name, load_report(run / name), tasks))
        except InputError as error:
            unread.append(f"{cell.subject} is left out: {error}")
    if not frameworks:
        raise InputError("\n  ".join((f"no run in {run} can be read.", *unread)))
    return FrameworkTable(tuple(frameworks), matrix, tuple(unread))
