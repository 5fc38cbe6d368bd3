"""Times the audit of a decor as it is, and with 50,000 more files.

Run it beside a bench.toml, or name a shipped subject: `python benchmarks/audit.py django`.
"""

import json
import resource
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import Decor, build_decor
from decorbench.paths import cache_root, remove, scratch
from decorbench.plan.plan import Plan, RunOptions
from decorbench.progress import Silent
from decorbench.runs.planning import LoadedProject

FILES = 50_000
A_PACKAGE = 100


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(label: str, plan: Plan, decor: Decor) -> None:
    audit_decor(plan, decor).require_sources_unreachable()  # the first also copies the decor
    began, used = time.perf_counter(), cpu_seconds()
    audit_decor(plan, decor)
    wall, cpu = time.perf_counter() - began, cpu_seconds() - used
    files = sum(path.is_file() for path in decor.folder.rglob("*"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{label:28}{files:7,} files {wall:6.2f} s {cpu:6.2f} s of CPU {peak:5.0f} MB")


def fill(folder: Path, *, as_packages: bool) -> None:
    for number in range(FILES):
        package = folder / f"package-{number // A_PACKAGE}"
        if number % A_PACKAGE == 0:
            package.mkdir(parents=True)
            if as_packages:
                (package / "package.json").write_text(json.dumps({"name": package.name}))
        (package / f"{number}.js").write_text(f"exports.n = {number};\n" * (number % 200))


def main() -> None:
    plan = LoadedProject.open(None, RunOptions(subject=next(iter(sys.argv[1:]), None))).plan
    decor = build_decor(plan, Silent())
    measure(plan.subject.name, plan, decor)
    # A file that no package owns is read whole, so the second is the worst case.
    for label, within in (("in third parties' packages", "node_modules"), ("unowned", ".unowned")):
        with scratch() as work:
            grown = replace(decor, folder=work / work.name)
            shutil.copytree(decor.folder, grown.folder, symlinks=True)
            place = grown.folder / decor.ecosystem.dependencies / within
            fill(place, as_packages=within == "node_modules")
            measure(label, plan, grown)
            remove(cache_root() / "copies" / work.name)


if __name__ == "__main__":
    main()
