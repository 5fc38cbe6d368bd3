"""Limits what a stage may write: with read-only mounts where possible, and by undoing the rest."""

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
_MAX_MOUNTS = 2000
_FOLDER = FileEntry("folder")
#: Only a glob that covers a whole folder matches a file of this name in it.
_ANY_NAME = "\x01"


@dataclass(frozen=True)
class WritePolicy:
    writes: Writes
    is_test: Callable[[str], bool]

    @classmethod
    def of(cls, writes: Writes, test_files: Sequence[str]) -> "WritePolicy":
        return cls(writes, matcher(test_files))

    def allows(self, path: str) -> bool:
        if self.writes in ("anything", "nothing"):
            return self.writes == "anything"
        return self.is_test(path) == (self.writes == "tests")

    def sandbox_spec(self, copy: Copy, tree: Tree) -> SandboxSpec:
        """`tree` is the app as it is now. No process may be alive that could swap in a link."""
        if self.writes == "anything":
            return copy.sandbox_spec
        if self.writes == "nothing":
            return read_only(copy.sandbox_spec)
        locked = self._locked(tree)
        # A folder that is a mount cannot be renamed, and so cannot carry a locked file away.
        mounted_folders = {folder for path in locked for folder in _folders_of(path)}
        mounts = (
            Mount(copy.app / path, f"{APP}/{path}", writable=path in mounted_folders)
            for path in sorted({*locked, *mounted_folders})[:_MAX_MOUNTS]
        )
        around = copy.sandbox_spec if self.writes == "code" else only_app_writable(copy, copy.app)
        return around.plus(SandboxSpec(tuple(mounts)))

    def forbidden_changes(self, before: Tree, after: Tree) -> tuple[str, ...]:
        return tuple(path for path in changed_files(before, after) if not self.allows(path))

    def _locked(self, tree: Tree) -> set[str]:
        """The files and whole folders to mount read-only."""
        # bubblewrap would follow a link on the host, so none is ever mounted.
        files = [path for path, entry in tree.items() if entry.kind not in ("folder", "link")]
        forbidden = [path for path in files if not self.allows(path)]
        if self.writes == "tests" and len(forbidden) <= _FEW_MOUNTS:
            return set(forbidden)  # every folder stays open to a new test
        folders = [path for path, entry in tree.items() if entry == _FOLDER]
        test_folders = {folder for folder in folders if self.is_test(f"{folder}/{_ANY_NAME}")}
        allowed = [path for path in files if self.allows(path)]
        if self.writes == "tests":
            allowed += [f"{folder}/{_ANY_NAME}" for folder in test_folders]
        whole = (test_folders if self.writes == "code" else set(folders)).difference(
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
    """The copy's sandbox with `app` as its app, and with everything else read-only."""
    sandbox_spec, part = read_only(copy.sandbox_spec), copy.decor.ecosystem.dependencies
    mounts = [Mount(app, APP, writable=True) if m.inside == APP else m for m in sandbox_spec.mounts]
    inner = copy.folder / part
    if inner.parent == copy.app and inner.is_dir() and not inner.is_symlink():
        mounts.append(Mount(inner, f"{ROOT}/{part}"))
    return replace(sandbox_spec, mounts=tuple(mounts))


def undo(paths: Sequence[str], before: Tree, app: Path, store: Store) -> None:
    """Restore these paths without following a link. No process may be alive."""
    for path in paths:
        if all(
            _make_writable_folder(app / folder, make=path in before)
            for folder in ("", *_folders_of(path))
        ):
            remove(app / path)
            store.write_tree({path: before[path]} if path in before else {}, app)


def _make_writable_folder(folder: Path, *, make: bool) -> bool:
    """Returns whether a real folder is there. With `make`, one replaces whatever else is."""
    if folder.is_symlink() or not folder.is_dir():
        if not make:
            return False
        remove(folder)
        folder.mkdir()
    folder.chmod(folder.stat().st_mode | 0o700)
    return True


def _folders_of(path: str) -> Iterator[str]:
    """The folders that contain the path, outermost first."""
    return (str(folder) for folder in reversed(PurePosixPath(path).parents[:-1]))
