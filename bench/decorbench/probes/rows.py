"""Makes sample rows for a schema's tables, and writes and reads them in an app's database."""

import json
import re
from contextlib import suppress
from typing import Any

from decorbench.databases.base import Row
from decorbench.probes.app import App, AppError

#: The most that is read of a table's rows, in bytes.
ROWS_LIMIT = 64 * 2**20


class AnySpelling(str):
    """A date, a time or bytes. JSON has many spellings for these, so any value matches."""


def sample_value(type: str, number: int, position: int) -> object:
    """The value of a column in row 1, 2 or 3. It fits the narrowest type of its family."""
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


def insert_row(app: App, table: str, row: Row) -> str:
    """Insert a row without the app's help. Returns why the database refused it, if it did."""
    result = app.run(app.database.insert_command(table, row))
    if result.ok:
        return ""
    if refusal := re.search(app.database.refusal_pattern, result.output, re.MULTILINE):
        return f"the database refused a row of the wanted shape: {refusal[1]}"
    raise RuntimeError(f"no row could be offered to the database: {result.output}")


def stored_rows(app: App, table: str) -> list[Row]:
    """Read a table's rows without the app's help. Raises AppError if they cannot be read."""
    result = app.run_unlogged(app.database.select_command(table), keep=ROWS_LIMIT)
    if result.ok:
        with suppress(ValueError):
            return list(json.loads(result.output))
    raise AppError(f"its rows could not be read. The database's client {result.describe()}")
