"""Sends the inspector into a fresh copy of the decor, and weighs what it found."""

import json
import secrets
import shlex
import tarfile
import zipfile
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from decorbench.decor.audit import inspector
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import RefusalError
from decorbench.globs import matcher
from decorbench.plan.plan import Plan
from decorbench.sandbox.box import open_sandbox
from decorbench.sandbox.programs import PYTHON, PYTHON_PREFIX
from decorbench.sandbox.walls import APP


@dataclass(frozen=True)
class Leak:
    kind: str
    path: str
    detail: str


@dataclass(frozen=True)
class Waiver:
    glob: str
    files: int


@dataclass(frozen=True)
class Audit:
    leaks: tuple[Leak, ...]
    #: Source files that the archives ship to every user: a wheel's .py, and all that is waived.
    shipped_sources: int
    waivers: tuple[Waiver, ...]

    def require_sources_unreachable(self) -> None:
        if self.leaks:
            lines = "\n".join(f"  {leak.path}   ({leak.detail})" for leak in self.leaks)
            raise RefusalError(
                f"the framework's sources are reachable, so no trial was started.\n{lines}\n"
                "Install from archives, or waive what your users really get with allow_sources."
            )


def audit_decor(plan: Plan, decor: Decor) -> Audit:
    with fresh_copy(decor) as copy:
        found = _inspect(plan, copy)
    waived: set[Leak] = set()
    waivers = []
    for glob in plan.subject.allow_sources:
        matches = matcher([glob])
        files = {f for f in found if f.kind == "shipped" and any(map(matches, _spellings(f.path)))}
        waivers.append(Waiver(glob, len(files)))
        waived |= files
    in_wheels = sum(map(_python_files, (decor.folder / "archives").glob("*.whl")))
    leaks = tuple(leak for leak in found if leak not in waived)
    return Audit(leaks, in_wheels + len(waived), tuple(waivers))


def _inspect(plan: Plan, copy: Copy) -> list[Leak]:
    canary = f"canary-{secrets.token_hex(8)}"
    (copy.app / canary).symlink_to(plan.checkouts[0])
    walls = copy.walls
    orders = inspector.Orders(
        roots=[mount.inside for mount in walls.mounts if mount.writable],
        checkouts=[str(path) for path in plan.checkouts],
        runtimes=[str(PYTHON_PREFIX), *(m.inside for m in walls.mounts)],
        landmarks=[
            str(file)
            for checkout in plan.checkouts
            for file in islice((p for p in checkout.iterdir() if p.is_file()), 3)
        ],
        packages=[_npm_name(file) for file in (copy.decor.folder / "archives").glob("*.tgz")],
    )
    with open_sandbox(walls) as sandbox:
        script = sandbox.provide("inspector.py", Path(inspector.__file__).read_bytes())
        given = sandbox.provide("orders.json", json.dumps(asdict(orders)))
        command = shlex.join([str(PYTHON), "-I", "-S", script, given])
        result = sandbox.run(command, seconds=300, keep=2**27)
    if not result.ok:
        raise RefusalError(
            f"the audit could not look, so no trial was started. It {result.describe()}"
        )
    found = [
        Leak(kind, path.removeprefix(f"{APP}/"), detail)
        for kind, path, detail in sorted(json.loads(result.output))
    ]
    if not any(canary in leak.path for leak in found):
        raise RefusalError("the audit missed its own canary, so it proves nothing.")
    return [leak for leak in found if canary not in leak.path]


def _spellings(path: str) -> tuple[str, ...]:
    """A waiver may name a file from the app's root, from node_modules or from its package."""
    in_modules = path.rpartition("node_modules/")[2]
    return path, in_modules, in_modules.split("/", 2 if in_modules.startswith("@") else 1)[-1]


def _python_files(wheel: Path) -> int:
    with zipfile.ZipFile(wheel) as archive:
        return sum(name.endswith(".py") for name in archive.namelist())


def _npm_name(tarball: Path) -> str:
    with tarfile.open(tarball) as archive:
        member = next(m for m in archive if m.name.partition("/")[2] == "package.json")
        manifest = archive.extractfile(member)
        assert manifest
        return str(json.load(manifest)["name"])
