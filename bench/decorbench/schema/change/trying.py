"""Runs a change on seeded rows, in the engine that it is written for, to learn what it does."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

from decorbench.databases.base import Database, Row
from decorbench.errors import InputError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import schema_of
from decorbench.schema.change.creating import creating_statements
from decorbench.schema.change.learning import Rows, Rules, guess_rules, old_table_names, paired_rows
from decorbench.schema.change.rows import row_differences
from decorbench.schema.change.seeding import RowsError, Seeder, insert_row, mentions, read_rows
from decorbench.schema.change.shape import Change, TableChange
from decorbench.schema.change.values import shown
from decorbench.schema.dialects import dialect_of
from decorbench.schema.reading import read_schema, subset
from decorbench.schema.reading.effects import Effect
from decorbench.schema.reading.loading import Step, apply, read_steps
from decorbench.schema.reading.statements import Statement
from decorbench.schema.shape import Column, Schema
from decorbench.schema.types import read_type

#: A statement that shapes a table can also compute its values.
_COMPUTES = re.compile(r"(?i)\b(USING|GENERATED|SELECT)\b|\bAS\s*\(")
_NAMED_KEY = re.compile(r"(?i)\bCONSTRAINT\s+\S+\s+(FOREIGN\s+KEY|REFERENCES)\b")
_UPDATE = re.compile(r"(?is)\bUPDATE\s([^;]*?)\sSET\s([^;]*?)(?=\sWHERE\s|;|$)")


@dataclass(frozen=True)
class TriedChange:
    wanted: Schema
    change: Change
    #: For each table, what its rows get: by column, a value or the old column that is copied.
    constants: dict[str, dict[str, object]]
    copies: dict[str, dict[str, str]]


def try_change(
    schema: Path, change: Path, tables: Collection[str], database: Database, *, with_rows: bool
) -> TriedChange:
    """`tables` are those of `schema` that the task has."""
    scratch = replace(_Scratch.of(schema, change, tables, database), with_rows=with_rows)
    before, wanted = subset(scratch.start, tables), subset(scratch.after, scratch.new_names)
    seeder = Seeder(database, scratch.start, scratch.after, tables if with_rows else ())
    try:
        seeded, rows_after = scratch.on_rows(seeder.fill)
    except RowsError:  # The real table may have held no NULL where the change allows none.
        seeder = replace(seeder, nulls="lasting")
        try:
            seeded, rows_after = scratch.on_rows(seeder.fill)
        except RowsError:  # Nor need it have held one in a column that is copied there.
            seeded, rows_after = scratch.on_rows(replace(seeder, nulls="none").fill)
    # This run gets its rows as a trial's starting app does, and stands for a trial that is right.
    _, again = scratch.on_rows(partial(scratch.put_back, seeded))
    rows_before = {name: seeded.get(name, ()) for name in tables}
    rows = {name: _without_varying(rows_after[name], again[name]) for name in wanted.tables}

    @cache
    def odd_rows() -> tuple[Rows, Rows]:
        with suppress(RowsError):
            return scratch.on_rows(replace(seeder, to_break=scratch.computing_sql).fill)
        return {}, {}

    gone = {name: own for name, own in rows_before.items() if name not in wanted.tables}
    added = {name: own for name, own in rows.items() if name not in before.tables}
    old_names = {name: name for name in before.tables} | old_table_names(gone, added, scratch.sql)
    names_keys = bool(_NAMED_KEY.search(scratch.sql))
    tried = TriedChange(wanted, Change(before, rows_before, {}, names_keys=names_keys), {}, {})
    for name in wanted.tables:
        _learn(tried, name, old_names.get(name), rows[name], scratch, odd_rows)
    if difference := next(row_differences(wanted, tried.change, wanted, again), None):
        raise RowsError(f"{change}:1: this change would not finish its own task. {difference}.")
    return tried


@dataclass(frozen=True)
class _Scratch:
    database: Database
    schema: Sequence[Step]
    change: Sequence[Step]
    start: Schema
    after: Schema
    #: The task's tables, as they are named after the change.
    new_names: Sequence[str]
    #: Without rows, a statement about them may fail, as one that calls the app's own function does.
    with_rows: bool = True

    @classmethod
    def of(
        cls, path: Path, change: Path, tables: Collection[str], database: Database
    ) -> "_Scratch":
        dialect = dialect_of(database.name)
        if path.suffix.lower() == ".json" and not path.is_dir():
            statements = creating_statements(read_schema(path, None).schema)
            schema = [Step(Statement(path, 1, sql), Effect.SHAPES) for sql in statements]
        else:
            schema = read_steps(path, dialect)
        steps = read_steps(change, dialect, with_rows=True)

        def catalog(sandbox: Sandbox) -> Schema:
            # Partial indexes are left out, as in an app, or the change would miss its own task.
            return schema_of(database.catalog_rows(sandbox, of_any_database=True), database.name)

        with _loaded(database, schema) as sandbox:
            start = catalog(sandbox)
            apply(database, sandbox, [step for step in steps if step.effect > Effect.ROWS])
            after = catalog(sandbox)
        names = [name for name in after.tables if name in tables or name not in start.tables]
        return cls(database, schema, steps, start, after, names)

    @property
    def sql(self) -> str:
        return ";\n".join(step.statement.sql for step in self.change)

    @property
    def computing_sql(self) -> str:
        """The statements that may give a row a value which depends on its other values."""
        texts = ((step.statement.sql, step.effect) for step in self.change)
        return ";\n".join(s for s, does in texts if does != Effect.SHAPES or _COMPUTES.search(s))

    def put_back(self, rows: Rows, sandbox: Sandbox) -> list[str]:
        for name, own in rows.items():
            for row in own:
                insert_row(self.database, sandbox, name, self.start.tables[name], row)
        return []

    def on_rows(self, fill: Callable[[Sandbox], Sequence[str]]) -> tuple[Rows, Rows]:
        """The rows of the tables that `fill` names, and the task's rows after the change."""
        with _loaded(self.database, self.schema) as sandbox:
            read = partial(read_rows, self.database, sandbox)
            rows_before = {name: read(name, self.start) for name in fill(sandbox)}
            try:
                apply(self.database, sandbox, self.change, rows_must_succeed=self.with_rows)
            except InputError as error:
                why = "The change can shape empty tables, and fails once they hold rows."
                raise RowsError(f"{error}\n{why}") from None
            return rows_before, {name: read(name, self.after) for name in self.new_names}


