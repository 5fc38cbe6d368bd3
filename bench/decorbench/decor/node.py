"""Node subjects: npm tarballs, in the app's node_modules."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from decorbench.decor.builder import Builder
from decorbench.decor.ecosystem import (
    ARCHIVES,
    CHECKOUT,
    FETCH_FAULT,
    INSTALL_FAULT,
    PACKAGING_FAULT,
)
from decorbench.sandbox.programs import node
from decorbench.sandbox.walls import APP, ROOT, Walls, same_place

_EMPTY_APP = {"name": "app", "version": "1.0.0", "private": True}


class Node:
    suffix = ".tgz"
    dependencies = "app/node_modules"

    def runtime(self) -> str:
        version = subprocess.run([node(), "--version"], capture_output=True, text=True).stdout
        return f"Node.js {version.strip().removeprefix('v')}"

    def walls(self) -> Walls:
        prefix = node().parents[1]
        # A prefix such as ~/.local holds much else; these three folders are all that Node needs.
        parts = (node().parent, prefix / "lib", prefix / "include")
        return Walls(
            mounts=tuple(same_place(part) for part in parts if part.is_dir()),
            env={
                "npm_config_offline": "true",
                "npm_config_audit": "false",
                "npm_config_fund": "false",
                "npm_config_update_notifier": "false",
                "npm_config_progress": "false",
            },
            path=(f"{APP}/node_modules/.bin", str(node().parent)),
        )

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        pack = ["npm", "pack", "--loglevel=warn", "--pack-destination", ARCHIVES, *packages]
        builder.run(pack, fault=FETCH_FAULT, cwd=ROOT)

    def pack(self, builder: Builder) -> None:
        builder.run("npm install", fault=PACKAGING_FAULT, cwd=CHECKOUT)
        builder.run(f"npm pack --pack-destination {ARCHIVES}", fault=PACKAGING_FAULT, cwd=CHECKOUT)

    def install(self, builder: Builder, packages: Sequence[str]) -> None:
        (builder.folder / "app/package.json").write_text(json.dumps(_EMPTY_APP, indent=2) + "\n")
        builder.run(["npm", "install", "--save-exact", *packages], fault=INSTALL_FAULT)

    def pins(self, folder: Path) -> list[str]:
        lock = folder / self.dependencies / ".package-lock.json"
        packages = json.loads(lock.read_bytes())["packages"] if lock.exists() else {}
        return sorted(
            {
                f"{path.rpartition('node_modules/')[2]}@{package['version']}"
                for path, package in packages.items()
                if "version" in package
            }
        )
