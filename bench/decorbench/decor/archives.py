"""Gets the subject's real archives: from the registry, from disk, or packed from a checkout."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from decorbench.decor.builder import Builder
from decorbench.decor.ecosystem import CHECKOUT, PACKAGING_FAULT, Ecosystem
from decorbench.errors import DecorError
from decorbench.places import cache_root, cached, scratch
from decorbench.plan.plan import Plan
from decorbench.plan.subject import archive_files
from decorbench.progress import Progress
from decorbench.records import digest, file_digest

_NOT_SOURCE = {".git", "node_modules", ".venv", "__pycache__"}


@dataclass(frozen=True)
class Archive:
    file: str
    sha256: str


def obtain_archives(plan: Plan, ecosystem: Ecosystem, progress: Progress) -> list[Path]:
    """The archives to install."""
    subject = plan.subject

    def made(label: str, key: object, make: Callable[[Builder], None]) -> list[Path]:
        def build(folder: Path) -> None:
            with progress.task(label, None), scratch() as work:
                (work / "archives").mkdir()
                make(Builder(work))
                for archive in (work / "archives").glob(f"*{ecosystem.suffix}"):
                    shutil.copy(archive, folder)
            if not any(folder.iterdir()):
                raise DecorError(f"{PACKAGING_FAULT}\nIt gave no {ecosystem.suffix} file.")

        return sorted(cached("archives", digest(ecosystem.runtime(), key)[:24], build).iterdir())

    if source := plan.source:
        files = sorted(checkout_files(source, plan))
        key = [(str(file), file_digest(source / file)) for file in files], subject.pack
        return made(f"Packing {source}", key, lambda b: _pack(b, plan, ecosystem, source, files))
    if subject.packages:
        label = f"Downloading {', '.join(subject.packages)}"
        return made(label, subject.packages, lambda b: ecosystem.fetch(b, subject.packages))
    return [file for glob in subject.archives for file in archive_files(glob, plan.home)]


def checkout_files(source: Path, plan: Plan) -> Iterator[Path]:
    """The checkout's files, relative to it, without what was installed or measured in it."""
    skipped = {cache_root(), plan.home / "reports" / "runs"}
    for parent, folders, files in os.walk(source):
        here = Path(parent)
        folders[:] = [f for f in folders if f not in _NOT_SOURCE and here / f not in skipped]
        yield from ((here / f).relative_to(source) for f in files if (here / f).is_file())


def _pack(
    builder: Builder, plan: Plan, ecosystem: Ecosystem, source: Path, files: list[Path]
) -> None:
    """Packing writes beside the sources, so it is done in a copy."""
    for file in files:
        (builder.folder / "checkout" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / file, builder.folder / "checkout" / file)
    if not plan.subject.pack:
        ecosystem.pack(builder)
        return
    for command in plan.subject.pack:
        builder.run(command, fault=PACKAGING_FAULT, cwd=CHECKOUT)
    for archive in (builder.folder / "checkout").rglob(f"*{ecosystem.suffix}"):
        shutil.copy(archive, builder.folder / "archives")
