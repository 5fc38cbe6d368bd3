"""Scans the decor and the global package folders: `python -m inspector.scan REQUEST HITS`."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from . import contents, packages
from .protocol import HitKind, Owner, ScanHit, ScanRequest, canonical, git_hash

_TYPESCRIPT = re.compile(r"(?!.*\.d(\.\w+)?\.[cm]?ts$).*\.([cm]?ts|tsx)")
_MAY_EMBED = (".map", ".js", ".cjs", ".mjs", ".css")
_MAY_HOLD = (".sql", ".ddl", ".dump", ".zip", ".whl", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".gem")
_SQLITE_PAGE = 512
_LARGEST_MANIFEST = 2**20


class Scanner:
    def __init__(self, request: ScanRequest) -> None:
        self._request = request
        self._wanted_hashes = request.sources | request.answers
        self._source_sizes = set(self._wanted_hashes.values())
        self._answer_sizes = set(request.answers.values())
        self._shipped = set(request.shipped)

    def scan(self) -> Iterator[ScanHit]:
        request = self._request
        yield from (
            ScanHit("forbidden file", p) for p in request.forbidden_files if Path(p).is_file()
        )
        for name, value in os.environ.items():
            for path in packages.paths_in_variable(value, request.app):
                yield ScanHit("search path", f"${name}", os.path.realpath(path))
        for folder in packages.global_folders(request.prefixes, request.app):
            with suppress(OSError):
                yield from self._installed_globally(folder)
        for root in request.roots:
            yield from self._folder(root, "nobody")

    def _installed_globally(self, folder: Path, scope: str = "") -> Iterator[ScanHit]:
        for entry in os.scandir(folder):
            name = packages.distribution(entry.name)
            if not folder.name.endswith("-packages"):
                name = canonical(scope + entry.name)
            if name in self._request.packages:
                yield ScanHit("global", entry.path, name)
            if entry.is_symlink():
                yield ScanHit("link", entry.path, os.path.realpath(entry.path))
            elif entry.name.startswith("@") and entry.is_dir():
                yield from self._installed_globally(Path(entry), f"{entry.name}/")
            elif packages.POINTER.fullmatch(entry.name):
                yield from self._pointer(Path(entry))

    def _folder(self, folder: str, owner: Owner) -> Iterator[ScanHit]:
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield ScanHit("unreadable", folder)
            return
        if "HEAD" in entries and "objects" in entries:
            yield from self._repository(Path(folder), owner)
            del entries["objects"]
        owners = self._owners(folder, entries)
        for name, entry in entries.items():
            if entry.is_symlink():
                yield ScanHit("link", entry.path, os.path.realpath(entry.path))
            elif entry.is_dir():
                if entry.path not in self._request.skipped:
                    yield from self._folder(entry.path, owners.get(name, owner))
            elif entry.is_file():
                try:
                    yield from self._file(entry, owners.get(name, owner))
                except OSError:  # The agent owns the file, and could make it readable.
                    yield ScanHit("unreadable", entry.path)

    def _owners(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> dict[str, Owner]:
        own = self._request.packages
        parent, _, name = folder.rpartition("/")
        if name == "site-packages":
            return packages.python_owners(folder, own)
        if name == "node_modules" or (name.startswith("@") and parent.endswith("/node_modules")):
            return {name: packages.npm_owner(entry.path, own) for name, entry in entries.items()}
        return {}

    def _file(self, entry: os.DirEntry[str], owner: Owner) -> Iterator[ScanHit]:
        name, path, size = entry.name, entry.path, entry.stat().st_size
        if packages.POINTER.fullmatch(name):
            yield from self._pointer(Path(path))
        if owner == "subject" and "/node_modules/" in path:
            yield from self._npm_source(entry, size)
        if owner == "nobody" and name in packages.MANIFESTS and size < _LARGEST_MANIFEST:
            yield from self._manifest(Path(path))
        yield from self._content(name, path, size, owner)

    def _content(self, name: str, path: str, size: int, owner: Owner) -> Iterator[ScanHit]:
        # Opening a file costs several times what listing it does, so most are never opened.
        known_size = size in (self._answer_sizes if owner == "third party" else self._source_sizes)
        may_hold = size % _SQLITE_PAGE == 0 or (owner == "subject" and name.endswith(_MAY_HOLD))
        look_inside = may_hold or owner == "nobody"
        if not size or not (known_size or look_inside):
            return
        with open(path, "rb") as file:  # noqa: PTH123 - a Path costs as much as the opening
            head = file.read(512)
            if known_size:
                yield from self._match_content("file", path, file, size, owner)
            if owner == "third party":
                if head.startswith(b"SQLite format"):
                    yield from self._tables(path, file)
            elif look_inside and contents.is_archive(head):
                file.seek(0)
                yield from self._archive(path, git_hash(file, size))
            elif look_inside:
                yield from self._tables(path, file)

    def _manifest(self, file: Path) -> Iterator[ScanHit]:
        package = packages.package_name(file.read_bytes())
        # The app itself may have the framework's name, but no folder inside it should.
        if package in self._request.packages and str(file.parent) != self._request.app:
            yield ScanHit("other copy", str(file.parent), package)

    def _match_content(
        self, kind: HitKind, path: str, file: IO[bytes], size: int, owner: Owner
    ) -> Iterator[ScanHit]:
        file.seek(0)
        found = git_hash(file, size)
        if found in (self._request.answers if owner == "third party" else self._wanted_hashes):
            yield ScanHit(kind, path, found)

    def _tables(self, path: str, file: IO[bytes]) -> Iterator[ScanHit]:
        file.seek(0)
        if defined := contents.tables_defined(file):
            for task, wanted in self._request.wanted.items():
                if contents.gives_away(defined, wanted):
                    yield ScanHit("tables", path, task)

    def _npm_source(self, entry: os.DirEntry[str], size: int) -> Iterator[ScanHit]:
        is_typescript = _TYPESCRIPT.fullmatch(entry.name)
        if is_typescript or entry.name.endswith(_MAY_EMBED):
            with Path(entry).open("rb") as file:
                if is_typescript or contents.embeds_sources(entry.name, file.read()):
                    file.seek(0)
                    kind: HitKind = "typescript" if is_typescript else "source map"
                    yield ScanHit(kind, entry.path, git_hash(file, size))

    def _pointer(self, file: Path) -> Iterator[ScanHit]:
        for target in packages.pointed_at(file):
            yield ScanHit("editable", str(file), os.path.realpath(target))
            if (package := packages.distribution(file.parent.name)) in self._request.packages:
                yield ScanHit("editable subject", str(file), package)

    def _archive(self, path: str, content: str) -> Iterator[ScanHit]:
        if content in self._request.archives:
            return
        # Every user gets an archive that the subject ships, so only an answer in it matters.
        owner: Owner = "third party" if content in self._shipped else "nobody"
        # Each library has its own errors for a damaged archive, which no agent could read either.
        with suppress(Exception):
            for name, size, member in contents.members(Path(path)):
                is_manifest = name.count("/") == 1 and name.split("/")[1] in packages.MANIFESTS
                if is_manifest and owner == "nobody" and size < _LARGEST_MANIFEST:
                    package = packages.package_name(member.read())
                    if package in self._request.packages:
                        yield ScanHit("other copy", path, package)
                    elif package and name.endswith(("package/package.json", "/METADATA")):
                        return  # It is a third party's archive, as found in any package cache.
                if size in self._source_sizes:
                    yield from self._match_content("member", path, member, size, owner)
                if name.endswith(_MAY_HOLD) or size % _SQLITE_PAGE == 0:
                    yield from self._tables(path, member)

    def _repository(self, folder: Path, owner: Owner) -> Iterator[ScanHit]:
        wanted_hashes = self._request.answers if owner == "third party" else self._wanted_hashes
        for found in contents.git_objects(folder, wanted_hashes):
            yield ScanHit("git object", str(folder), found)
        # The origin's name also identifies a clone, even if this machine has no checkout.
        with suppress(OSError):
            config = (folder / "config").read_text(errors="replace")
            for name in re.findall(r"(?m)^\s*url *=.*/([^/\s]+?)(?:\.git)?/?$", config):
                if canonical(name) in self._request.packages:
                    yield ScanHit("other copy", str(folder), canonical(name))


if __name__ == "__main__":
    request_file, hits_file = map(Path, sys.argv[1:])
    scanner = Scanner(ScanRequest(**json.loads(request_file.read_bytes())))
    hits_file.write_text(json.dumps(list(dict.fromkeys(scanner.scan()))))
