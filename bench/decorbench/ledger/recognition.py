"""Tells from a running process which program it is. No call is counted from typed text."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Literal

from decorbench.ecosystems.base import PREFIX
from decorbench.ecosystems.registry import with_shipped
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Subject
from decorbench.sandbox.process import Process
from decorbench.sandbox.spec import APP, ROOT
from decorbench.sandbox.toolchain import interpreter_of

#: "other" is one of the subject's programs, used in a way that the subject does not declare.
Role = Literal["generator", "tool", "formatter", "other"]

_INSTALLED = (f"{ROOT}/venv/", f"{PREFIX}/")
#: A program in one of these counts as a build, unless it is the subject's.
_DEPENDENCY_FOLDERS = (f"{APP}/node_modules/", f"{APP}/vendor/", *_INSTALLED)
_APP_FOLDERS = (f"{APP}/", *_INSTALLED)
#: These Node programs run the file that they are given in their own process.
_NODE_RUNNER = re.compile(r"/node_modules/(ts-node|vite-node|jiti|@babel/node)/")
_HELP = re.compile(r"-h|--help")
_PREVIEW = re.compile(r"--(dry([-_]?[rR]un)?|dr|pretend|preview|no-?op|what-?if)(=(true|1))?")

SHELL = re.compile(r"(ba|da|z)?sh")
_SOURCE = r"""(?m)(?:^|[;&|({']|\b(?:do|then|else))[ \t]*(?:source|\.) +"""
#: What comes before a file's name in `bin/gen`, or in `"$(command -v gen)"`.
_BEFORE_NAME = r"""["'$(`]*(?:which +|command -v +|\S*/)?"""
LAUNCHERS = ("python", "python3", "-m", "node", "npx", "bash", "sh", "ruby", "perl", "php")


@dataclass(frozen=True)
class Interpreter:
    name: re.Pattern[str]
    #: The options that take the next word as their value.
    takes_value: re.Pattern[str]
    #: The options after which no file is run, such as `-c`.
    runs_no_file: re.Pattern[str]


_INTERPRETERS = tuple(
    Interpreter(*map(re.compile, patterns))
    for patterns in (
        (r"(python|pypy)[\d.]*t?", r"-[A-Za-z]*[WX]", r"-[BbdEIiOPqSsuv]*[chV].*|--help|--version"),
        (
            r"node(js)?",
            r"-r|-C|--(require|import|(experimental-)?loader|conditions|env-file)",
            r"-(e|p|pe|c|h|v)|--(eval|print|check|help|version)(=.*)?",
        ),
        (SHELL.pattern, r"[-+][a-z]*[oO]|--rcfile", r"-[a-z]*[cns][a-z]*"),
        (r"(perl|ruby|php|lua)[\d.]*", r"-[CId]", r"-[a-z]*[eE]|-[cv]|--version"),
    )
)
_PYTHON_MODULE = re.compile(r"-[BbdEIiOPqSsuv]*m(.*)")


@dataclass(frozen=True)
class WatchedCommand:
    """A program with the words that must be among its arguments. `a|b` matches either word."""

    role: Role
    name: str
    program: str
    args: tuple[str, ...]


@dataclass(frozen=True)
class ProcessMatch:
    """What a process was recognised as."""

    role: Role | Literal["build"]
    name: str
    args: tuple[str, ...]
    #: The call asks for help, or for a preview such as `--dry-run`.
    asks_for_help: bool = False
    #: It is a package manager that adds or removes packages.
    is_installer: bool = False


@dataclass(frozen=True)
class Launch:
    """The file or Python module that a process runs, apart from its interpreter."""

    file: str | None
    module: str | None
    args: tuple[str, ...]


@dataclass(frozen=True)
class InstalledProgram:
    file: str
    #: The file's first bytes, which identify a copy of it under another name.
    head: bytes
    #: The names under which `python -m` starts it.
    modules: tuple[str, ...]


class Recogniser:
    """Decides whether a process is a generator, a tool, a formatter or a build."""

    def __init__(
        self, plan: Plan, search_path: Sequence[str], is_shipped: Callable[[str], bool]
    ) -> None:
        """`is_shipped` tells whether a path in the sandbox is one of the subject's own files."""
        subject, usual = plan.subject, with_shipped(plan.ecosystem)
        self._is_shipped = is_shipped
        self._search_path = search_path
        self._folders = (*search_path, APP)
        #: Each generator's program, with any arguments.
        self._any_use = tuple(
            WatchedCommand("other", g.program, g.program, ()) for g in subject.generators
        )
        self._installers = [_parse_command("tool", t) for each in usual for t in each.installers]
        self._watched = (
            *declared_commands(subject),
            *self._installers,
            *(_parse_command("formatter", text) for each in usual for text in each.formatters),
            *self._any_use,
        )
        self._builds = [_parse_command("tool", text) for each in usual for text in each.builds]
        self._launchers = [shlex.split(text) for each in usual for text in each.launchers]
        self._programs: dict[str, InstalledProgram | None] = {}

    def clear_cache(self) -> None:
        """Call this when a program may have been installed, moved or rewritten."""
        self._programs.clear()

    def missing_generators(self, process: Process) -> set[str]:
        """The generators' programs that are neither on PATH nor in the app."""
        return {w.program for w in self._any_use if self._find(process, w.program) is None}

    def is_program(self, process: Process, path: str, file: str) -> bool:
        """Whether naming this path only starts one of the subject's programs."""
        on_path = (f"{folder}/{posixpath.basename(path)}" for folder in self._search_path)
        if file in map(process.resolve, on_path):
            return True
        found = (self._find(process, w.program) for w in self._any_use)
        return any(program and program.file == file for program in found)

    def sourced_generators(self, process: Process, text: str) -> Iterator[str]:
        """The generators' shell scripts that this text loads into a shell, with no process."""
        for name in (watched.program for watched in self._any_use):
            file = _BEFORE_NAME + re.escape(posixpath.basename(name))
            variables = re.findall(rf"""(?m)(\w+)(?:=| in ){file}["')`]* *(?:$|[;&])""", text)
            spellings = "|".join((file, *(rf'"?\$\{{?{variable}' for variable in variables)))
            sourcing = rf"{_SOURCE}(?:{spellings})(?![\w./-])"
            program = re.search(sourcing, text) and self._find(process, name)
            if program and (name.endswith(".sh") or SHELL.fullmatch(_language(program.head))):
                yield name

    def recognise(self, process: Process) -> ProcessMatch | None:
        if (launch := launch_of(process)) is None:
            return None
        launch, candidates = self._behind_launcher(process, launch), self._watched
        # A package may have several programs. `python -m` of it is taken to be the generator's.
        if programs := {w.program for w in self._any_use if self._runs(process, launch, w)}:
            files = {self._programs[name] for name in programs}
            candidates = tuple(
                w for w in candidates if self._find_cached(process, w.program) in files
            )
        found: WatchedCommand | None = None
        first: list[int] = []
        for watched in candidates:
            if (places := _find_in_order(watched.args, launch.args)) is None:
                continue
            # In `generate service config`, the last word is a name, even if a generator has it too.
            is_earlier = watched.role == "generator" and places < first[: len(places)]
            if (not found or is_earlier) and self._runs(process, launch, watched):
                found, first = watched, places
        if found is None:
            return self._undeclared(process, launch)
        asks_for_help = _asks_for_help(launch.args, next(iter(first), 0))
        is_installer = found in self._installers
        return ProcessMatch(found.role, found.name, launch.args, asks_for_help, is_installer)

    def _behind_launcher(self, process: Process, launch: Launch) -> Launch:
        """A launcher such as `bundle exec` may load the program into its own process."""
        for program, *words in self._launchers:
            is_launcher = posixpath.basename(launch.file or "") == program
            if is_launcher and list(launch.args[: len(words)]) == words:
                rest = list(dropwhile(lambda word: word[:1] == "-", launch.args[len(words) :]))
                folders = ("",) if "/" in "".join(rest[:1]) else self._search_path
                paths = (posixpath.join(folder, name) for name in rest[:1] for folder in folders)
                if file := next(filter(None, map(process.resolve, paths)), None):
                    return replace(launch, file=file, args=tuple(rest[1:]))
        return launch

    def _undeclared(self, process: Process, launch: Launch) -> ProcessMatch | None:
        """Matches a program of the subject that is not declared, or a build."""
        is_dependency = launch.file is not None and launch.file.startswith(_DEPENDENCY_FOLDERS)
        if self._belongs_to_subject(process, launch, is_dependency):
            name = launch.module or posixpath.basename(process.argv[-len(launch.args) - 1])
            return ProcessMatch("other", name, launch.args, _asks_for_help(launch.args, 0))
        if is_dependency or any(
            _find_in_order(build.args, launch.args) is not None
            and self._runs(process, launch, build)
            for build in self._builds
        ):
            return ProcessMatch("build", "", launch.args)
        return None

    def _belongs_to_subject(self, process: Process, launch: Launch, is_dependency: bool) -> bool:
        if launch.file and self._is_shipped(launch.file):
            return True
        # A console script is written at install time, and only imports one of the shipped modules.
        modules = [launch.module] if launch.module else []
        if launch.file and is_dependency:
            modules += _modules(launch.file, process.head(launch.file))
        return any(
            self._is_shipped(f"/site-packages/{module.replace('.', '/')}{ending}")
            for module in modules
            for ending in (".py", "/__init__.py", "/__main__.py")
        )

    def _runs(self, process: Process, launch: Launch, watched: WatchedCommand) -> bool:
        """Whether the process runs the watched program, by any name, link or copy."""
        # A file of the app may appear at any moment, so its cached lookup is not trusted.
        if launch.file == posixpath.normpath(f"{APP}/{watched.program}"):
            self._programs.pop(watched.program, None)
        if (program := self._find_cached(process, watched.program)) is None:
            return False
        if launch.module is not None:
            return launch.module.removesuffix(".__main__") in program.modules
        assert launch.file
        _, _, in_packages = launch.file.partition("/site-packages/")
        module = re.sub(r"(/__main__)?\.py$", "", in_packages).replace("/", ".")
        if launch.file == program.file or module in program.modules:
            return True
        if not program.head.startswith(b"#!"):
            return False
        head = process.head(launch.file)
        # An app may have its own stub for a program, as Rails' bin/rails is. One in another
        # language can only start the program, which is then seen.
        is_stub = launch.file == f"{APP}/bin/{watched.program}"
        return head == program.head or (is_stub and _language(head) == _language(program.head))

    def _find_cached(self, process: Process, name: str) -> InstalledProgram | None:
        if name not in self._programs:
            self._programs[name] = self._find(process, name)
        return self._programs[name]

    def _find(self, process: Process, name: str) -> InstalledProgram | None:
        paths = (process.resolve(posixpath.join(folder, name)) for folder in self._folders)
        if file := next(filter(None, paths), None):
            head = process.head(file)
            return InstalledProgram(file, head, tuple(_modules(file, head)))
        return None


def declared_commands(subject: Subject) -> tuple[WatchedCommand, ...]:
    return (
        *(
            WatchedCommand("generator", g.name, g.program, tuple(" ".join(g.args).split()))
            for g in subject.generators
        ),
        *(_parse_command("formatter", text) for text in subject.formatters),
        *(_parse_command("tool", text) for text in subject.tools),
    )


def _parse_command(role: Role, text: str) -> WatchedCommand:
    words = shlex.split(text)
    if words[2:] and words[1] == "exec":  # as in `bundle exec rake`
        del words[:2]
    while words[1:] and words[0] in LAUNCHERS:
        del words[0]
    return WatchedCommand(role, text.split("|")[0], words[0], tuple(words[1:]))


def launch_of(process: Process) -> Launch | None:
    """What the process runs, or None if that is no file, as with `python -c`."""
    program, argv = process.program, process.argv
    words = argv[1:]
    name = posixpath.basename(program)
    if interpreter := next((i for i in _INTERPRETERS if i.name.fullmatch(name)), None):
        launch = _interpreted(process, interpreter, iter(words))
    else:
        launch = Launch(program, None, tuple(words))
    if launch is None or launch.file is None or not argv:
        return launch
    # An interpreter may itself be a script, as Elixir's is.
    return _script_of(process, argv[-len(launch.args) - 1], launch.args) or launch


def _interpreted(process: Process, interpreter: Interpreter, words: Iterator[str]) -> Launch | None:
    for word in words:
        if interpreter is _INTERPRETERS[0] and (module := _PYTHON_MODULE.fullmatch(word)):
            return Launch(None, module[1] or next(words, ""), tuple(words))
        if word == "-" or interpreter.runs_no_file.fullmatch(word):
            break
        if interpreter.takes_value.fullmatch(word):
            next(words, None)
        elif not word.startswith(("-", "+")):
            spellings = (word, f"{word}.js", f"{word}/index.js", f"{word}/__main__.py")
            file = next(filter(None, map(process.resolve, spellings)), None)
            args = tuple(words)
            if file and _NODE_RUNNER.search(file):
                return _run_by_node_runner(process, args) or Launch(file, None, args)
            return Launch(file, None, args) if file else None
    return None


def _run_by_node_runner(process: Process, args: tuple[str, ...]) -> Launch | None:
    for index, word in enumerate(args):
        is_value = index > 0 and args[index - 1] in ("-r", "--require", "-P", "--project")
        if not is_value and (file := process.resolve(word)):
            return Launch(file, None, args[index + 1 :])
    return None


def _script_of(process: Process, runner: str, words: Sequence[str]) -> Launch | None:
    """Any program counts as an interpreter if it is given a file whose `#!` line names it."""
    for index, word in enumerate(words[:3]):
        if file := None if word.startswith("-") else process.resolve(word):
            named = interpreter_of(process.head(file, 256))
            if named and posixpath.basename(named) == posixpath.basename(runner):
                return Launch(file, None, tuple(words[index + 1 :]))
    return None


def _language(head: bytes) -> str:
    return posixpath.basename(interpreter_of(head) or "").rstrip("0123456789.")


def _asks_for_help(args: Sequence[str], start: int) -> bool:
    """`start` is the index at which the generator's own words begin."""
    flagged = any(_HELP.fullmatch(arg) or _PREVIEW.fullmatch(arg) for arg in args)
    return flagged or "help" in args[: start or 1]


def asks_only_for_preview(args: Sequence[str]) -> bool:
    return any(map(_PREVIEW.fullmatch, args)) and not any(map(_HELP.fullmatch, args))


def _find_in_order(wanted: Sequence[str], args: Sequence[str]) -> list[int] | None:
    """The index of each wanted word, or None unless all of them appear in this order."""
    remaining = enumerate(args)
    found = [next((i for i, a in remaining if a in word.split("|")), -1) for word in wanted]
    return None if -1 in found else found


def _modules(file: str, head: bytes) -> Iterator[str]:
    """The names under which `python -m` starts this file."""
    if file.startswith(f"{APP}/") and file.endswith(".py"):
        yield file.removeprefix(f"{APP}/").removesuffix(".py").replace("/", ".")
    elif entry := re.search(rb"\A#!.*?^\s*from ([\w.]+) import", head, re.M | re.S):
        parts = entry[1].decode().split(".")
        yield from (".".join(parts[: n + 1]) for n in range(len(parts)))


@dataclass(frozen=True)
class Program:
    """A program that ran and exited 0, for the discovery checks that ask whether one did."""

    #: The interpreter, if there is one, and then the program's own name: `python manage.py`.
    names: tuple[str, ...]
    args: tuple[str, ...] = ()
    #: The program belongs to the app or a dependency. It is false for echo, grep and the like.
    own: bool = False

    @property
    def lines(self) -> list[str]:
        """The command line, with the interpreter and without it."""
        return [" ".join((*self.names[n:], *self.args)) for n in range(len(self.names))]


class ProgramMatcher:
    """Keeps only the programs that a task asks about, since a trial starts thousands."""

    def __init__(self, plan: Plan) -> None:
        patterns = (pattern for found in plan.tasks for pattern in found.task.watched_programs)
        self._wanted = list(map(re.compile, patterns))
        self._running: dict[int, list[Program]] = {}

    def executed(self, process: Process) -> None:
        program = _program_of(process) if self._wanted else None
        if program and any(ran.search(line) for ran in self._wanted for line in program.lines):
            # A launcher execs what it launches, so both end with the same exit code.
            self._running.setdefault(process.pid, []).append(program)

    def exiting(self, pid: int, exit_code: int) -> list[Program]:
        """The matching programs that this process ran, or none if it failed."""
        programs = self._running.pop(pid, [])
        return [] if exit_code else programs


def programs_in(lines: Iterable[str]) -> tuple[Program, ...]:
    """The programs that the ledger would record if these sample command lines were run."""
    return tuple(filter(None, map(_parse_command_line, lines)))


def _parse_command_line(line: str) -> Program | None:
    words = shlex.split(line)
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    if not words:
        return None
    last = next((n for n, word in enumerate(words) if word not in LAUNCHERS), 0)
    if words[last].startswith("-"):  # code given as text, as in `bash -c`
        return Program((words[0],))
    names = tuple(map(_short_name, words[: last + 1]))
    is_system_program = shutil.which(posixpath.basename(words[last]), path=os.defpath)
    return Program(names, tuple(words[last + 1 :]), own=not is_system_program)


def _program_of(process: Process) -> Program | None:
    argv, launch = process.argv, launch_of(process)
    if not argv:
        return None
    first = posixpath.basename(argv[0])
    if launch is None:  # code given as text; whatever that starts is seen separately
        return Program((first,))
    if launch.module:
        return Program((first, "-m", launch.module), launch.args, own=True)
    script = argv[len(argv) - len(launch.args) - 1]
    names = (first,) if script is argv[0] else (first, _short_name(script))
    return Program(names, launch.args, own=str(launch.file).startswith(_APP_FOLDERS))


def _short_name(path: str) -> str:
    """Names a file of the app by its path there, and an installed program by its name alone."""
    inside = posixpath.normpath(path).removeprefix(f"{APP}/")
    installed = inside.startswith(("/", "..")) or "node_modules/" in inside
    return posixpath.basename(inside) if installed else inside
