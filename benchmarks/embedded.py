"""Times default trials of the embedded model with each `bench` that is named, on the same seeds.

Run it twice, or after any run with each program, so that the cache is warm. With CXX=none no
kernels are compiled, and the model runs as on a processor with AVX2 alone.
"""

import argparse
import json
import resource
import subprocess
import time
from pathlib import Path
from statistics import median


def measure(bench: str, trials: str, seed: str, out: Path) -> None:
    command = [bench, "run", "--trials", trials, "--seed", seed, "--out", str(out)]
    began = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    print(f"{bench}: {trials} trials in {time.perf_counter() - began:.0f} s")
    ran = json.loads((out / "report.json").read_text())["trials"]
    seconds = [round(trial["seconds"]) for trial in ran]
    print(f"  seconds: {seconds}, with a median of {median(seconds):g}")
    print(f"  facts from the generators: {[trial['from_generators']['facts'] for trial in ran]}")
    print(f"  tables at the right name: {[trial['right_name']['tables'] for trial in ran]}")
    kept = sum(trial["checked_steps"]["rewrites_kept"] for trial in ran)
    asked = sum(trial["edit_use"]["attempts"] for trial in ran)
    print(f"  rewrites kept: {kept} of {asked}")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"  the largest process so far: {peak / 1e6:.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="BENCH")
    parser.add_argument("--trials", default="10")
    parser.add_argument("--seed", default="2001")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the runs")
    asked = parser.parse_args()
    for number, program in enumerate(asked.programs, 1):
        measure(program, asked.trials, asked.seed, asked.out / str(number))
