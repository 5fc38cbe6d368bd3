"""Where the shipped data and the cache are, and how runs share the cache."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

ENGINE = Path(__file__).resolve().parent
# A wheel carries decors/, judges/, tasks/ and reports/; a checkout has them at its root.
SHIPPED = ENGINE / "_data" if (ENGINE / "_data").is_dir() else ENGINE.parents[1]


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
    """A private folder that is removed whatever a sandbox did in it."""
    folder = Path(tempfile.mkdtemp(prefix="decorbench-"))
    try:
        yield folder
    finally:
        remove(folder)


def remove(path: Path) -> None:
    """Delete a file, a link or a tree, even one whose folders were made unreadable."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
