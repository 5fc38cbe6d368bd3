"""Proposes a subject's generators, from its program's help and from its package's scripts.

These are guesses from words. `bench init` writes them for the author to check, and `bench doctor`
tries each one.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from decorbench.decor.audit.protected import files_under
from decorbench.decor.build import build_decor
from decorbench.decor.copies import fresh_copy
from decorbench.ecosystems.base import Framework
from decorbench.errors import BenchError
from decorbench.ledger.ledger import GeneratorCheck
from decorbench.ledger.recognition import declared_commands
from decorbench.linux import require_linux
from decorbench.paths import scratch
from decorbench.plan.plan import RunOptions
from decorbench.plan.subject import Generator, Subject
from decorbench.progress import Silent
from decorbench.runs.planning import LoadedProject
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.text import strip_ansi

#: Gives what a program prints for `--help` after some words.
Help = Callable[[tuple[str, ...]], str]

_VERB = re.compile(r"(^|[ :_|-])(g|gen\w*|make|new|create|add|scaffold|init|start\w+)($|[ :_|-])")
_DESCRIBES_GENERATOR = re.compile(r"(?i)(generate|create|scaffold)s? ")
_DATABASE = re.compile(r"\bdb\b|(?i:migrat|database|sql|postgres|create table)")
_WORD = r"[a-z][\w:-]*(?:(?:\||, )[a-z][\w:-]*)*"
_ENTRY = re.compile(rf"( *)({_WORD}(?: {_WORD})*?)(?: [\[<(A-Z-]\S*)*(?:  +(.*))?")
_HEADING = re.compile(r"[^a-z]*[A-Za-z][^:]*:|[╭┌]─ .*|[A-Z ]+")
_NO_COMMANDS = re.compile(r"(?i)argument|option|flag|positional")


@dataclass(frozen=True)
class Proposal:
    generators: tuple[Generator, ...] = ()
    has_database: bool = True
    #: Why the program's help could not be read.
    fault: str | None = None


def propose(framework: Framework, program: str | None, origin: Path | str) -> Proposal:
    """`origin` is the checkout, or the package in a registry."""
    found, text, fault = list(from_scripts(framework.scripts, framework.programs)), "", None
    if program:
        try:
            with open_help(framework, program, origin) as ask:
                found = [*from_help(program, ask), *found]
                text = ask(()) if commands_in(ask(()), program) else ""
        except BenchError as error:
            fault = str(error).splitlines()[0]
    if not text and isinstance(origin, Path):
        text = "\n".join(_beginnings_of_files(origin))
    # A script may only start a command that the help lists.
    unique = {(g.program, *(word.partition("|")[0] for word in g.args)): g for g in reversed(found)}
    return Proposal(
        tuple(reversed(unique.values())), not text or bool(_DATABASE.search(text)), fault
    )


@contextmanager
def open_help(framework: Framework, program: str, origin: Path | str) -> Iterator[Help]:
    """Installs the subject as a run would, and asks for its help in a sandbox with no network."""
    import tomlkit

    require_linux("init")
    subject = {
        "name": "init",
        "ecosystem": framework.ecosystem.name,
        **({"source": str(origin)} if isinstance(origin, Path) else {"packages": [origin]}),
        "generators": [{"name": program, "program": program}],
    }
    with scratch() as folder:
        (folder / "bench.toml").write_text(tomlkit.dumps({"subject": subject}))
        decor = build_decor(LoadedProject.open(folder / "bench.toml", RunOptions()).plan, Silent())
    with fresh_copy(decor) as copy, open_sandbox(copy.sandbox_spec) as sandbox:

        def ask(words: tuple[str, ...]) -> str:
            return sandbox.run(
                f"{shlex.join((program, *words))} --help </dev/null", seconds=30
            ).output

        yield cache(ask)


def undeclared_commands(check: GeneratorCheck, subject: Subject) -> list[str]:
    """Some programs list their generators only inside an app, which `bench init` does not have."""
    declared = (word for command in declared_commands(subject) for word in command.args)
    known, found = {alias for word in declared for alias in word.split("|")}, []
    for generator in {each.program: each for each in subject.generators if each.args}.values():
        text = check.sandbox.run(check.help_command(generator, ()), seconds=check.seconds).output
        for words, description in commands_in(text, generator.program).items():
            if _seems_to_generate(words, description) and known.isdisjoint(words[-1].split("|")):
                found.append(f"{generator.program} {' '.join(words)}")
    return [f"`{one}`" for one in found if not any(one in line for line in subject.scaffold)]


def _seems_to_generate(words: Sequence[str], description: str) -> bool:
    return bool(_VERB.search(" ".join(words)) or _DESCRIBES_GENERATOR.match(description))


def _beginnings_of_files(root: Path) -> Iterator[str]:
    files = (file.relative_to(root) for file in files_under(root))
    shown = (file for file in files if not any(part.startswith(".") for part in file.parts))
    for file in sorted(shown, key=lambda file: len(str(file)))[:200]:
        with suppress(OSError), (root / file).open(encoding="latin-1") as opened:
            yield str(file) + opened.read(20_000)


def from_help(program: str, ask: Help) -> Iterator[Generator]:
    """A command that says it generates is one generator, unless it has commands of its own."""
    top, nested = ask(()), set[str]()
    for words, description in commands_in(top, program).items():
        # Some helps list a command's own commands below it.
        is_new = words[1:] or words[0] not in nested
        if is_new and _seems_to_generate(words, description):
            typed = tuple(word.partition("|")[0] for word in words)
            own = ask(typed)
            below = commands_in(own, " ".join((program, *typed))) if own != top else {}
            nested.update(more[0] for more in below)
            for args in [(*words, *more) for more in below] or [words]:
                yield Generator(args[-1].partition("|")[0], program, args)


def commands_in(text: str, usage: str) -> dict[tuple[str, ...], str]:
    """The words of each command that a help lists, with `a|b` for aliases, and its description."""
    commands: dict[tuple[str, ...], str] = {}
    lists_commands, indent = True, None
    for line in re.split(r"\n| \| ", strip_ansi(text)):
        line = re.sub(r"^ *│ (\S+) +│ (\S+) +│", r"│ \1|\2  ", line)  # a table of names and aliases
        line = re.sub(r"(?i)^usage:", "", line.replace("│", " ").rstrip())
        line, is_usage = re.subn(rf"^ *{re.escape(usage)} ", "", line)
        if choices := re.match(r" +\{([\w,-]+)}", line):
            commands |= {(name,): "" for name in choices[1].split(",")}
        elif _HEADING.fullmatch(line) and not is_usage:
            lists_commands, indent = not _NO_COMMANDS.search(line), None
        elif (entry := _ENTRY.fullmatch(line)) and (is_usage or (lists_commands and entry[1])):
            words, description = entry[2].replace(", ", "|").split(), entry[3] or ""
            # A line that is indented further goes on with a description.
            indent = indent or len(entry[1])
            if (is_usage or (len(entry[1]) == indent and not words[1:])) and words != ["help"]:
                alias = re.search(r"\[aliases: ([\w:-]+)", description)
                names = dict.fromkeys((*words.pop().split("|"), *(alias.groups() if alias else ())))
                commands[*words, "|".join(names)] = description
    commands.pop(("name|alias",), None)
    return commands


def from_scripts(scripts: Mapping[str, str], programs: Collection[str]) -> Iterator[Generator]:
    """If the package installs programs, only a script that starts one of them counts."""
    for name, command in scripts.items():
        found = re.match(r"(?:npx |node )?([\w./-]+)((?: [a-z][\w:-]*(?!\S))*)", command)
        if found and _VERB.search(name) and (found[1] in programs or not programs):
            yield Generator(name.rpartition(":")[2], found[1], tuple(found[2].split()))
