"""Runs scripted trials while it kills, pauses and damages the bench, and compares the numbers.

    python benchmarks/soak.py [TRIALS] [SEED]

The run is resumed until it is complete. It exits 1 unless every trial then has the numbers of an
undisturbed one, and no process and no temporary folder is left. It signals only the processes that
descend from the bench that it started.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from decorbench.paths import SHIPPED, remove
from decorbench.sandbox.process import Process
from decorbench.scoring.stored import load_report

SCRIPT = """\
acme make entity item id:int title:string note:text
acme make entity shelf id:int label:text
sed -i 's/VARCHAR(255)/VARCHAR(80) NOT NULL/' tables/item.sql
"""
#: How often each disturbance is chosen.
WEIGHTS = {"kill": 40, "terminate": 8, "pause": 2, "restart": 3, "damage": 2}
#: After so many disturbances for each trial, the run is left in peace.
MOST_FOR_EACH_TRIAL = 3


class Soak:
    def __init__(self, checkout, folder, seed):
        self.checkout, self.folder, self.random = checkout, folder, random.Random(seed)
        self.done = Counter()
        (folder / "tmp").mkdir()
        (folder / "script.sh").write_text(SCRIPT)
        self.env = os.environ | {"TMPDIR": f"{folder}/tmp", "BENCH_CACHE": f"{folder}/cache"}

    def start(self, name, trials):
        flags = ["--agent", f"script:{self.folder}/script.sh", "--database", "postgres", "-j2"]
        flags += ["--trials", str(trials), "--out", self.folder / name, "--resume"]
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", "decorbench", "run", *flags]
            return subprocess.Popen(
                command, cwd=self.checkout, env=self.env, stdout=log, stderr=log
            )

    def numbers(self, name):
        return [
            (t.finished, t.from_generators, t.generator_calls, t.manual, t.right_name, t.caveats)
            for t in load_report(self.folder / name).trials
        ]

    def faults(self, trials):
        """Yields a sentence for each promise that was broken."""
        assert self.start("quiet", 1).wait() == 0, (self.folder / "log").read_text()
        while (code := self.disturbed_run(trials)) != 0:
            self.done["resume"] += 1
            if code not in (3, 130, -signal.SIGKILL) or self.done["resume"] > 10 + trials:
                yield f"a run exited {code}:\n{(self.folder / 'log').read_text()[-2000:]}"
                return
        [expected] = self.numbers("quiet")
        for number, found in enumerate(self.numbers("soak"), 1):
            if found != expected:
                yield f"trial {number} has {found}, and not {expected}"
        if "Traceback" in (log := (self.folder / "log").read_text()):
            yield f"there was a traceback:\n{log[log.index('Traceback') :][:3000]}"
        time.sleep(0.5)
        yield from (f"{path} was left" for path in (self.folder / "tmp").iterdir())
        for entry in Path("/proc").glob("[0-9]*"):
            process = Process(int(entry.name))
            if process.pid != os.getpid() and any(str(self.folder) in w for w in process.argv):
                yield f"{process.argv[:3]} is still running"

    def disturbed_run(self, trials):
        bench = self.start("soak", trials)
        while True:
            with suppress(subprocess.TimeoutExpired):
                return bench.wait(self.random.uniform(0.3, 1.7))
            if self.done.total() < MOST_FOR_EACH_TRIAL * trials:
                [kind] = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
                self.done[kind] += 1
                with suppress(ProcessLookupError):
                    getattr(self, kind)(bench)

    def kill(self, bench, number=signal.SIGKILL):
        if processes := list(Process(bench.pid).descendants()):
            os.kill(self.random.choice(processes).pid, number)

    def terminate(self, bench):
        self.kill(bench, signal.SIGTERM)

    def pause(self, bench):
        """Stop the bench and its workers, as `docker pause` would, but not their sandboxes."""
        paused = [bench.pid, *(child.pid for child in Process(bench.pid).children())]
        for number, seconds in ((signal.SIGSTOP, self.random.choice((2, 6))), (signal.SIGCONT, 0)):
            for pid in paused:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
            time.sleep(seconds)

    def restart(self, bench):
        bench.kill()
        bench.wait()

    def damage(self, bench):
        """Do what a power cut does: end the bench, and empty, zero or tear files of the cache."""
        self.restart(bench)
        time.sleep(0.5)
        kind = self.random.choice(sorted((self.folder / "cache").iterdir()))
        files = sorted(path for path in kind.rglob("*") if path.is_file() and not path.is_symlink())
        for file in self.random.sample(files, min(len(files), 20)):
            status, content = file.stat(), file.read_bytes()
            torn = content[: len(content) // 2]
            file.chmod(status.st_mode | 0o200)
            file.write_bytes(self.random.choice((b"", bytes(len(content)), torn)))
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def main(trials=200, seed=0):
    folder = Path(tempfile.mkdtemp())
    checkout = shutil.copytree(SHIPPED / "tests/subjects/acme", folder / "acme")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", checkout]
    subprocess.run(build, check=True, capture_output=True)
    soak = Soak(checkout, folder, seed)
    faults = list(soak.faults(trials))
    print(f"{trials} trials, through {dict(soak.done)}", *faults, sep="\n")
    if faults:
        print(f"The run and its log are kept in {folder}.")
    else:
        remove(folder)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
