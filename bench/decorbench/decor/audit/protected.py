"""What the audit guards: the checkout's places and contents, and the tasks' answers."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from decorbench.decor.audit.shipped import file_identity
from decorbench.ecosystems.registry import MANIFESTS
from decorbench.paths import cache_root
from decorbench.plan.plan import Plan
from decorbench.plan.subject import archive_files

#: A shorter file says nothing, and is as likely to be written twice as to be copied.
SMALLEST = 16

_NOT_THE_AUTHORS = {".git", ".yarn", "node_modules", "site-packages", "__pycache__"}
#: A folder that holds one of these is an environment or a tool's cache.
_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}


@dataclass(frozen=True)
class Content:
    size: int
    #: Where it is: within the checkout for a source, and on this machine for an answer.
    names: tuple[str, ...]


@dataclass(frozen=True)
class ProtectedContent:
    #: Folders that nothing may lead to.
    places: tuple[Path, ...]
    secrets: tuple[Path, ...]
    #: Both by identity. Sources are the checkout's files that no archive ships.
    sources: dict[str, Content]
    answers: dict[str, Content]


def what_to_guard(plan: Plan, shipped: Collection[str]) -> ProtectedContent:
    checkouts = _checkouts(plan)
    places = dict.fromkeys((*checkouts, *(p for p in plan.checkouts if not is_shared(p))))
    runs = plan.home / "reports" / "runs"
    sources = (
        (file, str(file.relative_to(checkout)))
        # Where the checkout is readable on purpose, a copy of it adds nothing.
        for checkout in (checkouts if plan.decor.checkout == "unreachable" else ())
        for file in files_under(checkout, skipping=(runs,))
    )
    return ProtectedContent(
        tuple(places),
        tuple(path.resolve() for path in plan.secrets),
        {key: found for key, found in _contents(sources).items() if key not in shipped},
        _contents((file, str(file)) for file in _answers(plan)),
    )


def is_shared(folder: Path) -> bool:
    """Whether it holds everybody's things, as /tmp and the home folder do."""
    usual = (Path.home(), Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"))
    return any(path.resolve().is_relative_to(folder) for path in usual)


def files_under(path: Path, skipping: Collection[Path] = ()) -> Iterator[Path]:
    """A file, or the regular files that an author keeps in a folder."""
    if path.is_file():
        yield path
    skipped = {str(folder) for folder in (cache_root(), *skipping)}
    for parent, folders, files in os.walk(path):
        if parent != str(path) and (parent in skipped or _MARKS & {*folders, *files}):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _NOT_THE_AUTHORS]
        paths = (Path(parent, name) for name in files)
        yield from (file for file in paths if not file.is_symlink() and file.is_file())


def _checkouts(plan: Plan) -> list[Path]:
    """The `source`; or else a project that holds bench.toml, or the archives in its dist/."""
    if plan.source:
        return [plan.source]
    archives = [file for glob in plan.subject.archives for file in archive_files(glob, plan.home)]
    near = dict.fromkeys((plan.home, *(p for file in archives for p in file.resolve().parents[:2])))
    return [p for p in near if not is_shared(p) and any((p / m).is_file() for m in MANIFESTS)]


def _answers(plan: Plan) -> Iterator[Path]:
    for found in plan.tasks:
        yield from files_under(plan.references / f"{found.task.name}.sh")
        for file in files_under(found.answer):
            # A folder of migrations also holds its tool's boilerplate, which a scaffold may write.
            if found.hidden or file == found.answer or file.suffix.lower() in (".sql", ".py"):
                yield file


def _contents(files: Iterator[tuple[Path, str]]) -> dict[str, Content]:
    contents: dict[str, Content] = {}
    for file, name in files:
        with suppress(OSError):  # what the user cannot read, no scaffold of theirs has copied
            if (size := file.stat().st_size) >= SMALLEST:
                key = file_identity(file)
                twins = contents[key].names if key in contents else ()
                contents[key] = Content(size, (*twins, name))
    return contents
