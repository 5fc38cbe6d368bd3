"""A sandbox with a scratch MariaDB server, in which MySQL schemas are loaded to be read."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from decorbench.databases.registry import DATA
from decorbench.errors import DecorError
from decorbench.paths import cached
from decorbench.records import digest
from decorbench.sandbox.programs import install_hint
from decorbench.sandbox.sandbox import Sandbox, open_sandbox
from decorbench.sandbox.spec import Mount, SandboxSpec, same_place

_SOCKET = "/tmp/mariadb.socket"
CLIENT = f"mariadb --no-defaults --socket={_SOCKET} --batch --default-character-set=utf8mb4"

# Nothing here outlives the sandbox, so the files are small and never synced.
_SETTINGS = (
    "--innodb-log-file-size=8M --innodb-buffer-pool-size=32M "
    "--innodb-file-per-table=0 --innodb-doublewrite=0 --innodb-flush-method=nosync "
    "--innodb-flush-log-at-trx-commit=0 --innodb-use-native-aio=0 --innodb-stats-persistent=0 "
    "--innodb-strict-mode=0 --debug-no-sync --character-set-server=utf8mb4"
)
_INSTALL = f"""\
mariadb-install-db --no-defaults --datadir={DATA} {_SETTINGS} --skip-test-db --skip-name-resolve &&
  rm -rf {DATA}/sys
"""
# The sandbox's /tmp is in memory, where tables are made four times as fast as on a disk.
_START = f"""\
cp -r {DATA} /tmp/data
setsid mariadbd --no-defaults --datadir=/tmp/data {_SETTINGS} --socket={_SOCKET} \\
  --skip-networking --skip-grant-tables --max-allowed-packet=256M >/tmp/server.log 2>&1 &
until [[ -S {_SOCKET} ]] && {CLIENT} -e 'CREATE DATABASE app' 2>/dev/null; do
  kill -0 $! 2>/dev/null || {{ cat /tmp/server.log; exit 1; }}
  sleep 0.01
done
"""


@contextmanager
def open_with_mariadb() -> Iterator[Sandbox]:
    """A sandbox in which `CLIENT` reaches a server with one empty database, `app`."""
    server = _program("mariadbd")
    folders = {_program(name).parent for name in ("mariadbd", "mariadb", "mariadb-install-db")}
    programs = SandboxSpec(
        mounts=tuple({same_place(folder.parent) for folder in folders}),
        path=tuple(map(str, folders)),
    )

    def install(data: Path) -> None:
        with open_sandbox(
            programs.plus(SandboxSpec((Mount(data, DATA, writable=True),)))
        ) as sandbox:
            _require(sandbox, _INSTALL)

    empty = cached("mariadb", digest(str(server), server.stat().st_mtime, _INSTALL)[:16], install)
    with open_sandbox(programs.plus(SandboxSpec((Mount(empty, DATA),)))) as sandbox:
        _require(sandbox, _START)
        yield sandbox


def _program(name: str) -> Path:
    # Debian keeps the server in /usr/sbin, which is not on a plain user's PATH.
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])):
        return Path(found).resolve()
    raise DecorError(
        f"reading a MySQL schema needs MariaDB, and {name} is not installed.\n"
        + install_hint("mariadb-server-core mariadb-client-core")
    )


def _require(sandbox: Sandbox, command: str) -> None:
    result = sandbox.run(command, seconds=120)
    if not result.ok:
        raise DecorError(f"MariaDB did not start. It {result.describe()}")
