"""Holds a stage to what it may write: by mounts where they can say it, and else by undoing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from decorbench.decor.copies import Copy
from decorbench.globs import matcher
from decorbench.ledger.files import FileEntry, Store, Tree
from decorbench.paths import remove
from decorbench.plan.workflow import Writes
from decorbench.sandbox.spec import APP, ROOT, Mount, SandboxSpec

#: Each mount adds a millisecond to a change of stage.
_FEW_MOUNTS = 60
#: bubblewrap takes no more than 9,000 arguments.
_MOST_MOUNTS = 2000
_FOLDER = FileEntry("folder")
#: Only a glob that takes in a whole folder matches this name in it.
_ANY_NAME = "\x01"


@dataclass(frozen=True)
class WritePolicy:
    writes: Writes
    is_test: Callable[[str], bool]

    @classmethod
    def of(cls, writes: Writes, test_files: Sequence[str]) -> "WritePolicy":
        return cls(writes, matcher(test_files))

    def allow(self, path: str) -> bool:
        if self.writes in ("anything", "nothing"):
            return self.writes == "anything"
        return self.is_test(path) == (self.writes == "tests")

    def sandbox_spec(self, copy: Copy, tree: Tree) -> SandboxSpec:
        """`tree` is the app as it is, with no process alive that could put a link in its place."""
        if self.writes == "anything":
            return copy.sandbox_spec
        if self.writes == "nothing":
            return read_only(copy.sandbox_spec)
        locked = self._locked(tree)
        # A folder that is a mount cannot be renamed, and so cannot carry a locked file away.
        pinned = {folder for path in locked for folder in _folders_of(path)}
        mounts = (
            Mount(copy.app / path, f"{APP}/{path}", writable=path in pinned)
            for path in sorted({*locked, *pinned})[:_MOST_MOUNTS]
        )
        around = copy.sandbox_spec if self.writes == "code" else only_app_writable(copy, copy.app)
        return around.plus(SandboxSpec(tuple(mounts)))

    def forbidden_changes(self, before: Tree, after: Tree) -> tuple[str, ...]:
        return tuple(path for path in changed_files(before, after) if not self.allow(path))

    def _locked(self, tree: Tree) -> set[str]:
        # bubblewrap would follow a link on the host, so none is ever mounted.
        files = [path for path, entry in tree.items() if entry.kind not in ("folder", "link")]
        forbidden = [path for path in files if not self.allow(path)]
        if self.writes == "tests" and len(forbidden) <= _FEW_MOUNTS:
            return set(forbidden)  # which leaves every folder open to a new test
        folders = [path for path, entry in tree.items() if entry == _FOLDER]
        of_tests = {folder for folder in folders if self.is_test(f"{folder}/{_ANY_NAME}")}
        allowed = [path for path in files if self.allow(path)]
        if self.writes == "tests":
            allowed += [f"{folder}/{_ANY_NAME}" for folder in of_tests]
        whole = (of_tests if self.writes == "code" else set(folders)).difference(
            *map(_folders_of, allowed)
        )
        return {path for path in (*forbidden, *whole) if whole.isdisjoint(_folders_of(path))}


def changed_files(before: Tree, after: Tree) -> list[str]:
    pairs = ((path, {before.get(path), after.get(path)}) for path in before.keys() | after.keys())
    return sorted(path for path, both in pairs if len(both) == 2 and both != {None, _FOLDER})


def read_only(sandbox_spec: SandboxSpec) -> SandboxSpec:
    return replace(
        sandbox_spec, mounts=tuple(replace(mount, writable=False) for mount in sandbox_spec.mounts)
    )


def only_app_writable(copy: Copy, app: Path) -> SandboxSpec:
    """The copy's dependencies, read-only, around these files of an app."""
    sandbox_spec, part = read_only(copy.sandbox_spec), copy.decor.ecosystem.dependencies
    mounts = [Mount(app, APP, writable=True) if m.inside == APP else m for m in sandbox_spec.mounts]
    inner = copy.folder / part
    if inner.parent == copy.app and inner.is_dir() and not inner.is_symlink():
        mounts.append(Mount(inner, f"{ROOT}/{part}"))
    return replace(sandbox_spec, mounts=tuple(mounts))


def undo(paths: Sequence[str], before: Tree, app: Path, store: Store) -> None:
    """Put these paths back as they were, with no process alive and without following a link."""
    for path in paths:
        if all(_enter(app / folder, make=path in before) for folder in ("", *_folders_of(path))):
            remove(app / path)
            store.write_tree({path: before[path]} if path in before else {}, app)


def _enter(folder: Path, *, make: bool) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        if not make:
            return False
        remove(folder)
        folder.mkdir()
    folder.chmod(folder.stat().st_mode | 0o700)
    return True


def _folders_of(path: str) -> Iterator[str]:
    """From the outermost."""
    return (str(folder) for folder in reversed(PurePosixPath(path).parents[:-1]))
