"""Loads SQL into a scratch database. Each statement is applied, harmless or refused."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from decorbench.databases.base import Database, ScriptRun
from decorbench.errors import DecorError, InputError
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.catalog import read_catalog
from decorbench.schema.dialects import SqlDialect, dialect_of, likely_dialect, stated_dialect
from decorbench.schema.reading.effects import CREATES_TABLE, Effect, effect
from decorbench.schema.reading.migrations import migrations, require_only_sql
from decorbench.schema.reading.script import SchemaFiles, read_statements
from decorbench.schema.reading.statements import Statement, split
from decorbench.schema.recount import Disagreement, recount
from decorbench.schema.shape import Schema

#: The engine stops a statement after this long. The sandbox stops a script that lifts this limit.
STATEMENT_SECONDS = 20.0

# psql drops the rest of a line after a NUL, so it would apply a statement other than the one given.
_RAW_BYTE = re.compile("[\0\udc80-\udcff]")
_NOT_TEXT = (
    "this statement is not UTF-8 text. Save UTF-16 as UTF-8, unpack an archive, or dump a "
    "database as plain SQL (pg_restore -f, sqlite3 FILE .schema)."
)
_COMMENT_CLAUSE = re.compile(r"(?i)\bCOMMENT\s*=?\s*'(?:[^'\\]|\\.|'')*'")
_CLEANS_UP = re.compile(r"(?is)DROP\b|ALTER\b.*\bDROP\b")
_SETS = re.compile(r"(?i)(SET|DISCARD)\s")
_STAND_IN = re.compile(r"CREATE TABLE (\S+)")
_VIRTUAL = re.compile(r"(?i)CREATE\s+VIRTUAL\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?\W?(\w+)")


#: Files that are often given for a schema, each with what to do instead.
_NOT_READ = {
    r"^\s*(datasource|generator|model) \w+ \{": "a Prisma schema. Give prisma/migrations",
    r"^\s*ActiveRecord::Schema": "Rails' schema.rb, which is Ruby. Give db/structure.sql or a dump",
    r"^GO\s*$|\[dbo\]\.|\bIDENTITY\s*\(\s*\d+\s*,\s*\d+\s*\)": (
        "SQL Server's T-SQL, which is not read. Give the schema in another dialect"
    ),
}
_DUMPED_FROM = re.compile(r"^-- (?:Dumped from database|Server) version:?\s+([\d.]+)", re.MULTILINE)
#: Pasted text brings odd spaces and curly quotes, which look right in an editor.
_PASTED = re.compile(r"[\xa0\u2000-\u200d\u2018-\u201f\u202f\u2060\u3000\ufeff]")
_MAY_BE_NEWER = re.compile(r"syntax|does not exist|Unknown (data type|collation)|unrecognized")


class Step(NamedTuple):
    statement: Statement
    effect: Effect


def load(path: Path, database: Database) -> tuple[Schema, tuple[Disagreement, ...]]:
    """Read a SQL file or a migrations folder. An error says so if the dialect seems wrong."""
    dialect = dialect_of(database.name)
    if path.is_dir():
        require_only_sql(path)
    first_file = migrations(path)[0][0] if path.is_dir() else path
    files = SchemaFiles(path)
    files.add(first_file)
    opening = files.text(first_file, 100_000)
    code = dialect.masked(dialect.without_comments(opening))
    for pattern, what in _NOT_READ.items():
        if re.search(pattern, code.replace("[___]", "[dbo]") if "[dbo]" in opening else code, re.M):
            raise InputError(f"{first_file}:1: this is {what}.")
    # SQLite accepts nearly any type, so it could load another engine's dump and misread it.
    if (stated := stated_dialect(opening)) and stated is not dialect:
        message = f"this is a {stated.name} dump. Use the dialect {stated.name}."
        raise InputError(f"{first_file}:1: {message}")
    try:
        return _load(path, database, dialect)
    except InputError as error:
        likely, name = likely_dialect(opening), database.name
        if pasted := _PASTED.search(str(error)):
            hint = f"It holds a {unicodedata.name(pasted[0])}, which SQL does not read as it looks."
        elif likely and likely is not dialect:
            other = likely.name
            hint = f"This looks like {other}, and was read as {name}: try --dialect {other}."
        elif dumped := _DUMPED_FROM.search(opening):
            hint = f"It was dumped from version {dumped[1]}, and {database.version()} read it."
        elif _MAY_BE_NEWER.search(str(error)):
            doubt = "" if likely else f"Is {name} its dialect? "
            hint = f"{doubt}It was read by {database.version()}, which may be too old for it."
        else:
            raise
        raise InputError(f"{error}\n{hint}") from None


def _load(
    path: Path, database: Database, dialect: SqlDialect
) -> tuple[Schema, tuple[Disagreement, ...]]:
    steps, schema = read_steps(path, dialect), Schema(database.name, {})
    if any(step.effect >= Effect.SHAPES for step in steps):
        with database.open_empty(SandboxSpec()) as sandbox:
            apply(database, sandbox, steps)
            schema = read_catalog(sandbox, database.name, wanted=True)
    added = (_STAND_IN.match(step.statement.sql) for step in steps if not step.statement.line)
    for stand_in in filter(None, added):
        del schema.tables[stand_in[1]]
    steps = [step for step in steps if step.statement.line or _SETS.match(step.statement.sql)]
    if not schema.tables:
        raise InputError(f"the schema is empty: {path} leaves no tables.")
    recounted = (one.sql for one, kind in steps if kind == Effect.SHAPES or _SETS.match(one.sql))
    return schema, recount(recounted, schema)


def read_steps(path: Path, dialect: SqlDialect, *, with_rows: bool = False) -> list[Step]:
    """The statements to run. Unless `with_rows`, rows are loaded only if later code reads them."""
    steps = _steps_to_run(read_statements(path, SchemaFiles(path), dialect), dialect, with_rows)
    for statement in (step.statement for step in steps if step.effect >= Effect.SHAPES):
        sql = statement.sql
        if _RAW_BYTE.search(sql) and _RAW_BYTE.search(_COMMENT_CLAUSE.sub("", sql)):
            raise statement.refusal(_NOT_TEXT)
    return steps


def apply(
    database: Database, sandbox: Sandbox, steps: Sequence[Step], *, rows_must_succeed: bool = False
) -> str:
    """Return what the client printed. Raises InputError if a step that matters fails."""
    if not steps:
        return ""
    dialect = dialect_of(database.name)
    portable = [
        one if kind == Effect.ROWS or not one.line else replace(one, sql=dialect.portable(one.sql))
        for one, kind in steps
    ]
    run = _run(database, sandbox, portable)
    if rows_must_succeed:
        steps = [Step(one, Effect.SHAPES if kind == Effect.ROWS else kind) for one, kind in steps]
    _refuse_failures(steps, run.failures, database)
    return run.result.output


def _steps_to_run(statements: list[Statement], dialect: SqlDialect, with_rows: bool) -> list[Step]:
    steps = [Step(statement, effect(statement, dialect)) for statement in statements]
    last_to_read_rows = max(
        (index for index, step in enumerate(steps) if step.effect == Effect.COMPUTES), default=-1
    )
    last_to_read_rows = len(steps) if with_rows else last_to_read_rows
    kept: list[Step] = []
    for index, step in enumerate(steps):
        if step.effect == Effect.NONE or (step.effect == Effect.ROWS and index > last_to_read_rows):
            continue
        statement = step.statement
        if statement.sql[:6].upper() == "INSERT" and ";" in statement.sql:
            parts = split(statement.sql, statement.path, dialect, line=statement.line, joined=False)
            owned = (replace(part, includer=statement.includer) for part in parts)
            kept += (Step(part, effect(part, dialect)) for part in owned)
        else:
            kept.append(step)
    return kept


def _run(database: Database, sandbox: Sandbox, statements: list[Statement]) -> ScriptRun:
    """Raises if the script did not run to its end."""
    seconds = 1.5 * STATEMENT_SECONDS + 0.02 * len(statements)
    run = database.run_script(
        sandbox, statements, statement_seconds=STATEMENT_SECONDS, seconds=seconds
    )
    for index, message in run.failures.items():
        if re.search(database.timeout_pattern, message):
            limit = f"time limit of {STATEMENT_SECONDS:g} s"
            raise statements[index].refusal(f"this statement was stopped at its {limit}.")
    if run.result.ending != "exited":
        raise InputError(
            f"{statements[0].path}: the SQL hit its {run.result.ending} and was stopped "
            f"(it has {seconds:.0f} s). Look for a loop or a wait in it."
        )
    if not run.reached_end:
        if run.failures:
            last = max(run.failures)
            raise statements[last].refusal(f"the engine stopped here: {run.failures[last]}")
        raise DecorError(f"the scratch database did not load the SQL. It {run.result.describe()}")
    return run


def _refuse_failures(steps: Sequence[Step], failures: dict[int, str], database: Database) -> None:
    """Raise InputError for the first failure that could have left a table in the wrong shape."""
    statements = [step.statement for step in steps]
    first_table = next((n for n, one in enumerate(statements) if CREATES_TABLE.match(one.sql)), 0)
    virtual = [match[1] for one in statements if (match := _VIRTUAL.match(one.sql))]
    earlier = ""
    for index, message in sorted(failures.items()):
        statement = statements[index]
        message = re.sub(
            r"You have an error in your SQL syntax.*? near", "syntax error near", message
        )
        # A dump may begin by dropping what an earlier load left, and may list the tables that
        # a virtual table has already created for itself.
        is_expected = (index < first_table and _CLEANS_UP.match(statement.sql)) or any(
            re.fullmatch(rf"table \W?{name}_\w+\W? already exists", message) for name in virtual
        )
        if steps[index].effect >= Effect.SHAPES and not is_expected:
            cause = f"{database.title} cannot apply this statement: {message[:300]}"
            raise InputError(f"{statement.refusal(cause)}{earlier}")
        if re.match(r"(?i)CREATE\s+(?!DATABASE)", statement.sql) and not (earlier or is_expected):
            earlier = f"\nAn earlier failure may be the cause: {statement.refusal(message[:300])}"
