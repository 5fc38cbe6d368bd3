"""Times every step of the shipped history on one subject, and a resume of that run.

python benchmarks/history.py [SUBJECT [OUT]]

The cached steps and starting apps are deleted first, so that making them is timed too.
"""

import json
import sys
from pathlib import Path

from run import bench

from decorbench.paths import SHIPPED, cache_root, remove, scratch

subject = sys.argv[1] if sys.argv[1:] else "alembic"
with scratch() as folder:
    bench("audit", "--subject", subject)  # builds the decor, which is not timed
    for kind in ("steps", "starts"):
        remove(cache_root() / kind)
    out = Path(sys.argv[2]) if sys.argv[2:] else folder / "run"
    history = SHIPPED / "tasks/litellm/history"
    flags = ("changes", history, "--dialect", "postgres", "--run", "--subject", subject)
    seconds, own, child = bench(*flags, "--out", out)
    steps = len(json.loads((out / "report.json").read_text())["trials"])
    print(f"{subject}, {steps} steps: {seconds / steps:.1f} s a step (target: 5 s)")
    print(f"Memory: {own:.0f} MB, and {child:.0f} MB in its largest process", flush=True)
    print(f"Resuming the finished run: {bench(*flags, '--out', out, '--resume')[0]:.1f} s")
