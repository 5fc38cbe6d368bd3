"""Opens a sandbox on a copy of the decor, and logs what each program that starts in it does."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from decorbench.databases.registry import DATABASES
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import DecorError
from decorbench.ledger.dependencies import Dependencies
from decorbench.ledger.events import (
    Began,
    CallStarted,
    CommandEnded,
    CommandStarted,
    EventLog,
    FilesChanged,
    InstallFailed,
    LimitReached,
    ProgramRan,
    SourceNamed,
    open_log,
)
from decorbench.ledger.files import Store, Tree, applied
from decorbench.ledger.hooks import MARK, hook_sandbox_spec, install_hooks
from decorbench.ledger.mcp_calls import McpCalls
from decorbench.ledger.recognition import SHELL, ProcessMatch, ProgramMatcher, Recogniser, launch_of
from decorbench.ledger.recorder import CallRecorder
from decorbench.ledger.snapshots import Snapshotter
from decorbench.ledger.sources import Sources
from decorbench.log import timed
from decorbench.paths import scratch
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Generator
from decorbench.sandbox.process import Process
from decorbench.sandbox.sandbox import CONTROL, Sandbox, is_command_shell
from decorbench.sandbox.spec import SandboxSpec
from decorbench.sandbox.toolchain import interpreter_of

Opener = Callable[[SandboxSpec], AbstractContextManager[Sandbox]]


_PATH_IN_TEXT = re.compile(r"[\w@.+/-]*[./][\w@.+/-]*")
_MAX_PATHS = 500
_MAX_SCRIPT_BYTES = 2**18
#: The interpreter that starts a file of the app, by its suffix.
_INTERPRETERS = {
    **dict.fromkeys((".js", ".cjs", ".mjs"), "node"),
    **dict.fromkeys(
        (".ts", ".cts", ".mts"), "$(command -v tsx || command -v ts-node || echo node)"
    ),
    ".py": "python",
    ".sh": "bash",
    ".pl": "perl",
    ".rb": "ruby",
    ".php": "php",
}


@dataclass
class MissingGenerators:
    """The declared generators that were not found in any of a trial's sandboxes."""

    #: It is None until a sandbox has been searched.
    programs: set[str] | None = None
    functions: set[str] = field(default_factory=set)
    #: The programs that a command loaded with `source`.
    sourced: set[str] = field(default_factory=set)

    def require_none(self) -> None:
        """A misspelt program or function must not pass for a generator that nobody called."""
        if self.sourced:
            raise DecorError(
                f'a command has `source` before the generator "{min(self.sourced)}". That starts '
                "no process, so its calls and its lines cannot be counted."
            )
        programs = self.programs or ()
        faults = [f'program "{name}" is neither on PATH nor a file of the app' for name in programs]
        faults += [f'function "{name}" is no function' for name in self.functions]
        if faults:
            raise DecorError(
                f"the generator's {min(faults)}, so its calls cannot be counted. "
                "Correct it in the subject."
            )


