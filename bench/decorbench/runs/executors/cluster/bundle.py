"""All that defines a run, packed for a machine that has none of its files."""

import io
import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path

from decorbench import __version__
from decorbench.agents.cli import find_recipes
from decorbench.agents.script import ScriptAgent
from decorbench.decor.audit.protected import is_shared
from decorbench.decor.build import BuildInputs
from decorbench.errors import InputError
from decorbench.judging.judges import Judge
from decorbench.paths import engine_digest
from decorbench.plan.plan import Plan
from decorbench.scoring.report import Fingerprint

#: All of it is held in memory, here and by the scheduler.
MOST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class AgentFlags:
    """An agent as the flags name it. Each worker makes it, with that worker's own keys."""

    agent: str
    model: str | None


@dataclass(frozen=True)
class RunBundle:
    """One cell of a run."""

    plan: Plan
    build_inputs: BuildInputs
    judges: tuple[Judge, ...]
    agent: AgentFlags | ScriptAgent
    fingerprint: Fingerprint

    def places(self) -> Iterator[Path]:
        """The files and folders that travel. The checkout is none of them."""
        plan = self.plan
        yield from _paths_in((plan.tasks, plan.workflow, self.build_inputs))
        yield from (folder / "reference" for folder in plan.scripts.folders)
        for judge in self.judges:
            yield from (judge.path, judge.samples)
        if isinstance(self.agent, AgentFlags):
            yield from filter(None, [find_recipes(plan.decor_folders).get(self.agent.agent)])


def release() -> str:
    """The bench's version, and a hash of its code, since two commits can share a version."""
    return f"{__version__} ({engine_digest()[:8]})"


def pack(bundles: Sequence[RunBundle]) -> bytes:
    places = {place for bundle in bundles for place in bundle.places()}
    found = {path for place in places for path in (place, *place.rglob("*"))}
    try:
        sizes = {path: path.stat().st_size for path in found if path.is_file()}
        if sum(sizes.values()) > MOST_BYTES:
            raise InputError(
                f"a worker can be sent at most {MOST_BYTES >> 20} MB of archives, tasks and "
                f"judges. The largest file is {max(sizes, key=sizes.__getitem__)}."
            )
        files = {path: (path.read_bytes(), os.access(path, os.X_OK)) for path in sizes}
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None
    folders = [path for path in found if path.is_dir()]
    # These are sent as text, so they are not moved. A worker may have a checkout at the same path.
    private = [str(p) for c in bundles for p in (*c.plan.checkouts, *c.plan.secrets)]
    packed = io.BytesIO()
    _PathPickler(packed).dump((folders, files, bundles, private))
    return packed.getvalue()


def unpack(packed: bytes, root: Path, dask_folder: Path) -> list[RunBundle]:
    """The bundles, with each of their paths under `root`, which no agent may reach."""
    folders, files, bundles, private = _PathUnpickler(packed, root).load()
    for folder in (*folders, *(path.parent for path in files)):
        folder.mkdir(parents=True, exist_ok=True)
    for path, (content, is_executable) in files.items():
        path.write_bytes(content)
        path.chmod(0o755 if is_executable else 0o644)
    hidden = [path for path in (root, dask_folder, *map(Path, private)) if not is_shared(path)]

    def settled(plan: Plan) -> Plan:
        subject = replace(plan.subject, source=None, archives=())
        return replace(plan, subject=subject, secrets=(*plan.secrets, *hidden))

    return [replace(c, plan=settled(c.plan)) for c in bundles]


class _PathPickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        # Unlike Path.absolute, this takes out each "..".
        return os.path.abspath(obj) if isinstance(obj, Path) else None  # noqa: PTH100


class _PathUnpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, root: Path) -> None:
        super().__init__(io.BytesIO(packed))
        self._root = root

    def persistent_load(self, pid: str) -> Path:
        return self._root / pid.lstrip("/")


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif is_dataclass(value):
        yield from _paths_in(tuple(getattr(value, field.name) for field in fields(value)))
    elif isinstance(value, tuple):
        for item in value:
            yield from _paths_in(item)
