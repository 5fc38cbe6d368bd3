"""Loads SQL in a scratch engine, and accounts for every statement: applied, harmless or refused."""

import re
from dataclasses import replace
from pathlib import Path

from decorbench.errors import InputError
from decorbench.schema.catalog import read_catalog
from decorbench.schema.reading.dialects import likely_dialect, stated_dialect
from decorbench.schema.reading.effects import CREATES_TABLE, Effect, effect
from decorbench.schema.reading.engines import Failures, apply, open_engine
from decorbench.schema.reading.files import Files
from decorbench.schema.reading.migrations import migrations
from decorbench.schema.reading.portable import portable
from decorbench.schema.reading.script import gather
from decorbench.schema.reading.statements import Statement, split
from decorbench.schema.recount import Disagreement, recount
from decorbench.schema.shape import Dialect, Schema

Steps = list[tuple[Statement, Effect]]

_ENGINES = {"sqlite": "SQLite", "postgres": "PostgreSQL", "mysql": "MariaDB"}
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_REMARK = re.compile(r"(?i)\bCOMMENT\s*=?\s*'(?:[^'\\]|\\.|'')*'")
_CLEANS_UP = re.compile(r"(?is)DROP\b|ALTER\b.*\bDROP\b")
_SETS = re.compile(r"(?i)(SET|DISCARD)\s")
_VIRTUAL = re.compile(r"(?i)CREATE\s+VIRTUAL\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?\W?(\w+)")


def load(path: Path, dialect: Dialect) -> tuple[Schema, tuple[Disagreement, ...]]:
    first_file = migrations(path)[0][0] if path.is_dir() else path
    Files(path).admit(first_file)
    with first_file.open(encoding="utf-8-sig", errors="replace") as file:
        opening = file.read(100_000)
    # SQLite takes nearly any type, so it could load another engine's dump and give wrong facts.
    if (stated := stated_dialect(opening)) not in (None, dialect):
        raise InputError(f"{first_file}:1: this is a {stated} dump. Use the dialect {stated}.")
    try:
        return _load(path, dialect)
    except InputError as error:
        likely = likely_dialect(opening)
        if likely not in (None, dialect):
            hint = f"This looks like {likely}, and was read as {dialect}: try --dialect {likely}."
        elif likely is None and "syntax" in str(error):
            hint = f"It was read as {dialect}. Is that its dialect?"
        else:
            raise
        raise InputError(f"{error}\n{hint}") from None


def _load(path: Path, dialect: Dialect) -> tuple[Schema, tuple[Disagreement, ...]]:
    steps = _worth_running(gather(path, Files(path), dialect), dialect)
    shaping = [statement for statement, does in steps if does >= Effect.SHAPES]
    for statement in shaping:
        if _RAW_BYTE.search(statement.sql) and _RAW_BYTE.search(_REMARK.sub("", statement.sql)):
            raise statement.refusal("this statement is not UTF-8. Save the file as UTF-8.")
    schema = Schema(dialect, {})
    if shaping:
        sent = [
            one if does == Effect.ROWS else replace(one, sql=portable(one.sql, dialect))
            for one, does in steps
        ]
        with open_engine(dialect) as sandbox:
            _refuse_failures(steps, apply(sandbox, sent, dialect), dialect)
            schema = read_catalog(sandbox, dialect, wanted=True)
    if not schema.tables:
        raise InputError(f"the schema is empty: {path} leaves no tables.")
    followed = (one.sql for one, does in steps if does == Effect.SHAPES or _SETS.match(one.sql))
    return schema, recount(followed, schema)


def _worth_running(statements: list[Statement], dialect: Dialect) -> Steps:
    steps = [(statement, effect(statement, dialect)) for statement in statements]
    last_to_read_rows = max(
        (place for place, (_, does) in enumerate(steps) if does == Effect.COMPUTES), default=-1
    )
    kept: Steps = []
    for place, (one, does) in enumerate(steps):
        if does == Effect.NONE or (does == Effect.ROWS and place > last_to_read_rows):
            continue
        if one.sql[:6].upper() == "INSERT" and ";" in one.sql:
            parts = split(one.sql, one.path, dialect, line=one.line, joined=False)
            kept += ((part, effect(part, dialect)) for part in parts)
        else:
            kept.append((one, does))
    return kept


def _refuse_failures(steps: Steps, failures: Failures, dialect: Dialect) -> None:
    statements = [statement for statement, _ in steps]
    first_table = next((n for n, one in enumerate(statements) if CREATES_TABLE.match(one.sql)), 0)
    virtual = [match[1] for one in statements if (match := _VIRTUAL.match(one.sql))]
    earlier = ""
    for place, message in sorted(failures.items()):
        statement, does = steps[place]
        message = re.sub(
            r"You have an error in your SQL syntax.*? near", "syntax error near", message
        )
        # A dump may begin by dropping what an earlier load left, and may list the tables that
        # a virtual table has already made for itself.
        expected = (place < first_table and _CLEANS_UP.match(statement.sql)) or any(
            re.fullmatch(rf"table \W?{name}_\w+\W? already exists", message) for name in virtual
        )
        if does >= Effect.SHAPES and not expected:
            cause = f"{_ENGINES[dialect]} cannot apply this statement: {message[:300]}"
            raise InputError(f"{statement.refusal(cause)}{earlier}")
        if re.match(r"(?i)CREATE\s+(?!DATABASE)", statement.sql) and not (earlier or expected):
            earlier = f"\nAn earlier failure may be the cause: {statement.refusal(message[:300])}"
