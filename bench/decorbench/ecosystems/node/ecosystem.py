"""Node subjects: npm tarballs, in the app's node_modules."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from decorbench.ecosystems.base import (
    ARCHIVES,
    FETCH_FAULT,
    INSTALL_FAULT,
    OFFLINE,
    PACKAGING_FAULT,
    SCAFFOLD_FAULT,
    Declared,
    inside,
)
from decorbench.ecosystems.builder import Builder, CommandError
from decorbench.ecosystems.node import registry
from decorbench.ecosystems.node.workspace import NEEDS, Workspace
from decorbench.ecosystems.packages import Package, npm_manifest
from decorbench.errors import DecorError
from decorbench.paths import remove
from decorbench.sandbox.programs import node
from decorbench.sandbox.spec import APP, ROOT, Mount, SandboxSpec, same_place

_EMPTY_APP = {"name": "app", "version": "1.0.0", "private": True}
_INSTALL = ("npm", "install", "--save-exact", "--include=dev")
_LOCKS = ("package-lock.json", "node_modules/.package-lock.json")
#: The app's package.json as the bench last left it.
_INSTALLED = "installed.json"
_ALREADY_BUILT = 'If this folder is an unpacked release, and so is built, set pack = ["npm pack"].'


class Node:
    suffix = ".tgz"
    suffixes: tuple[str, ...] = (".tgz",)
    dependencies = "app/node_modules"

    def runtime(self) -> str:
        version = subprocess.run([node(), "--version"], capture_output=True, text=True).stdout
        return f"Node.js {version.strip().removeprefix('v')}"

    def sandbox_spec(self) -> SandboxSpec:
        prefix = node().parents[1]
        # A prefix such as ~/.local holds much else; these three folders are all that Node needs.
        # Of the packages installed globally, which may hold the subject, only npm is shown.
        packages = prefix / "lib/node_modules"
        parts = (node().parent, prefix / "lib", prefix / "include", packages / "npm")
        return SandboxSpec(
            mounts=tuple(same_place(part) for part in parts if part.is_dir()),
            env={
                "npm_config_offline": "true",
                "npm_config_cache": OFFLINE,
                "npm_config_registry": registry.NOWHERE,
                "npm_config_audit": "false",
                "npm_config_fund": "false",
                "npm_config_update_notifier": "false",
                "npm_config_progress": "false",
            },
            path=(f"{APP}/node_modules/.bin", str(node().parent)),
            hidden=(packages,),
        )

    def is_pinned(self, package: str) -> bool:
        return bool(re.search(r".@[=v]?\d+\.\d+\.\d+\S*$", package))

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        pack = ["npm", "pack", "--loglevel=warn", "--pack-destination", ARCHIVES, *packages]
        builder.run(pack, fault=FETCH_FAULT, cwd=ROOT)

    def pack(self, builder: Builder, checkout: str) -> None:
        workspace = Workspace.open(builder, checkout)
        try:
            if workspace.root.build_script or not workspace.packs_as_it_lies:
                workspace.install()
            workspace.pack()
        except CommandError as failure:
            cloned = builder.outside(f"{checkout}/.git").exists()
            if workspace.root.build_script and workspace.packs_as_it_lies and not cloned:
                raise DecorError(f"{failure}\n{_ALREADY_BUILT}") from None
            raise

    def equip(self, builder: Builder, checkout: str, commands: Sequence[str]) -> Builder:
        if not builder.outside(f"{checkout}/package.json").exists():
            return builder
        workspace = Workspace.open(builder, checkout)
        if not (workspace.packs_as_it_lies and all(c.split() == ["npm", "pack"] for c in commands)):
            workspace.install()
        return workspace.builder

    def released(self, packages: Sequence[Package]) -> Sequence[Package]:
        public = [p for p in packages if not npm_manifest(p.file).get("private")] or packages
        for package in public:
            for name, wanted in (npm_manifest(package.file).get("dependencies") or {}).items():
                if wanted.startswith(("workspace:", "catalog:", "link:", "portal:")):
                    raise DecorError(
                        f'{PACKAGING_FAULT}\n{package.file.name} asks for {name} at "{wanted}", '
                        "which no user can install. Pack it with the workspace's own manager."
                    )
        return public

    def install(self, builder: Builder, declared: Declared) -> None:
        (builder.folder / "app/package.json").write_text(json.dumps(_EMPTY_APP, indent=2) + "\n")
        self._add(builder, declared.specs, INSTALL_FAULT)

    def link(self, builder: Builder, declared: Declared, checkout: str) -> None:
        listed = builder.folder / "links.json"
        if not listed.exists():
            # Only packing runs every step that makes a package whole. Its archives are dropped.
            (builder.folder / "unused").mkdir()
            aside = builder.plus(mounts=[Mount(builder.folder / "unused", ARCHIVES, writable=True)])
            workspace = Workspace.open(aside, checkout)
            workspace.install()
            members = workspace.pack()
            listed.write_text(json.dumps({member.name: member.folder for member in members}))
            remove(builder.folder / "unused")
        folders = _read(listed)
        if unknown := [package.name for package in declared.own if package.name not in folders]:
            raise DecorError(f"cannot link {', '.join(unknown)}: {checkout} has no such package.")
        links = [f"{package.name}@file:{folders[package.name]}" for package in declared.own]
        self._add(builder, ["--install-links=false", "--ignore-scripts", *links], INSTALL_FAULT)

    @contextmanager
    def scaffolding(self, builder: Builder, declared: Declared) -> Iterator[Builder]:
        asked = builder.run("npm config get registry cache", fault=INSTALL_FAULT, cwd=ROOT)
        settings = dict(re.findall(r"^(registry|cache)=(.*)$", asked, re.MULTILINE))
        # npx would run its copy of an earlier archive that had the same version.
        (builder.folder / "npx").mkdir()
        npx = Mount(builder.folder / "npx", f"{settings['cache']}/_npx", writable=True)
        with registry.serve(declared.packages, settings["registry"]) as address:
            scopes = {p.name.split("/")[0] for p in declared.packages if p.name.startswith("@")}
            names = ["npm_config_registry", "pnpm_config_registry", "YARN_NPM_REGISTRY_SERVER"]
            names += ["NPM_CONFIG_REGISTRY", *(f"npm_config_{s}:registry" for s in scopes)]
            direct = f"127.0.0.1,{os.environ.get('NO_PROXY') or os.environ.get('no_proxy', '')}"
            env = dict.fromkeys(names, address) | dict.fromkeys(("NO_PROXY", "no_proxy"), direct)
            env["YARN_UNSAFE_HTTP_WHITELIST"] = "127.0.0.1"
            yield builder.plus(env, [f"{ROOT}/tools/node_modules/.bin"], [npx])
        for name in ("npx", "tools"):
            remove(builder.folder / name)
        for lock in (builder.folder / "app" / name for name in _LOCKS):
            if lock.exists() and address in (text := lock.read_text()):
                for package in declared.packages:
                    local = f"file:{os.path.relpath(inside(package), APP)}"
                    text = text.replace(address + registry.tarball_path(package), local)
                lock.write_text(text.replace(f"{address}/", registry.NOWHERE))

    def vacate(self, builder: Builder) -> bool:
        app = builder.folder / "app"
        if _needs(app / "package.json") != _needs(builder.folder / _INSTALLED):
            return False  # the scaffold got far enough to write there, so that was not the cause
        app.rename(builder.folder / "tools")
        app.mkdir()
        return True

    def complete(self, builder: Builder) -> None:
        app = builder.folder / "app"
        had, has = _needs(builder.folder / _INSTALLED), _needs(app / "package.json")
        if has != had or not (app / "node_modules").exists():
            if not (app / "package.json").exists():
                (app / "package.json").write_text(json.dumps(_EMPTY_APP, indent=2) + "\n")
            if not (app / _LOCKS[1]).exists():  # npm cannot add to another manager's layout
                remove(app / "node_modules")
            dropped = [f"{name}@{wanted}" for name, wanted in had.items() if name not in has]
            self._add(builder, dropped, SCAFFOLD_FAULT)

    def prepare_offline(self, folder: Path, declared: Declared) -> None:
        """`npm install NAME` asks the registry about NAME and its peers, even if it has them."""
        entries = {n: entry for n, path, entry in _installed(folder) if path == f"node_modules/{n}"}
        archives = {package.name: f"file:{inside(package)}" for package in declared.packages}
        names = list(_needs(folder / "app/package.json"))
        while names:
            if entry := entries.pop(name := names.pop(), None):
                names += entry.get("peerDependencies", ())
                tarball = archives.get(name) or entry.get("resolved")
                dist = {"tarball": tarball, "integrity": entry.get("integrity")}
                manifest = _read(folder / self.dependencies / name / "package.json")
                manifest |= {"name": name, "version": entry["version"]}
                registry.remember(folder / "offline", name, registry.packument(manifest, dist))

    def registry_copies(self, folder: Path, own: Sequence[Package]) -> list[str]:
        archives = {package.name: registry.integrity(package.file.read_bytes()) for package in own}
        return [
            f"{name} {entry.get('version')} in {path}"
            for name, path, entry in _installed(folder)
            if name in archives
            and path.startswith("node_modules/")
            and not entry.get("resolved", "").startswith("file:")
            and entry.get("integrity") not in (None, archives[name])
        ]

    def pins(self, folder: Path) -> list[str]:
        return sorted({f"{name}@{entry['version']}" for name, _, entry in _installed(folder)})

    def _add(self, builder: Builder, specs: Sequence[str], fault: str) -> None:
        builder.run([*_INSTALL, *specs], fault=fault)
        (builder.folder / _INSTALLED).write_bytes(
            builder.outside(f"{APP}/package.json").read_bytes()
        )


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):  # npm says what is wrong with it, where that matters
        return {}


def _needs(file: Path) -> dict[str, str]:
    manifest = _read(file)
    return {name: wanted for kind in NEEDS for name, wanted in (manifest.get(kind) or {}).items()}


def _installed(folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path, entry in _read(folder / "app" / _LOCKS[1]).get("packages", {}).items():
        if "version" in entry:
            yield entry.get("name") or path.rpartition("node_modules/")[2], path, entry
