"""Times exploring each subject that is named. `schemas` times the explorer on two sizes of task."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from decorbench.paths import SHIPPED, cache_root, remove, scratch


def seconds_of(*args: object, cwd: Path | None = None) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "decorbench", *map(str, args)]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return time.perf_counter() - began


def time_subject(subject: str, work: Path) -> None:
    seconds_of("audit", "--subject", subject)  # builds the decor, which is not timed
    cold, warm = (
        seconds_of("explore", "--subject", subject, "--out", work / f"{subject}-{n}") for n in "ab"
    )
    print(f"{subject}: {cold:.1f} s, and {warm:.1f} s from the cache")


def time_schemas(work: Path) -> None:
    project = shutil.copytree(SHIPPED / "examples/slate", work / "slate")
    seconds_of("explore", "--out", work / "explored", cwd=project)
    for count in (100, 400):
        columns = "id INTEGER NOT NULL PRIMARY KEY, title TEXT NOT NULL, year INTEGER"
        tables = (f"CREATE TABLE shelf_{number} ({columns});\n" for number in range(count))
        (project / "tasks/library/schema.sql").write_text("".join(tables))
        seconds = seconds_of("run", "--agent", "explorer", "--out", work / str(count), cwd=project)
        print(f"--agent explorer on {count} tables: {seconds:.1f} s")


if __name__ == "__main__":
    remove(cache_root() / "explorations")
    with scratch() as folder:
        for name in sys.argv[1:] or ("sequelize", "rails", "schemas"):
            if name == "schemas":
                time_schemas(folder)
            else:
                time_subject(name, folder)
