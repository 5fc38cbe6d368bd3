"""Fills a schema's tables with a few rows that its keys and constraints accept."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice, product

from decorbench.databases.base import Database, Row
from decorbench.errors import InputError, error_line
from decorbench.sandbox.sandbox import Sandbox
from decorbench.schema.change.values import ROWS, neutral, seeded_value
from decorbench.schema.shape import Column, Schema, Table, parents_first
from decorbench.schema.types import read_type

_MOST_TRIES = 40
_CHECK = re.compile(r"(?i)\bCHECK\s*\(")
_LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<![\w.])(-?\d{1,9})(?![\w.])")
_ENUM = r"""(?is)\b{name}"?\s+(?:AS\s+ENUM\s*\((.*?)\)|ADD\s+VALUE\s+('[^']*'))"""
_CAST = re.compile(r"::\w+( varying| precision)?(\[\])?")


def read_rows(database: Database, sandbox: Sandbox, name: str, schema: Schema) -> tuple[Row, ...]:
    types = {c.name: read_type(c.type, schema.dialect) for c in schema.tables[name].columns}
    rows = json.loads(database.read_output(sandbox, database.select_command(name)))
    return tuple({column: neutral(row[column], types[column]) for column in types} for row in rows)


@dataclass(frozen=True)
class Seeder:
    database: Database
    sandbox: Sandbox
    before: Schema
    #: The rows respect its foreign keys and types too, as the real project's rows had to.
    after: Schema
    #: The SQL of the schema and of the change, which has the checks and the enums' labels.
    sql: str
    #: Whether a column that becomes NOT NULL is given a NULL, for the change to fill in.
    with_nulls: bool
    _rows: dict[str, list[Row]] = field(default_factory=dict)

    def fill(self, names: Sequence[str]) -> None:
        """Fill these tables, and those that they refer to."""
        tables = {name: self._with_later_keys(name) for name in self.before.tables}
        needed = list(names)
        for name in needed:
            parents = (key.table for key in tables[name].foreign_keys)
            needed += dict.fromkeys(p for p in parents if p in tables and p not in needed)
        for name, table in parents_first({name: tables[name] for name in needed}):
            self._rows[name] = []
            errors = [self._insert(name, table, row) for row in range(ROWS)]
            if not self._rows[name]:
                raise InputError(f"no row could be made for the table {name}: {errors[0]}")

    def _with_later_keys(self, name: str) -> Table:
        table, later = self.before.tables[name], self.after.tables.get(name, Table(()))
        columns = {column.name for column in table.columns}
        keys = (key for key in later.foreign_keys if columns.issuperset(key.columns))
        return Table(table.columns, table.primary_key, (*keys, *table.foreign_keys))

    def _insert(self, name: str, table: Table, row: int) -> str:
        """Try candidates until the database takes one. Returns its first refusal otherwise."""
        errors = []
        for candidate in islice(self._candidates(name, table, row), _MOST_TRIES):
            result = self.sandbox.run(self.database.insert_command(name, candidate), seconds=20)
            if result.ok:
                self._rows[name].append(candidate)
                return ""
            errors.append(error_line(result.output))
        return errors[0]

    def _candidates(self, name: str, table: Table, row: int) -> Iterator[Row]:
        offset = 7 * list(self.before.tables).index(name)
        choices = {
            column.name: self._choices(name, column, row, offset + position)
            for position, column in enumerate(table.columns)
        }
        computed = {c.name for c in table.columns if c.has_default} - {*table.primary_key}
        nulls = {c.name: None for c in table.columns if self._takes_null(name, c)}
        nulls = nulls if row == ROWS - 1 else {}
        for values in product(*choices.values()):
            whole = dict(zip(choices, values, strict=True))
            whole |= self._references(name, table, whole, row)
            # The last row has NULLs. Values that the database computes cannot be given.
            for values_of_row in (whole | nulls, whole) if nulls else (whole,):
                yield values_of_row
                if computed:
                    yield {c: value for c, value in values_of_row.items() if c not in computed}

    def _takes_null(self, name: str, column: Column) -> bool:
        later = self._later(name, column)
        is_key = column.name in self.before.tables[name].primary_key
        return column.nullable and not is_key and (self.with_nulls or not later or later.nullable)

    def _later(self, name: str, column: Column) -> Column | None:
        columns = self.after.tables.get(name, Table(())).columns
        return next((later for later in columns if later.name == column.name), None)

    def _references(self, name: str, table: Table, own: Row, row: int) -> Row:
        values: Row = {}
        for number, key in enumerate(table.foreign_keys):
            parents = self._rows.get(key.table) or ([own] if key.table == name else [{}])
            parent = parents[(row + number + 1) % len(parents)]
            values |= zip(key.columns, map(parent.get, key.references), strict=False)
        return values

    def _choices(self, name: str, column: Column, row: int, position: int) -> list[object]:
        type = read_type(column.type, self.before.dialect)
        later = read_type((self._later(name, column) or column).type, self.after.dialect)
        value = seeded_value(type, row, position)
        # Text that is to become a number or JSON has to hold one.
        if type.family == "text" and (other := seeded_value(later, row, position)) is not None:
            value = other if isinstance(other, str) else json.dumps(other)
            value = value[: type.size[0]] if type.size else value
        labels = [*self._labels(column), *self._labels(self._later(name, column) or column)]
        if labels:
            return [labels[(row + shift) % len(labels)] for shift in range(len(labels))]
        checks = [check for check in _checks(self.sql) if _mentions(check, column.name)]
        guesses = [guess for check in checks for guess in _guesses(check, value, row)]
        fitting = [
            g for g in (value, *guesses) if all(_may_hold(c, column.name, g) for c in checks)
        ]
        if fitting[:1] != [value]:
            fitting = fitting[row % len(fitting) :] + fitting if fitting else [value]
        return [*{json.dumps(g): g for g in fitting}.values()][:4] + [None] * bool(checks)

    def _labels(self, column: Column) -> list[str]:
        type = read_type(column.type, self.before.dialect)
        texts = [column.type] if type.family == "enum" else []
        if type.family == "custom":
            name = re.escape(column.type.rpartition(".")[2].strip('"'))
            texts = list(map("".join, re.findall(_ENUM.format(name=name), self.sql)))
        return [label for text in texts for label, _ in _LITERAL.findall(text)]


def _checks(sql: str) -> Iterator[str]:
    for opening in _CHECK.finditer(sql):
        depth = 1
        for bracket in re.compile(r"'[^']*'|[()]").finditer(sql, opening.end()):
            depth += {"(": 1, ")": -1}.get(bracket[0], 0)
            if not depth:
                yield sql[opening.end() : bracket.start()]
                break


def _mentions(check: str, column: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w']){re.escape(column)}(?![\w'])", check))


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
    given: Mapping[str, object] = {"value": json.dumps(value) if isinstance(value, dict) else value}
    name = column.replace('"', '""')
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_progress_handler(lambda: 1, 10_000)
        try:
            sql = f'SELECT ({_CAST.sub("", check)}) FROM (SELECT :value AS "{name}")'
            return bool(database.execute(sql, given).fetchone()[0] != 0)
        except (sqlite3.Error, ValueError):
            return True
