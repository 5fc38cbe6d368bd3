"""Tries the wanted and the built defaults and checks on rows, side by side in the app's database.

Two texts can mean the same, so only a row tells them apart. The rows go into temporary tables,
where no other constraint of the app can refuse them.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from decorbench.databases.base import Row, quoted
from decorbench.databases.registry import DATABASES, Dialect
from decorbench.errors import DecorError
from decorbench.probes.app import App
from decorbench.probes.bounds import rows_near_bounds
from decorbench.probes.catalog import Built
from decorbench.schema.change.values import neutral, shown
from decorbench.schema.comparison import ColumnPair, TablePair, compare, row_test_key
from decorbench.schema.dialects import dialect_of
from decorbench.schema.expressions import columns_in, stated_check, stated_default
from decorbench.schema.reading.statements import Statement
from decorbench.schema.shape import Column, RowFinding, Schema, Table
from decorbench.schema.types import column_type, stated_type

#: Runs statements. It returns the JSON arrays that they print, and the indexes of those that fail.
Run = Callable[[Sequence[str]], tuple[list[list[Any]], Collection[int]]]
#: A test is called after the script has run, and then gives its findings.
Test = Callable[[], Iterator[RowFinding]]

_COMPUTED = re.compile(r"(?i)^[^']*(\w\(|current_|localtime)")


def with_rows_tried(app: App, built: Built, wanted: Schema, asks: Collection[str]) -> Built:
    def run(texts: Sequence[str]) -> tuple[list[list[Any]], Collection[int]]:
        statements = [Statement(Path(), 0, text) for text in texts]
        ran = app.database.run_script(app.sandbox, statements, statement_seconds=5, seconds=120)
        if not ran.reached_end:
            raise DecorError(f"no row could be tried. The client {ran.result.describe()}")
        printed = []
        for line in re.findall(r"(?m)^\[\d.*", ran.result.output):
            with suppress(ValueError):  # MariaDB prints bytes as they are
                printed.append(json.loads(line))
        return printed, ran.failures

    if built.schema is None:
        return built
    return replace(built, schema=with_row_findings(wanted, built.schema, asks, app.engine, run))


def with_row_findings(
    wanted: Schema, built: Schema, asks: Collection[str], engine: Dialect, run: Run
) -> Schema:
    """`built`, with what rows show of each wanted table. Nothing is run if nothing is in doubt."""
    script, tests = _Script(engine), {}
    has_labels = any(column.labels for t in wanted.tables.values() for column in t.columns)
    if not (has_labels or "defaults" in asks or "checks" in asks):
        return built
    for pair in compare(wanted, built).tables:
        table = _TableTests(script, pair, wanted, built.tables[pair.built])
        tests[row_test_key(pair.wanted, wanted)] = list(table.tests(asks))
    if script.statements:
        script.printed, script.failed = run(script.statements)
    found = {key: tuple(f for test in own for f in test()) for key, own in tests.items()}
    return replace(built, row_findings=built.row_findings | found)


class _Script:
    """Statements that run together. Each query prints its own index before each value."""

    def __init__(self, engine: Dialect) -> None:
        self.engine = engine
        self.statements: list[str] = []
        self.failed: Collection[int] = ()
        self.printed: list[list[Any]] = []
        self.number = self.name("row number")

    def name(self, name: str) -> str:
        return quoted(name, dialect_of(self.engine).name_quote)

    def table(self, types: Mapping[str, str]) -> str:
        name = f"bench_rows_{len(self.statements)}"
        columns = "".join(f", {self.name(column)} {type}" for column, type in types.items())
        self.statements.append(f"CREATE TEMPORARY TABLE {name} ({self.number} int{columns})")
        return name

    def insert(self, table: str, number: int, values: Sequence[str]) -> None:
        self.statements.append(f"INSERT INTO {table} VALUES ({number}, {', '.join(values)})")

    def select(self, value: str, source: str) -> int:
        index, array = len(self.statements), DATABASES[self.engine].json_array
        self.statements.append(f"SELECT {array}({index}, {value}) FROM {source}")
        return index

    def result(self, query: int) -> list[Any]:
        return [value for index, value in self.printed if index == query]


class _Rule(NamedTuple):
    """A wanted check or enum, with the numbers of the rows that break it."""

    feature: Literal["enum", "check"]
    columns: tuple[str, ...]
    refuses: set[int]


class _TableTests:
    def __init__(self, script: _Script, pair: TablePair, wanted: Schema, built: Table) -> None:
        self._script, self._pair, self._built = script, pair, built
        self._wanted, self._dialect = wanted.tables[pair.wanted], wanted.dialect
        self._columns = {both.wanted.name: both for both in pair.columns}

    def tests(self, asks: Collection[str]) -> Iterator[Test]:
        for both in self._pair.columns if "defaults" in asks else ():
            if both.wanted.default and both.built.default:
                yield self._default(both)
        names = {both.built.name: name for name, both in self._columns.items()}
        wanted = {check: columns_in(check, self._wanted) for check in self._wanted.checks}
        built = {
            check: tuple(names.get(name, "") for name in columns_in(check, self._built))
            for check in self._built.checks
        }
        checked = {name for columns in built.values() for name in columns}
        # A check can stand in for an enum.
        enums = {name for name in checked & self._columns.keys() if self._is_enum_as_text(name)}
        for group in _groups([*wanted.values(), *built.values()]):
            if group <= self._columns.keys() and ("checks" in asks or group & enums):
                own, others = ([c for c in s if {*s[c]} & group] for s in (wanted, built))
                columns = [both for name, both in self._columns.items() if name in group]
                yield self._checks(columns, own, others, group & enums)

    def _is_enum_as_text(self, name: str) -> bool:
        both = self._columns[name]
        is_enum = column_type(both.wanted, self._dialect).family == "enum"
        return is_enum and bool(both.wanted.labels) and not both.built.labels

    def _type(self, column: Column) -> str:
        """The wanted type, or text in place of a type that the app need not have."""
        type = column_type(column, self._dialect)
        if (type.element or type).family in ("enum", "custom"):
            return "text[]" if type.element else "text"
        return stated_type(column.type, self._dialect, self._script.engine)

    def _default(self, both: ColumnPair) -> Test:
        script, column = self._script, both.wanted
        sql = stated_default(column, self._dialect, script.engine)
        if sql is None or both.built.default in (sql, column.default):
            return partial(iter, ())
        wanted, built = (script.table({"v": t}) for t in (self._type(column), both.built.type))
        # In this order, a clock that ticks in between still gives both sides one value in common.
        for table in (wanted, built, built, wanted):
            script.insert(table, 0, [sql if table == wanted else str(both.built.default)])
        type = column_type(column, self._dialect)
        # As text, a JSON object differs from a JSON string that spells it.
        value = "CAST(v AS char(9999))" if type.family == "json" else "v"
        queries = script.select(value, wanted), script.select(value, built)

        def findings() -> Iterator[RowFinding]:
            own, others = ([neutral(v, type) for v in script.result(q)] for q in queries)
            if not (own and others):
                yield RowFinding("default", (column.name,), None)
            elif not _are_alike(own, others, is_computed=bool(_COMPUTED.match(sql))):
                yield RowFinding("default", (column.name,), f"DEFAULT {both.built.default}")

        return findings

    def _checks(
        self, columns: list[ColumnPair], wanted: list[str], built: list[str], enums: set[str]
    ) -> Test:
        script, names = self._script, [both.wanted.name for both in columns]
        # Where an array is kept as JSON, the app's check on that would refuse an array's syntax.
        is_json = any(b.wanted.type.endswith("[]") > b.built.type.endswith("[]") for b in columns)
        if (wanted == built and not enums) or (is_json and not wanted):
            return partial(iter, ())
        stated = [stated_check(c, self._wanted, self._dialect, script.engine) for c in wanted]
        rows = rows_near_bounds([both.wanted for both in columns], self._dialect, wanted + built)
        types = {both.wanted.name: self._type(both.wanted) for both in columns}
        of_wanted = self._offer(rows, self._pair.wanted, types, stated)
        types = {both.built.name: both.built.type for both in columns}
        of_built = self._offer(rows, self._pair.built, types, built)
        places = [columns_in(check, self._wanted) for check in wanted]

        def findings() -> Iterator[RowFinding]:
            if any(query in script.failed for query in (*of_wanted, *of_built)):
                yield from (RowFinding("check", place, None) for place in places or [(*names,)])
                yield from (RowFinding("enum", (name,), None) for name in sorted(enums))
                return
            valid, *refusals = (set(script.result(query)) for query in of_wanted)
            fits, *others = (set(script.result(query)) for query in of_built)
            rules = [_Rule("check", *rule) for rule in zip(places, refusals, strict=True)]
            for place, both in enumerate(columns):
                if labels := both.wanted.labels:
                    unlisted = {n for n in valid if rows[n][place] not in (None, *labels)}
                    valid -= set() if both.wanted.name in enums else unlisted
                    rules += [_Rule("enum", (names[place],), unlisted)] * (names[place] in enums)
            named = [dict(zip(names, row, strict=True)) for row in rows]
            refused = set[int]().union(*others)
            yield from _disagreements(rules, named, valid, fits - refused, refused, bool(built))

        return findings

    def _offer(
        self, rows: list[tuple[object, ...]], name: str, types: dict[str, str], checks: list[str]
    ) -> list[int]:
        """Queries for the rows that these types take, and for those that each check refuses."""
        from sqlglot import exp

        script, dialect = self._script, dialect_of(self._script.engine).name
        table = script.table(types)
        for number, row in enumerate(rows):
            script.insert(table, number, [exp.convert(value).sql(dialect) for value in row])
        sources = (f"{table} AS {script.name(name)} WHERE NOT ({check}\n)" for check in checks)
        return [script.select(script.number, source) for source in (table, *sources)]


def _disagreements(
    rules: list[_Rule],
    rows: list[Row],
    valid: set[int],
    taken: set[int],
    refused: set[int],
    has_checks: bool,
) -> Iterator[RowFinding]:
    """`valid` rows fit the wanted types. `taken` and `refused` are the built table's answers."""

    def first(numbers: set[int]) -> str:
        return ", ".join(f"{name} = {shown(value)}" for name, value in rows[min(numbers)].items())

    right = valid.difference(*(rule.refuses for rule in rules))
    for feature, columns, refuses in rules:
        if wrong := refuses & taken:
            yield RowFinding(feature, columns, f"a table that takes {first(wrong)}", True)
        elif not (refuses and right):  # No row was found on one side of the rule.
            yield RowFinding(feature, columns, None if has_checks else "no check")
    if wrong := right & refused:
        for feature, columns, _ in rules or [_Rule("check", (*rows[0],), set())]:
            yield RowFinding(feature, columns, f"a check that refuses {first(wrong)}")


def _groups(lists: Sequence[Sequence[str]]) -> list[set[str]]:
    """The columns that checks tie together."""
    groups: list[set[str]] = []
    for columns in filter(None, lists):
        tied = set(columns).union(*(group for group in groups if not group.isdisjoint(columns)))
        groups = [*(group for group in groups if not group <= tied), tied]
    return groups


def _are_alike(wanted: list[Any], built: list[Any], *, is_computed: bool) -> bool:
    """Whether two defaults give one value, or both give the time, or both give random values."""
    if any(value in built for value in wanted):
        return True
    if not is_computed:
        return False
    with suppress(ValueError, TypeError):
        apart = datetime.fromisoformat(wanted[0]) - datetime.fromisoformat(built[0])
        return abs(apart) < timedelta(seconds=10)
    with suppress(TypeError):  # the time as a number
        if math.isclose(wanted[0], built[0], rel_tol=1e-8):
            return True
    return bool(wanted[0] != wanted[-1] and built[0] != built[-1])
