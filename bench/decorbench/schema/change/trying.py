"""Runs a change on seeded rows, in the engine that it is written for, to learn what it does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from decorbench.databases.base import Database, Row
from decorbench.errors import InputError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import read_catalog
from decorbench.schema.change.creating import creating_statements
from decorbench.schema.change.seeding import Seeder, read_rows
from decorbench.schema.change.shape import Change, TableChange
from decorbench.schema.change.values import neutral, shown
from decorbench.schema.dialects import dialect_of
from decorbench.schema.reading import subset
from decorbench.schema.reading.effects import Effect
from decorbench.schema.reading.loading import Step, apply, read_steps
from decorbench.schema.reading.statements import Statement
from decorbench.schema.shape import Schema
from decorbench.schema.types import read_type

Rows = Mapping[str, tuple[Row, ...]]


@dataclass(frozen=True)
class TriedChange:
    wanted: Schema
    change: Change
    #: For each table, what its rows get: by column, a value or the old column that is copied.
    constants: dict[str, dict[str, object]]
    copies: dict[str, dict[str, str]]


def try_change(
    schema: Path, before: Schema, change: Path, tables: Collection[str], database: Database
) -> TriedChange:
    """`before` is all of `schema`, and `tables` those of it that the task has."""
    dialect = dialect_of(database.name)
    if schema.suffix.lower() == ".json" and not schema.is_dir():
        steps = [Step(Statement(schema, 1, s), Effect.SHAPES) for s in creating_statements(before)]
    else:
        steps = read_steps(schema, dialect)
    scratch = _Scratch(database, steps, read_steps(change, dialect, with_rows=True))
    with scratch.opened() as sandbox:
        start = read_catalog(sandbox, database.name, wanted=True)
        apply(database, sandbox, [step for step in scratch.change if step.effect > Effect.ROWS])
        after = read_catalog(sandbox, database.name, wanted=True)
    names = [name for name in after.tables if name in tables or name not in start.tables]
    try:
        runs = [scratch.on_rows(start, after, tables, names, with_nulls=True) for _ in range(2)]
    except _FailsOnRowsError:  # The real table may have held no NULL where the change allows none.
        runs = [scratch.on_rows(start, after, tables, names, with_nulls=False) for _ in range(2)]
    (rows_before, rows_after), (_, second_run) = runs
    wanted, before = subset(after, names), subset(start, tables)
    tried = TriedChange(wanted, Change(before, dict(rows_before), {}), {}, {})
    for name in names:
        rows = _without_varying(rows_after[name], second_run[name])
        old_name = (
            name if name in before.tables else _renamed_table(rows, before, after, rows_before)
        )
        _learn(tried, name, old_name, rows)
    return tried


class _FailsOnRowsError(InputError):
    pass


@dataclass(frozen=True)
class _Scratch:
    database: Database
    schema: Sequence[Step]
    change: Sequence[Step]

    @contextmanager
    def opened(self) -> Iterator[Sandbox]:
        with self.database.open_empty(SandboxSpec()) as sandbox:
            apply(self.database, sandbox, self.schema)
            yield sandbox

    def on_rows(
        self,
        start: Schema,
        after: Schema,
        old: Collection[str],
        new: Collection[str],
        *,
        with_nulls: bool,
    ) -> tuple[Rows, Rows]:
        sql = ";\n".join(step.statement.sql for step in (*self.schema, *self.change))
        with self.opened() as sandbox:
            Seeder(self.database, sandbox, start, after, sql, with_nulls).fill(list(old))
            rows_before = {name: read_rows(self.database, sandbox, name, start) for name in old}
            try:
                apply(self.database, sandbox, self.change, rows_must_succeed=True)
            except InputError as error:
                raise _FailsOnRowsError(
                    f"{error}\nThe change applies to empty tables, and fails once they hold rows."
                ) from None
            return rows_before, {n: read_rows(self.database, sandbox, n, after) for n in new}


def _learn(tried: TriedChange, name: str, old_name: str | None, rows: tuple[Row, ...]) -> None:
    """Explain each column's values by those from before the change."""
    old_rows = tried.change.rows_before[old_name] if old_name else ()
    types = {
        c.name: read_type(c.type, tried.wanted.dialect) for c in tried.wanted.tables[name].columns
    }
    old_columns = [c.name for c in tried.change.before.tables[old_name].columns] if old_name else []
    kept = {column: column for column in types if column in old_columns}
    aligned = _aligned(old_rows, rows)
    constants, copies, unstated = dict[str, object](), dict[str, str](), []
    for column in rows[0] if aligned else ():
        values = [shown(row[column]) for row in rows]
        sources = {o: [shown(neutral(r[o], types[column])) for r in aligned] for o in old_columns}
        # A column that is gone is more likely to have been renamed than one that stays is copied.
        free = sorted(set(old_columns) - {*kept.values()}, key=old_columns.index)
        if column in kept and sources[column] == values:
            continue
        if column in kept:
            changed = [n for n, was in enumerate(sources[column]) if was != values[n]]
            if {sources[column][n] for n in changed} == {"NULL"}:
                constants[column] = rows[changed[0]][column]
            else:
                unstated.append(column)
        elif same := [
            old for old in (*free, *old_columns) if sources[old] == values and len({*values}) > 1
        ]:
            (kept if same[0] in free else copies)[column] = same[0]
        elif len({*values}) == 1:
            constants[column] = rows[0][column]
        else:
            unstated.append(column)
    has_other_rows = not aligned and bool(rows or old_rows)
    tried.change.tables[name] = TableChange(old_name, kept, rows, tuple(unstated), has_other_rows)
    tried.constants[name], tried.copies[name] = constants, copies


def _aligned(old_rows: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """The old rows in the order of the new ones, by a column that tells them apart. Else none."""
    if not rows or len(rows) != len(old_rows):
        return []
    pairs = sorted(product(rows[0], old_rows[0]), key=lambda pair: pair[0] != pair[1])
    for new, old in pairs:
        by_value = {shown(row[old]): row for row in old_rows}
        if len(by_value) == len(rows) and by_value.keys() == {shown(row[new]) for row in rows}:
            return [by_value[shown(row[new])] for row in rows]
    return []


def _renamed_table(rows: Sequence[Row], before: Schema, after: Schema, old: Rows) -> str | None:
    gone = (name for name in before.tables if name not in after.tables)
    return next((name for name in gone if _aligned(old[name], rows)), None)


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
