"""A running sandbox, which has no network, a clean environment and a shell to take commands."""

import os
import secrets
import select
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from decorbench.errors import DecorError, RefusalError, error_and_ending, last_lines
from decorbench.faults import DisturbedError
from decorbench.linux import termios, tty
from decorbench.log import timed
from decorbench.output_log import STEP_BYTES, Excerpt, is_logging, log_step
from decorbench.paths import scratch
from decorbench.sandbox.launcher import Launched, launch
from decorbench.sandbox.limits import KEYS, MB, Limit, ResourceLimits
from decorbench.sandbox.process import Process
from decorbench.sandbox.server_log import ServerLog
from decorbench.sandbox.spec import HOME, ROOT, Mount, SandboxSpec
from decorbench.sandbox.terminal import Terminal
from decorbench.sandbox.watchdog import ResourceWatchdog

CONTROL = f"{ROOT}/control"
#: How long a program must wait for input in silence before it counts as asking a question.
QUESTION_SECONDS = 0.7

#: How long a killed command has to end, before all other processes are killed too.
_KILL_SECONDS = 5
_NO_INPUT = "exec </dev/null\n"
#: These files of /etc give the sandbox's user a name. Some programs refuse to run without one.
ACCOUNTS = {"passwd": f"agent:x:1000:1000::{HOME}:/bin/bash\n", "group": "agent:x:1000:\n"}
_ETC = ACCOUNTS | {"hosts": "127.0.0.1 localhost decor\n"}
_NO_SANDBOX = """\
there is no working sandbox: bubblewrap could not start.
{output}
It needs unprivileged user namespaces.
On Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
In a container: see docs/machines.md for the flags."""

Ending = Literal["exited", "time limit", "question", Limit]


@dataclass(frozen=True)
class Result:
    """How a command ended. After a "question" it is still running, and waits for an answer."""

    ending: Ending
    exit_code: int | None
    output: str

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def is_over_limit(self) -> bool:
        """Whether it was stopped by a resource limit. The time limit is not one of these."""
        return self.ending in KEYS

    @property
    def how_it_ended(self) -> str:
        return f"exited {self.exit_code}" if self.ending == "exited" else f"hit its {self.ending}"

    def describe(self) -> str:
        """The rest of a sentence about the command: how it ended, its error and its last lines."""
        return f"{self.how_it_ended}:\n{error_and_ending(self.output)}"


