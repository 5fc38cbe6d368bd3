"""Times a whole command, in a clean environment, or weighs all of its processes."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from decorbench.paths import cache_root
from decorbench.sandbox.process import Process


@dataclass(frozen=True)
class Command:
    words: Sequence[object]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def seconds(self) -> float:
        began = time.perf_counter()
        with self._running():
            pass
        return time.perf_counter() - began

    def weigh(self) -> tuple[float, float]:
        """The seconds, which the weighing lengthens, and the peak megabytes of all processes.

        Shared pages are counted once (PSS), since one harness forks and another does not.
        """
        began, peak = time.perf_counter(), 0
        with self._running() as process:
            while process.poll() is None:
                root = Process(process.pid)
                peak = max(peak, sum(_kilobytes(p.pid) for p in (root, *root.descendants())))
                time.sleep(max(0.02, (time.perf_counter() - began) / 200))
        return time.perf_counter() - began, peak / 1024

    @contextmanager
    def _running(self) -> Iterator["subprocess.Popen[bytes]"]:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8"}
        env |= {"BENCH_CACHE": str(cache_root()), **self.env}
        with tempfile.TemporaryFile() as log:
            with subprocess.Popen(
                list(map(str, self.words)),
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            ) as process:
                yield process
            log.seek(0)
            if process.returncode:
                said = log.read().decode(errors="replace")[-3000:]
                raise SystemExit(f"{self.words} exited {process.returncode}:\n{said}")


def _kilobytes(pid: int) -> int:
    with suppress(OSError):
        if found := re.search(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()):
            return int(found[1])
    return 0
