"""MySQL, served by MariaDB."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from decorbench.sandbox.spec import Mount, SandboxSpec, same_place

# The scaffold is given this address while it is on the host's network, so the usual port could
# lead it to a real server.
_PORT = "33069"
_URL = f"mysql://app:app@127.0.0.1:{_PORT}/app"
_SOCKET = "/tmp/mariadb.socket"
_CLIENT = f"mariadb --no-defaults --socket={_SOCKET} --batch --default-character-set=utf8mb4"
_RAW_CLIENT = f"{_CLIENT} --raw --skip-column-names"

# Nothing that the server writes outlives its trial, so its files are small and never synced.
_SMALL_AND_QUICK = (
    "--innodb-log-file-size=8M --innodb-buffer-pool-size=32M --innodb-file-per-table=0 "
    "--innodb-doublewrite=0 --innodb-flush-method=nosync --innodb-use-native-aio=0 "
    "--innodb-flush-log-at-trx-commit=2 --innodb-stats-persistent=0 --debug-no-sync "
    "--innodb-buffer-pool-dump-at-shutdown=0"
)
# The defaults of these differ between versions or builds, and each can change a table or a row.
_FIXED = (
    "--explicit-defaults-for-timestamp=1 --character-set-server=utf8mb4 "
    "--collation-server=utf8mb4_general_ci --lower-case-table-names=0 --default-time-zone=+00:00 "
    "--default-storage-engine=InnoDB --innodb-default-row-format=dynamic --innodb-strict-mode=0 "
    "--sql-mode=STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"
)
_SETTINGS = f"{_SMALL_AND_QUICK} {_FIXED}"
_CREATE = f"""\
mariadb-install-db --no-defaults --datadir={DATA} {_SETTINGS} --skip-test-db --skip-name-resolve &&
  rm -rf {DATA}/sys && mkdir {DATA}/app
"""
# Files that need not last are copied to /tmp, which is in memory and four times as fast.
_START = f"""\
if [[ -w {DATA} ]]; then data={DATA}; else cp -r {DATA} /tmp/data && data=/tmp/data; fi
setsid mariadbd --no-defaults --datadir=$data {_SETTINGS} --socket={_SOCKET} \\
  --bind-address=127.0.0.1 --port={_PORT} --pid-file=/tmp/mariadb.pid --skip-name-resolve \\
  --skip-grant-tables --max-allowed-packet=256M >/tmp/server.log 2>&1 &
until [[ -S {_SOCKET} ]] && {_CLIENT} -e 'DO 0' 2>/dev/null; do
  kill -0 $! 2>/dev/null || {{ cat /tmp/server.log; exit 1; }}
  sleep 0.01
