"""PostgreSQL."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from decorbench.databases.base import (
    DATA,
    END_OF_SCRIPT,
    Address,
    DatabaseServer,
    Row,
    Script,
    ScriptStatement,
    quoted,
)
from decorbench.errors import DecorError
from decorbench.sandbox.programs import install_hint
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec, same_place

# The scaffold is given this address while it is on the host's network, so the usual port could
# lead it to a real server.
_PORT = "54329"
_URL = f"postgresql://app:app@127.0.0.1:{_PORT}/app"

_CREATE = f"""\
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
# pg_ctl polls only every 100 ms, which is longer than the start takes.
_START = f"""\
rm -f {DATA}/postmaster.pid
setsid postgres -D {DATA} >{DATA}/server.log 2>&1 &
until grep -qs ^ready {DATA}/postmaster.pid; do
  kill -0 $! 2>/dev/null || {{ cat {DATA}/server.log; exit 1; }}
  sleep 0.005
done
"""
# A server that is killed empties its unlogged tables, and skips some numbers of each sequence.
_STOP = f"""\
read -r server <{DATA}/postmaster.pid && kill -INT $server || exit
while [[ -e {DATA}/postmaster.pid ]]; do sleep 0.005; done
"""

_ROLE = re.compile(r'(?i)\b(?:OWNER\s+TO|AUTHORIZATION|TO|FROM)\s+("[^"\n]+"|\w+)')
# PostgreSQL 18 added these functions, and its dumps call them in defaults.
_NEWER_FUNCTIONS = ("uuidv4", "uuidv7")


class Postgres(DatabaseServer):
    name = dialect = "postgres"
    title = "PostgreSQL"
    address = Address(name, _URL, "app", "127.0.0.1", _PORT, "app", "app")

    cache_kind = "postgres"
    cache_description = "an empty PostgreSQL cluster"
    create_script = _CREATE
    start_script = _START
    log_file = f"{DATA}/server.log"
    logged_error_pattern = (
        r"\] ((?:ERROR|FATAL|PANIC): .*(?:\n(?:\t|.*\] (?:DETAIL|HINT|CONTEXT|STATEMENT): ).*)*)"
    )

    catalog_query = "postgres.sql"
    catalog_client = f"psql -XqAt -v ON_ERROR_STOP=1 {_URL}"
    dump_command = (
        "set -o pipefail; pg_dump --section=pre-data --no-owner --no-acl --no-comments "
        rf"{_URL} | sed '/^\\/d'"
    )
    lost_pattern = r"connection to server .*(failed|was lost)"
    timeout_pattern = "due to statement timeout"
    refusal_pattern = r"^ERROR: +(.*\S)"
    json_array = "json_build_array"

    def server_program(self) -> Path:
        return _program_folder() / "postgres"

    def programs(self) -> SandboxSpec:
        folder = _program_folder()
        return SandboxSpec((same_place(folder.parent),), {"PGPORT": _PORT}, (str(folder),))

    def stop(self, sandbox: Sandbox) -> None:
        sandbox.run(_STOP, seconds=5)

    def script(self, statements: Sequence[ScriptStatement], statement_seconds: float) -> Script:
        # The search path begins with the role's name, and real schemas do have a namespace "app".
        # So the script runs under another role.
        reconnect = r"\connect app postgres"
        header = ["CREATE ROLE postgres SUPERUSER LOGIN", *_prerequisites(statements), reconnect]
        texts = []
        for statement, following in zip(statements, [*statements[1:], None], strict=True):
            if statement.is_command:
                texts.append(reconnect if statement.sql.startswith(r"\c") else statement.sql)
            elif following and following.sql.startswith(r"\g"):
                texts.append(statement.sql)
            else:
                texts.append(f"{statement.sql}\n;{statement.rows or ''}")
        return Script(
            "PGOPTIONS='-c check_function_bodies=off -c client_min_messages=error "
            f"-c statement_timeout={statement_seconds}s' "
            f"psql -XqAt -v ON_ERROR_ROLLBACK=on -v VERBOSITY=terse {_URL} -f",
            texts,
            error_pattern=r"psql:[^:]*:(\d+): (?:ERROR|FATAL|error): +(.*?)(?: at character \d+)?",
            header=";\n".join(header),
            footer=rf"\echo {END_OF_SCRIPT}",
        )

    def catalog_statements(self, tables: Sequence[str], last: str) -> list[str]:
        names = ", ".join(quoted(name, "'") for name in ("", *tables))
        query = self.catalog_text.partition("SET search_path = public;")[2].strip().rstrip(";")
        query = query.replace(
            "NOT c.relispartition", f"c.relname IN ({names}) AND NOT c.relispartition"
        )
        # Only these tables, and those that they refer to, are looked at.
        chosen = f"SELECT oid FROM pg_class WHERE relname IN ({names})"
        parents = f"SELECT confrelid FROM pg_constraint WHERE conrelid = ANY(ARRAY({chosen}))"
        near = f"c.oid = ANY(ARRAY({chosen} UNION {parents}))"
        return [
            query.replace("WHERE c.relkind", f"WHERE {near} AND c.relkind"),
            f"SELECT '[\"{last}\"]'",
        ]

    def insert_command(self, table: str, row: Row) -> str:
        target, columns = _qualified(table), ", ".join(map(quoted, row))
        values = quoted(json.dumps(row), "'")
        sql = (
            f"INSERT INTO {target} ({columns}) OVERRIDING SYSTEM VALUE "
            f"SELECT {columns} FROM json_populate_record(NULL::{target}, {values})"
        )
        return f"psql -X {_URL} -c {shlex.quote(sql)}"

    def select_command(self, table: str) -> str:
        sql = f"SELECT coalesce(json_agg(stored.*), '[]') FROM {_qualified(table)} stored"
        return f"psql -XqAt {_URL} -c {shlex.quote(sql)}"


@cache
def _program_folder() -> Path:
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    # Debian keeps the server's programs off PATH.
    if packaged := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(packaged, key=lambda initdb: float(initdb.parts[-3])).parent
    raise DecorError(f"PostgreSQL's server is not installed.\n{install_hint('postgresql')}")


def _prerequisites(statements: Sequence[ScriptStatement]) -> Iterator[str]:
    """Statements that create the roles and functions which a dump takes for granted."""
    texts = (statement.sql for statement in statements)
    naming_roles = (sql for sql in texts if re.search(r"(?i)\b(OWNER|AUTHORIZATION|GRANT)\s", sql))
    for role in sorted({role for sql in naming_roles for role in _ROLE.findall(sql)}):
        yield f"CREATE ROLE {role}"
    for name in _NEWER_FUNCTIONS:
        yield f"CREATE FUNCTION pg_catalog.{name}() RETURNS uuid RETURN gen_random_uuid()"


def _qualified(table: str) -> str:
    """The catalog query names a table outside the namespace `public` as NAMESPACE.TABLE."""
    return ".".join(map(quoted, table.split(".", 1)))
