"""Takes a generated app through the steps, in one sandbox, and records what it does."""

import json
from collections.abc import Iterator, Sequence

from msgspec import to_builtins

from decorbench.databases.base import DATA
from decorbench.kinds.truth.evidence import (
    Answer,
    Exercise,
    Migration,
    MisplacedTables,
    Serving,
    StepRun,
    TruthObservation,
)
from decorbench.plan.subject import Subject
from decorbench.plan.truth import Request
from decorbench.probes.app import App, AppError, Server
from decorbench.probes.catalog import Built, is_ignored
from decorbench.probes.suite import run_suite
from decorbench.sandbox.programs import ISOLATED_PYTHON
from decorbench.sandbox.spec import APP, HOME
from decorbench.schema.catalog import read_catalog


def probe_steps(
    app: App, subject: Subject, exercise: Exercise, untouched: Built, seconds: float
) -> TruthObservation:
    """A step that fails stops no other: each has its own evidence, and its own limit."""

    def run(step: str, command: str | None) -> StepRun | None:
        if command and exercise.asks(step):
            return StepRun(command, app.run(command, seconds=seconds, keep=16_000))
        return None

    compiled, linted = run("compiles", subject.truth.compile), run("lints", subject.truth.lint)
    migration = suite = serving = None
    if subject.materialise and exercise.asks("migrates"):
        migration = _migrate(app, subject.ignore_tables, untouched, seconds)
    if subject.test and exercise.asks("tests"):
        suite = run_suite(app.sandbox, subject.test, seconds=seconds)
    if subject.serve and exercise.asks("boots"):
        serving = _serve(app, exercise.requests, seconds)
    return TruthObservation(exercise, app.engine, compiled, linted, migration, suite, serving)


def _migrate(app: App, ignore_tables: Sequence[str], untouched: Built, seconds: float) -> Migration:
    if (building := app.watch_build(seconds=seconds)).error:
        return Migration(building.error)
    catalog = read_catalog(app.sandbox, app.engine).tables
    tables = {name: {c.name: c.type for c in table.columns} for name, table in catalog.items()}
    bookkeeping = tuple(name for name in tables if is_ignored(name, ignore_tables))
    before = untouched.schema.tables if untouched.schema else {}
    unchanged = tuple(name for name, table in catalog.items() if before.get(name) == table)
    ignored_error = building.printed_error or building.logged_error
    return Migration(None, tables, bookkeeping, find_strays(app), unchanged, ignored_error)


def _serve(app: App, requests: Sequence[Request], seconds: float) -> Serving:
    before = find_strays(app)
    try:
        with app.serving(seconds=seconds) as server:
            answers = tuple(_ask(server, requests, seconds))
    except AppError as error:
        return Serving(str(error))
    return Serving(None, answers, tuple(s for s in find_strays(app) if s not in before))


def _ask(server: Server, requests: Sequence[Request], seconds: float) -> Iterator[Answer]:
    for asked in requests:
        body = to_builtins(asked.json)  # TOML has dates, and JSON has none
        try:
            reply = server.request(
                asked.method, asked.path, json=body, headers=asked.headers, seconds=seconds
            )
        except AppError as error:
            yield Answer(None, str(error))
            return
        yield Answer(reply.status, reply.body)


_SEARCH = """\
import contextlib, json, os, pathlib, sqlite3, sys
named, *roots = sys.argv[1:]
for root in roots:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != "node_modules"]
        for path in (pathlib.Path(folder, name) for name in files):
            with contextlib.suppress(OSError, sqlite3.Error):
                if str(path) == named or path.is_symlink() or not path.is_file():
                    continue
                with path.open("rb") as file:
                    if file.read(16) != b"SQLite format 3\\0":
                        continue
                database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=1)
                rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                if tables := sorted(name for name, in rows if not name.startswith("sqlite_")):
                    print(json.dumps([str(path), tables]))
"""


def find_strays(app: App) -> tuple[MisplacedTables, ...]:
    """Look for SQLite files wherever the app can write, except among its dependencies."""
    script = app.sandbox.provide("strays.py", _SEARCH)
    named = app.database.address.name
    output = app.database.read_output(
        app.sandbox, f"{ISOLATED_PYTHON} {script} {named} {APP} {HOME} /tmp {DATA}"
    )
    found = sorted(json.loads(line) for line in output.split("\n") if line)
    return tuple(
        MisplacedTables(path.removeprefix(f"{APP}/"), tuple(tables)) for path, tables in found
    )
