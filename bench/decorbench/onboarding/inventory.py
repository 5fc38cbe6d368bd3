"""Lists the subjects, tasks, decors, ecosystems, workflows and judges that a project can use."""

from collections.abc import Callable, Mapping
from pathlib import Path

from decorbench.document import Document
from decorbench.ecosystems.registry import load_ecosystem
from decorbench.errors import BenchError
from decorbench.kinds.judges import load_judges
from decorbench.kinds.registry import kind_named_in
from decorbench.plan.plan import load_decor
from decorbench.plan.project import Project
from decorbench.workflows.loading import load_workflow


def inventory(project: Project) -> dict[str, dict[str, str]]:
    """For each heading, a one-line description of each name."""

    def lines(found: Mapping[str, Path], describe: Callable[[str, Path], str]) -> dict[str, str]:
        described = {}
        for name, path in sorted(found.items()):
            own = project.has_config and path.is_relative_to(project.root)
            try:
                described[name] = f"{'(yours) ' if own else ''}{describe(name, path)}"
            except BenchError as fault:  # One broken file should not hide the others.
                described[name] = f"cannot be used: {str(fault).splitlines()[0]}"
        return described

    def subject(name: str, _: Path) -> str:
        found = project.subject(name).subject
        origin = ", ".join((*found.packages, *found.archives)) or f"the checkout at {found.source}"
        return f"{found.ecosystem}, from {origin}"

    own = {project.config.subject.name: project.root} if project.config.subject else {}
    judges = {judge.name: judge for judge in load_judges(project.folders("judges"))}
    return {
        "Subjects": lines(project.subjects() | own, subject),
        "Tasks": lines(project.tasks(), _task),
        "Decors": lines(project.decors(), lambda _, path: load_decor(path).description),
        "Ecosystems": lines(project.ecosystems(), lambda _, p: load_ecosystem(p).file.description),
        "Workflows": lines(project.decors("workflows"), _workflow),
        "Judges": lines(
            {name: judge.path for name, judge in judges.items()},
            lambda name, _: ", ".join(check_spec.id for check_spec in judges[name].check_specs),
        ),
    }


def _workflow(_: str, path: Path) -> str:
    return ", ".join(stage.name for stage in load_workflow(path).stages) or "the work, in one stage"


def _task(_: str, folder: Path) -> str:
    document = Document.open(folder / "task.toml")
    kind = kind_named_in(document)
    file = kind.read_file(document)
    subjects = f"for {' or '.join(file.subjects)}" if file.subjects else ""
    return ", ".join(filter(None, (kind.name, subjects, file.summary)))
