"""The author's checkout, which is read and never written."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_IXUSR

from decorbench.decor.git import Repository
from decorbench.errors import InputError
from decorbench.paths import cache_root, locked
from decorbench.plan.plan import Plan
from decorbench.records import digest, file_digest

_NOT_SOURCE = {
    *(".git", ".hg", "node_modules", ".pnpm-store", ".turbo", ".nx"),
    *(".venv", ".tox", ".nox", "__pycache__", ".hypothesis"),
}
#: A folder that holds all the names of one of these is an environment, a cache or a run.
_SIGNS = ({"pyvenv.cfg"}, {"conda-meta"}, {"CACHEDIR.TAG"}, {"run.json", "trials"})
_CONFIG = re.compile(rb"^\W*\[+\s*subject\s*[].]", re.MULTILINE)
_LINK = "link to "
#: A file this fresh could change again with no change in its times.
_SETTLED_NS = 2 * 10**9


@dataclass(frozen=True)
class CheckoutState:
    #: None outside git.
    commit: str | None
    #: Whether uncommitted edits were packed too.
    dirty: bool


@dataclass(frozen=True)
class Checkout:
    """A checkout as it stands now, without the bench's own files or what was installed in it."""

    root: Path
    #: What each file holds, by its relative path.
    files: Mapping[str, str]
    left_out: frozenset[str]
    repository: Repository | None
    dirty: bool

    @classmethod
    def survey(cls, root: Path, plan: Plan) -> "Checkout":
        left_out: set[str] = set()
        try:
            files = _contents(root, _Walk(root, _own_paths(plan), left_out).under(str(root), ""))
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None
        repository = Repository.around(root)
        changed = repository.changed() if repository else []
        dirty = not all(_is_under(path, left_out) for path in changed)
        return cls(root, files, frozenset(left_out), repository, dirty)

    @property
    def state(self) -> CheckoutState:
        return CheckoutState(self.repository.commit if self.repository else None, self.dirty)

    @property
    def key(self) -> str:
        history = self.repository and (self.repository.commit, self.repository.described)
        return digest(self.files, history, self.dirty)

    def copy_to(self, copy: Path) -> None:
        for folder in {"", *(path.rpartition("/")[0] for path in self.files)}:
            (copy / folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            if content.startswith(_LINK):
                (copy / path).symlink_to(content.removeprefix(_LINK))
            else:
                with suppress(FileNotFoundError):  # removed since the survey
                    shutil.copy2(f"{self.root}/{path}", f"{copy}/{path}")

    def copy_with_history(self, top: Path) -> str:
        """Copy it at its place in its repository, and return that place."""
        prefix = self.repository.prefix if self.repository else ""
        if self.repository:
            self.repository.lend_history(top, lambda path: _is_under(path, self.left_out))
        self.copy_to(top / prefix)
        return prefix


@dataclass(frozen=True)
class _Walk:
    root: Path
    own: set[str]
    left_out: set[str]

    def under(self, folder: str, prefix: str) -> Iterator[tuple[str, os.stat_result | str]]:
        """Each file with its status, and each link with its target."""
        try:
            entries = list(os.scandir(folder))
        except PermissionError:  # such as a database's volume: no release could pack it either
            return
        if prefix and any(signs <= {entry.name for entry in entries} for signs in _SIGNS):
            self.left_out.add(prefix.removesuffix("/"))
            return
        for entry in entries:
            path = prefix + entry.name
            if entry.name in _NOT_SOURCE or entry.path in self.own or _is_leftover(entry):
                self.left_out.add(path)
            elif entry.is_symlink() and (target := self._kept_link(Path(entry.path), path)):
                yield path, target
            elif entry.is_dir():
                yield from self.under(entry.path, f"{path}/")
            elif entry.is_file():
                yield path, entry.stat()

    def _kept_link(self, link: Path, path: str) -> str | None:
        """Where a link leads in a copy. One that leaves the checkout is copied as its target."""
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self.root):
            return os.path.relpath(target, (self.root / path).parent)
        loops = any(Path(os.path.realpath(p)).is_relative_to(target) for p in link.parents)
        return str(link.readlink()) if loops or not os.path.exists(link) else None  # noqa: PTH110


def _own_paths(plan: Plan) -> set[str]:
    """The bench's files. `tasks` and `reports` may hold the framework's too, so not all of them."""
    homes = {plan.home, *(path.parent for path in plan.secrets if path.name == "judges")}
    paths = [cache_root(), *(task.folder for task in plan.tasks)]
    for home in homes:
        paths += [home / "decors", home / "judges", home / "reports" / "runs"]
        paths += [file.parent for file in home.glob("tasks/*/task.toml")]
        paths += [f for f in home.glob("*.toml") if f.is_file() and _CONFIG.search(f.read_bytes())]
    return set(map(str, paths))


def _is_leftover(entry: "os.DirEntry[str]") -> bool:
    # setuptools packs what an old build listed here, which hides a file missing from MANIFEST.in.
    # An unpacked source distribution needs that list, and is told by its PKG-INFO.
    return entry.name.endswith(".egg-info") and not any(
        (folder / "PKG-INFO").exists() for folder in Path(entry.path).parents[:2]
    )


def _contents(root: Path, found: Iterator[tuple[str, os.stat_result | str]]) -> dict[str, str]:
    """Reads only the files whose status has moved since the last survey, as git's index does."""
    index = cache_root() / "archives" / f"survey-{digest(str(root))[:24]}"
    known: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        known = dict(json.loads(index.read_bytes()))
    files, settled, now = {}, {}, time.time_ns()
    for path, stat in found:
        if isinstance(stat, str):
            files[path] = _LINK + stat
            continue
        status = f"{path} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        files[path] = known.get(status) or f"{stat.st_mode & S_IXUSR} {file_digest(root / path)}"
        if now - stat.st_ctime_ns > _SETTLED_NS:
            settled[status] = files[path]
    if settled != known:
        with suppress(OSError), locked(index.with_suffix(".lock")):
            index.write_text(json.dumps(settled))
    return files


def _is_under(path: str, paths: set[str] | frozenset[str]) -> bool:
    while path and path not in paths:
        path = path.rpartition("/")[0]
    return bool(path)
