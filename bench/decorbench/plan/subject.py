"""The framework under test: the `[subject]` table of bench.toml and subject.toml."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta

from decorbench.databases.base import Address
from decorbench.databases.registry import DATABASES, DEFAULT_ENGINES, Engine
from decorbench.document import Document
from decorbench.ecosystems.base import Ecosystem
from decorbench.ecosystems.registry import CUSTOM
from decorbench.errors import InputError, suggestion
from decorbench.plan.staged_gate import GateGroup, check_staged_gate
from decorbench.plan.truth import Truth, check_truth
from decorbench.records import hashed_fields

Word = Annotated[str, Meta(min_length=1)]
#: The ways in which a framework helps agents.
Channel = Literal["guide", "skills", "mcp", "docs"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)
_FUNCTION = re.compile(r"[\w@./-]+:[\w$]+(\.[\w$]+)*")
#: Stored fingerprints hash these keys even at their defaults.
_ALWAYS_HASHED = (
    *("name", "ecosystem", "generators", "source", "packages", "archives", "requires", "pack"),
    *("scaffold", "materialise", "serve", "test", "env", "databases", "ignore_tables", "inputs"),
    *("allow_sources", "tools", "formatters", "guide", "guide_by"),
)
#: These globs apply if a subject declares no `test_files`.
USUAL_TEST_FILES = (
    *("test/**", "tests/**", "**/tests/**", "**/__tests__/**", "**/conftest.py"),
    *("**/test_*.py", "**/*_test.py", "**/tests.py", "**/*.test.*", "**/*.spec.*"),
    *("spec/**/*.rb", "**/*_test.go"),
)
_PLACEHOLDER = re.compile(r"\{database\.(\w*)\}")


@dataclass(frozen=True)
class Generator:
    name: Word
    program: Word
    args: tuple[Word, ...] = ()
    #: MODULE:NAME, where the generator can also be called inside another program.
    function: str | None = None
    #: One call that works, from which exploring starts.
    example: Word | None = None
    #: A call of this tool of an MCP server is a call of this generator.
    mcp_tool: Word | None = None


@dataclass(frozen=True)
class McpServer:
    name: Word
    #: Bash text that starts it in the app's root, to talk over its input and output.
    command: Word


@dataclass(frozen=True)
class Subject:
    name: Word
    ecosystem: Word
    generators: Annotated[tuple[Generator, ...], Meta(min_length=1)]
    source: str | None = None
    packages: tuple[Word, ...] = ()
    archives: tuple[Word, ...] = ()
    requires: tuple[Word, ...] = ()
    pack: tuple[str, ...] = ()
    install: tuple[str, ...] = ()
    #: Programs of this machine that the app needs, beyond its ecosystem's.
    toolchain: tuple[Word, ...] = ()
    #: The author's variables that `pack`, `install` and `scaffold` get. No trial gets them.
    pass_env: tuple[Word, ...] = ()
    scaffold: tuple[str, ...] = ()
    #: What to type at the scaffold's questions, by some words of each question.
    answers: dict[Word, str] = field(default_factory=dict)
    materialise: tuple[str, ...] = ()
    serve: str | None = None
    #: Makes a user who may write, and prints that user's HTTP headers.
    sign_in: Word | None = None
    #: Writes $ROW through the app's model of $TABLE, and prints the rows that the model reads.
    write_and_read: Word | None = None
    #: Exits 0 if the models and the migrations agree.
    drift: Word | None = None
    #: Commands that undo the last migration.
    rollback: tuple[str, ...] = ()
    test: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    databases: tuple[Engine, ...] = DEFAULT_ENGINES
    ignore_tables: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    allow_sources: tuple[str, ...] = ()
    tools: tuple[Word, ...] = ()
    formatters: tuple[Word, ...] = ()
    guide: str | None = None
    guide_by: Literal["framework", "bench"] = "framework"
    #: Folders of NAME/SKILL.md, which are placed in the app.
    skills: tuple[Word, ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    #: Globs of the documentation in the installed app.
    docs: tuple[Word, ...] = ()
    #: Globs of the app's test files, where the usual names do not hold.
    test_files: tuple[Word, ...] = ()
    staged_gate: tuple[GateGroup, ...] = ()
    truth: Truth = field(default_factory=Truth)

    @property
    def test_globs(self) -> tuple[str, ...]:
        return self.test_files or USUAL_TEST_FILES

    @property
    def hashed(self) -> dict[str, object]:
        """The keys that can move a trial's numbers. Paths are left out, and so are the channels,
        which have their own parts of the fingerprint.
        """
        placeless = replace(self, source=None, archives=(), guide=None, guide_by="framework")
        # Stored fingerprints hash just the keys that a generator's entry spells out.
        generators = [
            hashed_fields(replace(g, example=None), always=vars(g).keys() - {"example"})
            for g in self.generators
        ]
        bare = replace(placeless, truth=Truth(), skills=(), mcp_servers=(), docs=())
        keys = hashed_fields(bare, always=_ALWAYS_HASHED)
        return keys | {"generators": generators}

    def environment(self, database: Engine) -> dict[str, str]:
        """The app's variables, with the parts of the database's address filled in."""
        parts = asdict(DATABASES[database].address)
        own = {name: _PLACEHOLDER.sub(lambda m: parts[m[1]], v) for name, v in self.env.items()}
        return {"DATABASE_URL": parts["url"], **own} if self.materialise else own


def channels_named(names: Iterable[str]) -> frozenset[Channel]:
    typed = {name.lower() for name in names}
    for name in typed.difference(CHANNELS):
        raise InputError(f'there is no channel "{name}". {suggestion(name, CHANNELS)}')
    return frozenset(channel for channel in CHANNELS if channel in typed)


def check_subject(subject: Subject, document: Document) -> None:
    """Refuse values that have the right types and still cannot work."""
    origins = [name for name in ("source", "packages", "archives") if getattr(subject, name)]
    if len(origins) != 1:
        found = " and ".join(origins) or "none"
        message = f"give exactly one of source, packages and archives; found {found}."
        raise document.error(("subject", *origins[-1:]), message)
    _check_paths(subject, document)
    _check_environment(subject, document)
    check_staged_gate(subject.staged_gate, document, ("subject", "staged_gate"))
    check_truth(subject.truth, [generator.name for generator in subject.generators], document)
    for key in ("tools", "formatters"):
        document.require_commands(("subject", key), getattr(subject, key))
    names = [server.name for server in subject.mcp_servers]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise document.error(("subject", "mcp_servers", index), "two servers have this name.")
    for index, generator in enumerate(subject.generators):
        if " " in generator.program:
            message = "name the program alone, and put the words that follow it in args."
            raise document.error(("subject", "generators", index, "program"), message)
        if generator.function is not None and not _FUNCTION.fullmatch(generator.function):
            message = 'write it as MODULE:NAME, such as "acme.commands:Make.handle".'
            raise document.error(("subject", "generators", index, "function"), message)


def fitted_ecosystem(subject: Subject, ecosystem: Ecosystem, document: Document) -> Ecosystem:
    """The ecosystem with the subject's own keys. It must be able to do all that they ask."""
    file, name = ecosystem.file, ecosystem.name
    install = subject.install or file.install

    def refuse(key: str, message: str) -> InputError:
        return document.error(("subject", key), message)

    if file.builtin and subject.install:
        raise refuse("install", f'{name} installs by itself. Use ecosystem = "{CUSTOM}".')
    if not file.builtin:
        if subject.source and not (subject.pack or file.pack):
            raise refuse("source", "add `pack`: the commands that write archives into $ARCHIVES.")
        if subject.packages and not file.fetch:
            raise refuse("packages", f"{name} has no `fetch`. Give `source` or `archives`.")
        if not install:
            raise refuse(
                "ecosystem", "add `install`: the commands that fill $PREFIX from $ARCHIVES."
            )
        if (subject.requires or subject.truth.requires) and "REQUIRES" not in "".join(install):
            raise refuse("requires", "`install` must install these. It gets them in $REQUIRES.")
    for index, generator in enumerate(subject.generators):
        if generator.function and not ecosystem.hook_files:
            message = f"in {name}, only a program's calls can be counted. Remove this key."
            raise document.error(("subject", "generators", index, "function"), message)
    toolchain = (*file.toolchain, *subject.toolchain)
    return type(ecosystem)(name, replace(file, install=install, toolchain=toolchain))


