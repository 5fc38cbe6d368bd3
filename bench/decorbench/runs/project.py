"""Turns repeated --subject, --model and --workflow into the cells of a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from decorbench.agents.agent import Agent
from decorbench.comparing.gate import Baseline, GateConfig
from decorbench.errors import InputError, suggestion
from decorbench.judging.judges import Judge, has_check, judges_for, known_asks, load_judges
from decorbench.plan.document import Document
from decorbench.plan.plan import Plan, RunOptions, load_tasks, make_plan
from decorbench.plan.project import CONFIG, Project
from decorbench.plan.task import is_for
from decorbench.runs.cell import CellSpec

MOST_CELLS = 100


_FORMS = ("no-guide", "config=FILE", "model=SPEC", "harness=OPTION", "workflow=NAME")


@dataclass(frozen=True)
class Versus:
    no_guide: bool = False
    config: Path | None = None
    model: str | None = None
    harness: tuple[str, ...] = ()
    workflow: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Versus":
        key, _, value = text.partition("=")
        match key.lower(), value:
            case "no-guide", "":
                return cls(no_guide=True)
            case "config", path if path:
                return cls(config=Path(path).expanduser())
            case "model", spec if spec:
                return cls(model=spec)
            case "harness", option if option:
                return cls(harness=(option,))
            case "workflow", name if name:
                return cls(workflow=name)
        raise InputError(f"--versus {text} names no change. {suggestion(key, _FORMS)}")


@dataclass(frozen=True)
class LoadedProject:
    project: Project
    judges: tuple[Judge, ...]
    plan: Plan

    @classmethod
    def open(cls, config: Path | None, choices: RunOptions) -> "LoadedProject":
        project = Project.open(config)
        judges = load_judges(project.folders("judges"))
        checks = [check_spec.id for judge in judges for check_spec in judge.check_specs]
        for name in project.config.gate.must_pass:
            if not has_check(judges, name):
                message = f'no judge has the check "{name}". {suggestion(name, checks)}'
                raise Document.open(config or Path(CONFIG)).error(("gate", "must_pass"), message)
        plan = make_plan(project, choices, known_asks(judges))
        return cls(project, judges_for(judges, [found.task for found in plan.tasks]), plan)

    def varied(self, change: Versus, config: Path | None, choices: RunOptions) -> "LoadedProject":
        """The other arm of an experiment."""
        if change.config or change.workflow:
            workflow = change.workflow or choices.workflow
            return LoadedProject.open(change.config or config, replace(choices, workflow=workflow))
        with_guide = self.plan.with_guide and not change.no_guide
        harness = self.plan.harness.with_flags(change.harness)
        return replace(self, plan=replace(self.plan, with_guide=with_guide, harness=harness))

    def arm(self, agent: Agent, named: tuple[str, str | None] = ("", None)) -> CellSpec:
        self._require_judgeable()
        return CellSpec(self.plan, agent, self.judges, named=named)

    def gated(self, arm: CellSpec, baseline: Path | None = None) -> CellSpec:
        terms = GateConfig(Baseline.load(baseline) if baseline else None, self.project.config.gate)
        return replace(arm, terms=terms)

    @property
    def runs(self) -> Path:
        return self.project.root / "reports" / "runs"

    def _require_judgeable(self) -> None:
        if self.plan.has_schema_task and not self.plan.subject.materialise:
            raise InputError(
                f"{self.plan.subject.name} has no `materialise`, so no database can be built to "
                "judge a schema task. Add the commands that create the app's tables."
            )


def choices_by_subject(
    config: Path | None, choices: RunOptions, subjects: Sequence[str]
) -> tuple[list[RunOptions], tuple[str, ...]]:
    """Each subject with the tasks that are written for it, and a sentence for each that is not."""
    if not subjects[1:]:
        return [choices], ()
    project = Project.open(config)
    tasks = load_tasks(project, choices, known_asks(load_judges(project.folders("judges"))))
    kept, left_out = [], []
    for typed in subjects:
        name, folders = project.subject(typed).subject.name, []
        for found in tasks:
            if is_for(found.task.subjects, name):
                folders.append(str(found.folder))
            else:
                meant = " or ".join(found.task.subjects or ())
                left_out.append(f"{name} does not get {found.task.name}: it is for {meant}.")
        if folders:
            kept.append(replace(choices, subject=typed, tasks=tuple(folders)))
    if not kept:
        raise InputError("\n  ".join(("no task is for any of these subjects.", *left_out)))
    return kept, tuple(left_out)


def open_cells(
    config: Path | None,
    by_subject: Sequence[RunOptions],
    models: Sequence[str | None],
    workflows: Sequence[str | None],
) -> list[tuple[LoadedProject, str | None]]:
    """A session and a model for each. Workflows vary fastest, so that they stand together."""
    count = len(by_subject) * len(models) * len(workflows)
    if count > MOST_CELLS:
        raise InputError(f"these flags make {count} cells, and a run takes at most {MOST_CELLS}.")
    cells: list[tuple[LoadedProject, str | None]] = []
    for choices in by_subject:
        sessions = [LoadedProject.open(config, replace(choices, workflow=w)) for w in workflows]
        cells += [(session, model) for model, session in product(models, sessions)]
    return cells