class Sandbox:
    """Runs one command at a time. Open it with `open_sandbox`.

    After a resource limit has ended the sandbox, every command returns that ending at once.
    """

    def __init__(
        self,
        spec: SandboxSpec,
        launched: Launched,
        terminal: Terminal,
        markers: BinaryIO,
        control: Path,
    ) -> None:
        self.sandbox_spec = spec
        self.terminal = terminal
        #: The host's id for the process that every command descends from.
        self.first_pid = launched.first_pid
        self.disturbances = launched.disturbances
        self.watcher = launched.watcher
        limits = spec.resource_limits or ResourceLimits()
        self.watchdog = self.watcher.watchdog = ResourceWatchdog(
            limits, launched.kill_all, self.disturbances, launched.disks
        )
        #: It is set if a database server runs inside.
        self.server_log: ServerLog | None = None
        #: What that server logged during the last step.
        self.server_errors: list[str] = []
        self._step: tuple[str, Excerpt] | None = None
        self._launched = launched
        self._process = launched.process
        self._markers = markers
        self._control = control
        self._output: Excerpt | None = None
        self._command = ""
        self._keep = 0
        self._started = 0.0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def ended_by(self) -> Limit | None:
        return self.watchdog.ended_by

    @property
    def reached(self) -> dict[Limit, int]:
        return self.watchdog.reached

    def provide(self, name: str, content: str | bytes) -> str:
        """Give the sandbox a read-only file, and return its path there."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        # ext4 sends a file that is written over to the disk at once, and the next write waits.
        (self._control / name).unlink(missing_ok=True)
        (self._control / name).write_bytes(data)
        return f"{CONTROL}/{name}"

    def socket_path(self, name: str) -> tuple[Path, str]:
        """Where a socket can be made on the host, and the sandbox's path to it."""
        return self._control / name, f"{CONTROL}/{name}"

    def run(
        self, command: str, *, seconds: float, keep: int = 16_000, step: str | None = None
    ) -> Result:
        """Run bash text to its end with no input, keeping at most `keep` bytes of its output."""
        self.start(_NO_INPUT + command, keep=keep, step=step)
        return self.wait(seconds, questions=False)

    def start(self, command: str, *, keep: int = 16_000, step: str | None = None) -> None:
        """Start bash text that can read from the terminal. Follow this with `wait`.

        With `step`, its output also goes to the output log, under that name.
        """
        if step is not None and is_logging():
            self._step = step, self.terminal.listen(STEP_BYTES)
        self._command = command
        self.disturbances.paused_seconds()  # a pause before the command does not disturb it
        self.disturbances.is_busy = True
        # Typed lines would be cut at 4,096 characters and lose their tabs, so a file carries it.
        self.provide("command", command + "\n")
        marker = f"\x1e{secrets.token_hex(8)}"
        self._keep, self._output = keep, self.terminal.listen(keep)
        self.terminal.expect_end(marker)
        with suppress(BrokenPipeError):  # `wait` reports a sandbox that has died
            self._markers.write(f"{marker}\n".encode())

    def wait(
        self, seconds: float, *, until: Callable[[], object] = bool, questions: bool = True
    ) -> Result:
        """Wait until the command ends, reaches a limit and is killed, or asks a question.

        The command is also killed once `until` returns true. `renew_time_limit` restarts `seconds`.
        """
        with timed(f"sandbox$ {self._command.removeprefix(_NO_INPUT)}"):
            return self._wait(seconds, until, questions)

    def _wait(self, seconds: float, until: Callable[[], object], questions: bool) -> Result:
        assert self._output is not None
        self._started = last_active = self._now()
        output_limit = max(self.watchdog.resource_limits.output_mb * MB, self._keep)
        while self._is_running:
            has_output, now = self._read(), self._now()
            self.disturbances.require_none()
            if now - self._started > seconds or until():
                return self.kill("time limit")
            if self._output.size > output_limit:
                self.watchdog.note("output limit")
                return self.kill("output limit")
            if has_output or not (questions and self._awaits_input()):
                last_active = now
            elif now - last_active > QUESTION_SECONDS:
                question = self.terminal.leave(self._output)
                self._output = self.terminal.listen(self._keep)
                return Result("question", None, question)
        return self._result("exited", self.terminal.exit_status)

    def renew_time_limit(self) -> None:
        self._started = self._now()

    def kill(self, ending: Ending) -> Result:
        """End the running command with its whole process group, or else with every process."""
        began, first = self._now(), Process(self.first_pid)
        while self._is_running:
            if self._now() - began > 2 * _KILL_SECONDS:
                raise DecorError(f"a command had not ended {2 * _KILL_SECONDS} s after SIGKILL.")
            # A shell that outlived its own job would print "Killed" into the next command's output.
            groups = (*first.jobs(), self.terminal.foreground_group())
            for group in [g for g in dict.fromkeys(groups) if g not in (0, self.first_pid)]:
                with self.watcher.own_kills.sending():
                    os.killpg(group, signal.SIGKILL)
            if self._now() - began > _KILL_SECONDS:
                self.kill_processes(first.descendants())
            self.terminal.restart_output()  # or the shell could never say that the command ended
            self._read()
        return self._result(ending, None)

    def kill_processes(self, processes: Iterable[Process]) -> None:
        for process in list(processes):
            with self.watcher.own_kills.sending():
                os.kill(process.pid, signal.SIGKILL)

    def _now(self) -> float:
        paused = self.disturbances.paused_seconds()
        return time.monotonic() - paused

    def shut_down(self) -> None:
        """End every process inside, and return once they are all gone."""
        self._launched.shut_down()
        self.watchdog.stop()

    @property
    def _is_running(self) -> bool:
        return self.terminal.exit_status is None and not self.ended_by

    def _result(self, ending: Ending, exit_code: int | None) -> Result:
        assert self._output is not None
        output = self.terminal.leave(self._output)
        self.disturbances.is_busy = False
        if not self.ended_by:
            self.watchdog.check_storage()
        self.disturbances.require_none()
        result = Result(ending, exit_code, output)
        if self.ended_by:
            self._process.wait()
            result = Result(self.ended_by, None, output)
        self._log_step(result)
        return result

    def _log_step(self, result: Result) -> None:
        if self._step is None:
            return
        (name, printed), self._step = self._step, None
        lines = [self.terminal.leave(printed).rstrip()]
        if log := self.server_log:
            self.server_errors = log.new_errors(Process(self.first_pid))
            lines += (f"[{log.server} logged] {error}" for error in self.server_errors)
        log_step(name, result.how_it_ended, "\n".join(filter(None, lines)))

    def _awaits_input(self) -> bool:
        processes = list(Process(self.first_pid).descendants())
        if any(process.is_busy for process in processes):
            return False
        device = os.ttyname(self.terminal.device)
        return self.terminal.awaits_input() or any(p.polls_for_input(device) for p in processes)

    def _read(self) -> bool:
        has_output = self.terminal.read(0.1)
        if not has_output and not self.is_alive and self._is_running:
            output = self._output.text() if self._output else ""
            raise DisturbedError(f"the sandbox died:\n{last_lines(output)}")
        return has_output


