"""The seam for database engines. To add one, subclass `Database` and list it in registry.py.

Every engine runs inside the sandbox. A server on the host would let an agent read the checkout,
with `pg_read_file()` for example.
"""

import json
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

from decorbench.cache import Entry, contents_of
from decorbench.errors import DecorError, last_lines
from decorbench.log import run_logged, timed
from decorbench.paths import copy_into, remove, scratch
from decorbench.sandbox.sandbox import Result, Sandbox, open_sandbox
from decorbench.sandbox.server_log import ServerLog
from decorbench.sandbox.spec import ROOT, Mount, SandboxSpec

#: Where a sandbox sees the database's files.
DATA = f"{ROOT}/database"
#: Where a server's sandbox sees the files that it copies to DATA, when they need not last.
_ORIGINAL = f"{ROOT}/database-original"
#: A client prints this after the last statement of a script.
END_OF_SCRIPT = "the whole script was sent"
_CATALOG_LIMIT = 256 * 2**20

Row = dict[str, Any]
CatalogRow = list[Any]


class DatabaseError(DecorError):
    """A server could not create its files, or could not start on them."""


class DatabaseLostError(DecorError):
    """The database had started, and then something in its sandbox killed or corrupted it."""


@dataclass(frozen=True)
class Address:
    """Where the app finds its database. A subject's `env` can name each field."""

    engine: str
    url: str
    name: str
    host: str = ""
    port: str = ""
    user: str = ""
    password: str = ""


class ScriptStatement(Protocol):
    @property
    def sql(self) -> str: ...

    @property
    def is_command(self) -> bool:
        """Whether it is a line for the client, such as `\\connect`, and not for the server."""

    @property
    def rows(self) -> str | None:
        """The data that follows COPY ... FROM stdin."""


@dataclass(frozen=True)
class Script:
    """Statements, written out for an engine's client."""

    #: The shell command that runs the script. The script's path is appended to it.
    client: str
    #: The text of each statement.
    texts: list[str]
    #: Matches a line of the client's output, and captures a line number and an error message.
    error_pattern: str
    header: str = ""
    footer: str = ""


@dataclass(frozen=True)
class ScriptRun:
    result: Result
    #: The engine's message for each statement that failed, by the statement's index.
    failures: dict[int, str]

    @property
    def reached_end(self) -> bool:
        return END_OF_SCRIPT in self.result.output


