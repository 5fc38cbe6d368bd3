"""Applies a migrations folder step by step, and says which kinds of change each step makes."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from decorbench.databases.base import Database
from decorbench.errors import InputError
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import schema_of
from decorbench.schema.change.learning import stated_renames
from decorbench.schema.change.seeding import with_parents
from decorbench.schema.dialects import dialect_of
from decorbench.schema.reading.effects import Effect
from decorbench.schema.reading.loading import Step, apply, read_steps
from decorbench.schema.reading.migrations import before_baseline, code_migrations, migrations
from decorbench.schema.reading.statements import Statement
from decorbench.schema.shape import Column, Table
from decorbench.schema.types import read_type, relate, sizes_differ
from decorbench.text import some

_NAME = re.compile(r'"([^"\n]+)"|`([^`\n]+)`|\[([^]\n]+)\]|(\w+)')
#: Such a statement can change a table that it does not name.
_REACHES_OTHERS = re.compile(
    r"(?i)\b(ALTER|DROP)\s+(TYPE|INDEX|DOMAIN)\b|\bRENAME\s+(TO|TABLE)\b|\bDROP\b[^;]*\bCASCADE\b"
)
_END_OF_STEP = "end of step"
ONLY_DATA = "changes only data"
NOTHING_CHECKED = "changes nothing that a task can check"


@dataclass(frozen=True)
class HistoryStep:
    name: str
    steps: tuple[Step, ...]
    #: For each kind of change, the tables or columns that it is made to.
    kinds: dict[str, list[str]]
    #: The tables that its task starts with. There are none if the database is still empty.
    tables: tuple[str, ...]
    why_not_applied: str = ""

    @property
    def why_no_task(self) -> str | None:
        if self.why_not_applied:
            return self.why_not_applied
        if self.kinds:
            return None if self.tables else "creates the first tables, which a schema task is for"
        effects = {step.effect for step in self.steps}
        return (
            ONLY_DATA
            if Effect.ROWS in effects and Effect.SHAPES not in effects
            else NOTHING_CHECKED
        )


def read_history(folder: Path, database: Database) -> list[HistoryStep]:
    """One script applies every step, and after each reads the tables that the step names."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of migrations.")
    dialect, files = dialect_of(database.name), migrations(folder)[0]
    every = read_steps(folder, dialect, with_rows=True)
    by_file = {file: tuple(own) for file, own in groupby(every, lambda step: step.statement.file)}
    sql = {file: ";".join(step.statement.sql for step in by_file.get(file, ())) for file in files}
    script = list(by_file.get(folder, ()))
    names: dict[Path, set[str]] = {}
    so_far: set[str] = set()
    for file in files:
        so_far |= (own := _names_in(sql[file]))
        names[file] = set(so_far) if _REACHES_OTHERS.search(sql[file]) else own
        script += by_file.get(file, ())
        queries = database.catalog_statements(sorted(names[file]), _END_OF_STEP)
        script += (Step(Statement(file, 0, query), Effect.SUPPORTS) for query in queries)
    code = code_migrations(folder)
    try:
        with database.open_empty(SandboxSpec()) as sandbox:
            printed = apply(database, sandbox, script).split(f'["{_END_OF_STEP}"]')
    except InputError as error:
        names_of_code = some([file.name for file in code], 3)
        hint = f"\nThese steps are not SQL, and were not applied: {names_of_code}."
        raise InputError(f"{error}{hint if code else ''}") from None
    tables: dict[str, Table] = {}
    history = []
    for file, text in zip(files, printed, strict=False):
        rows = [json.loads(line) for line in re.findall(r'(?m)^\["\w+", .*\]$', text)]
        after = schema_of(rows, database.name).tables
        before = {name: tables[name] for name in _known(names[file], tables)}
        kinds: dict[str, list[str]] = {}
        for kind, place in _changes(before, after, sql[file], database.name):
            kinds.setdefault(kind, []).append(place)
        changed = {name for name, table in before.items() if after.get(name) != table}
        needed = _needed(tables, after, changed, _known(_names_in(sql[file]), before))
        history.append(HistoryStep(_step_name(file, folder), by_file.get(file, ()), kinds, needed))
        tables = {name: table for name, table in tables.items() if name not in before} | after
    left_out = dict.fromkeys(before_baseline(folder), "is replaced by a later baseline")
    left_out |= dict.fromkeys(code, "is not SQL, so later steps start without what it does")
    return history + [HistoryStep(_step_name(f, folder), (), {}, (), left_out[f]) for f in left_out]


