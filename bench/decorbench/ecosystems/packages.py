"""Reads wheels, source distributions and npm tarballs, without unpacking them."""

import hashlib
import json
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name, parse_wheel_filename

from decorbench.errors import InputError
from decorbench.records import digest

_DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error)


@dataclass(frozen=True)
class Package:
    file: Path
    name: str
    version: str

    @classmethod
    def read(cls, file: Path, ecosystem: str) -> "Package":
        try:
            if ecosystem == "node":
                manifest = npm_manifest(file)
                return cls(file, manifest["name"], manifest["version"])
            is_wheel = file.suffix == ".whl" and parse_wheel_filename(file.name)
            where = r"[^/]+\.dist-info/METADATA" if is_wheel else "[^/]+/PKG-INFO"
            metadata = message_from_bytes(member(file, where))
            return cls(file, canonicalize_name(metadata["Name"] or ""), str(metadata["Version"]))
        except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile):
            kind = "an npm tarball" if ecosystem == "node" else "a wheel or a source distribution"
            raise InputError(f"{file} is not {kind}, or is damaged.") from None


def npm_manifest(tarball: Path) -> dict[str, Any]:
    return dict(json.loads(member(tarball, r"(\./)?[^/]+/package\.json")))


def member(archive: Path, pattern: str) -> bytes:
    for name, _, content in _members(archive):
        if re.fullmatch(pattern, name):
            return content
    raise KeyError(pattern)


def shipped_files(archive: Path) -> list[str]:
    """Paths as they are installed: under site-packages, or under the package's own folder."""
    names = [name for name, _, _ in _members(archive)]
    return names if archive.suffix == ".whl" else [name.partition("/")[2] for name in names]


def installed_files(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Each file's bytes, by its path under site-packages or node_modules."""
    package = None if archive.suffix == ".whl" else npm_manifest(archive)["name"]
    for name, _, content in _members(archive):
        yield f"{package}/{name.partition('/')[2]}" if package else name, content


def content_digest(archive: Path) -> str:
    """The same for two archives of the same files, though their dates and order differ."""
    hashes = ((n, x, hashlib.sha256(content).hexdigest()) for n, x, content in _members(archive))
    return digest(archive.name, sorted(hashes))


def _members(archive: Path) -> Iterator[tuple[str, bool, bytes]]:
    """Each file's name, whether it is executable, and its bytes."""
    if archive.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(archive) as wheel:
            for info in wheel.infolist():
                yield info.filename, bool(info.external_attr >> 16 & 0o100), wheel.read(info)
        return
    with tarfile.open(archive) as tarball:
        for entry in tarball:
            if entry.isfile() and (content := tarball.extractfile(entry)):
                yield entry.name, bool(entry.mode & 0o100), content.read()
