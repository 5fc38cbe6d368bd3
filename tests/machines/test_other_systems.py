"""The command under an imitation of macOS and of Windows, which takes away what each one lacks."""

import shutil
import subprocess
import sys

import pytest

from decorbench.paths import SHIPPED

pytestmark = pytest.mark.slow

IMITATION = """
import ctypes, os, select, signal, socket, sys
# These have a part of their own for each system, so they are loaded for the real one.
import asyncio, click, multiprocessing.connection, platformdirs, rich.console, urllib.request, uuid

def lacks(module, names):
    for name in names.split():
        if hasattr(module, name):
            delattr(module, name)

sys.platform = sys.argv.pop(1)
ctypes.CDLL = None
lacks(os, "O_PATH O_TMPFILE memfd_create pidfd_open sched_getaffinity")
lacks(select, "epoll POLLRDHUP")
if sys.platform == "win32":
    sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource termios tty".split()))
    lacks(os, "fork getuid geteuid killpg setsid statvfs register_at_fork sysconf WNOHANG")
    lacks(os, "O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK")
    lacks(select, "poll POLLIN POLLOUT POLLHUP")
    lacks(signal, "SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE SIGSTOP SIGTRAP SIGXFSZ")
    lacks(socket, "AF_UNIX")

from decorbench.cli.main import main
main()
"""


@pytest.fixture(params=["darwin", "win32"])
def elsewhere(request, tmp_path):
    shutil.copytree(SHIPPED / "tests/stored/version-1/run", tmp_path / "runs/night")

    def run(*args):
        words = [sys.executable, "-X", "utf8", "-c", IMITATION, request.param, *args]
        return subprocess.run(words, cwd=tmp_path, text=True, capture_output=True)

    return run


def test_stored_runs_can_be_read(elsewhere):
    for command, printed in {
        "report runs/night --format html": "<!doctype html>",
        "baseline runs/night": "bench-baseline.json",
        "compare bench-baseline.json runs/night": "No difference",
        "history runs": "The trend of 1 run",
        "table --from runs/night": "table.html",
        "init": "Wrote bench.toml",
        "run --help": "--trials",
    }.items():
        ran = elsewhere(*command.split())
        assert (ran.returncode, printed in ran.stdout) == (0, True), (command, ran.stderr)


def test_the_other_commands_say_in_one_sentence_how_to_run_them(elsewhere):
    for command in ("run", "doctor", "truth", "table", "replay runs/night/trials/shop-1"):
        ran = elsewhere(*command.split())
        assert (ran.returncode, ran.stderr.count("\n")) == (4, 1), (command, ran.stderr)
        assert "Containerfile" in ran.stderr
