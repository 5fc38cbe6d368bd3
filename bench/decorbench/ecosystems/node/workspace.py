"""Builds and packs a Node checkout of one package or many, with its own package manager."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from decorbench.cache import Entry
from decorbench.ecosystems.base import ARCHIVES, PACKAGING_FAULT
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.members import MemberCache
from decorbench.errors import DecorError
from decorbench.paths import cache_root, remove
from decorbench.records import digest, file_digest
from decorbench.sandbox.spec import ROOT, Mount

DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
#: The scripts that `npm install` and `npm pack` run by themselves.
_LIFECYCLE_SCRIPTS = re.compile(r"(pre|post)?(install|prepare|pack)|prepublish")
#: A root's build script that does no more than run each member's, which the bench can do itself.
_BUILDS_EACH_MEMBER = re.compile(
    r"npm run(-script)? build( --if-present)? (--workspaces|-ws)( --if-present)?"
    r"|npm (--workspaces|-ws)( --if-present)? run build( --if-present)?"
    r"|pnpm (-r|--recursive)( --if-present)?( run)? build|pnpm run (-r|--recursive) build"
    r"|yarn workspaces (foreach( -[Aptiv]+| --all| --parallel| --topological(-dev)?)* )?run build"
)
_DOWNLOAD_FAULT = (
    "the checkout's package manager could not be downloaded. This is the decor's fault."
)


@dataclass(frozen=True)
class PackageManager:
    program: str
    #: The package to download, and the version to use if the checkout names none.
    package: str
    version: str
    install: tuple[str, ...]
    #: A command that prints the workspace's packages as JSON, and the key of each one's folder.
    list_members: str
    folder_key: str
    pack: tuple[str, ...]


_PACKAGE_MANAGERS = {
    "npm": PackageManager(
        "npm",
        "npm",
        "",
        ("install", "--include=dev"),
        "npm query .workspace",
        "realpath",
        ("pack", "--loglevel=warn", "--pack-destination", ARCHIVES),
    ),
    "pnpm": PackageManager(
        "pnpm",
        "pnpm",
        "10",
        ("install", "--no-frozen-lockfile", "--store-dir", "{store}"),
        "pnpm ls --recursive --depth -1 --json",
        "path",
        ("pack", "--pack-destination", ARCHIVES),
    ),
    "yarn": PackageManager(
        "yarn",
        "yarn",
        "1",
        ("install", "--non-interactive"),
        "yarn --silent workspaces info",
        "location",
        ("pack", "--filename", "{file}"),
    ),
    "berry": PackageManager(
        "yarn",
        "@yarnpkg/cli-dist",
        "4",
        ("install", "--no-immutable"),
        "yarn workspaces list --json",
        "location",
        ("pack", "--out", "{file}"),
    ),
}


@dataclass(frozen=True)
class Member:
    folder: str
    manifest: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.manifest.get("name", self.folder))

    @property
    def scripts(self) -> Mapping[str, str]:
        return self.manifest.get("scripts") or {}

    @property
    def needs(self) -> list[str]:
        return [name for kind in DEPENDENCY_KEYS for name in self.manifest.get(kind) or ()]

    @property
    def build_script(self) -> str | None:
        """The script that a release runs before it packs, unless packing runs it anyway."""
        scripts = self.scripts
        on_packing = f"{scripts.get('prepack', '')} {scripts.get('prepare', '')}"
        if "build" in scripts:
            done = re.search(r"\bbuild(?![\w:/.-])", on_packing) or scripts["build"] in on_packing
            return None if done else "build"
        only_builds = not re.search("test|lint", scripts.get("prepublishOnly", "test"))
        return "prepublishOnly" if only_builds else None


@dataclass(frozen=True)
class Workspace:
    builder: Builder
    tool: PackageManager
    root: Member

    @classmethod
    def open(cls, builder: Builder, checkout: str) -> "Workspace":
        """Find which package manager the checkout uses, and download it if necessary."""
        root = _read_member(builder, checkout)
        tool, version = _package_manager_of(builder.host_path(checkout), root.manifest)
        if tool.program != "npm" and (version or not shutil.which(tool.program)):
            builder = builder.plus(path=[f"{download(builder, tool, version)}/node_modules/.bin"])
        if tool is _PACKAGE_MANAGERS["berry"]:  # An app can be linked only to a real node_modules.
            builder = builder.plus({"YARN_NODE_LINKER": "node-modules"})
        return cls(builder, tool, root)

    @property
    def packs_without_install(self) -> bool:
        """Whether `npm pack` only gathers files here, and so needs nothing installed."""
        manifest = self.root.manifest
        return not (
            self.tool.program != "npm"
            or any(map(manifest.get, ("workspaces", "bundleDependencies", "bundledDependencies")))
            or any(map(_LIFECYCLE_SCRIPTS.fullmatch, manifest.get("scripts") or ()))
        )

    def install(self, fault: str = PACKAGING_FAULT) -> None:
        if self.tool.program != "npm" or any(
            map(self.root.manifest.get, (*DEPENDENCY_KEYS, "workspaces"))
        ):
            self._run(self.root, *self.tool.install, fault=fault)

    def pack(self, cache: MemberCache | None = None) -> None:
        """Build and pack each public package after those that it needs."""
        members = self._members()
        public = [m for m in members if not m.manifest.get("private") and "version" in m.manifest]
        if len(members) == 1:
            public, cache = members, None
        _require_public_siblings(public, members)
        root_build = self.root.scripts.get("build") if members[1:] else None
        builds_each = bool(root_build and _BUILDS_EACH_MEMBER.fullmatch(root_build))
        if is_built := bool(root_build and not builds_each):
            self._run(self.root, "run", "build")
        by_name = {member.name: member for member in members}
        needs = {
            self._place(m): [self._place(by_name[name]) for name in m.needs if name in by_name]
            for m in members
        }
        keys = cache.keys(needs) if cache else {}
        for member in _dependencies_first(public, by_name, set()):
            script = None if root_build else member.build_script
            if builds_each and member != self.root and "build" in member.scripts:
                script = "build"
            steps: list[Sequence[str]] = [("run", script)] if script else []
            steps += [self.tool.pack] if member in public else []
            if cache and steps and member != self.root:
                # The root's build can write anything anywhere, so what it left here counts too.
                built = is_built and [
                    (path, file_digest(file))
                    for path, file in self._files(member)
                    if file.is_file()
                ]
                place = self._place(member)
                self._run_or_reuse(member, steps, cache.entry(place, keys[place], built))
            else:
                for step in steps:
                    self._run(member, *step)

    def _run_or_reuse(self, member: Member, steps: Sequence[Sequence[str]], entry: Entry) -> None:
        """The entry keeps what the steps wrote too, since other members are built on that."""
        folder, was_cached = self.builder.host_path(member.folder), entry.is_sound()

        def run(kept: Path) -> None:
            before = {path: file.lstat().st_ctime_ns for path, file in self._files(member)}
            for name in ("archives", "written"):
                (kept / name).mkdir()
            mounted = self.builder.plus(mounts=[Mount(kept / "archives", ARCHIVES, writable=True)])
            for step in steps:
                replace(self, builder=mounted)._run(member, *step)
            for path, file in self._files(member):
                if before.get(path) != file.lstat().st_ctime_ns:
                    _copy_file(file, kept / "written" / path)

        kept = entry.fill(run, f"Packing {member.name}")
        shutil.copytree(kept / "archives", self.builder.host_path(ARCHIVES), dirs_exist_ok=True)
        for path, file in _files_under(kept / "written") if was_cached else ():
            _copy_file(file, folder / path)

    def _files(self, member: Member) -> Iterator[tuple[str, Path]]:
        return _files_under(self.builder.host_path(member.folder))

    def _place(self, member: Member) -> str:
        return member.folder.removeprefix(self.root.folder).strip("/")

    def _members(self) -> list[Member]:
        has_list = self.builder.host_path(f"{self.root.folder}/pnpm-workspace.yaml").exists()
        if not (has_list or self.root.manifest.get("workspaces")):
            return [self.root]
        listing = f"{self.tool.list_members} > {ROOT}/members.json"
        self.builder.run(listing, fault=PACKAGING_FAULT, cwd=self.root.folder)
        text = (self.builder.folder / "members.json").read_text(errors="replace")
        named = re.findall(rf'"{self.tool.folder_key}": ?(".*?")', text)
        paths = {str(self.root.folder / Path(json.loads(path))) for path in (*named, '"."')}
        found = (p for p in sorted(paths) if self.builder.host_path(f"{p}/package.json").exists())
        return [_read_member(self.builder, path) for path in found]

    def _run(self, member: Member, *words: str, fault: str = PACKAGING_FAULT) -> None:
        stem = f"{member.name.lstrip('@').replace('/', '-')}-{member.manifest.get('version')}"
        # Left to itself, pnpm would start an empty store beside each copy of the checkout.
        store = cache_root() / "tools" / f"store-{digest(self.tool.package)[:24]}"
        places = {"{file}": f"{ARCHIVES}/{stem}.tgz", "{store}": str(store)}
        command = [self.tool.program, *(places.get(word, word) for word in words)]
        fault = fault if member == self.root else f"{member.name}: {fault}"
        self.builder.run(command, fault=fault, cwd=member.folder)


def _files_under(folder: Path) -> Iterator[tuple[str, Path]]:
    """Files and links, by relative path. Installed packages are left out."""
    for parent, folders, names in os.walk(folder):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = sorted(set(folders) - {"node_modules"})
        for file in (Path(parent, name) for name in sorted({*names, *links} - {"node_modules"})):
            yield str(file.relative_to(folder)), file


def _copy_file(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(target)
    shutil.copy2(file, target, follow_symlinks=False)


def _read_member(builder: Builder, folder: str) -> Member:
    try:
        manifest = json.loads(builder.host_path(f"{folder}/package.json").read_bytes())
        return Member(str(Path(folder)), dict(manifest))
    except FileNotFoundError:
        problem = "There is no package.json. Point `source` at the package or its workspace."
    except (ValueError, TypeError) as error:
        problem = f"Its package.json is not valid: {error}."
    raise DecorError(f"{PACKAGING_FAULT}\n{problem}")


def declared_package_manager(manifest: Mapping[str, Any]) -> tuple[PackageManager, str] | None:
    """The manager that `packageManager` or `devEngines` names, with a version that may be empty."""
    name, _, version = str(manifest.get("packageManager", "")).partition("+")[0].partition("@")
    engines = manifest.get("devEngines")
    if not name and isinstance(engines, dict) and (chosen := engines.get("packageManager")):
        first = chosen[0] if isinstance(chosen, list) else chosen
        if isinstance(first, dict):
            name, version = str(first.get("name")), str(first.get("version", "")).partition("+")[0]
    if name == "yarn" and version and not version.lstrip("^~>=").startswith("1."):
        name = "berry"
    return (_PACKAGE_MANAGERS[name], version) if name in _PACKAGE_MANAGERS else None


def _package_manager_of(root: Path, manifest: Mapping[str, Any]) -> tuple[PackageManager, str]:
    if declared := declared_package_manager(manifest):
        return declared
    if any((root / file).exists() for file in ("pnpm-workspace.yaml", "pnpm-lock.yaml")):
        return _PACKAGE_MANAGERS["pnpm"], ""
    lock = root / "yarn.lock"
    if (root / ".yarnrc.yml").exists() or (lock.exists() and b"__metadata:" in lock.read_bytes()):
        berry = _PACKAGE_MANAGERS["berry"]
        return berry, berry.version  # The `yarn` on PATH may be version 1.
    return _PACKAGE_MANAGERS["yarn" if lock.exists() else "npm"], ""


def download(builder: Builder, tool: PackageManager, version: str) -> Path:
    """Install a package manager in the cache, and return the folder that has its node_modules."""
    spec = f"{tool.package}@{version or tool.version}"

    def install(folder: Path) -> None:
        command = ["npm", "install", "--prefix", ROOT, spec]
        Builder(folder, builder.settings).run(command, fault=_DOWNLOAD_FAULT, cwd=ROOT)

    return Entry("tools", tool.package, spec).fill(install)


def _dependencies_first(
    wanted: list[Member], members: dict[str, Member], seen: set[str]
) -> Iterator[Member]:
    for member in wanted:
        if member.folder not in seen:
            seen.add(member.folder)
            yield from _dependencies_first(
                [members[n] for n in member.needs if n in members], members, seen
            )
            yield member


def _require_public_siblings(public: list[Member], members: list[Member]) -> None:
    private = {member.name for member in members} - {member.name for member in public}
    for member in public:
        manifest = member.manifest
        bundled = manifest.get("bundleDependencies") or manifest.get("bundledDependencies") or ()
        for name in private.intersection(manifest.get("dependencies") or ()):
            if bundled is not True and name not in bundled:
                raise DecorError(
                    f"{PACKAGING_FAULT}\n{member.name} depends on {name}, which is private, so "
                    "users would get the registry's package of that name or none."
                )
