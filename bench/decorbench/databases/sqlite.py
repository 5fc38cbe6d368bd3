"""SQLite. Its client is Python's `sqlite3` module, so no program has to be installed."""

import json
import shlex
from collections.abc import Sequence

from decorbench.databases.base import (
    DATA,
    END_OF_SCRIPT,
    Address,
    Database,
    Row,
    Script,
    ScriptStatement,
    quoted,
)
from decorbench.sandbox.programs import ISOLATED_PYTHON

_FILE = f"{DATA}/app.sqlite3"

#: In a script, this is followed by the tables whose catalog is to be printed.
_CATALOG = ".catalog"
_RUN_SCRIPT = f"""\
import json, resource, sqlite3, sys, time
if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] <= 2**31:
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
# The catalog query would not see the tables of an attached database.
database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
exec(sys.argv[3], catalog := {{"__name__": "catalog"}})
for line, sql in enumerate(open(sys.argv[4]), 1):
    deadline = time.monotonic() + float(sys.argv[2])
    if sql.startswith('"{_CATALOG}'):
        tables, last = json.loads(json.loads(sql).partition(" ")[2])
        for row in (*catalog["rows"](database, tables), [last]):
            print(json.dumps(row))
        continue
    try:
        for row in database.execute(json.loads(sql)):
            print(*row)
    except (sqlite3.Error, ValueError, MemoryError) as error:
        print(f"line {{line}}: {{error}}")
database.commit()
print("{END_OF_SCRIPT}")
"""
_DUMP = """\
import os, sqlite3, sys
if os.path.exists(sys.argv[1]):
    query = "SELECT sql FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    for (sql,) in sqlite3.connect(sys.argv[1]).execute(query):
        print(sql, ";", sep="\\n")
"""
# SQLite has no type for a UUID, and an app that keeps one in CHAR(32) leaves its hyphens out.
_INSERT = """\
import json, sqlite3, sys
into, table, row = json.loads(sys.argv[2])
with sqlite3.connect(sys.argv[1]) as database:
    for name, type in database.execute("SELECT name, type FROM pragma_table_info(?)", [table]):
        if type.lower() == "char(32)" and name in row:
            row[name] = str(row[name]).replace("-", "")
    values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row.values()]
    database.execute(f"{into} VALUES ({', '.join('?' * len(values))})", values)
"""
_SELECT = """\
import json, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in database.execute(sys.argv[2])], default=repr))
"""


class SQLite(Database):
    name = dialect = "sqlite"
    title = "SQLite"
    address = Address(name, f"sqlite:///{_FILE}", _FILE)

    catalog_query = "sqlite.py"
    catalog_client = f"{ISOLATED_PYTHON} - {_FILE}"
    dump_command = f"{ISOLATED_PYTHON} - {_FILE} <<'END'\n{_DUMP}END"
    lost_pattern = (
        "file is not a database|database disk image is malformed|malformed database schema"
        "|unable to open database file"
    )
    timeout_pattern = "^interrupted$"
    refusal_pattern = r"^sqlite3\.\w+: +(.*\S)"
    # SQLite accepts any word as a type.
    unnumbered_types = r"(?i)\b((small|big)?serial[248]?|auto_increment)\b"

    def script(self, statements: Sequence[ScriptStatement], statement_seconds: float) -> Script:
        return Script(
            _python(_RUN_SCRIPT, str(statement_seconds), self.catalog_text),
            [json.dumps(statement.sql) for statement in statements],
            error_pattern=r"line (\d+): (.*)",
        )

    def catalog_statements(self, tables: Sequence[str], last: str) -> list[str]:
        return [f"{_CATALOG} {json.dumps([tables, last])}"]

    def version(self) -> str:
        import sqlite3

        return f"{self.title} {sqlite3.sqlite_version}"

    def insert_command(self, table: str, row: Row) -> str:
        into = f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, row))})"
        return _python(_INSERT, json.dumps([into, table, row]))

    def select_command(self, table: str) -> str:
        return _python(_SELECT, f"SELECT * FROM {quoted(table)}")


def _python(code: str, *arguments: str) -> str:
    """The code's first argument is the database's file."""
    return f"{ISOLATED_PYTHON} -c {shlex.join((code, _FILE, *arguments))}"
