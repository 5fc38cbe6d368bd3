"""The inspector's input and output, and the hash and names that both sides must agree on."""

import hashlib
import re
from typing import IO, Literal, NamedTuple

#: Whose package installed a file.
Owner = Literal["subject", "third party", "nobody"]
HitKind = Literal[
    # `detail` is the path that it leads to.
    "link",
    "editable",
    "search path",
    # `detail` is the content's `git_hash`.
    "file",
    "member",
    "git object",
    "typescript",
    "source map",
    # `detail` is a package's name.
    "editable subject",
    "other copy",
    "global",
    # `detail` is a task's name.
    "tables",
    # There is no `detail`.
    "forbidden file",
    "unreadable",
]


class ScanHit(NamedTuple):
    kind: HitKind
    path: str
    detail: str = ""


class ScanRequest(NamedTuple):
    app: str
    #: The folders to scan, and the audit's own folders inside them.
    roots: list[str]
    skipped: list[str]
    #: Prefixes such as /usr, in which a package manager installs for the whole machine.
    prefixes: list[str]
    #: Paths at which the checkout or the bench's files would appear if a mount showed them.
    forbidden_files: list[str]
    #: The subject's packages, by `canonical` name.
    packages: list[str]
    #: The size of each content to look for, by its hash.
    sources: dict[str, int]
    answers: dict[str, int]
    #: The hashes of the subject's archives, and of the files in them.
    archives: list[str]
    shipped: list[str]
    #: For each task, the columns of each table that it wants.
    wanted: dict[str, dict[str, list[str]]]


def git_hash(content: IO[bytes], size: int) -> str:
    """Git's hash of a content, so that one hash finds it both in a file and in a history."""
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    while chunk := content.read(2**16):
        digest.update(chunk)
    return digest.hexdigest()


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
