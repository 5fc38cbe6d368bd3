"""Runs statements in a scratch engine, in a sandbox, and reports those that fail."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import accumulate

from decorbench.databases.mysql import CLIENT, open_with_mariadb
from decorbench.databases.registry import ADDRESSES, open_with_database
from decorbench.errors import DecorError, InputError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import ISOLATED_PYTHON
from decorbench.schema.reading.portable import postgres_stand_ins
from decorbench.schema.reading.statements import Statement
from decorbench.schema.shape import Dialect

#: The engine's message for each statement that failed, by its place in the list.
Failures = dict[int, str]

#: The engine stops one statement after this long. The sandbox stops a script that defies it.
STATEMENT_SECONDS = 20.0
_TIMED_OUT = re.compile(r"^interrupted$|due to statement timeout|max_statement_time exceeded")
_DONE = "the whole script was sent"


def open_engine(dialect: Dialect) -> AbstractContextManager[Sandbox]:
    return open_with_mariadb() if dialect == "mysql" else open_with_database(SandboxSpec(), dialect)


def apply(sandbox: Sandbox, statements: list[Statement], dialect: Dialect) -> Failures:
    """Try every statement, whatever became of those before it."""
    return _CLIENTS[dialect](sandbox, statements)


_SQLITE = f"""\
import json, resource, sqlite3, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
# Tables in another database would not be seen.
database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
for line, sql in enumerate(open(sys.argv[3]), 1):
    deadline = time.monotonic() + float(sys.argv[2])
    try:
        database.execute(json.loads(sql)).close()
    except (sqlite3.Error, ValueError, MemoryError) as error:
        print(f"line {{line}}: {{error}}")
database.commit()
print("{_DONE}")
"""


def _sqlite(sandbox: Sandbox, statements: list[Statement]) -> Failures:
    program = sandbox.provide("load.py", _SQLITE)
    return _send(
        sandbox,
        f"{ISOLATED_PYTHON} {program} {ADDRESSES['sqlite'].name} {STATEMENT_SECONDS}",
        statements,
        [json.dumps(statement.sql) for statement in statements],
        error=r"line (\d+): (.*)",
    )


def _postgres(sandbox: Sandbox, statements: list[Statement]) -> Failures:
    # The search path begins with the role's name, and real schemas do have a namespace "app".
    reconnect = r"\connect app postgres"
    opening = ["CREATE ROLE postgres SUPERUSER LOGIN"]
    opening += postgres_stand_ins([statement.sql for statement in statements])
    texts = []
    for statement, following in zip(statements, [*statements[1:], None], strict=True):
        if statement.is_command:
            texts.append(reconnect if statement.sql.startswith(r"\c") else statement.sql)
        elif following and following.sql.startswith(r"\g"):
            texts.append(statement.sql)
        else:
            texts.append(f"{statement.sql}\n;{statement.rows or ''}")
    return _send(
        sandbox,
        "PGOPTIONS='-c check_function_bodies=off -c client_min_messages=error "
        f"-c statement_timeout={STATEMENT_SECONDS}s' "
        'psql -Xq -o /dev/null -v ON_ERROR_ROLLBACK=on -v VERBOSITY=terse "$DATABASE_URL" -f',
        statements,
        texts,
        error=r"psql:[^:]*:(\d+): (?:ERROR|FATAL|error): +(.*?)(?: at character \d+)?",
        opening=";\n".join([*opening, reconnect]),
        closing=rf"\echo {_DONE}",
    )


def _mysql(sandbox: Sandbox, statements: list[Statement]) -> Failures:
    delimiter = "~~next~~"
    return _send(
        sandbox,
        f"{CLIENT} --force --binary-mode --skip-print-query-on-error "
        f"--init-command='SET max_statement_time = {STATEMENT_SECONDS}' app <",
        statements,
        [f"{statement.sql}\n{delimiter}" for statement in statements],
        error=r"ERROR(?: \d+ \(\w+\))? at line (\d+): (.*)",
        opening=f"DELIMITER {delimiter}",
        closing=f"SELECT '{_DONE}'",
    )


def _send(
    sandbox: Sandbox,
    client: str,
    statements: list[Statement],
    texts: list[str],
    *,
    error: str,
    opening: str = "",
    closing: str = "",
) -> Failures:
    """Give a client one text for each statement, and trace its errors back by their lines."""
    before, after = ([text] if text else [] for text in (opening, closing))
    script = sandbox.provide("script", "\n".join(before + texts + after) + "\n")
    first = 1 + sum(text.count("\n") + 1 for text in before)
    starts = list(accumulate((text.count("\n") + 1 for text in texts), initial=first))
    seconds = 1.5 * STATEMENT_SECONDS + 0.02 * len(statements)
    result = sandbox.run(f"{client} {script}", seconds=seconds, keep=2**26)
    failures: Failures = {}
    for match in re.finditer(f"^{error}$", result.output, re.MULTILINE):
        if 0 <= (place := bisect_right(starts, int(match[1])) - 1) < len(statements):
            failures.setdefault(place, match[2])
    for place, message in failures.items():
        if _TIMED_OUT.search(message):
            limit = f"time limit of {STATEMENT_SECONDS:g} s"
            raise statements[place].refusal(f"this statement was stopped at its {limit}.")
    if result.ending != "exited":
        raise InputError(
            f"{statements[0].path}: the SQL hit its {result.ending} and was stopped "
            f"(it has {seconds:.0f} s). Look for a loop or a wait in it."
        )
    if _DONE not in result.output:
        if failures:
            last = max(failures)
            raise statements[last].refusal(f"the engine stopped here: {failures[last]}")
        raise DecorError(f"the scratch database did not load the SQL. It {result.describe()}")
    return failures


_CLIENTS: dict[Dialect, Callable[[Sandbox, list[Statement]], Failures]] = {
    "sqlite": _sqlite,
    "postgres": _postgres,
    "mysql": _mysql,
}
