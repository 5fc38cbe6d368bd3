"""MySQL. Where it is not installed, MariaDB stands in for it."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from decorbench.databases.base import (
    DATA,
    END_OF_SCRIPT,
    Address,
    DatabaseServer,
    Row,
    Script,
    ScriptStatement,
    printed_version,
    quoted,
)
from decorbench.errors import DecorError
from decorbench.sandbox.programs import install_hint
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec, same_place

# The scaffold is given this address while it is on the host's network, so the usual port could
# lead it to a real server.
_PORT = "33069"
_URL = f"mysql://app:app@127.0.0.1:{_PORT}/app"
_SOCKET = "/tmp/mysql.socket"
_CLIENT_OPTIONS = (
    f"--no-defaults --socket={_SOCKET} --user=app --batch --default-character-set=utf8mb4 "
    "--raw --skip-column-names"
)

# Nothing that the server writes outlives its trial, so its files are small and seldom synced.
_SMALL_AND_QUICK = (
    "--innodb-buffer-pool-size=32M --innodb-file-per-table=0 --innodb-doublewrite=0 "
    "--innodb-flush-method=nosync --innodb-use-native-aio=0 --innodb-flush-log-at-trx-commit=2 "
    "--innodb-stats-persistent=0 --innodb-buffer-pool-dump-at-shutdown=0"
)
# The defaults of these differ between versions or builds, and each can change a table or a row.
_FIXED = (
    "--explicit-defaults-for-timestamp=1 --character-set-server=utf8mb4 "
    "--lower-case-table-names=0 --default-time-zone=+00:00 --default-storage-engine=InnoDB "
    "--innodb-default-row-format=dynamic"
)
_LENIENT_MODE = "STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"


@dataclass(frozen=True)
class _Product:
    """What differs between MySQL and MariaDB."""

    title: str
    server: str
    client: str
    #: The server's own options.
    settings: str
    #: A shell script that fills DATA. $settings holds all the server's options.
    create: str
    #: The client's options for a script. {seconds} or {milliseconds} is each statement's limit.
    script_options: str
    #: The options that the server gets only when it is started on its files.
    start_settings: str = ""

    @property
    def all_settings(self) -> str:
        return f"{_SMALL_AND_QUICK} {_FIXED} {self.settings}"


_MYSQL = _Product(
    "MySQL",
    "mysqld",
    "mysql",
    "--loose-innodb-redo-log-capacity=8M --skip-log-bin --loose-mysqlx=0 --performance-schema=0 "
    "--secure-file-priv=NULL --group-concat-max-len=1M --collation-server=utf8mb4_0900_ai_ci",
    # Without its grant tables MySQL refuses TCP. `agent` is the sandbox's user.
    f"""\
echo "CREATE DATABASE app COLLATE utf8mb4_0900_ai_ci;
CREATE USER app IDENTIFIED BY 'app', agent@localhost;
GRANT ALL ON *.* TO app, agent@localhost WITH GRANT OPTION;" >/tmp/users.sql
mysqld --no-defaults --initialize-insecure --datadir={DATA} $settings --init-file=/tmp/users.sql""",
    "--init-command='SET max_execution_time = {milliseconds}, innodb_strict_mode = 0, {session}'",
)
_MARIADB = _Product(
    "MariaDB",
    "mariadbd",
    "mariadb",
    "--innodb-log-file-size=8M --debug-no-sync --collation-server=utf8mb4_general_ci "
    f"--innodb-strict-mode=0 --sql-mode={_LENIENT_MODE}",
    f"""\
mariadb-install-db --no-defaults --datadir={DATA} $settings --skip-test-db --skip-name-resolve &&
  rm -rf {DATA}/sys && mkdir {DATA}/app""",
    "--skip-print-query-on-error --init-command='SET max_statement_time = {seconds}, {session}'",
    start_settings="--skip-grant-tables",
)

# After one login as `app`, MySQL accepts that password from drivers that have no TLS or RSA.
_START = f"""\
setsid {{server}} --no-defaults --datadir={DATA} {{settings}} --socket={_SOCKET} \\
  --bind-address=127.0.0.1 --port={_PORT} --pid-file=/tmp/mysql.pid --skip-name-resolve \\
  --max-allowed-packet=256M >/tmp/server.log 2>&1 &
until [[ -S {_SOCKET} ]] && {{client}} -e 'DO 0' 2>/dev/null; do
  if ! kill -0 $! 2>/dev/null; then cat /tmp/server.log; exit 1; fi
  sleep 0.01
done
"""
_STOP = """\
read -r server </tmp/mysql.pid && kill -TERM $server || exit
while [[ -e /tmp/mysql.pid ]]; do sleep 0.005; done
"""
# MySQL ignores a column's own REFERENCES, so real schemas name tables there that come later.
_SCRIPT_SESSION = f'foreign_key_checks = 0, sql_mode = "{_LENIENT_MODE}"'
_SHOW_TABLES = """\
SELECT CONCAT('SHOW CREATE TABLE `', REPLACE(table_name, '`', '``'), '`;')
FROM information_schema.tables WHERE table_schema = 'app' AND table_type = 'BASE TABLE'"""
# No function turns a whole row into JSON, so the query is put together from the columns' names.
# A BIT is read as a number, since MariaDB would put its raw bytes into the JSON.
_SELECT = """\
SELECT GROUP_CONCAT(
  QUOTE(column_name), ', `', REPLACE(column_name, '`', '``'), IF(data_type = 'bit', '` + 0', '`')
) INTO @pairs
FROM information_schema.columns WHERE table_schema = 'app' AND table_name = {name};
SET @query = CONCAT(
  'SELECT COALESCE(JSON_ARRAYAGG(JSON_OBJECT(', @pairs, ')), JSON_ARRAY()) FROM ', {quoted_name});
