"""Finds judges, and learns what each promises without running its code in this process."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from decorbench.errors import RefusalError
from decorbench.judging import api
from decorbench.judging.api import Checker, CheckSpec
from decorbench.judging.isolation import JUDGE_FILE, JobFailure, isolated
from decorbench.plan.document import read_text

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


def load_judge(path: Path) -> Judge:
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