def archive_files(glob: str, home: Path) -> list[Path]:
    pattern = home / glob
    return sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor))))


def _check_paths(subject: Subject, document: Document) -> None:
    home = document.path.parent
    if subject.source and not (home / subject.source).is_dir():
        raise document.error(("subject", "source"), f"{home / subject.source} is not a folder.")
    if subject.guide and not (home / subject.guide).is_file():
        raise document.error(("subject", "guide"), f"{home / subject.guide} is not a file.")
    for folder in (home / name for name in subject.skills):
        if not any(folder.glob("*/SKILL.md")):
            raise document.error(("subject", "skills"), f"{folder} holds no NAME/SKILL.md.")
    for glob in subject.archives:
        if not archive_files(glob, home):
            raise document.error(("subject", "archives"), f'no file matches "{glob}" in {home}.')


def _check_environment(subject: Subject, document: Document) -> None:
    parts = [part.name for part in fields(Address)]
    for index, name in enumerate(subject.pass_env):
        if not name.isidentifier():  # it is not repeated here, since it may hold a value
            raise document.error(("subject", "pass_env", index), "give a variable's name alone.")
    for name, value in subject.env.items():
        if not name.isidentifier():
            raise document.error(("subject", "env", name), "not a variable's name.")
        for part in _PLACEHOLDER.findall(value):
            if part not in parts:
                message = f'the database has no part "{part}". {suggestion(part, parts)}'
                raise document.error(("subject", "env", name), message)