def _needed(
    tables: Mapping[str, Table], after: Mapping[str, Table], changed: set[str], named: list[str]
) -> tuple[str, ...]:
    """A table that refers to a changed one is kept, since a migration can lose its rows too."""
    children = (n for n, own in tables.items() for key in own.foreign_keys if key.table in changed)
    own = {*named, *changed, *children}
    # Where none of these stays, another table does, so that there are rows to check.
    if own.isdisjoint(after):
        own.update(sorted(tables.keys() - own)[:1])
    return tuple(sorted(with_parents(own, tables)))


def _names_in(sql: str) -> set[str]:
    """Every word that could name a table."""
    words = {"".join(groups) for groups in _NAME.findall(sql)}
    return words | {word.lower() for word in words}


def _known(words: set[str], tables: Mapping[str, Table]) -> list[str]:
    return [name for name in tables if name.rpartition(".")[2] in words]


def _step_name(file: Path, folder: Path) -> str:
    name = file.relative_to(folder)
    is_only_file = name.stem.lower() in ("migration", "up") and len(name.parts) > 1
    return str(name.parent) if is_only_file else re.sub(r"(?i)(\.up)?\.sql$", "", str(name))


def _changes(
    before: Mapping[str, Table], after: Mapping[str, Table], sql: str, dialect: str
) -> Iterator[tuple[str, str]]:
    old_names = stated_renames(before.keys() - after.keys(), after.keys() - before.keys(), sql)
    for name, table in after.items():
        if name in old_names:
            yield "renamed table", f"{old_names[name]} to {name}"
        if old := before.get(old_names.get(name, name)):
            yield from ((k, f"{name}.{p}") for k, p in _in_table(old, table, sql, dialect))
        else:
            yield "new table", name
    yield from (("dropped table", n) for n in before if n not in (*after, *old_names.values()))


def _in_table(old: Table, new: Table, sql: str, dialect: str) -> Iterator[tuple[str, str]]:
    was, now = ({column.name: column for column in table.columns} for table in (old, new))
    old_names = stated_renames(was.keys() - now.keys(), now.keys() - was.keys(), sql)
    for name, column in now.items():
        if name in old_names:
            yield "rename", f"{old_names[name]} to {name}"
        if earlier := was.get(old_names.get(name, name)):
            yield from ((kind, name) for kind in _in_column(earlier, column, dialect))
        else:
            yield "new column" if column.nullable else "new NOT NULL column", name
    yield from (("dropped column", n) for n in was if n not in (*now, *old_names.values()))
    renamed = {(kind, tuple(old_names.get(c, c) for c in own)): own for kind, own in _keys(new)}
    earlier_keys = list(_keys(old))
    for (kind, columns), own in renamed.items():
        if (kind, columns) not in earlier_keys:
            yield f"new {kind}", "+".join(own)
    for kind, columns in earlier_keys:
        if (kind, columns) not in renamed and set(columns) <= {*now, *old_names.values()}:
            yield f"dropped {kind}", "+".join(columns)
    actions = {key.columns: key.actions for key in old.foreign_keys}
    for key in new.foreign_keys:
        if actions.get(key.columns, key.actions) != key.actions:
            yield "other action", "+".join(key.columns)
    yield from (("new check", check) for check in new.checks if check not in old.checks)
    yield from (("dropped check", check) for check in old.checks if check not in new.checks)


def _keys(table: Table) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield from [("primary key", table.primary_key)] if table.primary_key else ()
    yield from (("foreign key", key.columns) for key in table.foreign_keys)
    yield from (("unique constraint", columns) for columns in table.unique)
    yield from (("index", columns) for columns in table.indexes)


def _in_column(old: Column, new: Column, dialect: str) -> Iterator[str]:
    was, now = read_type(old.type, dialect), read_type(new.type, dialect)
    relation = relate(was, now)
    if relation == "same" and sizes_differ(was, now):
        relation = "wider" if was.size and (not now.size or now.size > was.size) else "narrower"
    if relation != "same":
        yield f"{relation} type" if relation in ("wider", "narrower") else "other type"
    if old.nullable != new.nullable:
        yield "now nullable" if new.nullable else "now NOT NULL"
    if old.labels != new.labels:
        yield "other labels"
    if (old.has_default, old.default) != (new.has_default, new.default):
        yield "other default"
