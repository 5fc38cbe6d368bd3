"""Finds judges, and learns what each promises without running its code in this process."""

import ast
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from decorbench.errors import RefusalError
from decorbench.judging import api
from decorbench.judging.api import Checker, CheckSpec
from decorbench.judging.isolation import JUDGE_FILE, JobFailure, isolated
from decorbench.plan.document import read_text
from decorbench.plan.task import FEATURE_ASKS, Task

LOAD_SECONDS = 30


@dataclass(frozen=True)
class Judge:
    name: str
    path: Path
    #: Read once, so that what is proven is what judges, even if the file is edited in a run.
    source: str
    check_specs: tuple[CheckSpec, ...]

    @property
    def samples(self) -> Path:
        return self.path.parent / "samples" / self.name


def load_judges(folders: Sequence[Path]) -> tuple[Judge, ...]:
    """Every NAME.py of these folders. A later folder's judge replaces one of the same name."""
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("[!_.]*.py"))}
    judges = tuple(_load(path) for path in paths.values())
    for kind in ("schema", "feature"):  # no trial has checks of both
        checks = ((p.id, judge) for judge in judges for p in judge.check_specs if _kind(p) == kind)
        _require_unique("check", checks)
    probes = {(p.probe, judge): None for judge in judges for p in judge.check_specs if p.probe}
    _require_unique("probe", probes)
    return judges


def judges_for(judges: Sequence[Judge], tasks: Sequence[Task]) -> tuple[Judge, ...]:
    """Those that a run proves and hashes: the judges of each kind of task that it has."""
    kinds = {task.kind for task in tasks}
    return tuple(judge for judge in judges if any(_kind(p) in kinds for p in judge.check_specs))


def _kind(check_spec: CheckSpec) -> str:
    return "feature" if check_spec.asked_by in FEATURE_ASKS else "schema"


def has_check(judges: Sequence[Judge], id: str) -> bool:
    """Whether a run could give this check, under its own id or in a family such as `discover.*`."""
    known = [check_spec.id for judge in judges for check_spec in judge.check_specs]
    families = (name[:-1] for name in (*known, "gate.*", "workflow.*") if name.endswith(".*"))
    return id in known or id.startswith(tuple(families))


def known_asks(judges: Sequence[Judge]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(p.asked_by for judge in judges for p in judge.check_specs))


def execute(code: str | ast.Module) -> dict[str, Checker]:
    """Run a judge's file, and return its checks by id. Call it only under `isolated`."""
    api.declared.clear()
    # Dataclasses look their module up by name.
    module = sys.modules["decorbench_judge"] = ModuleType("decorbench_judge")
    exec(compile(code, JUDGE_FILE, "exec"), vars(module))
    return {checker.check_spec.id: checker for checker in api.declared}


def _check_specs(source: str) -> tuple[CheckSpec, ...]:
    execute(source)
    return tuple(checker.check_spec for checker in api.declared)


def _load(path: Path) -> Judge:
    source = read_text(path)
    (check_specs,) = isolated([partial(_check_specs, source)], seconds=LOAD_SECONDS)
    if isinstance(check_specs, JobFailure):
        raise RefusalError(f"the judge {path} cannot be loaded: it {check_specs.cause}")
    if not check_specs:
        raise RefusalError(
            f"the judge {path} has no check. Mark a function with @check, "
            "or begin the file's name with _ to have it ignored."
        )
    return Judge(path.stem, path, source, check_specs)


def _require_unique(kind: str, names: Iterable[tuple[str, Judge]]) -> None:
    owners: dict[str, Judge] = {}
    for name, judge in names:
        if name in owners:
            raise RefusalError(
                f'the {kind} "{name}" is defined twice, in {owners[name].path} and in '
                f"{judge.path}. Rename one."
            )
        owners[name] = judge
