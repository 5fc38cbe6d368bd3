"""Builds the app that every trial starts from, once, and caches it by content."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from decorbench import __version__, records
from decorbench.decor.archives import Archive, obtain_archives
from decorbench.decor.builder import Builder
from decorbench.decor.checkout import CheckoutState, checkout_state
from decorbench.decor.ecosystem import ARCHIVES, Ecosystem
from decorbench.decor.node import Node
from decorbench.decor.python import Python
from decorbench.places import cached
from decorbench.plan.plan import Plan
from decorbench.progress import Progress
from decorbench.sandbox.box import open_sandbox
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.walls import APP, Mount, Walls

ECOSYSTEMS: dict[str, Ecosystem] = {"python": Python(), "node": Node()}
SCAFFOLD_FAULT = "the scaffold failed. This is a fault in the subject's packaging, not a result."


@dataclass(frozen=True)
class Manifest:
    archives: tuple[Archive, ...]
    pins: tuple[str, ...]
    runtime: str
    version: int = 1


@dataclass(frozen=True)
class Decor:
    """A built decor. Its folder holds archives/, app/ and any environment, and is never written."""

    folder: Path
    manifest: Manifest
    ecosystem: Ecosystem
    #: All that a trial sees but its own copy of the app.
    walls: Walls
    checkout: CheckoutState | None


def build_decor(plan: Plan, progress: Progress) -> Decor:
    with open_sandbox(Walls()):  # with no sandbox, refuse before anything is downloaded
        pass
    subject, ecosystem = plan.subject, ECOSYSTEMS[plan.subject.ecosystem]
    files = obtain_archives(plan, ecosystem, progress)
    archives = tuple(Archive(file.name, records.file_digest(file)) for file in files)
    environment = subject.environment(plan.database)
    walls, runtime = ecosystem.walls(), ecosystem.runtime()

    def build(folder: Path) -> None:
        builder = Builder(folder, environment, walls.path)
        for name in ("app", "archives", "database"):
            (folder / name).mkdir()
        for file in files:
            shutil.copy(file, folder / "archives")
        with progress.task(f"Installing {subject.name}", None):
            own = [f"{ARCHIVES}/{archive.file}" for archive in archives]
            ecosystem.install(builder, [*own, *subject.requires])
        with progress.task("Scaffolding the app", None):
            for command in subject.scaffold:
                builder.run(command, fault=SCAFFOLD_FAULT)
        manifest = Manifest(archives, tuple(ecosystem.pins(folder)), runtime)
        records.save(folder / "manifest.json", manifest)

    recipe = (archives, subject.requires, subject.scaffold, environment)
    key = records.digest(__version__, runtime, str(PYTHON), recipe)
    folder = cached("decors", key[:24], build)
    hidden = (*plan.checkouts, *plan.secrets)
    own = Walls((Mount(folder / "archives", ARCHIVES),), cwd=APP, hidden=hidden)
    manifest = records.load(folder / "manifest.json", Manifest)
    checkout = checkout_state(plan.source) if plan.source else None
    return Decor(
        folder, manifest, ecosystem, own.plus(walls).plus(Walls(env=environment)), checkout
    )
