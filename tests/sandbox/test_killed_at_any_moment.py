"""Whenever a sandbox is killed, its step gives the right result or is disturbed, and soon."""

import os
import random
import signal
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from decorbench.faults import DisturbedError
from decorbench.sandbox.process import Process
from decorbench.sandbox.programs import bubblewrap
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.sandbox.watchdog import ResourceWatchdog
from decorbench.sandbox.watched_process import watched_process

COMMAND = "echo a | cat; echo b"


def unbound_bubblewrap():
    """It lacks --die-with-parent, as any bubblewrap does for a moment while it starts."""
    return [bubblewrap(), "--unshare-user", "--unshare-pid", "--dev-bind", "/", "/"]


def in_a_sandbox():
    with open_sandbox(SandboxSpec()) as sandbox:
        result = sandbox.run(COMMAND, seconds=20)
    return result.output, result.exit_code


def as_a_build_step():
    words = [*unbound_bubblewrap(), "--die-with-parent"]
    with watched_process(words, COMMAND, {"PATH": os.defpath}) as (process, _):
        output, code = process.stdout.read().decode(), process.wait()
    return output, code


@contextmanager
def killing_at_random(longest_gap):
    """Kill processes that this test starts from now on."""
    me, chance, is_over = Process(os.getpid()), random.Random(0), threading.Event()
    earlier = set(me.children())

    def kill():
        while not is_over.wait(chance.uniform(0, longest_gap)):
            ours = [p for c in set(me.children()) - earlier for p in (c, *c.descendants())]
            with suppress(IndexError, ProcessLookupError):
                os.kill(chance.choice(ours).pid, chance.choice((signal.SIGKILL, signal.SIGTERM)))

    thread = threading.Thread(target=kill)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


@pytest.mark.slow
@pytest.mark.parametrize("step", [in_a_sandbox, as_a_build_step])
def test_a_step_is_right_or_disturbed(step):
    began = time.monotonic()
    assert step() == ("a\nb\n", 0)
    disturbed = 0
    with killing_at_random(longest_gap=time.monotonic() - began):
        while disturbed < 40:
            try:
                assert step() == ("a\nb\n", 0)
            except DisturbedError:
                disturbed += 1


def test_a_sandbox_that_dies_before_its_limits_are_set_is_disturbed(monkeypatch):
    start = ResourceWatchdog.start

    def start_too_late(self, first_pid, *arguments, **options):
        os.kill(first_pid, signal.SIGKILL)
        while Process(first_pid).cwd:
            time.sleep(0.01)
        start(self, first_pid, *arguments, **options)

    monkeypatch.setattr(ResourceWatchdog, "start", start_too_late)
    with pytest.raises(DisturbedError, match="died as it started"):
        in_a_sandbox()


def test_a_command_that_outlives_its_bubblewrap_is_ended():
    step = watched_process(unbound_bubblewrap(), "echo; sleep 20", {"PATH": os.defpath})
    with pytest.raises(DisturbedError, match="bubblewrap was killed"), step as (process, _):
        process.stdout.readline()
        inside, began = list(Process(process.pid).descendants()), time.monotonic()
        process.kill()
        process.wait()
    assert time.monotonic() - began < 10
    assert inside
    assert not any(each.argv for each in inside)


def test_a_killed_bubblewraps_sleeping_child_is_ended_though_its_groups_leader_is_dead(tmp_path):
    script = f"""
        /bin/sleep 20 <&0 &
        echo $! >{tmp_path}/child
        read -r _ _ _ _ leader _ </proc/$$/stat
        kill -9 $leader $$
    """
    step, began = watched_process(["/bin/bash", "--norc", "-c", script], "", {}), time.monotonic()
    with pytest.raises(DisturbedError, match="signal 9"), step:
        pass
    while Process(int((tmp_path / "child").read_text())).argv:
        time.sleep(0.01)
    assert time.monotonic() - began < 10