done
"""
_STOP = """\
read -r server </tmp/mariadb.pid && kill -TERM $server || exit
while [[ -e /tmp/mariadb.pid ]]; do sleep 0.005; done
"""
# MySQL ignores a column's own REFERENCES, so real schemas name tables there that come later.
_NO_KEY_CHECKS = "foreign_key_checks = 0"
_SHOW_TABLES = """\
SELECT CONCAT('SHOW CREATE TABLE `', REPLACE(table_name, '`', '``'), '`;')
FROM information_schema.tables WHERE table_schema = 'app' AND table_type = 'BASE TABLE'"""
# No function turns a whole row into JSON, so the query is put together from the columns' names.
_SELECT = """\
SELECT GROUP_CONCAT(QUOTE(column_name), ', `', REPLACE(column_name, '`', '``'), '`') INTO @pairs
FROM information_schema.columns WHERE table_schema = 'app' AND table_name = {name};
EXECUTE IMMEDIATE CONCAT(
  'SELECT COALESCE(JSON_ARRAYAGG(JSON_OBJECT(', @pairs, ')), JSON_ARRAY()) FROM ', {quoted_name})"""


class MySQL(DatabaseServer):
    name = dialect = "mysql"
    title = "MariaDB"
    address = Address(name, _URL, "app", "127.0.0.1", _PORT, "app", "app")

    cache_kind = "mariadb"
    cache_description = "an empty MariaDB"
    create_script = _CREATE
    start_script = _START
    # MariaDB logs its own faults, and not the statements that it refuses.
    log_file = "/tmp/server.log"
    logged_error_pattern = r"\[ERROR\] .*"

    catalog_query = "mysql.sql"
    catalog_client = _RAW_CLIENT
    own_database_argument = "app"
    # mariadb-dump is in a package that is not otherwise needed.
    dump_command = (
        f"set -o pipefail; {_RAW_CLIENT} -e {shlex.quote(_SHOW_TABLES)} | {_RAW_CLIENT} app "
        r"| sed 's/^[^\t]*\tCREATE TABLE/;CREATE TABLE/'"
    )
    lost_pattern = "Can't connect to (local )?server|Lost connection to server|Unknown database"
    timeout_pattern = "max_statement_time exceeded"
    refusal_pattern = r"^ERROR \d+ \(\w+\) at line \d+: (.*\S)"

    def server_program(self) -> Path:
        return _program("mariadbd")

    def programs(self) -> SandboxSpec:
        folders = {_program(name).parent for name in ("mariadbd", "mariadb", "mariadb-install-db")}
        mounts = {same_place(folder.parent) for folder in folders}
        env = {"MYSQL_UNIX_PORT": _SOCKET, "MYSQL_TCP_PORT": _PORT}
        return SandboxSpec(tuple(mounts), env, tuple(map(str, folders)))

    def stop(self, sandbox: Sandbox) -> None:
        sandbox.run(_STOP, seconds=10)

    @contextmanager
    def open_empty(self, spec: SandboxSpec) -> Iterator[Sandbox]:
        # The start script copies the files, so the cache's own can be mounted.
        with self.cached_files() as empty, self.open(spec, Mount(empty, DATA)) as sandbox:
            yield sandbox

    def script(self, statements: Sequence[ScriptStatement], statement_seconds: float) -> Script:
        delimiter = "~~next~~"
        return Script(
            f"{_RAW_CLIENT} --force --binary-mode --skip-print-query-on-error "
            f"--init-command='SET max_statement_time = {statement_seconds}, {_NO_KEY_CHECKS}' "
            "app <",
            [f"{statement.sql}\n{delimiter}" for statement in statements],
            error_pattern=r"ERROR(?: \d+ \(\w+\))? at line (\d+): (.*)",
            header=f"DELIMITER {delimiter}",
            footer=f"SELECT '{END_OF_SCRIPT}'",
        )

    def catalog_statements(self, tables: Sequence[str], last: str) -> list[str]:
        names = ", ".join(map(_literal, ("", *tables)))
        queries = re.sub(r"(?m)^--.*\n", "", self.catalog_text).split(";")[:-1]
        own = (f"{q} AND table_schema = 'app' AND table_name IN ({names})" for q in queries)
        return [*own, f"SELECT '[\"{last}\"]'"]

    def insert_command(self, table: str, row: Row) -> str:
        columns, values = ", ".join(map(_name, row)), ", ".join(map(_literal, row.values()))
        return _command(f"INSERT INTO {_name(table)} ({columns}) VALUES ({values})")

    def select_command(self, table: str) -> str:
        return _command(_SELECT.format(name=_literal(table), quoted_name=_literal(_name(table))))


def _program(name: str) -> Path:
    # Debian keeps the server in /usr/sbin, which is not on an ordinary user's PATH.
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])):
        return Path(found).resolve()
    raise DecorError(
        f"MySQL is served by MariaDB, and {name} is not installed.\n"
        + install_hint("mariadb-server-core mariadb-client-core")
    )


def _command(sql: str) -> str:
    return f"{_RAW_CLIENT} app -e {shlex.quote(sql)}"


def _name(name: str) -> str:
    return quoted(name, "`")


def _literal(value: object) -> str:
    if not isinstance(value, str | dict | list):
        return json.dumps(value)  # numbers, true, false and null are spelled alike in SQL
    text = value if isinstance(value, str) else json.dumps(value)
    return quoted(text.replace("\\", "\\\\"), "'")
