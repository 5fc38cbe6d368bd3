"""Gives each trial a copy of the decor that it may write to.

Dependencies are thousands of files that few trials touch, so each copy of them stays in the cache.
It is reused only if every inode and change time in it is the same. No sandbox can forge those.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from decorbench.cache import boot_id, copies_of, is_sound, seal_of
from decorbench.decor.build import Decor, app_state
from decorbench.ecosystems.base import OFFLINE
from decorbench.errors import InstrumentError
from decorbench.listing import Listing
from decorbench.paths import LockedError, copy_into, locked, remove
from decorbench.records import digest
from decorbench.sandbox.spec import APP, Mount, SandboxSpec


@dataclass(frozen=True)
class Copy:
    decor: Decor
    folder: Path

    @property
    def app(self) -> Path:
        return self.folder / "app"

    @property
    def sandbox_spec(self) -> SandboxSpec:
        parts = {"app": APP, "offline": OFFLINE, **self.decor.dependency_mounts}
        mounts = (Mount(self.folder / part, place, writable=True) for part, place in parts.items())
        return self.decor.sandbox_spec.plus(SandboxSpec(tuple(mounts)))

    @property
    def dependencies(self) -> Path:
        return self.folder / self.decor.ecosystem.dependencies

    @property
    def installed(self) -> Path:
        """The decor's own dependencies, which no trial can write."""
        return self.decor.folder / self.decor.ecosystem.dependencies

    def dependencies_changed(self) -> bool:
        if self._stamp.exists() and self._stamp.read_bytes() != self._state():
            self._stamp.unlink()
        return not self._stamp.exists()

    def empty_app(self) -> None:
        """Remove the app's own files, and leave its dependencies as they are."""
        self.app.mkdir(parents=True, exist_ok=True)
        self.app.chmod(0o755)
        for child in self.app.iterdir():
            if child != self.dependencies or child.is_symlink():
                remove(child)

    @contextmanager
    def keeping(self, paths: Sequence[str]) -> Iterator[None]:
        """Set aside the files that are too large to store, and put them back afterwards."""
        app = self.app.resolve()
        kept = {app / path: self.folder / "large" / digest(path) for path in paths}
        for file, aside in kept.items():
            if not aside.exists() and file.resolve() == file and file.is_file():
                aside.parent.mkdir(exist_ok=True)
                file.rename(aside)
        yield
        for file, aside in kept.items():
            if aside.exists() and file.resolve() == file:
                shutil.copy(aside, file)

    def save_app(self, folder: Path) -> None:
        """Copy the app's own files into a new folder."""
        folder.mkdir()
        copy_into([child for child in self.app.iterdir() if child != self.dependencies], folder)

    def replace_app(self, saved: Path) -> None:
        self.empty_app()
        copy_into(list(saved.iterdir()), self.app)

    def clear(self) -> None:
        """Remove everything except dependencies that can be reused."""
        self.empty_app()
        remove(self.folder / "offline")
        remove(self.folder / "large")
        if not self._stamp.exists():
            remove(self.dependencies)

    def reinstall(self) -> None:
        """Put the dependencies back as the decor has them."""
        if self.dependencies_changed():
            remove(self.dependencies)
            copy_into([self.installed] if self.installed.exists() else [], self.dependencies.parent)
            self._require_sound_decor()
            self._stamp.write_bytes(self._state())

    def refresh(self) -> None:
        self.clear()
        self.reinstall()
        copy_into([self.decor.folder / "offline"], self.folder)
        copy_into(
            [p for p in (self.decor.folder / "app").iterdir() if p != self.installed], self.app
        )
        if self.decor.app_state != app_state(self.decor.folder, self.decor.ecosystem):
            self._require_sound_decor()

    def _require_sound_decor(self) -> None:
        if self.decor.entry and not is_sound(self.decor.folder):
            raise InstrumentError(
                "the cached decor was damaged during the run. --resume builds it again and goes on."
            )

    def _state(self) -> bytes:
        entries = Listing.of(self.dependencies).entries
        mode = self.dependencies.lstat().st_mode if entries else 0
        return digest(seal_of(self.decor.folder), boot_id(), mode, entries).encode()

    @property
    def _stamp(self) -> Path:
        """Holds the dependencies' state after the install. It is removed once that changes."""
        return self.folder / "stamp"


@contextmanager
def fresh_copy(decor: Decor) -> Iterator[Copy]:
    with ExitStack() as stack:
        for number in count():
            folder = copies_of(decor.folder) / str(number)
            try:
                stack.enter_context(locked(folder.with_suffix(".lock"), seconds=0))
            except LockedError:  # Another trial is using this copy.
                continue
            copy = Copy(decor, folder)
            stack.callback(copy.clear)
            copy.refresh()
            yield copy
            return
