"""Measures and clears the cache, and leaves alone any other files in the same folder."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from decorbench.databases.registry import SERVERS
from decorbench.errors import InputError
from decorbench.output_log import OUTPUT_LOG
from decorbench.paths import LockedError, cache_root, locked, remove
from decorbench.plan.plan import Plan
from decorbench.records import digest

#: The cache's folders, each with its description in `bench list`.
KINDS = {
    "models": "the embedded model",
    "kernels": "llama.cpp's matrix multiplication, compiled for this processor",
    "openings": "what a local model has read of its latest prompts",
    "agents": "agent CLIs",
    "archives": "subjects' archives",
    "tools": "package managers that pack them",
    "downloads": "what package managers have downloaded",
    "decors": "installed and scaffolded apps",
    "copies": "their copies for trials",
    "empty-decors": "the same, for tasks that start in an empty folder",
    "controls": "their untouched schemas",
    "sightings": "whether their generators can be counted",
    **{server.cache_kind: server.cache_description for server in SERVERS.values()},
    "proofs": "judges' proofs",
    "explorations": "what exploring found",
    "logs": "the output of the last `bench doctor` or `bench audit`",
    "steps": "the tasks that were written from migrations folders",
    "starts": "tasks' starting apps",
    "task-proofs": "feature tasks' proofs",
    "pytest": "pytest, for their hidden tests",
}
#: Every entry that the bench makes ends in a hash.
_ENTRY = re.compile(r"((?:.+-)?[0-9a-f]{12,})(\.lock|\.use|\.draft)?")


@dataclass(frozen=True)
class Cleared:
    size: int
    in_use: int


def new_log(plan: Plan) -> Path:
    """A place for the log of a command that has no run's folder. It replaces the last one."""
    folder = cache_root() / "logs" / digest(str(plan.home), plan.subject.name)[:24]
    with suppress(OSError):  # building the decor will say what is wrong with the cache
        remove(folder)
        folder.mkdir(parents=True, exist_ok=True)
    return folder / OUTPUT_LOG


def sizes() -> dict[str, int]:
    return {kind: sum(_size(path) for _, path in _entries(kind)) for kind in KINDS}


def clear(*, with_model: bool) -> Cleared:
    entries: dict[str, list[Path]] = {}
    for kind in KINDS:
        for key, path in _entries(kind) if with_model or kind != "models" else ():
            entries.setdefault(key, []).append(path)
    freed = in_use = 0
    for paths in entries.values():
        locks = [path for path in paths if path.suffix in (".lock", ".use")]
        locks += [lock for path in paths for lock in path.glob("[0-9]*.lock")]
        try:
            with ExitStack() as held:
                for lock in locks:
                    held.enter_context(locked(lock, seconds=0))
                for path in sorted(paths, key=locks.__contains__):
                    freed += _size(path)
                    remove(path)
        except LockedError:
            in_use += 1
        except OSError as error:
            raise InputError(f"cannot remove {error.filename}: {error.strerror}.") from None
    return Cleared(freed, in_use)


def _entries(kind: str) -> Iterator[tuple[str, Path]]:
    for path in (cache_root() / kind).glob("*"):
        if entry := _ENTRY.fullmatch(path.name):
            yield entry[1], path


def _size(path: Path) -> int:
    size = 0
    with suppress(OSError):  # A run may be removing it.
        size = path.lstat().st_size if not path.is_dir() else 0
        for _, _, files, folder in os.fwalk(path) if path.is_dir() else ():
            size += sum(os.lstat(name, dir_fd=folder).st_size for name in files)
    return size