class Database(ABC):
    """One engine: how it is opened in a sandbox, and how it is queried there."""

    #: The value of `--database` and `--dialect`.
    name: str
    #: The key of its SQL dialect in schema/dialects.py.
    dialect: str
    address: Address
    #: A file in queries/.
    catalog_query: str
    #: Added to `catalog_client`, it keeps the query to the app's own database.
    own_database_argument = ""
    #: Matches what the client prints when the database has been killed or corrupted.
    lost_pattern: str
    #: Matches the message for a statement that ran past its time limit.
    timeout_pattern: str
    #: Matches the client's refusal of a row, and captures the reason.
    refusal_pattern: str
    #: The SQL function that makes a JSON array of its arguments.
    json_array = "json_array"
    #: Matches other engines' auto-numbered types that this one accepts, but never numbers.
    unnumbered_types: str | None = None

    @property
    @abstractmethod
    def title(self) -> str:
        """The product's name, for messages."""

    @property
    @abstractmethod
    def catalog_client(self) -> str:
        """The shell command that runs the catalog query from standard input."""

    @property
    @abstractmethod
    def dump_command(self) -> str:
        """A shell command that prints the CREATE TABLE statements, for the recount."""

    @abstractmethod
    def script(self, statements: Sequence[ScriptStatement], statement_seconds: float) -> Script:
        """A script that tries every statement, even after a failure, and prints END_OF_SCRIPT."""

    @abstractmethod
    def catalog_statements(self, tables: Sequence[str], last: str) -> list[str]:
        """Statements for a script, which print the `catalog_rows` of these tables and `[last]`."""

    @abstractmethod
    def version(self) -> str:
        """The product's name and version, on this machine."""

    @abstractmethod
    def insert_command(self, table: str, row: Row) -> str:
        """A shell command that inserts a row of JSON values."""

    @abstractmethod
    def select_command(self, table: str) -> str:
        """A shell command that prints a table's rows as one JSON array of objects."""

    def create_files(self, folder: Path) -> None:  # noqa: B027
        """Put an empty database in an empty folder. An embedded engine needs no files."""

    def stop(self, sandbox: Sandbox) -> None:  # noqa: B027
        """Leave the files in order for the next sandbox. If this fails, the next start recovers."""

    @contextmanager
    def open(self, spec: SandboxSpec, files: Mount) -> Iterator[Sandbox]:
        """A sandbox with the database in these files. A subject may spell its URL another way."""
        own = SandboxSpec((files,), {"DATABASE_URL": self.address.url, **spec.env})
        with open_sandbox(spec.plus(own) if spec.has_database else spec) as sandbox:
            yield sandbox

    @contextmanager
    def new_files(self, copy_of: Path | None = None) -> Iterator["DatabaseFiles"]:
        """An empty database, or a copy of a saved one. It is deleted at the end of the block."""
        with scratch() as folder:
            if copy_of:
                copy_into(list(copy_of.iterdir()), folder)
            else:
                self.create_files(folder)
            yield DatabaseFiles(self, folder)

    @contextmanager
    def open_copy(self, spec: SandboxSpec, saved: Path | None) -> Iterator[Sandbox]:
        """A sandbox with a copy of a saved database, or an empty one. Nothing of it lasts."""
        with self.new_files(saved) as files, files.open(spec) as sandbox:
            yield sandbox

    def open_empty(self, spec: SandboxSpec) -> AbstractContextManager[Sandbox]:
        return self.open_copy(spec, None)

    def read_output(self, sandbox: Sandbox, command: str) -> str:
        """All that a client prints. A client that fails raises, so it never reads as empty."""
        result = sandbox.run(command, seconds=120, keep=_CATALOG_LIMIT)
        if not result.ok:
            is_lost = result.is_over_limit or re.search(self.lost_pattern, result.output)
            fault = DatabaseLostError if is_lost else DecorError
            raise fault(f"the database could not be read. Its client {result.describe()}")
        return result.output

    @property
    def catalog_text(self) -> str:
        return (Path(__file__).with_name("queries") / self.catalog_query).read_text()

    def catalog_rows(self, sandbox: Sandbox, *, of_any_database: bool = False) -> list[CatalogRow]:
        """Run the catalog query, which prints these JSON arrays, one a line, in any order:

            ["table", table] or ["table", table, the database that it is in]
            ["column", table, position, name, type, nullable, has_default, default, labels]
            ["primary" | "unique" | "index" | "partial", table, key, position, column]
            ["foreign", table, key, position, column, parent table, parent column]
            ["actions", table, key, on delete, on update]
            ["check", table, condition]

        An index's column is null where the index is on an expression. A key or a check that the
        engine does not enforce is left out.
        """
        query = sandbox.provide(self.catalog_query, self.catalog_text)
        only = "" if of_any_database else self.own_database_argument
        output = self.read_output(sandbox, f"{self.catalog_client} {only} <{query}")
        try:
            return [json.loads(line) for line in output.split("\n") if line]
        except ValueError:
            fault = f"the database's catalog is unreadable:\n{last_lines(output)}"
            raise DecorError(fault) from None

    def run_script(
        self,
        sandbox: Sandbox,
        statements: Sequence[ScriptStatement],
        *,
        statement_seconds: float,
        seconds: float,
    ) -> ScriptRun:
        """Run the statements, and trace each error back to its statement by its line number."""
        script = self.script(statements, statement_seconds)
        header, footer = ([text] if text else [] for text in (script.header, script.footer))
        path = sandbox.provide("script", "\n".join(header + script.texts + footer) + "\n")
        first_line = 1 + sum(text.count("\n") + 1 for text in header)
        lengths = (text.count("\n") + 1 for text in script.texts)
        starts = list(accumulate(lengths, initial=first_line))
        result = sandbox.run(f"{script.client} {path}", seconds=seconds, keep=2**26)
        failures: dict[int, str] = {}
        for error in re.finditer(f"^{script.error_pattern}$", result.output, re.MULTILINE):
            if 0 <= (index := bisect_right(starts, int(error[1])) - 1) < len(statements):
                failures.setdefault(index, error[2])
        return ScriptRun(result, failures)


