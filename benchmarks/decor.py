"""Times a warm decor of a large checkout, and a rebuild after an edit. Takes no arguments."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from decorbench.decor.build import build_decor
from decorbench.paths import scratch
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Project
from decorbench.progress import Silent
from decorbench.runs.planning import make_plan

ASKS = ("names", "types", "nullability", "keys", "indexes")
FILES = 50_000
MANIFESTS = {
    "python": {
        "pyproject.toml": """
            build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}
            project = {name = "acme", version = "1.0", dependencies = ["click", "jinja2"]}
        """
    },
    "node": {
        "package.json": json.dumps(
            {"name": "acme", "version": "1.0.0", "files": ["acme"], "dependencies": {"yargs": "17"}}
        )
    },
}
#: What an author would type, with the checkout in $1.
BARE = {
    "python": f'{sys.executable} -m build -o . "$1" && {sys.executable} -m virtualenv venv '
    "&& venv/bin/pip install *.whl",
    "node": 'npm pack "$1" && echo {} > package.json && npm install --no-audit ./*.tgz',
}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def write_checkout(root: Path, ecosystem: str) -> None:
    (root / "acme").mkdir(parents=True)
    config = f'[subject]\nname = "acme"\necosystem = "{ecosystem}"\nsource = "."\n'
    config += 'generators = [{name = "entity", program = "acme"}]\n'
    for name, text in {**MANIFESTS[ecosystem], "bench.toml": config}.items():
        (root / name).write_text(text)
    (root / "acme/__init__.py").touch()


def build(root: Path) -> None:
    build_decor(make_plan(Project.open(root / "bench.toml"), RunOptions(), ASKS), Silent())


def bare(root: Path, ecosystem: str) -> None:
    with scratch() as folder:
        command = ["bash", "-c", BARE[ecosystem], "-", root]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def after_an_edit(root: Path, ecosystem: str) -> None:
    build(root)
    ours, theirs = [], []
    for number in range(3):
        (root / "acme/__init__.py").write_text(f"# edit {number}\n")
        ours.append(seconds(partial(build, root)))
        theirs.append(seconds(partial(bare, root, ecosystem)))
    ratio = min(ours) / min(theirs)
    print(f"{ecosystem}, after an edit: {min(ours):.1f} s, {ratio:.2f} times bare pack and install")


def warm(root: Path) -> None:
    for number in range(FILES):
        file = root / "docs" / str(number // 100) / f"{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"page {number}\n")
    commit = "git init && git add -A && git -c user.name=a -c user.email=a@a commit -m files"
    subprocess.run(commit, shell=True, cwd=root, check=True, capture_output=True)
    time.sleep(2)  # fresher files are always read again
    build(root)
    print(f"warm, {FILES:,} files: {min(seconds(partial(build, root)) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    with scratch() as work:
        os.environ["BENCH_CACHE"] = str(work / "cache")
        for name in MANIFESTS:
            write_checkout(work / name, name)
            after_an_edit(work / name, name)
        warm(work / "node")
