"""Where the shipped data and the cache are, and how runs share the cache."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from decorbench.errors import InstrumentError
from decorbench.log import run_logged
from decorbench.records import digest, file_digest

ENGINE = Path(__file__).resolve().parent
# A wheel carries decors/, judges/, tasks/ and reports/; a checkout has them at its root.
SHIPPED = ENGINE / "_data" if (ENGINE / "_data").is_dir() else ENGINE.parents[1]

_SCRATCH = "decorbench-tmp-"


@cache
def engine_digest() -> str:
    """A hash of the bench's own code. Two commits can share a version, and never share this."""
    parts = (part for part in ENGINE.iterdir() if part.name != "_data")
    files = sorted(f for part in parts for f in (part, *part.rglob("*")) if f.suffix != ".pyc")
    return digest([file_digest(file) for file in files if file.is_file()])


def cache_root() -> Path:
    chosen = os.environ.get("BENCH_CACHE")
    return Path(chosen or platformdirs.user_cache_path("decorbench")).resolve()


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`, which `build` fills once however many runs ask at once.

    It appears whole or not at all, so a killed build leaves nothing that a later run trusts.
    """
    folder = cache_root() / kind / key
    if folder.is_dir():
        return folder
    with locked(folder.with_name(f"{key}.lock")):
        if not folder.is_dir():
            draft = folder.with_name(f"{key}.draft")
            remove(draft)
            draft.mkdir()
            try:
                build(draft)
                draft.rename(folder)
            finally:
                remove(draft)
    return folder


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that dies with the process. Raises BlockingIOError where told not to wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder that is removed whatever a sandbox did in it.

    It is locked while in use, so a later run can tell that a killed one left it behind.
    """
    _remove_abandoned(Path(tempfile.gettempdir()))
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH))
        with _lock_folder(folder) as is_mine:
            if is_mine:  # else another run's sweep came between those two lines
                try:
                    yield folder
                finally:
                    remove(folder)
                return


@cache
def _remove_abandoned(temporary: Path) -> None:
    for folder in temporary.glob(f"{_SCRATCH}*"):
        with suppress(OSError), _lock_folder(folder) as is_abandoned:
            if is_abandoned and folder.stat().st_uid == os.geteuid():
                remove(folder)


@contextmanager
def _lock_folder(folder: Path) -> Iterator[bool]:
    """Lock a folder, unless it is locked or gone."""
    with ExitStack() as stack:
        is_claimed = False
        with suppress(FileNotFoundError, BlockingIOError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_claimed = folder.exists()
        yield is_claimed


def remove(path: Path) -> None:
    """Delete a file, a link or a tree, however deep, even one with unreadable folders."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        run_logged(["chmod", "-R", "u+rwx", "--", path])
        run_logged(["rm", "-rf", "--", path])
        if path.exists():
            raise


def disk_full_message(where: object) -> str:
    return (
        f"the disk that holds {where} is full. Free some room, "
        "or move the run (--out), the cache (BENCH_CACHE) or temporary files (TMPDIR)."
    )


def disk_full(error: OSError) -> InstrumentError | None:
    """The fault to report, if the error is for want of room."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return None
    return InstrumentError(disk_full_message(error.filename or "the bench's files"))
