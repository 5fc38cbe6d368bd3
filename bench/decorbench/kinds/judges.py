"""Which judges each kind of task has."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from decorbench.errors import RefusalError
from decorbench.judging.judges import Judge, load_judge
from decorbench.kinds.registry import SCORED_KINDS, kind_of, kind_that_asks
from decorbench.plan.task import Task


def load_judges(folders: Sequence[Path]) -> tuple[Judge, ...]:
    """Every NAME.py of these folders. A later folder's judge replaces one of the same name."""
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("[!_.]*.py"))}
    judges = tuple(map(load_judge, paths.values()))
    checks = [(spec, judge) for judge in judges for spec in judge.check_specs]
    # Two kinds may use one id, since no trial has the checks of both.
    for kind in SCORED_KINDS.values():
        own = ((spec.id, judge) for spec, judge in checks if kind_that_asks(spec.asked_by) is kind)
        _require_unique("check", own)
    _require_unique("probe", dict.fromkeys((s.probe, judge) for s, judge in checks if s.probe))
    return judges


def judges_for(judges: Sequence[Judge], tasks: Sequence[Task]) -> tuple[Judge, ...]:
    """The judges that a run proves and hashes: those of each kind of task that it has."""
    kinds = {name for task in tasks for name in (task.kind, kind_of(task).extends)}
    return tuple(
        judge
        for judge in judges
        if any(kind_that_asks(spec.asked_by).name in kinds for spec in judge.check_specs)
    )


def _require_unique(kind: str, names: Iterable[tuple[str, Judge]]) -> None:
    owners: dict[str, Judge] = {}
    for name, judge in names:
        if name in owners:
            raise RefusalError(
                f'the {kind} "{name}" is defined twice, in {owners[name].path} and in '
                f"{judge.path}. Rename one."
            )
        owners[name] = judge
