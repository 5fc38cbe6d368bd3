"""Every database engine. The CLI's choices and the stored formats take their names from here."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from decorbench.databases.base import Database, DatabaseFiles, DatabaseServer
from decorbench.databases.mysql import MySQL
from decorbench.databases.postgres import Postgres
from decorbench.databases.sqlite import SQLite
from decorbench.errors import DecorError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec

DATABASES: dict[str, Database] = {
    database.name: database
    for database in (
        Postgres(),
        SQLite(),
        MySQL(),
    )
}

SERVERS = {name: one for name, one in DATABASES.items() if isinstance(one, DatabaseServer)}
#: What a subject runs on unless it says otherwise. Fingerprints hash this, so it must not grow.
DEFAULT_ENGINES = (Postgres.name, SQLite.name)
#: The engine for a subject that needs no database, since it has no server to install or start.
SERVERLESS_ENGINE = SQLite.name

if TYPE_CHECKING:
    Engine = str
    Dialect = str
else:  # msgspec checks TOML and JSON against these, and lists them in the published schemas
    #: The name of the engine that a trial runs on, and of the one that a schema is written for.
    Engine = Dialect = Literal[tuple(DATABASES)]


def installed_version(engine: str) -> str:
    """Empty if the engine is not installed. Opening it then says what to install."""
    with suppress(DecorError):
        return DATABASES[engine].version()
    return ""


def database_label(engine: str, version: str) -> str:
    """How a report names its database, such as "mysql (MariaDB 10.11.19)"."""
    return f"{engine} ({version})" if version else engine


def open_with_database(
    spec: SandboxSpec, engine: str, copy_of: Path | None = None
) -> AbstractContextManager[Sandbox]:
    """A sandbox for probing an app, in which $DATABASE_URL names an empty database, or a copy."""
    return DATABASES[engine].open_copy(spec, copy_of)


def new_database(
    engine: Engine, copy_of: Path | None = None
) -> AbstractContextManager[DatabaseFiles]:
    """A database that outlives the sandboxes which open it."""
    return DATABASES[engine].new_files(copy_of)
