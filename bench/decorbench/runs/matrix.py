"""Turns --subject, --model, --workflow and --versus into the cells of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from decorbench.agents.agent import Agent, reception_of
from decorbench.comparing.gate import Baseline, GateConfig
from decorbench.errors import InputError, suggestion
from decorbench.judging.judges import known_asks
from decorbench.kinds.judges import load_judges
from decorbench.kinds.registry import kind_of
from decorbench.plan.plan import Plan, RunOptions
from decorbench.plan.project import FoundSubject, Project, Thresholds
from decorbench.plan.subject import channels_named
from decorbench.plan.task import FoundTask, is_for
from decorbench.progress import Progress
from decorbench.runs.cell import CellSpec
from decorbench.runs.planning import LoadedProject, load_tasks
from decorbench.workflows.loading import require_can_follow

MOST_CELLS = 100
_VERSUS_FORMS = (
    *("no-guide", "without=CHANNEL", "decor=NAME", "config=FILE"),
    *("model=SPEC", "harness=OPTION", "workflow=NAME"),
)

#: Makes an agent from --agent, --model and the plan.
AgentChooser = Callable[[str, str | None, Plan, Progress], Agent]


class SubjectTasks(NamedTuple):
    """Each subject's options with the tasks that it gets, and why it gets no other."""

    options: list[RunOptions]
    left_out: tuple[str, ...]


@dataclass(frozen=True)
class MatrixOptions:
    """The flags that tell a run's cells apart, and the agent and baseline that they share."""

    agent: str
    subjects: Sequence[str] = ()
    models: Sequence[str] = ()
    workflows: Sequence[str] = ()
    versus: str | None = None
    baseline: Path | None = None
    #: It is set for the table of frameworks, to which no gate applies.
    chosen_tasks: SubjectTasks | None = None


@dataclass(frozen=True)
class RunSpec:
    cells: Sequence[CellSpec]
    #: Where the run goes if it is given no --out.
    runs_folder: Path
    #: The number of trials at once that bench.toml asks for.
    jobs: int | None
    #: Each cell has a folder of its own, with a matrix's report above them.
    has_cell_folders: bool = False
    #: It has two cells, which must differ in exactly one thing.
    is_experiment: bool = False
    #: A sentence for each task that a subject does not get.
    left_out: tuple[str, ...] = ()


def plan_run(
    config: Path | None,
    options: RunOptions,
    matrix: MatrixOptions,
    choose_agent: AgentChooser,
    progress: Progress,
) -> RunSpec:
    by_subject, left_out = matrix.chosen_tasks or options_by_subject(
        config, options, matrix.subjects
    )
    settings = _settings(config, by_subject, matrix.models or [None], matrix.workflows or [None])
    first, first_model = settings[0]
    if matrix.versus is not None:
        settings.append(_changed(matrix.versus, first, first_model, config, options))
    cells: list[CellSpec] = []
    for loaded, model in settings:
        require_can_follow(matrix.agent, loaded.plan.workflow)
        agent = choose_agent(matrix.agent, model, loaded.plan, progress)
        _require_judgeable(loaded.plan)
        # Cells with the same agent share it, so that its model is loaded once.
        agent = next((c.agent for c in cells if c.agent.instrument == agent.instrument), agent)
        cell = CellSpec(loaded.plan, agent, loaded.judges, agent_and_model=(matrix.agent, model))
        cells.append(replace(cell, versus=matrix.versus))
    if matrix.versus is not None:
        _require_receivable(cells[0], cells[1].plan)
    project = first.project
    is_gated = len(cells) == 1 or matrix.subjects[1:] or matrix.workflows[1:]
    if is_gated and not matrix.chosen_tasks:
        baseline = Baseline.load(matrix.baseline) if matrix.baseline else None
        cells = [replace(cell, gate=GateConfig(baseline, project.config.gate)) for cell in cells]
    elif not is_gated and project.config.gate != Thresholds():
        progress.say("bench.toml's [gate] does not apply to --versus, or to several --model alone.")
    for line in left_out:
        progress.say(line)
    return RunSpec(
        cells,
        project.runs_folder,
        project.config.run.jobs,
        has_cell_folders=bool(cells[1:] or matrix.subjects[1:]),
        # Two decors measure two things, so they are set side by side, with no verdict.
        is_experiment=matrix.versus is not None and not _compares_decors(matrix.versus, cells),
        left_out=left_out,
    )


