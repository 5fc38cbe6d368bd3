"""Installs an agent CLI once, in a folder of its own that trials can only read."""

import sys
from dataclasses import dataclass
from pathlib import Path

from decorbench.agents.cli.recipe import Recipe
from decorbench.ecosystems.builder import SECONDS, Builder
from decorbench.ecosystems.node.ecosystem import Node
from decorbench.ecosystems.python.ecosystem import Python
from decorbench.errors import DecorError
from decorbench.paths import cached
from decorbench.progress import Progress
from decorbench.records import digest
from decorbench.sandbox.programs import PYTHON, node
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import AGENT, ROOT, Mount, SandboxSpec


@dataclass(frozen=True)
class Installed:
    #: They add nothing to PATH, where the CLI's Node or Python would shadow the app's.
    sandbox_spec: SandboxSpec
    #: The words that start it in a sandbox.
    launcher: tuple[str, ...]


def install(recipe: Recipe, progress: Progress) -> Installed:
    def build(folder: Path) -> None:
        with progress.task(f"Installing {recipe.package}", None):
            _download(recipe, Builder(folder))
            if recipe.setup:
                _set_up(recipe, folder)
            _launcher(recipe, folder)

    runtime = Node().runtime() if recipe.ecosystem == "node" else (Python().runtime(), str(PYTHON))
    folder = cached("agents", digest(recipe.package, recipe.setup, runtime)[:16], build)
    runtime_mounts = Node().sandbox_spec().mounts if recipe.ecosystem == "node" else ()
    mounts = (*runtime_mounts, Mount(folder / "agent", AGENT))
    return Installed(SandboxSpec(mounts), _launcher(recipe, folder))


def _download(recipe: Recipe, builder: Builder) -> None:
    fault = f"{recipe.package} could not be installed."
    if recipe.ecosystem == "node":
        # Install scripts may start the CLI, and a builder is no sandbox. `setup` runs them.
        commands = [["npm", "install", "--ignore-scripts", "--prefix", AGENT, recipe.package]]
    else:
        commands = [
            [sys.executable, "-m", "virtualenv", "--no-periodic-update", "-p", str(PYTHON), AGENT],
            [f"{AGENT}/bin/python", "-m", "pip", "install", "--no-compile", recipe.package],
        ]
    for command in commands:
        builder.run(command, fault=fault, cwd=ROOT)


def _set_up(recipe: Recipe, folder: Path) -> None:
    runtime = (
        Node().sandbox_spec() if recipe.ecosystem == "node" else SandboxSpec(path=(f"{AGENT}/bin",))
    )
    sandbox_spec = SandboxSpec((Mount(folder / "agent", AGENT, writable=True),), cwd=AGENT).plus(
        runtime
    )
    with open_sandbox(sandbox_spec) as sandbox:
        result = sandbox.run(f"set -e\n{recipe.setup}", seconds=SECONDS)
    if not result.ok:
        raise DecorError(f"the setup of {recipe.package} {result.describe()}")


def _launcher(recipe: Recipe, folder: Path) -> tuple[str, ...]:
    programs = "node_modules/.bin" if recipe.ecosystem == "node" else "bin"
    file, inside = (f"{root}/{programs}/{recipe.program}" for root in (folder / "agent", AGENT))
    if not Path(file).is_file():
        raise DecorError(f'{recipe.package} has no program "{recipe.program}". Correct the recipe.')
    with Path(file).open("rb") as program:
        first_line = program.readline(200)
    if first_line.startswith(b"#!") and b"node" in first_line:
        return str(node()), inside
    if first_line.startswith(b"#!") and b"python" in first_line:
        return f"{AGENT}/bin/python", "-I", inside  # the app's PYTHONPATH is not the CLI's
    return (inside,)
