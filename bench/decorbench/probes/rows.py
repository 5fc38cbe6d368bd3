"""Makes sample rows for a schema's tables, and writes and reads them in an app's database."""

import json
import re
from contextlib import suppress
from typing import Any

from decorbench.databases.base import Row
from decorbench.probes.app import App, AppError
from decorbench.schema.change.values import ROWS, seeded_value
from decorbench.schema.types import read_type

#: The most that is read of a table's rows, in bytes.
ROWS_LIMIT = 64 * 2**20


class AnySpelling(str):
    """A date, a time or bytes. JSON has many spellings for these, so any value matches."""


def sample_value(type: str, number: int, position: int) -> object:
    """The value of a column in row 1, 2 or 3. It fits the narrowest type of its family."""
    # Every dialect's usual names are read alike, and only MySQL's rules also know tinyint(1).
    parsed = read_type(type, "mysql")
    # The rows that a change task starts with come first.
    value: Any = seeded_value(parsed, ROWS + number - 1, position)
    match parsed.family:
        case "integer":  # It stays clear of the numbers that a database gives its first rows.
            return value + 30 * number
        case "timestamp":
            return AnySpelling(f"{value.replace(' ', 'T')}Z")
        case "date" | "time":
            return AnySpelling(value)
        case "decimal" | "float" | "boolean" | "text" | "any" | "uuid" | "json":
            return value
    return None  # JSON has no agreed form for the other types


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
