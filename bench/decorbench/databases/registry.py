"""A sandbox with an empty database of its own.

A server on the host would not do: its `pg_read_file()` could read the checkout.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from decorbench.cache import Entry
from decorbench.errors import DecorError
from decorbench.paths import remove, scratch
from decorbench.sandbox.programs import postgres_folder
from decorbench.sandbox.sandbox import Sandbox, open_sandbox
from decorbench.sandbox.spec import ROOT, Mount, SandboxSpec, same_place

Engine = Literal["postgres", "sqlite"]
DATA = f"{ROOT}/database"


class DatabaseError(DecorError):
    """PostgreSQL would not work on its files."""


@dataclass(frozen=True)
class Address:
    """Where the app finds its database. A subject's `env` can name each part."""

    engine: Engine
    url: str
    name: str
    host: str = ""
    port: str = ""
    user: str = ""
    password: str = ""


# Not the usual port: the scaffold is given this address while it is on the host's network.
ADDRESSES: dict[Engine, Address] = {
    "sqlite": Address("sqlite", f"sqlite:///{DATA}/app.sqlite3", f"{DATA}/app.sqlite3"),
    "postgres": Address(
        "postgres",
        "postgresql://app:app@127.0.0.1:54329/app",
        "app",
        "127.0.0.1",
        "54329",
        "app",
        "app",
    ),
}

_INITDB = f"""\
set -e
initdb -D {DATA} --username=app --auth=trust --encoding=UTF8 --locale=C --wal-segsize=1 --no-sync
cat >>{DATA}/postgresql.conf <<END
listen_addresses = '127.0.0.1'
unix_socket_directories = '/tmp'
shared_buffers = 16MB
max_locks_per_transaction = 512
fsync = off
full_page_writes = off
autovacuum = off
jit = off
END
echo 'CREATE DATABASE app' | postgres --single -D {DATA} postgres
"""
# pg_ctl would do, but it looks only every 100 ms, which is longer than the start takes.
_START = f"""\
rm -f {DATA}/postmaster.pid
setsid postgres -D {DATA} >{DATA}/server.log 2>&1 &
until grep -qs ^ready {DATA}/postmaster.pid; do
  kill -0 $! 2>/dev/null || {{ cat {DATA}/server.log; exit 1; }}
  sleep 0.005
done
"""
# Killed instead, it would empty its unlogged tables and skip some numbers of each sequence.
_STOP = f"""\
read -r server <{DATA}/postmaster.pid && kill -INT $server || exit
while [[ -e {DATA}/postmaster.pid ]]; do sleep 0.005; done
"""


@contextmanager
def open_with_database(sandbox_spec: SandboxSpec, engine: Engine) -> Iterator[Sandbox]:
    """A sandbox in which $DATABASE_URL names an empty database that dies with it."""
    with new_database(engine) as database, database.open(sandbox_spec) as sandbox:
        yield sandbox


@dataclass(frozen=True)
class DatabaseFiles:
    """A database's files, which outlive the sandboxes that open them in turn."""

    engine: Engine
    folder: Path

    @contextmanager
    def open(self, sandbox_spec: SandboxSpec) -> Iterator[Sandbox]:
        url = ADDRESSES[self.engine].url
        own = SandboxSpec((Mount(self.folder, DATA, writable=True),), {"DATABASE_URL": url})
        if self.engine == "postgres":
            own = own.plus(_postgres_programs())
        with open_sandbox(sandbox_spec.plus(own)) as sandbox:
            if self.engine == "postgres":
                _require(sandbox, _START, "PostgreSQL did not start")
            yield sandbox

    def empty(self) -> None:
        self.folder.chmod(0o700)
        for child in self.folder.iterdir():
            remove(child)
        if self.engine == "postgres":
            _copy_empty_cluster(self.folder)

    def stop(self, sandbox: Sandbox) -> None:
        """Leave it in order for the next sandbox. Where this fails, the next start recovers it."""
        if self.engine == "postgres":
            sandbox.run(_STOP, seconds=5)


@contextmanager
def new_database(engine: Engine) -> Iterator[DatabaseFiles]:
    with scratch() as folder:
        database = DatabaseFiles(engine, folder)
        database.empty()
        yield database


def _postgres_programs() -> SandboxSpec:
    folder = postgres_folder()
    return SandboxSpec((same_place(folder.parent),), {"PGPORT": "54329"}, (str(folder),))


def _copy_empty_cluster(target: Path) -> None:
    def create(folder: Path) -> None:
        sandbox_spec = _postgres_programs().plus(SandboxSpec((Mount(folder, DATA, writable=True),)))
        with open_sandbox(sandbox_spec) as sandbox:
            _require(sandbox, _INITDB, "PostgreSQL could not create a cluster")

    server = postgres_folder() / "postgres"
    entry = Entry("postgres", str(server), (server.stat().st_mtime, _INITDB))
    shutil.copytree(entry.fill(create), target, dirs_exist_ok=True)


def _require(sandbox: Sandbox, command: str, fault: str) -> None:
    result = sandbox.run(command, seconds=120)
    if not result.ok:
        raise DatabaseError(f"{fault}. It {result.describe()}")
