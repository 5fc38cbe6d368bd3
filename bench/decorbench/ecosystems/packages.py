"""Reads the zip and tar archives that packages come in, without unpacking them."""

import hashlib
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from decorbench.records import digest
from decorbench.sandbox.spec import ROOT

#: The errors that reading a damaged archive, or a file that is no archive, can raise.
ARCHIVE_ERRORS = (
    *(OSError, EOFError, ValueError, KeyError, TypeError),
    *(zlib.error, tarfile.TarError, zipfile.BadZipFile),
)


@dataclass(frozen=True)
class Package:
    file: Path
    name: str
    version: str

    @property
    def sandbox_path(self) -> str:
        """The path at which builders and trials see the archive, once it is in a decor."""
        return f"{ROOT}/{self.file.parent.name}/{self.file.name}"


class ArchivedFile(NamedTuple):
    name: str
    is_executable: bool
    content: bytes


def archived_files(archive: Path) -> Iterator[ArchivedFile]:
    if archive.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                is_executable = bool(info.external_attr >> 16 & 0o100)
                yield ArchivedFile(info.filename, is_executable, zipped.read(info))
        return
    with tarfile.open(archive) as tarball:
        for entry in tarball:
            if entry.isfile() and (content := tarball.extractfile(entry)):
                yield ArchivedFile(entry.name, bool(entry.mode & 0o100), content.read())


def read_archived_file(archive: Path, pattern: str) -> bytes:
    """The content of the first file whose name matches a regular expression."""
    for file in archived_files(archive):
        if re.fullmatch(pattern, file.name):
            return file.content
    raise KeyError(pattern)


def content_digest(archive: Path) -> str:
    """A hash of an archive's files that ignores their dates and their order."""
    hashes = (
        (file.name, file.is_executable, hashlib.sha256(file.content).hexdigest())
        for file in archived_files(archive)
    )
    return digest(archive.name, sorted(hashes))
