"""Times a report on 1,000 trials, made from copies of a real run's: benchmarks/report.py RUN"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from decorbench.paths import scratch
from decorbench.reporting.formats import files

TRIALS = 1000
FILES = {"terminal": "report.txt"} | {format.name: file for file, format in files().items()}


def grow(run: Path, folder: Path) -> None:
    report = json.loads((run / "report.json").read_text())
    real = report["trials"]
    report["trials"] = [{**real[n % len(real)], "number": n + 1} for n in range(TRIALS)]
    with (folder / "report.json").open("w") as file:
        json.dump(report, file, indent=1)


def render(folder: Path, name: str) -> str:
    """Time the whole command, in a process of its own."""
    command = ["report", str(folder), "--format", name, "--out", str(folder / FILES[name])]
    started = time.perf_counter()
    _, status, usage = os.wait4(
        subprocess.Popen([sys.executable, "-m", "decorbench", *command]).pid, 0
    )
    assert status == 0
    size = (folder / FILES[name]).stat().st_size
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
        grow(Path(sys.argv[1]), folder)
        print(f"{TRIALS} trials, {(folder / 'report.json').stat().st_size / 1e6:.0f} MB of JSON")
        for name in FILES:
            print(f"{name}: {render(folder, name)}")
        print(f"the page opens in {open_page(folder / 'report.html')}")


if __name__ == "__main__":
    main()
