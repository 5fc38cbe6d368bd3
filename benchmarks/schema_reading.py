"""How long schemas take to read: real ones, ten times as many tables, and a dump full of rows.

Run it with the project's Python. Memory is the peak of the `bench` process, without the engine.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from decorbench.paths import SHIPPED, scratch

REAL = SHIPPED.parent / "shared" / "schemas"
DIALECTS = ("sqlite", "postgres", "mysql")
# The sandbox's processes are in no parent's accounts, so the command reports its own peak.
COMMAND = """\
import atexit, re, sys
from decorbench.cli.main import main
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status())[1], file=sys.stderr))
main()
"""


def measure(label: str, path: Path, dialect: str) -> float:
    command = [sys.executable, "-c", COMMAND, "schema", str(path), "--dialect", dialect, "--json"]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - started
    tables = json.loads(done.stdout)["counts"]["tables"]
    megabytes = int(done.stderr.split()[-1]) / 1024
    print(f"{label:34} {tables:5} tables {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)
    return seconds


def tables(count: int) -> str:
    columns = "".join(f"  text_{number} varchar(40) NOT NULL,\n" for number in range(8))
    return "".join(
        f"CREATE TABLE t{number} (\n  id integer PRIMARY KEY,\n{columns}  parent integer,\n"
        f"  FOREIGN KEY (parent) REFERENCES t{number // 2} (id)\n);\n"
        f"CREATE INDEX t{number}_text ON t{number} (text_0);\n"
        for number in range(count)
    )


def rows(megabytes: int) -> str:
    values = ", ".join(["'it''s; text'"] * 8)
    row = f"INSERT INTO t0 VALUES (1, {values}, NULL);\n"
    return row * (megabytes * 10**6 // len(row))


def main() -> None:
    if not REAL.is_dir():
        print(f"The real schemas are left out: there is no {REAL}.")
    with scratch() as folder:
        path = folder / "schema.sql"
        path.write_text(tables(1))
        for dialect in DIALECTS:
            measure(f"{dialect}, filling the cache", path, dialect)
        for truth in sorted(REAL.rglob("truth.json")):
            real = truth.parent
            source = real / "schema.sql" if (real / "schema.sql").exists() else real / "migrations"
            measure(real.name, source, json.loads(truth.read_text())["dialect"])
        for dialect in DIALECTS:
            times = []
            for count in (130, 1300):
                path.write_text(tables(count))
                times.append(measure(dialect, path, dialect))
            print(f"  ten times the tables take {times[1] / times[0]:.1f} times as long")
        path.write_text(tables(10) + rows(100))
        measure("postgres, with 100 MB of INSERTs", path, "postgres")


if __name__ == "__main__":
    main()