class LedgerObserver:
    """Is told of each process that starts or ends in the sandbox, while that process is paused."""

    def __init__(
        self,
        sandbox: Sandbox,
        plan: Plan,
        sources: Sources,
        recorder: CallRecorder,
        log: EventLog,
        missing_generators: MissingGenerators,
    ) -> None:
        self._first_process = Process(sandbox.first_pid)
        self._recogniser = Recogniser(
            plan, sandbox.sandbox_spec.search_path, lambda path: bool(sources.name_of(path))
        )
        self._program_matcher = ProgramMatcher(plan)
        self._mcp_calls = McpCalls(plan.subject.generators, recorder, log, sandbox.first_pid)
        self._sources = sources
        self._recorder = recorder
        self._log = log
        self._missing_generators = missing_generators
        #: What to log if each running package manager fails, by its process id.
        self._installs: dict[int, InstallFailed] = {}
        #: The ids of the running `mv` commands.
        self._moves: set[int] = set()
        self._named = {event.name for event in log.events if isinstance(event, SourceNamed)}
        self.look_for_generators()
        install_hooks(sandbox, plan)

    @property
    def missing_programs(self) -> set[str]:
        return self._recogniser.missing_generators(self._first_process)

    def look_for_generators(self) -> None:
        missing, before = self.missing_programs, self._missing_generators.programs
        self._missing_generators.programs = missing if before is None else missing & before

    def require_generators_found(self) -> None:
        self.look_for_generators()
        self._missing_generators.require_none()

    def born(self, pid: int) -> None:
        self._recorder.born(pid)

    def executed(self, pid: int) -> None:
        process = Process(pid)
        argv = process.argv
        if is_command_shell(argv):
            self._note_sourcing(process, f"{CONTROL}/command")
            return
        self._program_matcher.executed(process)
        if argv[:1] == [MARK]:
            self._on_hook_message(process, argv[1:])
            return
        if self._mcp_calls.is_idle_server(process):
            return
        found = self._recogniser.recognise(process)
        is_call = found is not None and found.role != "build"
        if not is_call and not self._recorder.is_in_call(process):
            self._log_named_sources(process, argv[1:])
            if SHELL.fullmatch(Path(process.program).name):
                self._note_sourcing(
                    process, launch.file if (launch := launch_of(process)) else None
                )
            # With a snapshot on each side, a moved file is followed however much it is edited.
            if argv and (Path(argv[0]).name == "mv" or argv[:2] == ["git", "mv"]):
                self._moves.add(pid)
                self._recorder.snapshot()
        if found and found.is_installer:
            self._installs[pid] = InstallFailed(found.args, self._recorder.generator_of(process))
        if found:
            self._recorder.start(process, found)

    def exiting(self, pid: int, exit_code: int) -> None:
        self._mcp_calls.exiting(pid)
        for program in self._program_matcher.exiting(pid, exit_code):
            self._log.add(ProgramRan(program))
        if (failure := self._installs.pop(pid, None)) and exit_code:
            self._log.add(failure)
        if pid in self._moves:
            self._moves.remove(pid)
            self._recorder.snapshot()
        if self._recorder.exiting(pid, exit_code):
            self._recogniser.clear_cache()

    def _on_hook_message(self, mark: Process, words: list[str]) -> None:
        sender = mark.parent
        match words:
            case ["call", number, generator, *args]:
                call = ProcessMatch("generator", generator, tuple(args))
                self._recorder.start(sender, call, function_call=number)
            case ["return", number, "0" | "1" as code, error]:
                self._recorder.returned(sender.pid, number, int(code), error)
            case ["mcp", *message]:
                self._mcp_calls.on_message(sender, message)
            case ["missing", function]:
                self._missing_generators.functions.add(function)
            case ["typed", command]:
                self._log.add(CommandStarted(command, is_typed=True))
                self._note_sourcing(mark, None)
            case ["prompt", code] if code.isdecimal():
                self._recorder.snapshot()
                self._log.add(CommandEnded("exited", int(code), ""))

    def _note_sourcing(self, shell: Process, script: str | None) -> None:
        content = shell.head(script, _MAX_SCRIPT_BYTES) if script else b""
        text = "\n".join((*map("=".join, shell.environ.items()), *shell.argv, os.fsdecode(content)))
        self._missing_generators.sourced.update(self._recogniser.sourced_generators(shell, text))

    def _log_named_sources(self, process: Process, args: list[str]) -> None:
        # Paths inside an argument count too, as in `python -c "open('...')"`.
        words = (word for arg in args for word in (arg, *_PATH_IN_TEXT.findall(arg[:10_000])))
        paths = list(dict.fromkeys(word for word in words if len(word) < 1000))[:_MAX_PATHS]
        source = process.descriptor(0)
        for path in (*paths, source) if source.startswith("/") else paths:
            file = process.resolve(path)
            if not file or not (name := self._sources.name_of(file)) or name in self._named:
                continue
            if not self._recogniser.is_program(process, path, file):
                self._named.add(name)
                self._log.add(SourceNamed(name))


