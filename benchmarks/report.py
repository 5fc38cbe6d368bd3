"""Times a report of 1,000 trials and a history of 365 nights, made from copies of a real run.

Usage: benchmarks/report.py RUN
"""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from decorbench.paths import scratch
from decorbench.reporting.formats import files

TRIALS = 1000
NIGHTS, TRIALS_A_NIGHT = 365, 10
FILES = {"terminal": "report.txt"} | {format.name: file for file, format in files().items()}


def grow(run: Path, folder: Path, trials: int, **changed: object) -> None:
    report = json.loads((run / "report.json").read_text()) | changed
    real = report["trials"]
    report["trials"] = [{**real[n % len(real)], "number": n + 1} for n in range(trials)]
    folder.mkdir(exist_ok=True)
    with (folder / "report.json").open("w") as file:
        json.dump(report, file, indent=1)


def timed(*words: object, out: Path) -> str:
    """Time the whole command, in a process of its own."""
    command = [*map(str, words), "--out", str(out)]
    started = time.perf_counter()
    _, status, usage = os.wait4(
        subprocess.Popen([sys.executable, "-m", "decorbench", *command]).pid, 0
    )
    assert status == 0
    size = out.stat().st_size
    return (
        f"{time.perf_counter() - started:.2f} s ({usage.ru_utime + usage.ru_stime:.2f} s of CPU), "
        f"{usage.ru_maxrss / 1024:.0f} MB, a file of {size / 1e3:,.0f} kB"
    )


def open_page(file: Path) -> str:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        started = time.perf_counter()
        page.goto(file.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        seconds = time.perf_counter() - started
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        return f"{seconds:.2f} s ({metrics['ProcessTime']:.2f} s of the renderer's CPU)"


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with scratch() as folder:
        grow(Path(sys.argv[1]), folder, TRIALS)
        print(f"{TRIALS} trials, {(folder / 'report.json').stat().st_size / 1e6:.0f} MB of JSON")
        for name, file in FILES.items():
            print(f"{name}: {timed('report', folder, '--format', name, out=folder / file)}")
        print(f"the page opens in {open_page(folder / 'report.html')}")
    with scratch() as folder:
        for night in range(NIGHTS):
            started = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=night)).isoformat()
            grow(Path(sys.argv[1]), folder / f"night-{night}", TRIALS_A_NIGHT, started=started)
        drawn = timed("history", folder, out=folder / "history.html")
        print(f"a history of {NIGHTS} nights of {TRIALS_A_NIGHT} trials: {drawn}")


if __name__ == "__main__":
    main()
