"""Finds a workflow's file, and reads it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from decorbench.document import Document, read_text
from decorbench.errors import InputError, suggestion
from decorbench.plan.project import Project, look_up
from decorbench.plan.subject import Subject
from decorbench.plan.task import FoundTask
from decorbench.plan.workflow import DEFAULT, Stage, Workflow
from decorbench.workflows.wording import SAY

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


@dataclass(frozen=True)
class WorkflowFile:
    version: int
    description: str = ""
    #: A text file, relative to this one.
    rules: str | None = None
    stages: Annotated[tuple[Stage, ...], Meta(max_length=50)] = ()


def hashed_workflow(workflow: Workflow) -> object:
    """What goes into the fingerprint. A copy under another name is the same workflow."""
    return (workflow.stages, workflow.rules, SAY) if workflow.stages else DEFAULT


def require_can_follow(agent: str, workflow: Workflow) -> None:
    if agent == "reference" and workflow.stages:
        raise InputError(
            f'a reference script knows no stages, so it cannot follow "{workflow.name}". '
            "Leave --workflow out, or give --agent script:FILE a script that reads $BENCH_STAGE."
        )


def find_workflow(
    name: str | None, project: Project, subject: Subject, tasks: Sequence[FoundTask]
) -> Workflow:
    name = (name or DEFAULT).strip()
    file = workflow_file(name) or look_up("workflow", name, project.decors("workflows"))
    workflow = load_workflow(file)
    untested = [found.task.name for found in tasks if not (found.task.test or subject.test)]
    if workflow.runs_tests and untested:
        raise InputError(
            f'the workflow "{workflow.name}" runs the app\'s tests, and neither {subject.name} nor '
            f"the task {untested[0]} says how. Add a command that writes JUnit XML to [subject]:\n"
            '  test = "python -m pytest --junitxml $JUNIT"'
        )
    return workflow


def workflow_file(name: str | None) -> Path | None:
    """The file that --workflow gives, or None if it gives a name."""
    name = (name or "").strip()
    return Path(name).expanduser() if "/" in name or name.lower().endswith(".toml") else None


def load_workflow(path: Path) -> Workflow:
    document = Document.open(path)
    file = document.parse(WorkflowFile)
    stages: list[Stage] = []
    for index, stage in enumerate(file.stages):
        if fault := _fault(stage, stages):
            raise document.error(("stages", index, fault[0]), fault[1])
        stages.append(stage)
    return Workflow(path.stem, file.stages, _rules(file, document))


def _rules(file: WorkflowFile, document: Document) -> str:
    if file.rules is None:
        return ""
    if not file.stages:
        raise document.error(("rules",), "rules are shown to stages, and there is no [[stages]].")
    if not (path := document.path.parent / file.rules).is_file():
        raise document.error(("rules",), f"{path} is not a file.")
    return read_text(path).strip()


def _fault(stage: Stage, earlier: Sequence[Stage]) -> tuple[str, str] | None:
    """The stage's first key that cannot work, with the reason."""
    if not _NAME.fullmatch(stage.name):
        return "name", "use at most 40 small letters, digits, - and _, with a letter first."
    if stage.name in (other.name for other in earlier):
        return "name", f'an earlier stage is named "{stage.name}" too.'
    if not stage.instructions.strip():
        return "instructions", "say what the stage is to do."
    if stage.rounds > 1 and not stage.until:
        return "rounds", 'say when the rounds end, with until = "red" or "green".'
    if stage.until and stage.writes in ("nothing", "code" if stage.until == "red" else "nothing"):
        return "until", f"a stage that writes {stage.writes} cannot make the tests {stage.until}."
    return _fault_beside(stage, earlier)


def _fault_beside(stage: Stage, earlier: Sequence[Stage]) -> tuple[str, str] | None:
    if stage.beside is None:
        return None
    if not earlier or stage.beside != earlier[-1].name:
        hint = suggestion(stage.beside, [earlier[-1].name]) if earlier else "This is the first."
        return "beside", f"name the stage just before this one. {hint}"
    if {stage.writes, earlier[-1].writes} != {"nothing"}:
        return "beside", 'stages share one state only if both have writes = "nothing".'
    return None
