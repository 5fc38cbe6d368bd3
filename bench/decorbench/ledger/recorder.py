"""Turns what the process watcher sees into events, with a snapshot on each side of every call."""

import posixpath
import shlex
import threading
from dataclasses import dataclass, field
from itertools import count

from decorbench.errors import DecorError
from decorbench.ledger.events import Began, CallEnded, CallStarted, FilesChanged, Log
from decorbench.ledger.files import Camera, Tree
from decorbench.ledger.recognise import Recogniser, Role, Sighting
from decorbench.plan.subject import Subject
from decorbench.sandbox.box import Sandbox
from decorbench.sandbox.process import Process
from decorbench.sandbox.terminal import Excerpt
from decorbench.sandbox.walls import APP

_CALL_OUTPUT = 4000
_SHELL_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL")


@dataclass
class RunningCall:
    id: int
    pid: int
    role: Role
    output: Excerpt
    #: The processes that launched it.
    launchers: frozenset[int]
    #: How much each other process had written when it started.
    written_before: dict[int, int] = field(default_factory=dict)
    wrote: bool = False
    overlapped: bool = False


class Recorder:
    """The watcher's observer. A paused process cannot write, so its files are exactly its own."""

    def __init__(self, sandbox: Sandbox, subject: Subject, camera: Camera, log: Log) -> None:
        self._sandbox = sandbox
        self._recogniser = Recogniser(subject, sandbox.walls.search_path)
        self._usual_environment = sandbox.walls.environment
        self._camera = camera
        self._log = log
        self._lock = threading.Lock()
        self._ids = count(1)
        self._alive: set[int] = set()
        self._running: list[RunningCall] = []
        self._missing = self._recogniser.missing_generators(Process(sandbox.first_pid))
        camera.look()
        log.add(Began(camera.tree))

    @property
    def running(self) -> tuple[RunningCall, ...]:
        with self._lock:
            return tuple(self._running)

    def snapshot(self) -> Tree:
        with self._lock:
            self._snapshot()
            return self._camera.tree

    def require_generators_found(self) -> None:
        """A program that matches nothing must not pass for one that nobody called."""
        missing = self._recogniser.missing_generators(Process(self._sandbox.first_pid))
        for program in sorted(missing & self._missing):
            raise DecorError(
                f'the generator\'s program "{program}" is neither on PATH nor a file of the app, '
                "so its calls cannot be counted. Correct `program` in the subject."
            )

    def processes_under(self, pid: int) -> list[int]:
        with self._lock:
            first = self._sandbox.first_pid
            return [other for other in self._alive if pid in Process(other).lineage(first)]

    def born(self, pid: int) -> None:
        with self._lock:
            self._alive.add(pid)

    def executed(self, pid: int) -> None:
        process = Process(pid)
        if sighting := self._recogniser.recognise(process):
            self._start(process, sighting, self._repeat(process))

    def exiting(self, pid: int, exit_code: int) -> None:
        with self._lock:
            for call in reversed(self._running.copy()):
                if call.pid == pid:
                    self._end(call, exit_code)
                elif pid in self._alive:
                    call.overlapped |= self._wrote_beside(call, pid)
            self._alive.discard(pid)

    def _start(self, process: Process, sighting: Sighting, repeat: str | None) -> None:
        lineage = frozenset(process.lineage(self._sandbox.first_pid))
        with self._lock:
            around = {call.role for call in self._running if call.pid in lineage}
            # Whatever a generator launches, itself included, is part of that one call.
            if around & {"generator", sighting.role}:
                return
            if "tool" in around:
                repeat = "true"  # repeating the tool makes this call too
            self._snapshot()
            output = self._sandbox.terminal.listen(_CALL_OUTPUT)
            call = RunningCall(next(self._ids), process.pid, sighting.role, output, lineage)
            call.written_before = {pid: Process(pid).bytes_written for pid in self._alive}
            self._running.append(call)
            role, name, args = sighting.role, sighting.name, sighting.args
            self._log.add(CallStarted(call.id, role, name, args, sighting.asks_for_help, repeat))

    def _end(self, call: RunningCall, exit_code: int) -> None:
        self._snapshot(ending=call)
        self._running.remove(call)
        overlapped = call.overlapped or any(self._wrote_beside(call, pid) for pid in self._alive)
        output = self._sandbox.terminal.leave(call.output)
        self._log.add(CallEnded(call.id, exit_code, output, call.wrote, call.wrote and overlapped))
        self._recogniser.forget_programs()
        self._sandbox.renew_time_limit()

    def _snapshot(self, ending: RunningCall | None = None) -> None:
        changes, written = self._camera.look()
        for call in self._running:
            call.wrote |= written
        writers = [call for call in self._running if call.role != "other"]
        author = ending if ending in writers else writers[-1] if writers else None
        if changes:
            self._log.add(FilesChanged(author.id if author else None, dict(changes)))

    def _wrote_beside(self, call: RunningCall, pid: int) -> bool:
        """Whether a process outside the call may have written a file while the call ran."""
        process = Process(pid)
        if process.bytes_written <= call.written_before.get(pid, 0):
            return False
        lineage = list(process.lineage(self._sandbox.first_pid))
        if not lineage or call.pid in lineage:
            return False
        name = posixpath.basename(process.program)
        if lineage[0] in call.launchers and name.startswith("node"):
            return False  # npx and `npm run` keep writing to their own logs
        source, sink = process.descriptor(0), process.descriptor(1)
        in_pipeline = source.startswith("pipe:") or sink.startswith("pipe:")
        return name == "tee" or sink.startswith(APP) or not in_pipeline

    def _repeat(self, process: Process) -> str:
        variables = [
            f"{name}={value}"
            for name, value in process.environ.items()
            if value != self._usual_environment.get(name)
            and name not in _SHELL_VARIABLES
            and not name.lower().startswith(("npm_", "bash_func_"))
        ]
        words = ["env", *variables, *process.argv] if variables else process.argv
        text = f"cd {shlex.quote(process.cwd)} && {shlex.join(words)}"
        sink = process.descriptor(1)
        return f"{text} >>{shlex.quote(sink)}" if sink.startswith(f"{APP}/") else text