PREPARE query FROM @query;
EXECUTE query"""


class MySQL(DatabaseServer):
    name = dialect = "mysql"
    address = Address(name, _URL, "app", "127.0.0.1", _PORT, "app", "app")

    cache_kind = "mariadb"
    cache_description = "an empty MySQL or MariaDB"
    # The server logs its own faults, and not the statements that it refuses.
    log_file = "/tmp/server.log"
    logged_error_pattern = r"\[ERROR\] .*"

    catalog_query = "mysql.sql"
    own_database_argument = "app"
    lost_pattern = r"(Can't connect|Lost connection) to (local )?(MySQL )?server|Unknown database"
    timeout_pattern = "(max_statement_time|maximum statement execution time) exceeded"
    refusal_pattern = r"^ERROR \d+ \(\w+\) at line \d+: (.*\S)"

    @property
    def title(self) -> str:
        return _product().title

    @property
    def create_script(self) -> str:
        return f"settings='{_product().all_settings}'\n{_product().create}"

    @property
    def start_script(self) -> str:
        product = _product()
        settings = f"{product.all_settings} {product.start_settings}"
        return _START.format(server=product.server, settings=settings, client=_client())

    @property
    def catalog_client(self) -> str:
        return _client()

    @property
    def dump_command(self) -> str:
        # mysqldump is in a package that is not otherwise needed.
        return (
            f"set -o pipefail; {_client()} -e {shlex.quote(_SHOW_TABLES)} | {_client()} app "
            r"| sed 's/^[^\t]*\tCREATE TABLE/;CREATE TABLE/'"
        )

    def server_program(self) -> Path:
        return _program(_product().server)

    def programs(self) -> SandboxSpec:
        folders = [self.server_program().parent, _program(_product().client).parent]
        mounts = {same_place(folder.parent) for folder in folders}
        env = {"MYSQL_UNIX_PORT": _SOCKET, "MYSQL_TCP_PORT": _PORT}
        return SandboxSpec(tuple(mounts), env, tuple(map(str, folders)))

    def stop(self, sandbox: Sandbox) -> None:
        sandbox.run(_STOP, seconds=10)

    def script(self, statements: Sequence[ScriptStatement], statement_seconds: float) -> Script:
        delimiter = "~~next~~"
        options = _product().script_options.format(
            seconds=statement_seconds,
            milliseconds=round(statement_seconds * 1000),
            session=_SCRIPT_SESSION,
        )
        return Script(
            f"{_client()} --force --binary-mode {options} app <",
            [f"{statement.sql}\n{delimiter}" for statement in statements],
            error_pattern=r"ERROR(?: \d+ \(\w+\))? at line (\d+): (.*)",
            header=f"DELIMITER {delimiter}",
            footer=f"SELECT '{END_OF_SCRIPT}'",
        )

    def catalog_statements(self, tables: Sequence[str], last: str) -> list[str]:
        names = ", ".join(map(_literal, ("", *tables)))
        queries = re.sub(r"(?m)^--.*\n", "", self.catalog_text).split(";")[:-1]
        starts = (query.rpartition("COALESCE(DATABASE()")[0] for query in queries)
        own = (f"{start}'app' AND table_name IN ({names})" for start in starts)
        return [*own, f"SELECT '[\"{last}\"]'"]

    def insert_command(self, table: str, row: Row) -> str:
        columns, values = ", ".join(map(_name, row)), ", ".join(map(_literal, row.values()))
        return _command(f"INSERT INTO {_name(table)} ({columns}) VALUES ({values})")

    def select_command(self, table: str) -> str:
        return _command(_SELECT.format(name=_literal(table), quoted_name=_literal(_name(table))))


def _product() -> _Product:
    server = _find(_MYSQL.server)
    # MariaDB installs a `mysqld` too.
    return _MYSQL if server and "MariaDB" not in printed_version(server) else _MARIADB


def _find(name: str) -> Path | None:
    # Debian keeps the server in /usr/sbin, which is not on an ordinary user's PATH.
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    return Path(found).resolve() if found else None


def _program(name: str) -> Path:
    if found := _find(name):
        return found
    if name == _MYSQL.client:
        raise DecorError(f"MySQL's client is not installed.\n{install_hint('mysql-client')}")
    raise DecorError(
        f"`mysql` needs MySQL 8 or later, or else MariaDB, whose {name} is not installed.\n"
        + install_hint("--no-remove mariadb-server-core mariadb-client-core")
    )


def _client() -> str:
    return f"MYSQL_PWD=app {_product().client} {_CLIENT_OPTIONS}"


def _command(sql: str) -> str:
    return f"{_client()} app -e {shlex.quote(sql)}"


def _name(name: str) -> str:
    return quoted(name, "`")


def _literal(value: object) -> str:
    if not isinstance(value, str | dict | list):
        return json.dumps(value)  # numbers, true, false and null are spelled alike in SQL
    text = value if isinstance(value, str) else json.dumps(value)
    return quoted(text.replace("\\", "\\\\"), "'")
