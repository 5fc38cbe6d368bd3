"""Reads inside files: source maps, table definitions, archives and git's object stores."""

import base64
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote_to_bytes

_CHUNK = 2**22
_LONGEST_TABLE = 2**14
#: An archive inside another is opened to this depth, and up to this size, since it is held whole.
_DEEPEST_ARCHIVE = 4
_LARGEST_NESTED = 2**28
_EMBEDDED = re.compile(rb'"sourcesContent"\s*:\s*\[[\snul,]*"')
_INLINE_MAP = re.compile(rb"sourceMappingURL=data:application/json([^,\s]*),(\S+)")
_TABLE_NAME = re.compile(rb"\s*(?:if\s+not\s+exists\s+)?([^(]{1,200})\(")


def embeds_sources(name: str, content: bytes) -> bool:
    if name.endswith(".map"):
        return bool(_EMBEDDED.search(content))
    for encoding, data in _INLINE_MAP.findall(content):
        with suppress(ValueError):
            encoded = b"base64" in encoding
            if _EMBEDDED.search(
                base64.b64decode(data + b"==") if encoded else unquote_to_bytes(data)
            ):
                return True
    return False


def tables_defined(content: IO[bytes]) -> dict[str, set[str]]:
    """The words of each CREATE TABLE, by table. SQLite's files hold these as plain text too."""
    tables: dict[str, set[str]] = {}
    text = b""
    while chunk := content.read(_CHUNK):
        text = text[-_LONGEST_TABLE:] + chunk.lower()
        for statement in re.split(rb"create\s+table\b", text)[1:]:
            if named := _TABLE_NAME.match(statement):
                body = statement[named.end() : _LONGEST_TABLE].decode(errors="replace")
                name = named[1].decode(errors="replace").rpartition(".")[2]
                tables.setdefault(_normalised(name), set()).update(
                    map(_normalised, re.findall(r"\w+", body))
                )
    return tables


def gives_away(defined: dict[str, set[str]], wanted: dict[str, list[str]]) -> bool:
    """Whether half of the wanted columns are defined. One small table can match by chance."""
    matched = [
        columns
        for table, columns in wanted.items()
        if set(map(_normalised, columns))
        <= defined.get(_normalised(table.rpartition(".")[2]), set())
    ]
    return bool(matched) and 2 * sum(map(len, matched)) >= sum(map(len, wanted.values()))


def is_archive(head: bytes) -> bool:
    """The first bytes decide, since a package cache gives its archives no suffix."""
    return (
        head.startswith((b"PK\3\4", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")) or head[257:262] == b"ustar"
    )


def members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each file in an archive, and in the archives inside it."""
    with archive.open("rb") as file:
        yield from _nested_members(archive.name, file, _DEEPEST_ARCHIVE)


def _nested_members(name: str, file: IO[bytes], depth: int) -> Iterator[tuple[str, int, IO[bytes]]]:
    for member, size, content in _direct_members(name, file):
        is_nested = depth > 0 and size <= _LARGEST_NESTED and is_archive(head := content.read(512))
        if is_nested:
            content = io.BytesIO(head + content.read())
        content.seek(0)
        yield member, size, content
        if is_nested:
            content.seek(0)
            # Each library has its own errors for a damaged archive, which no agent could read.
            with suppress(Exception):
                for inner, inner_size, stream in _nested_members(member, content, depth - 1):
                    yield f"{member}/{inner}", inner_size, stream


def _direct_members(name: str, file: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The files in a zip or a tar, or the one file in a compressed stream."""
    import bz2
    import gzip
    import lzma
    import tarfile
    import zipfile

    head = file.read(4)
    file.seek(0)
    if head == b"PK\3\4":
        with zipfile.ZipFile(file) as zipped:
            # The manifest comes first, so that the caller can skip a third party's wheel at once.
            for info in sorted(
                zipped.infolist(), key=lambda i: not i.filename.endswith("METADATA")
            ):
                if not info.is_dir():
                    with zipped.open(info) as content:
                        yield info.filename, info.file_size, content
    elif tarfile.is_tarfile(file):
        with tarfile.open(fileobj=file) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    # Going back in a compressed tar would decompress it again from its start.
                    is_held = member.size <= _LARGEST_NESTED
                    yield member.name, member.size, io.BytesIO(stream.read()) if is_held else stream
    else:
        file.seek(0)
        compression = {b"B": bz2, b"\xfd": lzma}.get(head[:1], gzip)
        with compression.open(file) as lone:
            data = lone.read(_LARGEST_NESTED)
        yield Path(name).stem, len(data), io.BytesIO(data)


def git_objects(repository: Path, hashes: Collection[str]) -> Iterator[str]:
    """The given hashes that a repository holds, whether or not a commit refers to them."""
    for loose in repository.glob("objects/??/*"):
        if (name := loose.parent.name + loose.name) in hashes:
            yield name
    for index in repository.glob("objects/pack/*.idx"):
        # https://git-scm.com/docs/gitformat-pack: a header, 256 running totals, then the names.
        with index.open("rb") as file:
            count = int.from_bytes(file.read(8 + 256 * 4)[-4:])
            while count and (name := file.read(20).hex()):
                count -= 1
                if name in hashes:
                    yield name


def _normalised(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
