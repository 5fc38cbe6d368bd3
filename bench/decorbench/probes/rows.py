"""Makes up rows for a schema's tables, and puts them straight into an app's database."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from decorbench.probes.app import App, AppError
from decorbench.schema.catalog import ISOLATED_PYTHON
from decorbench.schema.shape import Table

Row = dict[str, Any]
#: The most that is read of a table's rows, in bytes.
ROWS_LIMIT = 64 * 2**20


class AnySpelling(str):
    """A date, a time or bytes. JSON has no one spelling for these, so any comes back right."""


def sample_value(type: str, number: int, position: int) -> object:
    """What row 1, 2 or 3 holds in a column. It fits the narrowest type of its kind."""
    name = type.lower()
    sizes = [int(size) for size in re.findall(r"\d+", name.partition("(")[2])]
    integer, text = number * 30 + position % 30, f"{'xyz'[number - 1]}{position}"
    samples: dict[str, object] = {
        r".*\[\]": None,
        r"bool.*|(tinyint|bit)\(1\)": number % 2 == 1,
        r"(tiny|small|medium|big)?int(eger|\d)?\b.*": integer,
        r"(numeric|decimal).*": number / 10 if any(sizes[1:]) else number,
        r"(real|float|double).*": number + 0.5,
        r"(n?(var)?char|(tiny|medium|long)?text|clob).*|": text[: min(sizes, default=None)],
        r"uuid": f"0000000{number}-0000-4000-8000-{position:012}",
        r"jsonb?": {"number": number},
        r"(timestamp|datetime).*": AnySpelling(f"2020-01-0{number}T12:00:00Z"),
        r"date": AnySpelling(f"2020-01-0{number}"),
        r"time\b.*": AnySpelling(f"12:0{number}:00"),
    }
    return next((made for pattern, made in samples.items() if re.fullmatch(pattern, name)), None)


def holds_row(found: Row, row: Row) -> bool:
    """Whether a row that was read back has each value of the one that was written."""
    return all(
        found.get(name) is not None
        and (isinstance(sent, AnySpelling) or _plain(found[name]) == _plain(sent))
        for name, sent in row.items()
    )


def _plain(value: Any) -> object:
    """Decimals and big integers are often served as strings, and CHAR is padded."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value).rstrip()


def parents_first(tables: Mapping[str, Table]) -> Iterator[tuple[str, Table]]:
    """A cycle of foreign keys is entered at a table that can leave its own empty."""
    left = dict(tables)

    def waits(name: str) -> tuple[bool, bool]:
        keys = [key for key in left[name].foreign_keys if key.table in left and key.table != name]
        required = {column.name for column in left[name].columns if not column.nullable}
        return any(required.intersection(key.columns) for key in keys), bool(keys)

    while left:
        name = min(left, key=waits)
        yield name, left.pop(name)


# SQLite has no type for a UUID, and an app that keeps one in CHAR(32) leaves its hyphens out.
_SQLITE_INSERT = """\
import json, os, sqlite3, sys
into, table, row = json.loads(sys.argv[1])
with sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///")) as database:
    for name, type in database.execute("SELECT name, type FROM pragma_table_info(?)", [table]):
        if type.lower() == "char(32)" and name in row:
            row[name] = str(row[name]).replace("-", "")
    values = [json.dumps(v) if isinstance(v, dict) else v for v in row.values()]
    database.execute(f"{into} VALUES ({', '.join('?' * len(values))})", values)
"""
_SQLITE_SELECT = """\
import json, os, sqlite3, sys
database = sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///"))
database.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in database.execute(sys.argv[1])], default=repr))
"""


def insert_row(app: App, table: str, row: Row) -> str:
    """Put a row straight into the database. Returns its refusal, or nothing."""
    columns = ", ".join(map(_quoted, row))
    into = f"INSERT INTO {_table(app, table)} ({columns})"
    if app.engine == "sqlite":
        result = app.run(_python(_SQLITE_INSERT, json.dumps([into, table, row])))
    else:
        given = _quoted(json.dumps(row), "'")
        record = f"json_populate_record(NULL::{_table(app, table)}, {given})"
        sql = f"{into} OVERRIDING SYSTEM VALUE SELECT {columns} FROM {record}"
        result = app.run(f'psql -X "$DATABASE_URL" -c {shlex.quote(sql)}')
    if result.ok:
        return ""
    if said := re.search(r"^(?:ERROR|sqlite3\.\w+): +(.*\S)", result.output, re.MULTILINE):
        return f"the database refused a row of the wanted shape: {said[1]}"
    raise RuntimeError(f"no row could be offered to the database: {result.output}")


def stored_rows(app: App, table: str) -> list[Row]:
    """The table's rows, straight from the database. Raises AppError where they cannot be read."""
    if app.engine == "sqlite":
        command = _python(_SQLITE_SELECT, f"SELECT * FROM {_table(app, table)}")
    else:
        sql = f"SELECT coalesce(json_agg(stored.*), '[]') FROM {_table(app, table)} stored"
        command = f'psql -XqAt "$DATABASE_URL" -c {shlex.quote(sql)}'
    result = app.run(command, keep=ROWS_LIMIT)
    if result.ok:
        with suppress(ValueError):
            return list(json.loads(result.output))
    raise AppError(f"its rows could not be read. The database's client {result.describe()}")


def _python(code: str, argument: str) -> str:
    return f"{ISOLATED_PYTHON} -c {shlex.join((code, argument))}"


def _table(app: App, name: str) -> str:
    """A catalog calls a table outside PostgreSQL's `public` schema.table."""
    return ".".join(map(_quoted, name.split(".", 1) if app.engine == "postgres" else [name]))


def _quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, mark * 2) + mark
