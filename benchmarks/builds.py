"""Counts how often a trial builds its app: with a cached control, after edits, and when it breaks.

The subject is the tests' small framework, on SQLite. The agents are scripts.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from decorbench.cli.main import main as bench
from decorbench.paths import SHIPPED, scratch
from decorbench.probes.app import App

ITEM = "acme make entity item id:int title:string note:text"
SHELF = "acme make entity shelf id:int label:text"
FIX = "sed -i 's/VARCHAR(255)/VARCHAR(80) NOT NULL/' tables/item.sql"
BREAKS = "acme make entity twice a:int a:int"


def with_one_breaking_call(calls: int) -> str:
    lines = [f"acme make entity table{number} id:int" for number in range(calls - 1)]
    lines.insert(calls // 3, BREAKS)
    return "\n".join(lines)


SCRIPTS = {
    "The first trial of a decor, with its control": f"{ITEM}; {SHELF}",
    "Calls alone": f"{ITEM}; {SHELF}",
    "Calls and a correction": f"{ITEM}; {SHELF}; {FIX}",
    "An input, a call and a correction": f"mkdir models; echo id:int title:string > models/item\n"
    f"acme make all; {FIX}",
    **{f"{n} calls, of which one breaks the app": with_one_breaking_call(n) for n in (4, 16, 64)},
}


def count_builds_in(file: Path) -> None:
    """A file, since some builds run in a forked process."""
    build = App.build

    def counted(app: App, *, seconds: float = 120) -> str | None:
        with file.open("a") as marks:
            marks.write(".")
        return build(app, seconds=seconds)

    App.build = counted


def main() -> None:
    with scratch() as folder:
        os.environ["BENCH_CACHE"] = str(folder / "cache")
        os.chdir(shutil.copytree(SHIPPED / "tests/subjects/acme", folder / "acme"))
        pack = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        subprocess.run(pack, check=True, capture_output=True)
        marks, script, rows = folder / "builds", folder / "agent.sh", []
        count_builds_in(marks)
        for name, text in SCRIPTS.items():
            marks.write_text("")
            script.write_text(text)
            began = time.monotonic()
            try:
                bench(["run", "--agent", f"script:{script}"])
            except SystemExit as ended:
                assert ended.code == 0, name
            rows.append((name, len(marks.read_text()), time.monotonic() - began))
        for name, builds, seconds in rows:
            print(f"{name}: {builds} builds, {seconds:.1f} s")


if __name__ == "__main__":
    main()
