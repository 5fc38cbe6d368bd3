"""The app's files at one moment, and the store that keeps their contents by hash."""

import codecs
import hashlib
import os
import secrets
import stat
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from decorbench.errors import InputError


@dataclass(frozen=True)
class FileEntry:
    """What is at one path. `digest` is the key of its content in a `Store`."""

    kind: Literal["file", "executable", "link", "folder", "too large"]
    digest: str = ""
    #: If the content is kept only as a change to an earlier version, this is the change's key.
    patch: str = field(default="", compare=False)

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file whose content was kept."""
        return self.kind in ("file", "executable")

    @classmethod
    def of(cls, mode: int, digest: str) -> "FileEntry":
        """The entry for a link or a regular file with this mode."""
        if stat.S_ISLNK(mode):
            return cls("link", digest)
        return cls("executable" if mode & 0o100 else "file", digest)


Tree = Mapping[str, FileEntry]
#: The new entry at each changed path, or None where the path was deleted.
Changes = Mapping[str, FileEntry | None]


def applied(tree: Tree, changes: Changes) -> dict[str, FileEntry]:
    """A copy of the tree with the changes made."""
    after = dict(tree)
    for path, entry in changes.items():
        if entry:
            after[path] = entry
        else:
            after.pop(path, None)
    return after


@dataclass(frozen=True)
class Store:
    """File contents by hash. A run's trials share one store, so the scaffold is kept once."""

    folder: Path

    def put(self, content: bytes) -> str:
        """Keep the content and return its hash. Any number of processes may call this at once."""
        digest = hashlib.sha256(content).hexdigest()
        target = self.folder / digest
        # A power cut can leave a file half written, so its name alone is not trusted.
        with suppress(OSError):
            if target.read_bytes() == content:
                return digest
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f".draft-{secrets.token_hex(8)}"
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o444), "wb") as file:
                file.write(content)
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        return digest

    def put_patch(self, base: FileEntry, content: bytes) -> str | None:
        """Keep the content as a change to `base`, unless it shares less than half with it."""
        old = self.get(base)
        head = _common_length(old, content)
        tail = _common_length(old[head:][::-1], content[head:][::-1])
        if 2 * (head + tail) < len(content):
            return None
        heading = f"{base.digest},{base.patch},{head},{tail}\n"
        return self.put(heading.encode() + content[head : len(content) - tail])

    def verify(self, entries: Iterable[FileEntry]) -> None:
        """Raise InputError if the content of any entry is missing or damaged."""
        for entry in set(entries):
            self.get(entry)

    def get(self, entry: FileEntry) -> bytes:
        if not entry.digest:
            return b""
        with suppress(OSError):
            file = self.folder / entry.digest
            is_whole = not entry.patch or file.exists()
            content = file.read_bytes() if is_whole else self._patched(entry.patch)
            if hashlib.sha256(content).hexdigest() == entry.digest:
                return content
        raise InputError(
            f"the evidence is damaged: {self.folder / entry.digest} changed or is gone."
        )

    def text(self, entry: FileEntry) -> str:
        return self.get(entry).decode("utf-8-sig", "replace")

    def _patched(self, patch: str) -> bytes:
        heading, _, middle = self.get(FileEntry("file", patch)).partition(b"\n")
        digest, earlier_patch, head, tail = heading.decode().split(",")
        old = self.get(FileEntry("file", digest, earlier_patch))
        return old[: int(head)] + middle + old[len(old) - int(tail) :]

    def lines(self, entry: FileEntry) -> list[bytes]:
        """The file's lines. A binary or oversized file counts as one line."""
        content = self.get(entry).removeprefix(codecs.BOM_UTF8)
        if entry.kind == "too large":
            return [b"(a file too large to keep)"]
        if b"\0" in content:
            return [f"(binary, sha256 {entry.digest})".encode()]
        return content.removesuffix(b"\n").split(b"\n") if content else []

    def write_tree(self, tree: Tree, root: Path) -> None:
        """Write a tree's files into a folder that holds none of them."""
        # Links come last, so that nothing is ever written through one.
        for path, entry in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
            target = root / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == "folder":
                target.mkdir(exist_ok=True)
            elif entry.kind == "link":
                target.symlink_to(os.fsdecode(self.get(entry)))
            elif entry.kind != "too large":
                target.write_bytes(self.get(entry))
                target.chmod(0o755 if entry.kind == "executable" else 0o644)


def _common_length(one: bytes, other: bytes) -> int:
    """The length of the start that both share."""
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda n: not one.startswith(memoryview(other)[:n]))
