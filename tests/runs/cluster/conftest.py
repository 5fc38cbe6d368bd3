"""`cluster`: a real Dask scheduler and real workers on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from decorbench.judging.proof import require_proofs
from decorbench.kinds.judges import load_judges
from decorbench.paths import SHIPPED, cache_root

QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@dataclass
class Worker:
    process: subprocess.Popen
    folder: Path

    @property
    def leftovers(self):
        """Its hosts, their forks, and their temporary folders."""
        found = subprocess.run(
            ["pgrep", "-f", f"cluster.host .*{self.folder}/"], capture_output=True
        )
        return found.stdout.split() + list(self.folder.glob("tmp/decorbench-*"))

    @property
    def is_in_a_trial(self):
        return any(self.folder.glob("tmp/decorbench-*/trial-*/trials/*/events.jsonl"))


class Cluster:
    until = staticmethod(until)

    def __init__(self, folder):
        self._folder = folder
        self._processes = []
        file = folder / "scheduler.json"
        self.scheduler = self._start(folder, "scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, threads=1, own_cache=False, **variables):
        folder = self._folder / f"worker-{len(self._processes)}"
        (folder / "tmp").mkdir(parents=True)
        own = {"TMPDIR": str(folder / "tmp"), **variables}
        if own_cache:
            # Proving takes most of a cold start, and is not what these tests are about.
            shutil.copytree(cache_root() / "proofs", folder / "cache" / "proofs")
            own["BENCH_CACHE"] = str(folder / "cache")
        flags = ("--no-nanny", "--nthreads", str(threads))
        process = self._start(folder, "worker", self.address, *flags, **own)
        until(lambda: "Registered to" in (folder / "log").read_text())
        return Worker(process, folder)

    def close(self):
        for process in self._processes:
            with suppress(ProcessLookupError):
                process.send_signal(signal.SIGKILL)
            process.wait()

    def _start(self, folder, *args, **variables):
        command = [sys.executable, "-m", "dask", *args, *QUIET]
        with (folder / "log").open("w") as log:
            env = {**os.environ, **variables}
            process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        self._processes.append(process)
        return process


@pytest.fixture
def cluster(tmp_path_factory):
    require_proofs(load_judges([SHIPPED / "judges"]))
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()
