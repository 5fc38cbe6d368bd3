"""Keeps one folder a copy of another, by copying only what has changed in either."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from decorbench.paths import remove

_Stamp = tuple[int, int]


class Mirror:
    """Refresh it only while neither folder is in a sandbox. Links and special files are skipped."""

    def __init__(self, original: Path, folder: Path) -> None:
        self.folder = folder
        self._original = original
        #: For each copy, its original's stamp and its own, as they were when it was made.
        self._stamps: dict[str, tuple[_Stamp, _Stamp]] = {}

    def refresh(self) -> None:
        self._refresh(str(self._original), str(self.folder))

    def _refresh(self, original: str, folder: str) -> None:
        Path(folder).chmod(0o700)
        copies = _entries(folder)
        for name, entry in _entries(original).items():
            copy, path = copies.pop(name, None), f"{folder}/{name}"
            if entry.is_dir(follow_symlinks=False):
                if not (copy and copy.is_dir(follow_symlinks=False)):
                    remove(Path(path))
                    Path(path).mkdir()
                self._refresh(entry.path, path)
            elif not copy or self._stamps.get(path) != (_stamp(entry), _stamp(copy)):
                self._copy(entry, Path(path))
        for copy in copies.values():
            remove(Path(copy.path))

    def _copy(self, entry: os.DirEntry[str], target: Path) -> None:
        remove(target)
        if entry.is_file(follow_symlinks=False):
            with suppress(PermissionError):
                shutil.copyfile(entry.path, target)
                self._stamps[str(target)] = _stamp(entry), _stamp(target)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    with suppress(PermissionError), os.scandir(folder) as entries:
        return {entry.name: entry for entry in entries}
    return {}


def _stamp(file: os.DirEntry[str] | Path) -> _Stamp:
    """The stamp uses the change time, which a sandbox cannot forge."""
    status = file.stat(follow_symlinks=False)
    return status.st_ino, status.st_ctime_ns
