"""Times the truth check of each shipped subject, or of those named, once its decors are cached."""

import resource
import subprocess
import sys
import time

from decorbench.paths import scratch
from decorbench.plan.project import Project
from decorbench.runs.truth import stored_truth

TARGET_SECONDS = 60


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    for subject in sys.argv[1:] or Project.open(None).subjects():
        with scratch() as runs:
            command = [sys.executable, "-m", "decorbench", "truth", "--subject", subject, "--out"]
            for out in (runs / "cold", runs / "warm"):
                began, cpu = time.perf_counter(), cpu_seconds()
                ran = subprocess.run([*command, out], capture_output=True, text=True)
                assert ran.returncode == 0, ran.stdout + ran.stderr
            seconds, cpu = time.perf_counter() - began, cpu_seconds() - cpu
            result = stored_truth(runs / "warm")
        print(
            f"{subject}: {seconds:.1f} s warm ({cpu:.1f} s of CPU) for {len(result.trials)} trials "
            f"on {' and '.join(result.databases)}; the target is {TARGET_SECONDS} s"
        )


if __name__ == "__main__":
    main()
