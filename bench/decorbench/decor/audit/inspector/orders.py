"""What the inspector is told, and what it tells."""

import hashlib
import re
from typing import IO, Literal, NamedTuple

#: Whose package a file is installed with.
Owner = Literal["subject", "third party", "nobody"]
Seen = Literal[
    # `about` is the path that it leads to.
    "link",
    "editable",
    "search path",
    # `about` is an identity.
    "file",
    "member",
    "git object",
    "typescript",
    "source map",
    # `about` is a package's name.
    "editable subject",
    "other copy",
    "global",
    # `about` is a task's name.
    "tables",
    # There is no `about`.
    "landmark",
    "unreadable",
]


class Sighting(NamedTuple):
    seen: Seen
    path: str
    about: str = ""


class Orders(NamedTuple):
    app: str
    #: The folders to search, and those within them that are the audit's own.
    roots: list[str]
    skipped: list[str]
    #: Prefixes such as /usr, in which a package manager installs for the whole machine.
    prefixes: list[str]
    #: Files that must not be there.
    landmarks: list[str]
    #: The subject's packages, by `canonical` name.
    packages: list[str]
    #: The size of each content to look for, by its identity.
    sources: dict[str, int]
    answers: dict[str, int]
    #: The identities of the subject's archives, and of the files in them.
    archives: list[str]
    shipped: list[str]
    #: For each task, the columns of each table that it wants.
    wanted: dict[str, dict[str, list[str]]]


def identity(content: IO[bytes], size: int) -> str:
    """Git's name for this content, so that one hash finds it in a file and in a history alike."""
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    while chunk := content.read(2**16):
        digest.update(chunk)
    return digest.hexdigest()


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
