"""Python subjects: wheels, in a virtual environment beside the app."""

import os
import platform
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import canonicalize_name

from decorbench.ecosystems.base import (
    ARCHIVES,
    FETCH_FAULT,
    INSTALL_FAULT,
    PACKAGING_FAULT,
    Declared,
)
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.packages import Package, member
from decorbench.errors import DecorError
from decorbench.paths import remove
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import CONTROL
from decorbench.sandbox.spec import ROOT, SandboxSpec

# Not inside the app, since many scaffolders insist on an empty folder.
VENV = f"{ROOT}/venv"
_PIP = (f"{VENV}/bin/python", "-m", "pip")
_RECORDS = "venv/lib/*/site-packages/*.dist-info"
# Runs the ledger's hook in a trial that has one. Unlike PYTHONPATH, no agent unsets it by accident.
_HOOK = (
    f'import os; os.path.exists(hook := "{CONTROL}/python_hook.py") '
    'and exec(open(hook).read(), {"__name__": "hook"})\n'
)


class Python:
    suffix = ".whl"
    suffixes: tuple[str, ...] = (".whl", ".tar.gz")
    dependencies = "venv"

    def runtime(self) -> str:
        return f"Python {platform.python_version()}"

    def sandbox_spec(self) -> SandboxSpec:
        offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ARCHIVES}
        return SandboxSpec(env={"VIRTUAL_ENV": VENV, **offline}, path=(f"{VENV}/bin",))

    def is_pinned(self, package: str) -> bool:
        return bool(re.search(r"==[^*]+$", package))

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        self._create_environment(builder)
        wheel = [*_PIP, "wheel", "--no-deps", "--wheel-dir", ARCHIVES, *packages]
        if all(package.startswith("/") for package in packages):
            # pip remembers the wheel that it built for a path, whatever the file holds by now.
            builder.run([*wheel, "--no-cache-dir"], fault=PACKAGING_FAULT, cwd=ROOT)
        else:
            builder.run(wheel, fault=FETCH_FAULT, cwd=ROOT)

    def pack(self, builder: Builder, checkout: str) -> None:
        # The wheel is built from the source distribution, as in a release.
        build = [sys.executable, "-m", "build", "--outdir", ARCHIVES, checkout]
        builder.run(build, fault=PACKAGING_FAULT, cwd=ROOT)

    def equip(self, builder: Builder, checkout: str, commands: Sequence[str]) -> Builder:
        """An environment of its own, which `pip install` may change, and which has `build`."""
        self._create_environment(builder)
        build = find_spec("build")
        assert build and build.origin
        [site_packages] = builder.folder.glob("venv/lib/python*/site-packages")
        (site_packages / "bench.pth").write_text(f"{Path(build.origin).parents[1]}\n")
        return builder.plus({"VIRTUAL_ENV": VENV}, [f"{VENV}/bin"])

    def released(self, packages: Sequence[Package]) -> Sequence[Package]:
        return packages

    def install(self, builder: Builder, declared: Declared) -> None:
        self._create_environment(builder)
        builder.run([*_PIP, "install", "--no-compile", *declared.specs], fault=INSTALL_FAULT)
        [site_packages] = builder.folder.glob("venv/lib/python*/site-packages")
        (site_packages / "ledger-hook.pth").write_text(_HOOK)
        # Under SOURCE_DATE_EPOCH pip would write bytecode that is checked by hash, slowly.
        compile_all = f"python -m compileall -qq -j0 --invalidation-mode timestamp {VENV}/lib"
        builder.run(f"{compile_all} || true", fault=INSTALL_FAULT)

    def link(self, builder: Builder, declared: Declared, checkout: str) -> None:
        projects = dict(_projects(builder.outside(checkout)))
        if len(declared.own) == 1:  # a setup.py does not tell its name
            projects.setdefault(declared.own[0].name, Path())
        if unknown := [package.name for package in declared.own if package.name not in projects]:
            raise DecorError(
                f"cannot link {', '.join(unknown)}: no pyproject.toml in {checkout} has that name."
            )
        editable = [f"--editable={checkout / projects[package.name]}" for package in declared.own]
        builder.run([*_PIP, "install", "--no-deps", *editable], fault=INSTALL_FAULT)

    @contextmanager
    def scaffolding(self, builder: Builder, declared: Declared) -> Iterator[Builder]:
        # The constraint rules out other versions. At the same one, the higher build number wins.
        offered, inside = builder.folder / "offered", f"{ROOT}/offered"
        offered.mkdir()
        for package in declared.packages:
            parts = package.file.name.split("-")
            (offered / "-".join((*parts[:2], "9" * 15, *parts[-3:]))).hardlink_to(package.file)
        pins = "".join(f"{package.name}=={package.version}\n" for package in declared.packages)
        (offered / "pins.txt").write_text(pins)
        yield builder.plus(
            {
                "VIRTUAL_ENV": VENV,
                "PIP_FIND_LINKS": f"{inside} {os.environ.get('PIP_FIND_LINKS', '')}",
                "PIP_CONSTRAINT": f"{inside}/pins.txt {os.environ.get('PIP_CONSTRAINT', '')}",
                "UV_FIND_LINKS": inside,
                "UV_CONSTRAINT": f"{inside}/pins.txt",
            }
        )
        remove(offered)

    def vacate(self, builder: Builder) -> bool:
        return False

    def complete(self, builder: Builder) -> None:
        """The environment is not in the app, so a scaffold drops nothing from it."""

    def prepare_offline(self, folder: Path, declared: Declared) -> None:
        """Every declared package is still installed, which is all that pip needs offline."""

    def registry_copies(self, folder: Path, own: Sequence[Package]) -> list[str]:
        wheels = {package.name: package.file for package in own}
        found = []
        for record in (*folder.glob(_RECORDS), *folder.glob("app/*/lib/*/site-packages/*-info")):
            name, _, version = record.stem.rpartition("-")
            wheel = wheels.get(canonicalize_name(name))
            # What was installed by its path has a direct_url.json, and is the audit's to judge.
            if wheel and (record / "RECORD").exists() and not (record / "direct_url.json").exists():
                packed = _hashes(member(wheel, r"[^/]+\.dist-info/RECORD"))
                if not packed <= _hashes((record / "RECORD").read_bytes()):
                    found.append(f"{name} {version} in {record.parent.relative_to(folder)}")
        return found

    def pins(self, folder: Path) -> list[str]:
        return sorted("==".join(record.stem.rsplit("-", 1)) for record in folder.glob(_RECORDS))

    def _create_environment(self, builder: Builder) -> None:
        create = [sys.executable, "-m", "virtualenv", "--no-periodic-update", "-p", str(PYTHON)]
        builder.run([*create, VENV], fault=INSTALL_FAULT, cwd=ROOT)


def extras_of(packages: Sequence[str]) -> dict[str, str]:
    """A wheel is downloaded without its extras, so its installation asks for them again."""
    found = (re.match(r"\s*([\w.-]+)\s*(\[[^]]*\])", package) for package in packages)
    return {canonicalize_name(match[1]): match[2] for match in found if match}


def _hashes(record: bytes) -> set[bytes]:
    """Scripts are left out, since installing rewrites their first line."""
    lines = (line for line in record.splitlines() if b".data/scripts/" not in line)
    return {found for line in lines for found in re.findall(rb",sha256=([\w-]+)", line)}


def _projects(checkout: Path) -> Iterator[tuple[str, Path]]:
    """Each project's name and folder, the shallowest last."""
    for file in sorted(checkout.rglob("pyproject.toml"), key=lambda file: -len(file.parts)):
        with suppress(ValueError, KeyError):  # a template, or settings alone
            settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            name = (settings.get("project") or settings["tool"]["poetry"])["name"]
            yield canonicalize_name(name), file.parent.relative_to(checkout)