def options_by_subject(
    config: Path | None, options: RunOptions, subjects: Sequence[str]
) -> SubjectTasks:
    """Each subject with the tasks that are written for it, and a sentence for each that is not."""
    if not subjects[1:]:
        return SubjectTasks([options], ())
    project = Project.open(config)
    tasks = load_tasks(project, options, known_asks(load_judges(project.folders("judges"))))
    return select_tasks(project, options, subjects, tasks)


def select_tasks(
    project: Project,
    options: RunOptions,
    subjects: Sequence[str],
    tasks: Sequence[FoundTask],
    why_not: Callable[[FoundTask, FoundSubject], str | None] = lambda *_: None,
) -> SubjectTasks:
    """`why_not` can give a reason to keep a task from a subject that it is written for."""
    kept, left_out = [], []
    for typed in subjects:
        subject, taken = project.subject(typed), []
        for found in tasks:
            name, meant = subject.subject.name, found.task.subjects or ()
            is_meant = is_for(found.task.subjects, name)
            if why := why_not(found, subject) if is_meant else f"it is for {' or '.join(meant)}":
                left_out.append(f"{name} does not get {found.task.name}: {why}.")
            else:
                taken.append(found)
        if taken:
            kept.append(replace(options, subject=typed, loaded_tasks=tuple(taken)))
    if not kept:
        raise InputError("\n  ".join(("no task is for any of these subjects.", *left_out)))
    return SubjectTasks(kept, tuple(left_out))


def _settings(
    config: Path | None,
    by_subject: Sequence[RunOptions],
    models: Sequence[str | None],
    workflows: Sequence[str | None],
) -> list[tuple[LoadedProject, str | None]]:
    """A plan and a model for each cell. Workflows vary fastest, so that they stand together."""
    count = len(by_subject) * len(models) * len(workflows)
    if count > MOST_CELLS:
        raise InputError(f"these flags make {count} cells, and a run takes at most {MOST_CELLS}.")
    settings: list[tuple[LoadedProject, str | None]] = []
    for options in by_subject:
        projects = [LoadedProject.open(config, replace(options, workflow=w)) for w in workflows]
        settings += [(loaded, model) for model, loaded in product(models, projects)]
    return settings


def _changed(
    versus: str, first: LoadedProject, model: str | None, config: Path | None, options: RunOptions
) -> tuple[LoadedProject, str | None]:
    """The second cell of an experiment: the first, with the change that --versus names."""
    key, _, value = ("without=guide" if versus.lower() == "no-guide" else versus).partition("=")
    match key.lower(), bool(value):
        case "without", True:
            without = first.plan.without | channels_named([value])
            return replace(first, plan=replace(first.plan, without=without)), model
        case "harness", True:
            harness = first.plan.harness.with_flags([value])
            return replace(first, plan=replace(first.plan, harness=harness)), model
        case "decor", True:
            return LoadedProject.open(config, replace(options, decor=value)), model
        case "model", True:
            return first, value
        case "config", True:
            return LoadedProject.open(Path(value).expanduser(), options), model
        case "workflow", True:
            return LoadedProject.open(config, replace(options, workflow=value)), model
    raise InputError(f"--versus {versus} names no change. {suggestion(key, _VERSUS_FORMS)}")


def _compares_decors(versus: str, cells: Sequence[CellSpec]) -> bool:
    return versus.lower().startswith("decor=") and cells[0].plan.decor != cells[1].plan.decor


def _require_receivable(first: CellSpec, second: Plan) -> None:
    """A script may read a channel's files, but a model knows only what its agent passes on."""
    for channel in second.without - first.plan.without if first.agent.instrument.model else ():
        if why := reception_of(first.agent).refused.get(channel):
            raise InputError(f"--versus without={channel} would compare nothing: {why}")


def _require_judgeable(plan: Plan) -> None:
    for task in (found.task for found in plan.tasks):
        if kind_of(task).needs_materialise and not plan.subject.materialise:
            raise InputError(
                f"{plan.subject.name} has no `materialise`, so no database can be built to judge "
                f"a {task.kind} task. Add the commands that create the app's tables."
            )
