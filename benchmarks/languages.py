"""Times a warm custom decor, and a trial's MariaDB.

python benchmarks/languages.py
"""

import time
from collections.abc import Callable
from statistics import median

from decorbench.databases.registry import new_database
from decorbench.decor.build import build_decor
from decorbench.decor.copies import fresh_copy
from decorbench.paths import scratch
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Project
from decorbench.progress import Silent
from decorbench.runs.planning import make_plan
from decorbench.sandbox.spec import SandboxSpec

ASKS = ("names", "types", "nullability", "keys", "indexes")
FILES = 2000
CONFIG = """\
[subject]
name = "custom-benchmark"
ecosystem = "custom"
source = "."
pack = ["chmod +x bin/gen", "tar -czf $ARCHIVES/gen.tar.gz bin lib"]
install = ["tar -xzf $ARCHIVES/gen.tar.gz -C $PREFIX"]
materialise = ["true"]
generators = [{ name = "file", program = "gen" }]
"""


def warm_seconds(step: Callable[[], float]) -> float:
    """`step` returns the moment at which it was ready."""
    step()
    return median(-time.perf_counter() + step() for _ in range(5))


def mariadb() -> float:
    with new_database("mysql") as files, files.open(SandboxSpec()):
        return time.perf_counter()


with scratch() as root:
    files = {f"lib/{number}.pl": f"sub step{number} {{}}\n" for number in range(FILES)}
    for name, text in {**files, "bin/gen": "#!/bin/sh\n", "bench.toml": CONFIG}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)

    def decor() -> float:
        plan = make_plan(Project.open(root / "bench.toml"), RunOptions(), ASKS)
        with fresh_copy(build_decor(plan, Silent())):
            return time.perf_counter()

    print(f"A warm custom decor of {FILES} files: {warm_seconds(decor):.2f} s (target: 1 s)")
print(f"A trial's MariaDB: {warm_seconds(mariadb):.2f} s (target: 1.5 s)")
