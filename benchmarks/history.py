"""Times the steps of the shipped history on one subject, and a resume of that run.

The cached steps and starting apps are deleted first, so that making them is timed too.
"""

import argparse
import shutil
from pathlib import Path

from run import bench

from decorbench.paths import SHIPPED, cache_root, remove, scratch

steps = sorted((SHIPPED / "tasks/litellm/history").glob("*.sql"))
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("subject", nargs="?", default="alembic")
parser.add_argument("--first", type=int, default=1)
parser.add_argument("--last", type=int, default=len(steps) - 1)
parser.add_argument("--out", type=Path)
asked = parser.parse_args()
chosen = steps[asked.first : asked.last + 1]

with scratch() as folder:
    (history := folder / "history").mkdir()
    (history / steps[0].name).write_text("".join(s.read_text() for s in steps[: asked.first]))
    for step in chosen:
        shutil.copy(step, history)
    bench("audit", "--subject", asked.subject)  # builds the decor, which is not timed
    for kind in ("steps", "starts"):
        remove(cache_root() / kind)
    command = ("changes", history, "--dialect", "postgres", "--run", "--subject", asked.subject)
    command += ("--out", asked.out or folder / "run")
    seconds, own, child = bench(*command)
    print(f"{len(chosen)} steps: {seconds:.0f} s, {seconds / len(chosen):.1f} s each (target: 5 s)")
    print(f"Memory: {own:.0f} MB, and {child:.0f} MB in its largest process", flush=True)
    print(f"Resuming the finished run: {bench(*command, '--resume')[0]:.1f} s")