class DatabaseServer(Database):
    """An engine that runs as a server. Its empty files are created once, and then cached."""

    #: The cache's folder for the empty files, and how `bench list` describes them.
    cache_kind: str
    cache_description: str
    #: Where `start_script` sends the server's log, and a pattern for one error there.
    log_file: str
    logged_error_pattern: str

    @property
    @abstractmethod
    def create_script(self) -> str:
        """A shell script that fills DATA."""

    @property
    @abstractmethod
    def start_script(self) -> str:
        """A shell script that returns once the server is ready."""

    @abstractmethod
    def server_program(self) -> Path:
        """The server on this machine. Raises DecorError, with the fix, if it is not installed."""

    @abstractmethod
    def programs(self) -> SandboxSpec:
        """What a sandbox needs in order to run the server and its client."""

    def version(self) -> str:
        printed = printed_version(self.server_program())
        return " ".join((self.title, *re.findall(r"\d+(?:\.\d+)+", printed)[:1]))

    def create_files(self, folder: Path) -> None:
        with self._cached_files() as empty:
            copy_into(contents_of(empty), folder)

    @contextmanager
    def open_copy(self, spec: SandboxSpec, saved: Path | None) -> Iterator[Sandbox]:
        # The sandbox copies the files into its memory, which is several times faster than a disk.
        with (
            self._cached_files() as empty,
            self.open(spec, Mount(saved or empty, _ORIGINAL)) as sandbox,
        ):
            yield sandbox

    @contextmanager
    def _cached_files(self) -> Iterator[Path]:
        """The cache's empty database, which must not be written."""

        def create(folder: Path) -> None:
            spec = self.programs().plus(SandboxSpec((Mount(folder, DATA, writable=True),)))
            with open_sandbox(spec) as sandbox:
                self._require(sandbox, self.create_script, "could not create a cluster")

        server = self.server_program()
        entry = Entry(self.cache_kind, str(server), (server.stat().st_mtime, self.create_script))
        yield entry.fill(create)

    @contextmanager
    def open(self, spec: SandboxSpec, files: Mount) -> Iterator[Sandbox]:
        with super().open(spec.plus(self.programs()), files) as sandbox:
            with timed(f"starting {self.title}"):
                copy = f"[[ -d {DATA} ]] || cp -r {_ORIGINAL} {DATA} || exit"
                self._require(sandbox, f"{copy}\n{self.start_script}", "did not start")
            sandbox.server_log = ServerLog(self.title, self.log_file, self.logged_error_pattern)
            yield sandbox

    def _require(self, sandbox: Sandbox, script: str, fault: str) -> None:
        result = sandbox.run(script, seconds=120)
        if not result.ok:
            raise DatabaseError(f"{self.title} {fault}. It {result.describe()}")


@dataclass(frozen=True)
class DatabaseFiles:
    """The files of one database, which several sandboxes can open one after another."""

    database: Database
    folder: Path

    def open(self, spec: SandboxSpec) -> AbstractContextManager[Sandbox]:
        return self.database.open(spec, Mount(self.folder, DATA, writable=True))

    def stop(self, sandbox: Sandbox) -> None:
        self.database.stop(sandbox)

    def save_as(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        copy_into(list(self.folder.iterdir()), folder)

    def empty(self) -> None:
        """Replace whatever is in the folder with an empty database."""
        self.folder.chmod(0o700)
        for child in self.folder.iterdir():
            remove(child)
        self.database.create_files(self.folder)


@cache
def printed_version(server: Path) -> str:
    return run_logged([server, "--version"]).stdout


def quoted(text: str, mark: str = '"') -> str:
    """An SQL name or string, in which the quotation mark is escaped by doubling it."""
    return mark + text.replace(mark, mark * 2) + mark
