"""Which of the subject's source files the agent went to, and what it copied from them."""

import json
import os
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from decorbench.decor.build import Decor
from decorbench.ledger.account import Account
from decorbench.ledger.events import Event, SourceNamed
from decorbench.ledger.files import Store
from decorbench.plan.plan import Plan

_NOT_SOURCE = re.compile(r"\.dist-info/|\.(po|mo|map|png|jpg|svg|woff2?|pyc|whl|tgz)$")
_NOT_CHECKOUT = {".git", ".venv", "node_modules", "__pycache__"}
_SIZE_LIMIT = 2**20
_WORD = re.compile(rb"\w")
# Anybody writes `from django.db import models`. With a file that no command named, this much
# text in common is needed before lines are called copies.
_NO_ACCIDENT = 200


@dataclass(frozen=True)
class Copied:
    """So many lines by hand in the app's file `path` stand in the subject's file `source` too."""

    path: str
    source: str
    lines: int


@dataclass(frozen=True)
class SourceUse:
    named: tuple[str, ...] = ()
    copied: tuple[Copied, ...] = ()


class Sources:
    """The subject's files that an agent can read: its archives', and a readable checkout's."""

    def __init__(self, plan: Plan, decor: Decor) -> None:
        self._archives = sorted((decor.folder / "archives").iterdir())
        self._checkout = plan.source if plan.decor.checkout == "readable" else None
        self._secrets = set(plan.secrets)

    def name_of(self, path: str) -> str | None:
        """A file's name in the subject, from its real path in the sandbox."""
        name = re.split("/site-packages/|/node_modules/", path)[-1]
        if name != path:
            return name if name in self._shipped else None
        if self._checkout and path.startswith(f"{self._checkout}/"):
            return path.removeprefix(f"{self._checkout}/")
        return None

    def use(self, events: Sequence[Event], account: Account, store: Store) -> SourceUse:
        named = dict.fromkeys(event.name for event in events if isinstance(event, SourceNamed))
        by_hand = {path: _lines_by_hand(path, account, store) for path in account.authors}
        wanted = {line for lines in by_hand.values() for line in lines}
        holders = defaultdict(list)
        for name, content in self._files() if wanted else ():
            for line in wanted.intersection(map(bytes.strip, content.splitlines())):
                holders[line].append(name)
        copied = (
            c for path, lines in by_hand.items() for c in _copies(path, lines, holders, named)
        )
        return SourceUse(tuple(named), tuple(copied))

    @cached_property
    def _shipped(self) -> set[str]:
        return {name for archive in self._archives for name, _ in _members(archive)}

    def _files(self) -> Iterator[tuple[str, bytes]]:
        for archive in self._archives:
            yield from _members(archive)
        for parent, folders, files in os.walk(self._checkout) if self._checkout else ():
            here = Path(parent)
            folders[:] = [
                f for f in folders if f not in _NOT_CHECKOUT and here / f not in self._secrets
            ]
            for file in (here / name for name in files if not _NOT_SOURCE.search(name)):
                if file.is_file() and file.stat().st_size < _SIZE_LIMIT:
                    yield str(file).removeprefix(f"{self._checkout}/"), file.read_bytes()


def _members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """An archive's source files, by their paths under site-packages or node_modules."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for item in wheel.infolist():
                if item.file_size < _SIZE_LIMIT and not _NOT_SOURCE.search(item.filename):
                    yield item.filename, wheel.read(item)
    elif archive.suffix == ".tgz":
        with tarfile.open(archive) as tarball:
            files = {
                member.name.partition("/")[2]: file.read()
                for member in tarball
                if member.isfile() and member.size < _SIZE_LIMIT
                if not _NOT_SOURCE.search(member.name) and (file := tarball.extractfile(member))
            }
        package = json.loads(files["package.json"])["name"]
        yield from ((f"{package}/{name}", content) for name, content in files.items())


def _lines_by_hand(path: str, account: Account, store: Store) -> list[bytes]:
    spans = account.authors[path]
    if all(span.author.kind != "hand" for span in spans):
        return []
    kinds = (span.author.kind for span in spans for _ in range(span.lines))
    lines = zip(store.get(account.final[path]).split(b"\n"), kinds, strict=False)
    return [line.strip() for line, kind in lines if kind == "hand" and _WORD.search(line)]


def _copies(
    path: str, lines: list[bytes], holders: dict[bytes, list[str]], named: Collection[str]
) -> Iterator[Copied]:
    """Give each line to one source: those that were named first, then the most alike."""
    shared: dict[str, set[bytes]] = defaultdict(set)
    for line in set(lines):
        for source in holders.get(line, ()):
            shared[source].add(line)
    claimed: set[bytes] = set()
    for source in sorted(shared, key=lambda s: (s not in named, -len(shared[s]), s)):
        own = shared[source] - claimed
        if own and (source in named or sum(map(len, own)) >= _NO_ACCIDENT):
            claimed |= own
            yield Copied(path, source, sum(line in own for line in lines))