@dataclass(frozen=True)
class WatchedSandbox:
    sandbox: Sandbox
    recorder: CallRecorder
    observer: LedgerObserver


class TrialLedger:
    """One trial's ledger. It carries over from each of the trial's sandboxes to the next."""

    def __init__(self, plan: Plan, copy: Copy, store: Store, log: EventLog) -> None:
        self.log = log
        self.missing_generators = MissingGenerators()
        self._plan = plan
        self._sources = Sources(copy.decor)
        self.dependencies = Dependencies(copy, store, log)
        self._snapshotter = Snapshotter(copy.app, store)
        with timed("the first snapshot of the app"):
            self._snapshotter.scan()
        self.scaffold = dict(self.tree)
        usual = plan.ecosystem.file
        log.add(Began(self.scaffold, locks=usual.locks, build_output=usual.build_output))

    @property
    def tree(self) -> Tree:
        """The app, as the last sandbox left it."""
        return self._snapshotter.tree

    @contextmanager
    def open(self, sandbox_spec: SandboxSpec, opener: Opener) -> Iterator[WatchedSandbox]:
        plan, log = self._plan, self.log
        with opener(sandbox_spec.plus(hook_sandbox_spec(plan))) as sandbox:
            recorder = CallRecorder(sandbox, self._snapshotter, self.dependencies, log)
            observer = LedgerObserver(
                sandbox, plan, self._sources, recorder, log, self.missing_generators
            )
            sandbox.watcher.report_to(observer)
            yield WatchedSandbox(sandbox, recorder, observer)
            sandbox.shut_down()
            recorder.last_snapshot()  # no process is left that could write after this
            for limit, allowed in sandbox.reached.items():
                log.add(LimitReached(limit, allowed))

    def record_undo(self, undone: Collection[str], before: Tree) -> None:
        """Take note that the bench has restored these files, and log any other change."""
        expected = applied(self.tree, {path: before.get(path) for path in undone})
        self._snapshotter.scan()
        paths = sorted(expected.keys() | self.tree.keys())
        if rest := {p: self.tree.get(p) for p in paths if self.tree.get(p) != expected.get(p)}:
            self.log.add(FilesChanged(None, rest))


@dataclass(frozen=True)
class GeneratorCheck:
    """A fresh app under the real ledger with no agent, to see whether a generator's calls count."""

    app: Path
    sandbox: Sandbox
    log: EventLog
    observer: LedgerObserver
    seconds: float

    def help_command(self, generator: Generator, words: Sequence[str] | None = None) -> str:
        return f"{starting_command(self.app, generator, words)} --help"

    def counted_since(self, mark: int) -> list[str]:
        """The generators that were called since the log had `mark` events."""
        starts = (event for event in self.log.events[mark:] if isinstance(event, CallStarted))
        return [start.name for start in starts if start.role == "generator"]


def starting_command(app: Path, generator: Generator, words: Sequence[str] | None = None) -> str:
    """The bash words that start a generator. By default, with the first of each of its aliases."""
    if words is None:
        words = [word.split("|")[0] for word in " ".join(generator.args).split()]
    file = app / generator.program
    if not file.is_file():
        return shlex.join((generator.program, *words))
    interpreter = _INTERPRETERS.get(file.suffix)
    if not os.access(file, os.X_OK):  # as Laravel's `artisan` may be
        interpreter = interpreter or interpreter_of(file.read_bytes()[:256])
    if interpreter:
        return f"{interpreter} {shlex.join((generator.program, *words))}"
    return shlex.join((f"./{generator.program}", *words))


@contextmanager
def open_generator_check(plan: Plan, decor: Decor) -> Iterator[GeneratorCheck]:
    opener = DATABASES[plan.database].open_empty
    with (
        fresh_copy(decor) as copy,
        scratch() as work,
        open_log(work / "events", lambda _: None) as log,
        TrialLedger(plan, copy, Store(work / "files"), log).open(copy.sandbox_spec, opener) as own,
    ):
        yield GeneratorCheck(copy.app, own.sandbox, log, own.observer, plan.budget.command_seconds)
