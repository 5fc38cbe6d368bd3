"""Keeps what was built: checked before use, held while in use, and dropped when it is old."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from stat import S_ISLNK, S_ISREG
from typing import TypeVar
from weakref import finalize

from decorbench.errors import DecorError
from decorbench.faults import undisturbed
from decorbench.listing import Listing, Status
from decorbench.output_log import OUTPUT_LOG, include_log, log_heading, logging_to
from decorbench.paths import LockedError, cache_root, locked, remove, scratch
from decorbench.records import digest, file_digest, flush, load, save

#: How many entries of one family stay, so that going back to an earlier edit is still warm.
KEPT = 5
_UNUSED_SECONDS = 30 * 86400
_SEAL = "seal"
#: Holds the state of the files when they were last found to match the seal.
_CHECKED = "checked"

Files = dict[str, Status]
T = TypeVar("T")


class Entry:
    """A folder of the cache, which no run removes for as long as this object lives.

    When an entry is built, the others of its kind go if they have not been used for 30 days, or
    if their family has KEPT entries that were used later.
    """

    def __init__(self, kind: str, family: object, key: object, *, name: str = "") -> None:
        """Give a `name` of the form FAMILY-HASH if people will look for the folder."""
        self.folder = cache_root() / kind / (name or f"{digest(family)[:8]}-{digest(key)[:24]}")
        held = ExitStack()
        try:
            held.enter_context(locked(_beside(self.folder, "use"), shared=True))
        except OSError as error:
            raise DecorError(
                f"cannot use the cache in {cache_root()}: {error.strerror}. "
                "Set BENCH_CACHE to a folder that you can write."
            ) from None
        finalize(self, held.close)

    def is_sound(self) -> bool:
        return is_sound(self.folder)

    def fill(self, build: Callable[[Path], None], log_as: str | None = None) -> Path:
        """The folder, built first if it is missing or damaged.

        It appears whole or not at all, and is built once however many runs ask at the same time.
        With `log_as`, the entry keeps the output of its steps under that heading. Each run that
        uses the entry then has that output in its own log.
        """
        if not self.is_sound():
            logged = partial(_build_with_log, build, log_as) if log_as else build
            with locked(_beside(self.folder, "lock")):
                if not self.is_sound():
                    undisturbed(partial(self._build, logged))
            self._drop_old_entries()
        os.utime(_beside(self.folder, "use"))
        if log_as:
            include_log(self.folder / OUTPUT_LOG)
        return self.folder

    def record(self, shape: type[T], find: Callable[[], T], log_as: str | None = None) -> T:
        """What `find` returns, which is kept in this entry as JSON. It is called only once."""
        folder = self.fill(lambda draft: save(draft / "found.json", find()), log_as)
        return load(folder / "found.json", shape)

    def age(self) -> float:
        return time.time() - (self.folder / _SEAL).stat().st_mtime

    def _build(self, build: Callable[[Path], None]) -> None:
        draft = _beside(self.folder, "draft")
        remove(self.folder)
        remove(draft)
        draft.mkdir()
        try:
            build(draft)
            _seal(draft)
            draft.rename(self.folder)
            flush([self.folder.parent])
        finally:
            remove(draft)

    def _drop_old_entries(self) -> None:
        used = {}
        for mark in self.folder.parent.glob("*.use"):
            with suppress(FileNotFoundError):
                used[mark.with_suffix("")] = mark.stat().st_mtime
        prefix = self.folder.name.rpartition("-")[0]
        family = [f for f in used if f.name.startswith(prefix) and f.exists()]
        surplus = sorted(family, key=used.__getitem__)[:-KEPT]
        for folder, when in used.items():
            if folder in surplus or not folder.exists() or time.time() - when > _UNUSED_SECONDS:
                with suppress(LockedError), locked(_beside(folder, "use"), seconds=0):
                    marks = (_beside(folder, suffix) for suffix in ("draft", "lock", "use"))
                    for path in (copies_of(folder), folder, *marks):
                        remove(path)


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f"{folder.name}.{suffix}")


def _build_with_log(build: Callable[[Path], None], heading: str, draft: Path) -> None:
    with scratch() as folder:
        log = folder / OUTPUT_LOG
        try:
            with logging_to(log):
                log_heading(f"{heading}, at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC")
                build(draft)
        except BaseException:
            include_log(log)
            raise
        shutil.copyfile(log, draft / OUTPUT_LOG)


def _seal(folder: Path) -> None:
    """Record what the folder holds, and wait until all of it is on the disk."""
    files = _files(folder)
    (folder / _SEAL).write_text(_content_digest(folder, files))
    (folder / _CHECKED).write_text(_state_digest(folder, files))
    regular = (folder / path for path, status in files.items() if S_ISREG(status.mode))
    flush([folder, folder / _SEAL, *(path for path in regular if os.access(path, os.R_OK))])


def is_sound(folder: Path) -> bool:
    """Whether the folder holds what was sealed.

    Reading it all takes long. So that is done again only once a file has been written or replaced,
    or the machine has started anew, as it has after a power cut.
    """
    try:
        state = _state_digest(folder, files := _files(folder))
        with suppress(FileNotFoundError):
            if (folder / _CHECKED).read_bytes() == state.encode():
                return True
        if _content_digest(folder, files) != seal_of(folder):
            return False
    except OSError:
        return False
    with suppress(OSError):  # the cache may be read-only
        (folder / _CHECKED).write_text(state)
    return True


@cache
def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def seal_of(folder: Path) -> str:
    """A hash of the entry's content, which tells apart two builds of it."""
    return (folder / _SEAL).read_text(errors="replace")


def contents_of(folder: Path) -> list[Path]:
    """What an entry's build wrote at its top."""
    own = (_SEAL, _CHECKED, OUTPUT_LOG)
    return sorted(path for path in folder.iterdir() if path.name not in own)


def copies_of(folder: Path) -> Path:
    return cache_root() / "copies" / folder.name


def _files(folder: Path) -> Files:
    return Listing.of(folder, lambda path, _: path in (_SEAL, _CHECKED)).entries


def _state_digest(folder: Path, files: Files) -> str:
    return digest(boot_id(), seal_of(folder), files)


def _content_digest(folder: Path, files: Files) -> str:
    def content(path: Path, mode: int) -> object:
        if S_ISLNK(mode):
            return str(path.readlink())
        return S_ISREG(mode) and os.access(path, os.R_OK) and (mode & 0o100, file_digest(path))

    in_order = sorted(files, key=lambda path: path.split("/"))
    return digest([(path, content(folder / path, files[path].mode)) for path in in_order])
