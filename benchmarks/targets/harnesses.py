"""The three harnesses, each set to run trials against the mock."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from meter import Command

from decorbench.paths import SHIPPED, cache_root
from decorbench.records import digest

BENCH = Path(sys.executable).with_name("bench")
INSPECT = ("inspect-ai==0.3.298", "openai")
MINI = ("mini-swe-agent==2.4.6",)

_INSPECT_TASK = """\
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.tool import bash

@task
def trivial():
    samples = [Sample("Run the commands.", target="done") for _ in range({trials})]
    return Task(samples, solver=react(tools=[bash()]), scorer=includes(), sandbox="local")
"""
_runs: Iterator[int] = count()


def minimal_subject(folder: Path) -> Path:
    """The tests' own small Python framework, as a checkout, on SQLite, with its decor built."""
    checkout = shutil.copytree(SHIPPED / "tests/subjects/acme", folder / "acme")
    config = checkout / "bench.toml"
    config.write_text(re.sub(r"(?m)^archives = .*", 'source = "."', config.read_text()))
    subprocess.run([BENCH, "audit"], cwd=checkout, check=True, capture_output=True)
    return checkout


def new_run(folder: Path) -> Path:
    return folder.parent / f"run-{next(_runs)}"


def bench(checkout: Path, url: str, trials: int) -> Command:
    flags = ("--model", "openai:m", "--trials", trials, "--jobs", 2, "--out", new_run(checkout))
    env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"}
    return Command((BENCH, "run", *flags), checkout, env)


def inspect(folder: Path, url: str, trials: int) -> Command:
    (folder / "trivial.py").write_text(_INSPECT_TASK.format(trials=trials))
    flags = ("--model", "openai-api/mock/m", "--display", "none")
    env = {"MOCK_BASE_URL": url, "MOCK_API_KEY": "dummy"}
    return Command((*_program(INSPECT, "inspect"), "eval", "trivial.py", *flags), folder, env)


def mini(folder: Path, url: str, trials: int) -> Command:
    """It has no runner for plain tasks, so each trial is a process, two at a time."""
    one = (*_program(MINI, "mini"), "-y", "--exit-immediately", "-m", "openai/m", "-t", "Run them.")
    (folder / "trials").write_text("".join(f"mini-{n}.json\n" for n in range(trials)))
    env = {
        "OPENAI_BASE_URL": url,
        "OPENAI_API_KEY": "dummy",
        "MSWEA_CONFIGURED": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    return Command(("xargs", "-a", "trials", "-P2", "-n1", *one, "-o"), folder, env)


def _program(requirements: tuple[str, ...], name: str) -> tuple[Path, Path]:
    def install(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [folder / "bin/python", "-m", "pip", "install", *requirements]
        subprocess.run(pip, check=True, capture_output=True)

    # The peers write in their own folders, which the cache's seal would take for damage.
    folder = cache_root() / "agents" / f"peer-{digest(requirements)[:16]}"
    if not (folder / "bin" / name).exists():
        install(folder)
    return folder / "bin/python", folder / "bin" / name
