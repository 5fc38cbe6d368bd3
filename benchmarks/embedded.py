"""Times the default trial of the embedded model, for each `bench` program that is named.

    python benchmarks/embedded.py TRIALS SEED BENCH [BENCH ...]

With CXX=none no kernels are compiled, so the model runs as on a processor with AVX2 alone.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from decorbench.paths import scratch


def measure(bench: str, trials: str, seed: str, folder: Path) -> None:
    def run(name: str, *args: str) -> float:
        began = time.perf_counter()
        subprocess.run(
            [bench, "run", "--out", folder / name, *args], capture_output=True, check=True
        )
        return time.perf_counter() - began

    run("warm", "--seed", "0")  # fills the cache, and is not timed
    seconds = run("timed", "--trials", trials, "--seed", seed)
    report = json.loads((folder / "timed/report.json").read_text())
    facts = sorted(trial["from_generators"]["facts"] for trial in report["trials"])
    steps = [trial["checked_steps"] for trial in report["trials"]]
    print(f"{bench}: {trials} trials in {seconds:.0f} s")
    print(f"  facts from the generators: {facts}, with a median of {statistics.median(facts):g}")
    print(f"  steps: { {key: sum(each[key] for each in steps) for key in steps[0]} }")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"  the largest process so far: {peak / 1e6:.1f} GB")


if __name__ == "__main__":
    trials, seed, *programs = sys.argv[1:]
    for program in programs:
        with scratch() as work:
            measure(program, trials, seed, work)
