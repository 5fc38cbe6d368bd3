"""Walks all that the agent can read of the decor, and the places where packages are looked up."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from . import contents, packages
from .orders import Orders, Owner, Seen, Sighting, canonical, identity

_TYPESCRIPT = re.compile(r"(?!.*\.d(\.\w+)?\.[cm]?ts$).*\.([cm]?ts|tsx)")
_MAY_EMBED = (".map", ".js", ".cjs", ".mjs", ".css")
_MAY_HOLD = (".sql", ".ddl", ".dump", ".zip", ".whl", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_SQLITE_PAGE = 512
_LARGEST_MANIFEST = 2**20


class Search:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._sought = orders.sources | orders.answers
        self._source_sizes = set(self._sought.values())
        self._answer_sizes = set(orders.answers.values())
        self._shipped = set(orders.shipped)

    def everywhere(self) -> Iterator[Sighting]:
        orders = self._orders
        yield from (Sighting("landmark", p) for p in orders.landmarks if Path(p).is_file())
        for name, value in os.environ.items():
            for path in packages.paths_in_variable(value, orders.app):
                yield Sighting("search path", f"${name}", os.path.realpath(path))
        for folder in packages.global_folders(orders.prefixes, orders.app):
            with suppress(OSError):
                yield from self._installed_globally(folder)
        for root in orders.roots:
            yield from self._folder(root, "nobody")

    def _installed_globally(self, folder: Path, scope: str = "") -> Iterator[Sighting]:
        for entry in os.scandir(folder):
            name = packages.distribution(entry.name)
            if not folder.name.endswith("-packages"):
                name = canonical(scope + entry.name)
            if name in self._orders.packages:
                yield Sighting("global", entry.path, name)
            if entry.is_symlink():
                yield Sighting("link", entry.path, os.path.realpath(entry.path))
            elif entry.name.startswith("@") and entry.is_dir():
                yield from self._installed_globally(Path(entry), f"{entry.name}/")
            elif packages.POINTER.fullmatch(entry.name):
                yield from self._pointer(Path(entry))

    def _folder(self, folder: str, owner: Owner) -> Iterator[Sighting]:
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield Sighting("unreadable", folder)
            return
        if "HEAD" in entries and "objects" in entries:
            yield from self._repository(Path(folder), owner)
            del entries["objects"]
        owners = self._owners(folder, entries)
        for name, entry in entries.items():
            if entry.is_symlink():
                yield Sighting("link", entry.path, os.path.realpath(entry.path))
            elif entry.is_dir():
                if entry.path not in self._orders.skipped:
                    yield from self._folder(entry.path, owners.get(name, owner))
            elif entry.is_file():
                try:
                    yield from self._file(entry, owners.get(name, owner))
                except OSError:  # the agent owns it, and has chmod
                    yield Sighting("unreadable", entry.path)

    def _owners(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> dict[str, Owner]:
        own = self._orders.packages
        parent, _, name = folder.rpartition("/")
        if name == "site-packages":
            return packages.python_owners(folder, own)
        if name == "node_modules" or (name.startswith("@") and parent.endswith("/node_modules")):
            return {name: packages.npm_owner(entry.path, own) for name, entry in entries.items()}
        return {}

    def _file(self, entry: os.DirEntry[str], owner: Owner) -> Iterator[Sighting]:
        name, path, size = entry.name, entry.path, entry.stat().st_size
        if packages.POINTER.fullmatch(name):
            yield from self._pointer(Path(path))
        if owner == "subject" and "/node_modules/" in path:
            yield from self._npm_source(entry, size)
        if owner == "nobody" and name in packages.MANIFESTS and size < _LARGEST_MANIFEST:
            yield from self._manifest(Path(path))
        yield from self._content(name, path, size, owner)

    def _content(self, name: str, path: str, size: int, owner: Owner) -> Iterator[Sighting]:
        # Opening a file costs several times what listing it does, so most are never opened.
        known_size = size in (self._answer_sizes if owner == "third party" else self._source_sizes)
        may_hold = size % _SQLITE_PAGE == 0 or (owner == "subject" and name.endswith(_MAY_HOLD))
        look_inside = may_hold or owner == "nobody"
        if not size or not (known_size or look_inside):
            return
        with open(path, "rb") as file:  # noqa: PTH123 - a Path costs as much as the opening
            head = file.read(512)
            if known_size:
                yield from self._known("file", path, file, size, owner)
            if owner == "third party":
                if head.startswith(b"SQLite format"):
                    yield from self._tables(path, file)
            elif look_inside and contents.is_archive(head):
                file.seek(0)
                yield from self._archive(path, identity(file, size))
            elif look_inside:
                yield from self._tables(path, file)

    def _manifest(self, file: Path) -> Iterator[Sighting]:
        package = packages.package_name(file.read_bytes())
        # The app may have been given the framework's name; a folder in it would not have been.
        if package in self._orders.packages and str(file.parent) != self._orders.app:
            yield Sighting("other copy", str(file.parent), package)

    def _known(
        self, seen: Seen, path: str, file: IO[bytes], size: int, owner: Owner
    ) -> Iterator[Sighting]:
        file.seek(0)
        found = identity(file, size)
        if found in (self._orders.answers if owner == "third party" else self._sought):
            yield Sighting(seen, path, found)

    def _tables(self, path: str, file: IO[bytes]) -> Iterator[Sighting]:
        file.seek(0)
        if defined := contents.tables_defined(file):
            for task, wanted in self._orders.wanted.items():
                if contents.gives_away(defined, wanted):
                    yield Sighting("tables", path, task)

    def _npm_source(self, entry: os.DirEntry[str], size: int) -> Iterator[Sighting]:
        is_typescript = _TYPESCRIPT.fullmatch(entry.name)
        if is_typescript or entry.name.endswith(_MAY_EMBED):
            with Path(entry).open("rb") as file:
                if is_typescript or contents.embeds_sources(entry.name, file.read()):
                    file.seek(0)
                    seen: Seen = "typescript" if is_typescript else "source map"
                    yield Sighting(seen, entry.path, identity(file, size))

    def _pointer(self, file: Path) -> Iterator[Sighting]:
        for target in packages.pointed_at(file):
            yield Sighting("editable", str(file), os.path.realpath(target))
            if (package := packages.distribution(file.parent.name)) in self._orders.packages:
                yield Sighting("editable subject", str(file), package)

    def _archive(self, path: str, content: str) -> Iterator[Sighting]:
        if content in self._orders.archives:
            return
        # Every user gets an archive that the subject ships, so only an answer in it matters.
        owner: Owner = "third party" if content in self._shipped else "nobody"
        # What cannot be unpacked here, each library says in its own way; nor could the agent.
        with suppress(Exception):
            for name, size, member in contents.members(Path(path)):
                is_manifest = name.count("/") == 1 and name.split("/")[1] in packages.MANIFESTS
                if is_manifest and owner == "nobody" and size < _LARGEST_MANIFEST:
                    package = packages.package_name(member.read())
                    if package in self._orders.packages:
                        yield Sighting("other copy", path, package)
                    elif package and name.endswith(("package/package.json", "/METADATA")):
                        return  # a third party's, as a package cache is full of
                if size in self._source_sizes:
                    yield from self._known("member", path, member, size, owner)
                if name.endswith(_MAY_HOLD) or size % _SQLITE_PAGE == 0:
                    yield from self._tables(path, member)

    def _repository(self, folder: Path, owner: Owner) -> Iterator[Sighting]:
        sought = self._orders.answers if owner == "third party" else self._sought
        for found in contents.git_objects(folder, sought):
            yield Sighting("git object", str(folder), found)
        # A clone is known by its origin too, for a subject whose checkout is not on this machine.
        with suppress(OSError):
            config = (folder / "config").read_text(errors="replace")
            for name in re.findall(r"(?m)^\s*url *=.*/([^/\s]+?)(?:\.git)?/?$", config):
                if canonical(name) in self._orders.packages:
                    yield Sighting("other copy", str(folder), canonical(name))
