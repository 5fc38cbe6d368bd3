"""Gives each trial a copy of the decor that it may write to.

Dependencies are thousands of files that hardly any trial touches. So a copy is kept in the cache,
and is used again only if no inode or change time in it has moved, which no sandbox can forge.
"""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from decorbench.decor.build import Decor
from decorbench.decor.cache import copies_of, seal_of, walk
from decorbench.errors import DecorError, last_lines
from decorbench.places import locked, remove
from decorbench.records import digest
from decorbench.sandbox.walls import ROOT, Mount, Walls


@dataclass(frozen=True)
class Copy:
    decor: Decor
    folder: Path

    @property
    def app(self) -> Path:
        return self.folder / "app"

    @property
    def walls(self) -> Walls:
        parts = dict.fromkeys(("app", "offline", self.decor.ecosystem.dependencies.split("/")[0]))
        mounts = (Mount(self.folder / part, f"{ROOT}/{part}", writable=True) for part in parts)
        return self.decor.walls.plus(Walls(tuple(mounts)))

    def dependencies_changed(self) -> bool:
        stamp = self.folder / "stamp"
        return not stamp.exists() or stamp.read_text(errors="replace") != self._stamp()

    def empty_app(self) -> None:
        """Remove the app's own files, and leave its dependencies as they are."""
        self.app.mkdir(parents=True, exist_ok=True)
        self.app.chmod(0o755)
        for child in self.app.iterdir():
            if child != self._dependencies or child.is_symlink():
                remove(child)

    def refresh(self) -> None:
        self.empty_app()
        remove(self.folder / "offline")
        _copy([self.decor.folder / "offline"], self.folder)
        original = self.decor.folder / self.decor.ecosystem.dependencies
        if self.dependencies_changed():
            (self.folder / "stamp").unlink(missing_ok=True)
            remove(self._dependencies)
            _copy([original] if original.exists() else [], self._dependencies.parent)
            (self.folder / "stamp").write_text(self._stamp())
        _copy([p for p in (self.decor.folder / "app").iterdir() if p != original], self.app)

    @property
    def _dependencies(self) -> Path:
        return self.folder / self.decor.ecosystem.dependencies

    def _stamp(self) -> str:
        found = [] if self._dependencies.is_symlink() else walk(str(self._dependencies))
        identities = [(path, stat.st_ino, stat.st_ctime_ns) for path, stat in found]
        return digest(seal_of(self.decor.folder), identities)


@contextmanager
def fresh_copy(decor: Decor) -> Iterator[Copy]:
    with ExitStack() as stack:
        for number in count():
            folder = copies_of(decor.folder) / str(number)
            try:
                stack.enter_context(locked(folder.with_suffix(".lock"), wait=False))
            except BlockingIOError:  # another trial has this one
                continue
            copy = Copy(decor, folder)
            stack.callback(copy.empty_app)
            copy.refresh()
            yield copy
            return


def _copy(paths: list[Path], folder: Path) -> None:
    if paths:
        # Several times faster than shutil.copytree, and free on a file system that can clone.
        command = ["cp", "-a", "--no-preserve=ownership", "--reflink=auto"]
        command += map(str, (*paths, folder))
        copied = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if copied.returncode != 0:
            raise DecorError(f"the decor could not be copied:\n{last_lines(copied.stderr)}")
