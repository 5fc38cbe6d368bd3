import os
import subprocess
import sys

HOLD = """
import sys
from decorbench.paths import scratch
with scratch() as folder:
    (folder / "file").touch()
    print(folder.name, flush=True)
    sys.stdin.read()
"""


def test_the_folder_of_a_killed_run_is_swept_and_that_of_a_live_one_is_not(tmp_path):
    def start():
        process = subprocess.Popen(
            [sys.executable, "-c", HOLD],
            env={**os.environ, "TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return process, tmp_path / process.stdout.readline().strip()

    (live, lives), (killed, left) = start(), start()
    killed.kill()
    killed.communicate()
    assert left.exists()
    start()[0].communicate()
    assert list(tmp_path.iterdir()) == [lives]
    live.communicate()
    assert list(tmp_path.iterdir()) == []
