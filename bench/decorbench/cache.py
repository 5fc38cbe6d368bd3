"""Keeps what was built: checked before use, held while in use, and dropped when it is old."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from weakref import finalize

from decorbench.errors import DecorError
from decorbench.paths import cache_root, cached, locked, remove
from decorbench.records import digest

#: How many entries of one family stay, so that going back to an earlier edit is still warm.
KEPT = 5
_UNUSED_SECONDS = 30 * 86400
_SEAL = "seal"


class Entry:
    """A folder of the cache, which no run removes for as long as this object lives."""

    def __init__(self, kind: str, family: object, key: object) -> None:
        self._family = digest(family)[:8]
        self.folder = cache_root() / kind / f"{self._family}-{digest(key)[:24]}"
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            finalize(self, os.close, _hold(self.folder, fcntl.LOCK_SH))
        except OSError as error:
            raise DecorError(
                f"cannot use the cache in {cache_root()}: {error.strerror}. "
                "Set BENCH_CACHE to a folder that you can write."
            ) from None

    def is_sound(self) -> bool:
        try:
            return seal_of(self.folder) == _measure(self.folder)
        except OSError:
            return False

    def fill(self, build: Callable[[Path], None]) -> Path:
        """The folder, built first if it is missing or damaged."""

        def build_and_seal(draft: Path) -> None:
            build(draft)
            (draft / _SEAL).write_text(_measure(draft))

        if not self.is_sound():
            with locked(self.folder.with_suffix(".lock")):
                if not self.is_sound():
                    remove(self.folder)
            cached(self.folder.parent.name, self.folder.name, build_and_seal)
            self._drop_old_entries()
        os.utime(self.folder.with_suffix(".use"))
        return self.folder

    def age(self) -> float:
        return time.time() - (self.folder / _SEAL).stat().st_mtime

    def _drop_old_entries(self) -> None:
        used = {}
        for mark in self.folder.parent.glob("*.use"):
            with suppress(FileNotFoundError):
                used[mark.with_suffix("")] = mark.stat().st_mtime
        family = [f for f in used if f.name.startswith(self._family) and f.exists()]
        surplus = sorted(family, key=used.__getitem__)[:-KEPT]
        for folder, when in used.items():
            if folder in surplus or not folder.exists() or time.time() - when > _UNUSED_SECONDS:
                with suppress(BlockingIOError):  # a run is using it, or building it
                    _drop(folder)


def seal_of(folder: Path) -> str:
    """Tells apart two builds of the same entry."""
    return (folder / _SEAL).read_text(errors="replace")


def copies_of(folder: Path) -> Path:
    return cache_root() / "copies" / folder.name


def walk(folder: str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Everything under a folder, by relative path. Links are not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        yield prefix + entry.name, entry.stat(follow_symlinks=False)
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, f"{prefix}{entry.name}/")


def _measure(folder: Path) -> str:
    # CI saves and restores caches, which keeps sizes and whole seconds, but not inodes.
    found = (
        (path, (stat.st_size, int(stat.st_mtime)) if S_ISREG(stat.st_mode) else None)
        for path, stat in walk(str(folder))
    )
    return digest([item for item in found if item[0] != _SEAL])


def _hold(folder: Path, how: int) -> int:
    while True:
        descriptor = os.open(folder.with_suffix(".use"), os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(descriptor, how)
        except OSError:
            os.close(descriptor)
            raise
        if os.fstat(descriptor).st_nlink:  # else the entry was dropped while this waited
            return descriptor
        os.close(descriptor)


def _drop(folder: Path) -> None:
    descriptor = _hold(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        for path in (copies_of(folder), *map(folder.with_suffix, ("", ".draft", ".lock", ".use"))):
            remove(path)
    finally:
        os.close(descriptor)
