"""Fills a schema's tables with a few rows that its keys and constraints accept."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Literal

from decorbench.databases.base import Database, Row
from decorbench.errors import InputError, error_line
from decorbench.sandbox.sandbox import Result, Sandbox
from decorbench.schema.change.values import ROWS, neutral, seeded_value
from decorbench.schema.shape import Column, Schema, Table, parents_first
from decorbench.schema.types import read_type

_MOST_TRIES = 40
#: How many rows a table gets where they are to break a rule.
_ODD_ROWS = 12
_LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<![\w.])(-?\d{1,9})(?![\w.])")
_CAST = re.compile(r"::\w+( varying| precision)?(\[\])?")
#: PostgreSQL's catalog has its own spelling of IN.
_ANY = re.compile(r"= ANY \((\()?ARRAY\[(.*?)\](?(1)\))\)")
_END_OF_CONDITION = r"\b(?:AND|OR|THEN|WHERE|FROM)\b|;|$"
_EDGES: dict[str, list[object]] = {
    "text": ["", " Odd Text ", "x" * 40],
    "boolean": [True, False],
    **{family: [0, -1, 100] for family in ("integer", "decimal", "float")},
    **{family: ["1999-01-01", "2037-01-01"] for family in ("timestamp", "date")},
}


class RowsError(InputError):
    """No rows were found on which the change can be judged."""


def insert_row(database: Database, sandbox: Sandbox, name: str, table: Table, row: Row) -> Result:
    """Put back a row that was read. A column that the database computes refuses any value."""
    result = sandbox.run(database.insert_command(name, row), seconds=20)
    computed = {c.name for c in table.columns if c.has_default and c.default is None}
    given = {c: value for c, value in row.items() if c not in computed or c in table.primary_key}
    if result.ok or given == row:
        return result
    return sandbox.run(database.insert_command(name, given), seconds=20)


def read_rows(database: Database, sandbox: Sandbox, name: str, schema: Schema) -> tuple[Row, ...]:
    types = {c.name: read_type(c.type, schema.dialect) for c in schema.tables[name].columns}
    rows = json.loads(database.read_output(sandbox, database.select_command(name)))
    return tuple({column: neutral(row[column], types[column]) for column in types} for row in rows)


@dataclass(frozen=True)
class Seeder:
    database: Database
    before: Schema
    #: The rows respect its foreign keys, types and checks too, as the real project's rows had to.
    after: Schema
    names: Collection[str]
    #: The columns that are given a NULL: all that take one, those that still will, or none.
    nulls: Literal["all", "lasting", "none"] = "all"
    #: Each column that this SQL names also gets odd values, and those that it is compared with.
    to_break: str = ""

    def fill(self, sandbox: Sandbox) -> list[str]:
        """Fill the tables and those that they refer to. Returns their names, parents first."""
        tables = {name: self._with_later_keys(name) for name in self.before.tables}
        needed = with_parents(self.names, tables)
        rows: dict[str, list[Row]] = {}
        for name, table in parents_first({name: tables[name] for name in needed}):
            rows[name] = []
            count = _ODD_ROWS if mentions(self.to_break, name.rpartition(".")[2]) else ROWS
            errors = [self._insert(sandbox, name, table, row, rows) for row in range(count)]
            if not rows[name]:
                raise RowsError(f"no row could be made for the table {name}: {errors[0]}")
        return list(rows)

    def _with_later_keys(self, name: str) -> Table:
        table, later = self.before.tables[name], self.after.tables.get(name, Table(()))
        columns = {column.name for column in table.columns}
        keys = (key for key in later.foreign_keys if columns.issuperset(key.columns))
        checks = (*table.checks, *later.checks)
        return replace(table, foreign_keys=(*keys, *table.foreign_keys), checks=checks)

    def _insert(
        self, sandbox: Sandbox, name: str, table: Table, row: int, rows: dict[str, list[Row]]
    ) -> str:
        """Try candidates until the database takes one. Returns its first refusal otherwise."""
        errors = []
        for candidate in islice(self._candidates(name, table, row, rows), _MOST_TRIES):
            result = sandbox.run(self.database.insert_command(name, candidate), seconds=20)
            if result.ok:
                rows[name].append(candidate)
                return ""
            errors.append(error_line(result.output))
        return errors[0]

    def _candidates(
        self, name: str, table: Table, row: int, rows: dict[str, list[Row]]
    ) -> Iterator[Row]:
        offset = 7 * list(self.before.tables).index(name)
        choices = {
            column.name: self._choices(name, table, column, row, offset + position)
            for position, column in enumerate(table.columns)
        }
        computed = {c.name for c in table.columns if c.has_default} - {*table.primary_key}
        nulls = {c.name: None for c in table.columns if self._takes_null(name, c)}
        nulls = nulls if row == ROWS - 1 else {}
        for values in product(*choices.values()):
            whole = dict(zip(choices, values, strict=True))
            # A check may want a foreign key to be NULL, as where a row has one of two parents.
            left_out = {c: None for c, value in whole.items() if value is None and choices[c][1:]}
            whole |= _references(name, table, whole, row, rows) | left_out
            if odd := self._odd_values(name, table, whole, row):
                yield whole | odd
            # The last row has NULLs. Values that the database computes cannot be given.
            for values_of_row in (whole | nulls, whole) if nulls else (whole,):
                yield values_of_row
                if computed:
                    yield {c: value for c, value in values_of_row.items() if c not in computed}

    def _takes_null(self, name: str, column: Column) -> bool:
        later = self._later(name, column)
        is_key = column.name in self.before.tables[name].primary_key
        is_chosen = {"all": True, "lasting": not later or later.nullable, "none": False}
        return column.nullable and not is_key and is_chosen[self.nulls]

    def _later(self, name: str, column: Column) -> Column | None:
        columns = self.after.tables.get(name, Table(())).columns
        return next((later for later in columns if later.name == column.name), None)

    def _odd_values(self, name: str, table: Table, plain: Row, row: int) -> Row:
        values: Row = {}
        references = {column for key in table.foreign_keys for column in key.columns}
        for column in (c for c in table.columns if mentions(self.to_break, c.name)):
            later, value = self._later(name, column) or column, plain[column.name]
            families = {read_type(c.type, self.before.dialect).family for c in (column, later)}
            odd: list[object] = [None] * self._takes_null(name, column)
            if len(families) == 1 and column.name not in references:
                near = rf"(?is)(?<!\w){re.escape(column.name)}(?!\w)(.*?)(?:{_END_OF_CONDITION})"
                texts = re.findall(near, self.to_break)
                compared = [guess for text in texts for guess in _guesses(text, value, 0)]
                compared = [guess for guess in compared if type(guess) is type(value)]
                odd[:0] = column.labels or [*compared, *_EDGES.get(families.pop(), ())]
            checks = [check for check in table.checks if mentions(check, column.name)]
            odd = [o for o in odd if all(_may_hold(check, column.name, o) for check in checks)]
            # A table may take only its first row, so that must not be the plain one.
            odd = sorted(dict.fromkeys(odd), key=lambda one: not row and one == value)
            if odd[row:]:
                values[column.name] = odd[row]
        return values

    def _choices(
        self, name: str, table: Table, column: Column, row: int, position: int
    ) -> list[object]:
        type = read_type(column.type, self.before.dialect)
        later = read_type((self._later(name, column) or column).type, self.after.dialect)
        value = seeded_value(type, row, position)
        # Text that is to become a number or JSON has to hold one.
        if type.family == "text" and (other := seeded_value(later, row, position)) is not None:
            value = other if isinstance(other, str) else json.dumps(other)
            value = value[: type.size[0]] if type.size else value
        labels = [*column.labels, *(self._later(name, column) or column).labels]
        if labels:
            shifted = (labels[(row + shift) % len(labels)] for shift in range(len(labels)))
            return [[label] if type.element else label for label in shifted]
        checks = [check for check in table.checks if mentions(check, column.name)]
        guesses = [guess for check in checks for guess in _guesses(check, value, row)]
        fitting = [
            g for g in (value, *guesses) if all(_may_hold(c, column.name, g) for c in checks)
        ]
        if fitting[:1] != [value]:
            fitting = fitting[row % len(fitting) :] + fitting if fitting else [value]
        return [*{json.dumps(g): g for g in fitting}.values()][:4] + [None] * bool(checks)


def with_parents(names: Collection[str], tables: Mapping[str, Table]) -> list[str]:
    """These tables, and all that they refer to, directly or not."""
    needed = list(names)
    for name in needed:
        parents = (key.table for key in tables[name].foreign_keys)
        needed += dict.fromkeys(p for p in parents if p in tables and p not in needed)
    return needed


def mentions(sql: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", sql))


def _references(name: str, table: Table, own: Row, row: int, rows: dict[str, list[Row]]) -> Row:
    values: Row = {}
    for number, key in enumerate(table.foreign_keys):
        parents = rows.get(key.table) or ([own] if key.table == name else [{}])
        parent = parents[(row + number + 1) % len(parents)]
        values |= zip(key.columns, map(parent.get, key.references), strict=False)
    return values


def _guesses(check: str, value: object, row: int) -> Iterator[object]:
    """Values near the check's own literals: a label, a pattern filled in, a bound or a length."""
    for text, number in _LITERAL.findall(check):
        if not number:
            yield text.replace("%", str(value))
        elif not isinstance(value, str):
            yield from (int(number) + step for step in (row + 1, 0, -row - 1))
        elif 0 < int(number) < 1000:
            yield from (value.ljust(size, "x")[:size] for size in (int(number), int(number) + 1))


def _may_hold(check: str, column: str, value: object) -> bool:
    """SQLite evaluates most checks on one column. The real database has the last word."""
    given: Mapping[str, object] = {
        "value": json.dumps(value) if isinstance(value, dict | list) else value
    }
    name = column.replace('"', '""')
    check = (
        _ANY.sub(r"IN (\2)", _CAST.sub("", check)).replace("!~~", "NOT LIKE").replace("~~", "LIKE")
    )
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_progress_handler(lambda: 1, 10_000)
        try:
            sql = f'SELECT ({check}) FROM (SELECT :value AS "{name}")'
            return bool(database.execute(sql, given).fetchone()[0] != 0)
        except (sqlite3.Error, ValueError):
            return True
