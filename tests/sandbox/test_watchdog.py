"""Every runaway here stops by itself at a small bound, in case the watchdog fails."""

import pytest

from decorbench.sandbox.limits import ResourceLimits
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import APP, Mount, SandboxSpec

HOLD = f"{PYTHON} -c 'import time; x = b\"x\" * ({{}} << 20); time.sleep(20)'"
WRITE = "head -c {}M /dev/zero"


@pytest.fixture
def within(tmp_path):
    def opened(**limits):
        app = Mount(tmp_path, APP, writable=True)
        return open_sandbox(SandboxSpec((app,), cwd=APP, resource_limits=ResourceLimits(**limits)))

    return opened


def case(name, limits, command, ending, *, quick=False):
    return pytest.param(limits, command, ending, id=name, marks=() if quick else pytest.mark.slow)


THREADS = "import threading as t, time\nfor _ in range(60): t.Timer(20, int).start()"


@pytest.mark.parametrize(
    ("limits", "command", "ending"),
    [
        case("one process", {"memory_mb": 40}, HOLD.format(80), "memory limit", quick=True),
        case("several", {"memory_mb": 60}, f"{HOLD.format(25)} & " * 4 + "wait", "memory limit"),
        case("forks", {"processes": 20}, "sleep 20 & " * 30 + "wait", "process limit", quick=True),
        case("threads", {"processes": 40}, f"{PYTHON} -c '{THREADS}'", "process limit"),
        case("app", {"disk_mb": 4}, f"{WRITE.format(8)} >a; sleep 20", "disk limit", quick=True),
        case("tmp", {"disk_mb": 4}, f"{WRITE.format(8)} >/tmp/a", "disk limit", quick=True),
        case("home", {"disk_mb": 4}, f"{WRITE.format(8)} >~/a", "disk limit"),
        case("shm", {"disk_mb": 4}, f"{WRITE.format(8)} >/dev/shm/a", "disk limit"),
        case("root", {"disk_mb": 4}, f"{WRITE.format(8)} >/a", "disk limit"),
        case("spread", {"disk_mb": 4}, f"{WRITE.format(3)} | tee a >~/a; sleep 20", "disk limit"),
        case(
            "deleted",
            {"disk_mb": 4},
            f"exec 3>a; rm a; {WRITE.format(8)} >&3; sleep 20",
            "disk limit",
        ),
        case("files", {"files": 50}, "touch {1..200}; sleep 20", "file count limit"),
        case("tmp files", {"files": 50}, "touch /tmp/{1..200}", "file count limit", quick=True),
    ],
)
def test_a_limit_ends_the_sandbox_and_every_later_command(within, limits, command, ending):
    with within(**limits) as sandbox:
        assert sandbox.run(command, seconds=15).ending == ending
        assert not sandbox.is_alive
        assert sandbox.run("true", seconds=15).ending == ending
        assert sandbox.reached == {ending: next(iter(limits.values()))}


def test_output_without_end_stops_the_command_alone(within):
    with within(output_mb=1) as sandbox:
        assert sandbox.run("yes", seconds=20).ending == "output limit"
        assert sandbox.run("true", seconds=20).ok


def test_no_file_grows_past_its_limit(within, tmp_path):
    with within(file_mb=1) as sandbox:
        assert not sandbox.run(f"{WRITE.format(3)} >a", seconds=20).ok
        assert not sandbox.run("truncate -s 1T sparse", seconds=20).ok
        assert not sandbox.run("touch /dev/a", seconds=20).ok
    assert [file.stat().st_size for file in sorted(tmp_path.iterdir())] == [2**20, 0]


@pytest.mark.slow
def test_a_background_job_is_watched_between_commands(within):
    with within(memory_mb=40) as sandbox:
        assert sandbox.run(f"(sleep 0.5; {HOLD.format(80)}) &", seconds=20).ok
        sandbox._process.wait(15)
        assert sandbox.ended_by == "memory limit"


@pytest.mark.slow
def test_what_is_reserved_shared_or_was_there_before_is_free(within, tmp_path):
    (tmp_path / "dependency").write_bytes(bytes(8 * 2**20))
    honest = """
import mmap, os, time
reserved, shared = mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE), b"x" * (30 << 20)
os.fork(), os.fork(), time.sleep(2.5)"""
    with within(memory_mb=80, disk_mb=4) as sandbox:
        assert sandbox.run(f"{PYTHON} -c '{honest}'", seconds=20).ok
        assert sandbox.reached == {}