def is_command_shell(argv: Sequence[str]) -> bool:
    """Whether a process is the bash that shell.bash starts for each command."""
    return len(argv) == 4 and argv[2].endswith(f"source {CONTROL}/command")


@contextmanager
def open_sandbox(spec: SandboxSpec) -> Iterator[Sandbox]:
    """Raises DisturbedError, in place of any other error, if something reaches it from outside."""
    with scratch() as control, closing(Terminal()) as terminal, ExitStack() as stack:
        start_up = terminal.listen(4000)
        reading, writing = os.pipe()
        markers = stack.enter_context(os.fdopen(writing, "wb", buffering=0))
        shell = ["setsid", "--ctty", "bash", "-m", f"{CONTROL}/shell", str(reading)]
        with timed("opening a sandbox"), os.fdopen(reading, "rb"):
            whole = spec.plus(_control_files(control))
            launched = stack.enter_context(launch(whole, shell, terminal.device, (reading,)))
        output = terminal.leave(start_up)
        if not launched.first_pid:
            raise RefusalError(_NO_SANDBOX.format(output=last_lines(output)))
        sandbox = Sandbox(spec, launched, terminal, markers, control)
        stack.callback(sandbox.shut_down)
        folders = [mount.host for mount in spec.mounts if mount.writable]
        with launched.starting():
            sandbox.watchdog.start(sandbox.first_pid, folders, newer_than=control / "shell")
        yield sandbox


def _control_files(control: Path) -> SandboxSpec:
    """Write the shell's script and the files of /etc, and return their mounts."""
    (control / "shell").write_bytes(Path(__file__).with_name("shell.bash").read_bytes())
    for name, text in _ETC.items():
        (control / name).write_text(text)
    in_etc = (Mount(control / name, f"/etc/{name}") for name in _ETC)
    return SandboxSpec((Mount(control, CONTROL), *in_etc))


def relay(sandbox: Sandbox, command: str) -> None:
    """Connect the user's terminal to the sandbox's, for as long as a command runs."""
    keyboard, terminal = sys.stdin.fileno(), sandbox.terminal
    modes = termios.tcgetattr(keyboard)
    terminal.mirror = sys.stdout.buffer
    try:
        tty.setraw(keyboard, termios.TCSANOW)
        sandbox.start(f"stty sane; {command}")
        while terminal.exit_status is None and sandbox.is_alive:
            termios.tcsetwinsize(terminal.device, termios.tcgetwinsize(keyboard))
            if keyboard in select.select([keyboard, terminal], [], [], 0.2)[0]:
                if not (keys := os.read(keyboard, 1024)):
                    break
                terminal.type(os.fsdecode(keys))
            terminal.read(0)
        sandbox.kill("exited")
    finally:
        terminal.mirror = None
        termios.tcsetattr(keyboard, termios.TCSADRAIN, modes)
