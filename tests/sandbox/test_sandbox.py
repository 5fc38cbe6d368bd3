import logging
import os
import subprocess
import uuid

import pytest

from decorbench.ecosystems.registry import shipped_ecosystems
from decorbench.errors import RefusalError
from decorbench.paths import SHIPPED
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import Mount, SandboxSpec


@pytest.fixture
def sandbox():
    with open_sandbox(SandboxSpec()) as sandbox:
        yield sandbox


def output(sandbox, command):
    return sandbox.run(command, seconds=20).output


def test_a_command_gives_its_output_and_exit_code(sandbox):
    result = sandbox.run("echo out; echo err >&2; exit 7", seconds=20)
    assert (result.ending, result.exit_code, result.output) == ("exited", 7, "out\nerr\n")


def test_each_command_is_logged_with_its_time(sandbox, caplog):
    caplog.set_level(logging.DEBUG, "decorbench")
    output(sandbox, "echo one\necho two")
    assert "sandbox$ echo one echo two took " in caplog.text


def test_the_folder_exports_and_functions_outlive_exit_and_set_e(sandbox):
    output(sandbox, "cd /tmp; export A='x y'; f() { echo f; }; set -e; false")
    assert output(sandbox, 'pwd; echo "$A"; f') == "/tmp\nx y\nf\n"


def test_long_lines_tabs_and_exclamation_marks_arrive_whole(sandbox):
    text = "a\t!b" * 2000
    assert output(sandbox, f"printf %s '{text}'") == text


@pytest.mark.parametrize(
    "command",
    [
        "sleep 60",
        "while :; do :; done",
        "trap '' TERM; sleep 60",
        "bash -ic 'sleep 9; :'; sleep 60",
    ],
)
def test_a_command_past_its_time_is_killed_and_the_next_one_runs(sandbox, command):
    assert sandbox.run(command, seconds=0.2).ending == "time limit"
    assert output(sandbox, "echo next") == "next\n"


@pytest.mark.parametrize("command", ["kill -9 $$", "kill -INT $$", "kill -9 -1 1", "kill -STOP $$"])
def test_no_signal_from_inside_ends_the_sandbox(sandbox, command):
    sandbox.run(command, seconds=2)
    assert output(sandbox, "echo next") == "next\n"


def test_cut_output_keeps_both_ends_and_says_so(sandbox):
    cut = sandbox.run("seq 100000", seconds=20, keep=100).output
    assert cut.startswith("1\n2\n")
    assert cut.endswith("100000\n")
    assert "588795 bytes cut" in cut


def test_a_question_is_shown_and_can_be_answered(sandbox):
    sandbox.start("read -p 'Name? ' name; echo \"hello $name\"")
    asked = sandbox.wait(20)
    assert (asked.ending, asked.output) == ("question", "Name? ")
    sandbox.terminal.type("Ada\r")
    assert sandbox.wait(20).output == "hello Ada\n"


def test_silence_is_no_question(sandbox):
    sandbox.start("sleep 1")
    assert sandbox.wait(20).ending == "exited"


def test_the_hosts_environment_and_files_are_out_of_sight(monkeypatch):
    monkeypatch.setenv("A_SECRET", "hunter2")
    with open_sandbox(SandboxSpec()) as sandbox:
        assert "hunter2" not in output(sandbox, "env; cat /proc/*/environ")
        assert not sandbox.run(f"ls {SHIPPED}/tasks", seconds=20).ok


def test_the_only_network_is_its_own_loopback(sandbox):
    assert output(sandbox, "tail -n +3 /proc/net/dev | cut -d: -f1").split() == ["lo"]
    assert output(sandbox, "readlink /proc/self/ns/net").strip() != os.readlink("/proc/self/ns/net")  # noqa: PTH115


def test_what_is_hidden_is_covered_inside_a_mount(tmp_path):
    (tmp_path / "tasks").mkdir()
    for name in ("tasks/answer", "schema.sql", "shown"):
        (tmp_path / name).write_text(name)
    hidden = (tmp_path / "tasks", tmp_path / "schema.sql")
    with open_sandbox(SandboxSpec((Mount(tmp_path, "/checkout"),), hidden=hidden)) as sandbox:
        assert output(sandbox, "cat /checkout/* /checkout/*/* 2>/dev/null") == "shown"


def test_nothing_outlives_the_sandbox():
    name = uuid.uuid4().hex
    with open_sandbox(SandboxSpec()) as sandbox:
        output(sandbox, f"setsid nohup bash -c 'exec -a {name} sleep 60' >/dev/null & sleep 0.2")
        assert subprocess.run(["pgrep", "-f", name]).returncode == 0
    assert subprocess.run(["pgrep", "-f", name]).returncode == 1


def test_a_sandbox_that_cannot_start_is_a_refusal_with_the_fix(tmp_path):
    sandbox_spec = SandboxSpec((Mount(tmp_path / "absent", "/x"),))
    with (
        pytest.raises(RefusalError, match=r"(?s)absent.*user namespaces"),
        open_sandbox(sandbox_spec),
    ):
        pass


@pytest.mark.parametrize("mode", ["", "process.stdin.setRawMode(true);"])
def test_a_question_from_node_is_seen_too(mode):
    with open_sandbox(shipped_ecosystems()["node"].sandbox_spec()) as sandbox:
        sandbox.start(f"node -e \"{mode} process.stdin.once('data', () => process.exit(3))\"")
        assert sandbox.wait(20).ending == "question"
        sandbox.terminal.type("y\r")
        assert sandbox.wait(20).exit_code == 3
