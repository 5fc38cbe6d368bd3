"""Python subjects: wheels, in a virtual environment beside the app."""

import platform
import sys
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
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.walls import ROOT, Walls

# Not inside the app, since many scaffolders insist on an empty folder.
VENV = f"{ROOT}/venv"
_PIP = (f"{VENV}/bin/python", "-m", "pip")


class Python:
    suffix = ".whl"
    dependencies = "venv"

    def runtime(self) -> str:
        return f"Python {platform.python_version()}"

    def walls(self) -> Walls:
        offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ARCHIVES}
        return Walls(env={"VIRTUAL_ENV": VENV, **offline}, path=(f"{VENV}/bin",))

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        self._create_environment(builder)
        wheel = [*_PIP, "wheel", "--no-deps", "--wheel-dir", ARCHIVES, *packages]
        builder.run(wheel, fault=FETCH_FAULT, cwd=ROOT)

    def pack(self, builder: Builder) -> None:
        # The wheel is built from the source distribution, as in a release.
        build = [sys.executable, "-m", "build", "--outdir", ARCHIVES, CHECKOUT]
        builder.run(build, fault=PACKAGING_FAULT, cwd=ROOT)

    def install(self, builder: Builder, packages: Sequence[str]) -> None:
        self._create_environment(builder)
        builder.run([*_PIP, "install", "--no-compile", *packages], fault=INSTALL_FAULT)
        # Under SOURCE_DATE_EPOCH pip would write bytecode that is checked by hash, slowly.
        compile_all = f"python -m compileall -qq -j0 --invalidation-mode timestamp {VENV}/lib"
        builder.run(f"{compile_all} || true", fault=INSTALL_FAULT)

    def pins(self, folder: Path) -> list[str]:
        records = folder.glob("venv/lib/*/site-packages/*.dist-info")
        return sorted("==".join(record.stem.rsplit("-", 1)) for record in records)

    def _create_environment(self, builder: Builder) -> None:
        create = [sys.executable, "-m", "virtualenv", "--no-periodic-update", "-p", str(PYTHON)]
        builder.run([*create, VENV], fault=INSTALL_FAULT, cwd=ROOT)