@contextmanager
def _loaded(database: Database, schema: Sequence[Step]) -> Iterator[Sandbox]:
    with database.open_empty(SandboxSpec()) as sandbox:
        apply(database, sandbox, schema)
        yield sandbox


def _learn(
    tried: TriedChange,
    name: str,
    old_name: str | None,
    rows: tuple[Row, ...],
    scratch: _Scratch,
    odd_rows: Callable[[], tuple[Rows, Rows]],
) -> None:
    """Keep only the rules that also hold on rows that were chosen to break them."""
    old_rows = tried.change.rows_before[old_name] if old_name else ()
    old_columns = [c.name for c in tried.change.before.tables[old_name].columns] if old_name else []
    columns = {column.name: column for column in tried.wanted.tables[name].columns}
    types = {c.name: read_type(c.type, tried.wanted.dialect) for c in columns.values()}
    pairs, sql = paired_rows(old_rows, rows), scratch.computing_sql
    rules = guess_rules(old_columns, types, pairs, scratch.sql)

    def is_sure(column: str) -> bool:
        if not rules.holds(column, pairs) or _was_never_updated(name, columns[column], rules, sql):
            return False
        if not mentions(sql, column):
            return True
        before, after = odd_rows()
        odd = paired_rows(before.get(old_name or name, ()), after.get(name, ()))
        is_as_it_was = rules.kept.get(column) == column and column not in rules.constants
        return rules.holds(column, odd) if odd else is_as_it_was

    unstated = tuple(column for column in (rows[0] if pairs else ()) if not is_sure(column))
    kept = {new: old for new, old in rules.kept.items() if new == old or new not in unstated}
    has_other_rows = not pairs and bool(rows or old_rows)
    tried.change.tables[name] = TableChange(old_name, kept, rows, unstated, has_other_rows)
    tried.constants[name] = {c: value for c, value in rules.constants.items() if c not in unstated}
    tried.copies[name] = {c: source for c, source in rules.copies.items() if c not in unstated}


def _was_never_updated(table: str, column: Column, rules: Rules, sql: str) -> bool:
    """An UPDATE sets the column, and no row shows it: its condition was met by none of them."""
    assigned = rf"(?i)(?<!\w){re.escape(column.name)}\W?\s*="
    updates = (sets for on, sets in _UPDATE.findall(sql) if mentions(on, table.rpartition(".")[2]))
    if column.name in rules.copies or not any(re.search(assigned, sets) for sets in updates):
        return False
    value = rules.constants.get(column.name)
    is_default = mentions(column.default or "", shown(value).strip('"'))
    return value is None or (is_default and column.name not in rules.kept)


def _without_varying(rows: Sequence[Row], again: Sequence[Row]) -> tuple[Row, ...]:
    """Leave out the columns that were given a random value, or the time."""
    steady = [
        column
        for column in (rows[0] if rows else ())
        if sorted(shown(row[column]) for row in rows) == sorted(shown(row[column]) for row in again)
        and not any(_is_now(row[column]) for row in rows)
    ]
    return tuple(sorted(({column: row[column] for column in steady} for row in rows), key=shown))


def _is_now(value: object) -> bool:
    """Two runs may fall in one second, or on one day, and then agree on it."""
    now = datetime.now(UTC)
    if isinstance(value, int | float):
        return abs(value - now.timestamp()) < 60
    with suppress(ValueError):
        return abs(datetime.fromisoformat(str(value)).replace(tzinfo=UTC) - now).days < 2
    return False
