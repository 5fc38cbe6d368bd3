"""Times a run after an edit to a leaf of a workspace of 10 packages, against a cold run."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from decorbench.paths import scratch

LEAVES = [f"leaf{number}" for number in range(9)]
CONFIG = """\
run = {{tasks = ["one"], database = "sqlite"}}
[subject]
name = "acme"
ecosystem = "{ecosystem}"
source = "."
materialise = [{materialise}]
generators = [{{name = "table", program = "acme", args = ["table"]}}]
"""
MATERIALISE = json.dumps("""touch up.sql && python3 -c 'import sqlite3, sys
sqlite3.connect(sys.argv[1][10:]).executescript(sys.stdin.read())' "$DATABASE_URL" <up.sql""")
TASK = {
    "tasks/one/task.toml": 'kind = "schema"\nschema = "a.sql"\ndialect = "sqlite"\n'
    'asks = ["names"]',
    "tasks/one/a.sql": "CREATE TABLE one (id INTEGER);",
    "agent.sh": "acme table one",
}
SQL = "CREATE TABLE %s (id INTEGER);"


def python_workspace() -> tuple[dict[str, str], str]:
    """A uv workspace that Hatch builds. Return its files, and the one to edit."""
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n'}
    for name in ("acme", *LEAVES):
        more = 'scripts.acme = "acme:main"' if name == "acme" else 'dependencies = ["acme"]'
        files[f"packages/{name}/pyproject.toml"] = (
            'build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}\n'
            f'[project]\nname = "{name}"\nversion = "1.0"\n{more}\n'
        )
        files[f"packages/{name}/{name}/__init__.py"] = (
            f'import sys\ndef main():\n    open("up.sql", "w").write("{SQL}" % sys.argv[2])\n'
        )
    return files, "packages/leaf0/leaf0/__init__.py"


def node_workspace() -> tuple[dict[str, str], str]:
    """An npm workspace that tsc builds."""
    root = {
        "private": True,
        "workspaces": ["packages/*"],
        "scripts": {"build": "npm run build --workspaces"},
        "devDependencies": {"typescript": "5.9"},
    }
    files = {"package.json": json.dumps(root)}
    for name in ("acme", *LEAVES):
        more = {"bin": {"acme": "dist/index.js"}} if name == "acme" else {}
        manifest = {
            "name": f"@acme/{name}",
            "version": "1.0.0",
            "files": ["dist"],
            "scripts": {"build": "tsc index.ts --outDir dist"},
        }
        needs = more or {"dependencies": {"@acme/acme": "1.0.0"}}
        files[f"packages/{name}/package.json"] = json.dumps(manifest | needs)
        files[f"packages/{name}/index.ts"] = (
            "#!/usr/bin/env node\ndeclare const require: any, process: any;\n"
            f'require("fs").writeFileSync("up.sql", "{SQL}".replace("%s", process.argv[3]));\n'
        )
    return files, "packages/leaf0/index.ts"


def timed_run(root: Path, cache: Path) -> float:
    command = [sys.executable, "-m", "decorbench", "run", "--agent", "script:agent.sh"]
    started = time.perf_counter()
    ran = subprocess.run(
        command, cwd=root, env=os.environ | {"BENCH_CACHE": str(cache)}, capture_output=True
    )
    assert ran.returncode == 0 and b"1 finished" in ran.stdout, ran.stdout + ran.stderr
    return time.perf_counter() - started


def measure(ecosystem: str, files: dict[str, str], leaf: str) -> None:
    with scratch() as work:
        root = work / "checkout"
        config = CONFIG.format(ecosystem=ecosystem, materialise=MATERIALISE)
        for name, text in (files | TASK | {"bench.toml": config}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        # The first run fills the package manager's own cache, which a cold run of the bench has.
        timed_run(root, work / "first")
        cold, edited = timed_run(root, work / "cache"), []
        for number in range(3):
            (root / leaf).write_text(f"{files[leaf]}'edit {number}'\n")
            edited.append(timed_run(root, work / "cache"))
    after = median(edited)
    print(f"{ecosystem}: cold {cold:.1f} s, after an edit {after:.1f} s, {after / cold:.2f} of it")


if __name__ == "__main__":
    measure("python", *python_workspace())
    measure("node", *node_workspace())
