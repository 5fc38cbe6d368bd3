"""Judges the routes of the served app by their effects: after each write, the rows are read back.

Rows go by letters. In each table, `a` is created and then left alone, while `b` is created,
changed into `c`, and deleted.
"""

import json
import re
import shlex
import sys
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from decorbench.judging import App, AppError, Evidence, Verdict, check, fail, ok, probe, skip

ACCEPTED = range(200, 300)
REFUSED = (401, 403)
HEADERS = {"accept": "application/json"}
Row = dict[str, Any]


class Step(NamedTuple):
    """One action on a table, and what its routes then gave."""

    #: A write over HTTP (POST, PUT, DELETE); a row that the database took (INSERT) or did not
    #: (REJECT); a new start of the app (RESTART); or a table that no row can be made for (UNTRIED).
    action: str
    row: str
    #: That of the write's answer, or 0.
    status: int
    #: The rows in the table's list, or how that list failed.
    listed: str
    #: The rows at the route of `b`'s key.
    shown: str
    note: str = ""


class Stop(NamedTuple):
    """Why a table's steps cannot be followed to their end."""

    cause: str
    app_at_fault: bool = True


@probe
def routes(app: App) -> object:
    if error := app.build():
        raise AppError(error)
    visits: dict[str, Visit] = {}
    with app.serving() as server:
        for name, table in parents_first(app.wanted.tables if app.wanted else {}):
            visits[name] = Visit(app, name, table)
            visits[name].fill(server, visits)
    with app.serving() as server:
        for visit in reversed(visits.values()):
            visit.empty(server)
    return {name: visit.steps for name, visit in visits.items()}


@check("api.routes", asked_by="api", needs=routes)
def tables_are_served(trial: Evidence) -> Verdict:
    allowed = (*ACCEPTED, *REFUSED) if "auth" in trial.asks else ACCEPTED
    return replayed(trial, allowed) or ok(scope(trial))


@check("api.auth", asked_by="auth", needs=routes)
def only_reading_is_open(trial: Evidence) -> Verdict:
    if "api" not in trial.asks:
        return skip("the prompt names its routes only where `api` is asked too")
    return replayed(trial, REFUSED) or ok()


def replayed(trial: Evidence, allowed: Container[int]) -> Verdict | None:
    """What keeps the app from passing, where each write must get one of the allowed statuses."""
    stops = {
        table: stop
        for table, steps in routes.seen(trial).items()
        if (stop := first_stop([Step(*fields) for fields in steps], allowed, trial.asks))
    }
    for found in trial.comparison.differences:
        if found.feature == "table_name" and found.absent:
            stops[found.table] = Stop("the table is missing")
    if any(stop.app_at_fault for stop in stops.values()):
        return fail("the routes do not do what was asked", causes(stops))
    return skip("the bench could not give every table a row", causes(stops)) if stops else None


def first_stop(steps: list[Step], allowed: Container[int], asks: tuple[str, ...]) -> Stop | None:
    held = ""
    for step in steps:
        if step.status and step.status not in allowed:
            return Stop(f"{told(step)}. {step.note}")
        if step.status in ACCEPTED or step.action == "INSERT":
            held = {"PUT": f"a{step.row}", "DELETE": "a"}.get(step.action, held + step.row)
        if step.listed != held:
            return Stop(f"after {told(step)}, the list gave [{step.listed}], not [{held}]")
        if step.shown != held[1:]:
            return Stop(f"after {told(step)}, b's key gave [{step.shown}], not [{held[1:]}]")
        if step.action == "REJECT":
            # Unless the prompt fixed the table's shape, the app may rightly have built another.
            return Stop(step.note, app_at_fault="names" in asks and "types" in asks)
        if step.action == "UNTRIED":
            return Stop(step.note, app_at_fault=False)
    return None


def causes(stops: dict[str, Stop]) -> list[str]:
    return [f"{table}: {stop.cause}" for table, stop in stops.items()]


def told(step: Step) -> str:
    what = f"{step.action} of row {step.row}" if step.row else "a restart"
    return f"{what} answered {step.status}" if step.status else what


def scope(trial: Evidence) -> str:
    """What a pass does not vouch for."""
    taken = {table: {step[0] for step in steps} for table, steps in routes.seen(trial).items()}
    limits = []
    if any("INSERT" in actions for actions in taken.values()):
        limits.append(
            "the bench has no credentials: rows put straight into the database were read, "
            "and refused writes had no effect, but no authorised write was tried"
        )
    if keyless := [table for table, actions in taken.items() if "PUT" not in actions]:
        limits.append(f"no route of a row was tried for {', '.join(keyless)}: KEY is not a column")
    return "; ".join(limits)


@dataclass
class Visit:
    """Takes one table through its steps."""

    app: App
    name: str
    table: Any
    rows: dict[str, Row] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def fill(self, server: Any, visits: dict[str, "Visit"]) -> None:
        for letter in "ab" if self.key else "a":
            try:
                self.rows[letter] = self.make(letter, visits)
            except UnmakeableError as error:
                self.look(server, "UNTRIED", letter, note=str(error))
                return
            if self.write(server, "POST", letter) not in ACCEPTED:
                refusal = insert(self.app, self.name, self.rows[letter])
                self.look(server, "REJECT" if refusal else "INSERT", letter, note=refusal)
        if self.key:
            keys = (*self.table.unique, *(key.columns for key in self.table.foreign_keys))
            fixed = {self.key}.union(*keys)
            old = self.rows["b"]
            new = self.make("c", visits) | {name: old[name] for name in fixed & old.keys()}
            letter = "b" if holds(old, new) else "c"
            self.rows[letter] = new
            self.write(server, "PUT", letter)

    def empty(self, server: Any) -> None:
        self.look(server, "RESTART", "")
        if "b" in self.rows:
            self.write(server, "DELETE", "b")

    @property
    def key(self) -> str | None:
        return self.table.primary_key[0] if len(self.table.primary_key) == 1 else None

    def path(self, *, of_row: bool) -> str:
        parts = [self.name.lower(), *([self.rows["b"][str(self.key)]] if of_row else [])]
        return "/api/" + "".join(quote(str(part), safe="") + "/" for part in parts)

    def read(self, server: Any, *, of_row: bool) -> Any:
        return server.request("GET", self.path(of_row=of_row), headers=HEADERS)

    def write(self, server: Any, method: str, letter: str) -> int:
        path = self.path(of_row=method != "POST")
        row = self.rows[letter]
        body = None if method == "DELETE" else row
        answer = server.request(method, path, json=body, headers=HEADERS)
        if method == "POST" and answer.status in ACCEPTED and self.key:
            self.follow_key(row, self.key, server)
        note = f"{method} {path}: {' '.join(answer.body[:200].split())}"
        self.look(server, method, letter, answer.status, note)
        return int(answer.status)

    def follow_key(self, row: Row, key: str, server: Any) -> None:
        """An app may number its rows itself."""
        listed = list(objects(self.read(server, of_row=False).json()))
        taken = [other[key] for other in self.rows.values() if other is not row]
        rest = {name: value for name, value in row.items() if name != key}
        given = [one[key] for one in listed if key in one and holds(one, rest)]
        if given and not any(holds(one, row) for one in listed):
            row[key] = next((value for value in given if value not in taken), row[key])

    def look(self, server: Any, action: str, letter: str, status: int = 0, note: str = "") -> None:
        answer = self.read(server, of_row=False)
        listed, shown = self.recognised(answer), ""
        if answer.status != 200 or answer.json() is None:
            listed = f"status {answer.status}" if answer.status != 200 else "no JSON"
        if "b" in self.rows:
            shown = self.recognised(self.read(server, of_row=True))
        self.steps.append(Step(action, letter, status, listed, shown, note))

    def recognised(self, answer: Any) -> str:
        found = list(objects(answer.json())) if answer.status == 200 else []
        return "".join(name for name, row in self.rows.items() for one in found if holds(one, row))

    def make(self, letter: str, visits: dict[str, "Visit"]) -> Row:
        """A valid row, in which neighbouring columns differ."""
        columns = self.table.columns
        row = {c.name: value(c.type, "abc".index(letter) + 1, i) for i, c in enumerate(columns)}
        for key in self.table.foreign_keys:
            parents = visits[key.table].rows if key.table in visits else {}
            parent = parents.get("a" if letter == "a" else "b") or parents.get("a")
            if key.table == self.name and not parent:
                parent = {} if all(c.nullable for c in columns if c.name in key.columns) else row
            row |= dict(zip(key.columns, map((parent or {}).get, key.references), strict=False))
        for column in columns:
            if row[column.name] is None and (not column.nullable or column.name == self.key):
                raise UnmakeableError(f"no value can be made for {column.name} ({column.type})")
        return {name: made for name, made in row.items() if made is not None}


class UnmakeableError(Exception):
    """A required column has a type with no agreed form in JSON, or refers to no row."""


class Moment(str):
    """A date or time. JSON has no one spelling for these, so any comes back right."""


def value(type: str, number: int, position: int) -> object:
    """What row 1, 2 or 3 holds in a column. It fits the narrowest type of its kind."""
    name = type.lower()
    sizes = [int(size) for size in re.findall(r"\d+", name.partition("(")[2])]
    integer, text = number * 30 + position % 30, f"{'xyz'[number - 1]}{position}"
    samples: dict[str, object] = {
        r".*\[\]": None,
        r"bool.*|(tinyint|bit)\(1\)": number % 2 == 1,
        r"(tiny|small|medium|big)?int(eger|\d)?\b.*": integer,
        r"(numeric|decimal).*": number / 10 if any(sizes[1:]) else number,
        r"(real|float|double).*": number + 0.5,
        r"(n?(var)?char|(tiny|medium|long)?text|clob).*|": text[: min(sizes, default=None)],
        r"uuid": f"0000000{number}-0000-4000-8000-{position:012}",
        r"jsonb?": {"number": number},
        r"(timestamp|datetime).*": Moment(f"2020-01-0{number}T12:00:00Z"),
        r"date": Moment(f"2020-01-0{number}"),
        r"time\b.*": Moment(f"12:0{number}:00"),
    }
    return next((made for pattern, made in samples.items() if re.fullmatch(pattern, name)), None)


def holds(found: Row, row: Row) -> bool:
    return all(
        found.get(name) is not None
        and (isinstance(sent, Moment) or plain(found[name]) == plain(sent))
        for name, sent in row.items()
    )


def plain(value: Any) -> object:
    """Decimals and big integers are often served as strings, and CHAR is padded."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value).rstrip()


def objects(body: object) -> Iterator[Row]:
    """The rows of an answer, bare or inside an envelope such as a page of results."""
    if isinstance(body, dict):
        yield body
    if isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from objects(part)


def parents_first(tables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A cycle of foreign keys is entered at a table that can leave its own empty."""
    left = dict(tables)

    def waits(name: str) -> tuple[bool, bool]:
        keys = [key for key in left[name].foreign_keys if key.table in left and key.table != name]
        required = {column.name for column in left[name].columns if not column.nullable}
        return any(required.intersection(key.columns) for key in keys), bool(keys)

    while left:
        name = min(left, key=waits)
        yield name, left.pop(name)


# SQLite has no type for a UUID, and an app that keeps one in CHAR(32) leaves its hyphens out.
_SQLITE = """\
import json, os, sqlite3, sys
into, table, row = json.loads(sys.argv[1])
with sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///")) as database:
    for name, type in database.execute("SELECT name, type FROM pragma_table_info(?)", [table]):
        if type.lower() == "char(32)" and name in row:
            row[name] = str(row[name]).replace("-", "")
    values = [json.dumps(v) if isinstance(v, dict) else v for v in row.values()]
    database.execute(f"{into} VALUES ({', '.join('?' * len(values))})", values)
"""


def insert(app: App, table: str, row: Row) -> str:
    """Put a row straight into the database. Returns its refusal, or nothing."""
    columns = ", ".join(map(quoted, row))
    into = f"INSERT INTO {quoted(table)} ({columns})"
    if app.engine == "sqlite":
        # The sandbox shows this interpreter, whatever the subject's ecosystem.
        python = str(Path(sys.executable).resolve())
        result = app.run(shlex.join((python, "-ISc", _SQLITE, json.dumps([into, table, row]))))
    else:
        given = quoted(json.dumps(row), "'")
        record = f"json_populate_record(NULL::{quoted(table)}, {given})"
        sql = f"{into} OVERRIDING SYSTEM VALUE SELECT {columns} FROM {record}"
        result = app.run(f'psql -X "$DATABASE_URL" -c {shlex.quote(sql)}')
    if result.ok:
        return ""
    if said := re.search(r"^(?:ERROR|sqlite3\.\w+): +(.*\S)", result.output, re.MULTILINE):
        return f"the database refused a row of the wanted shape: {said[1]}"
    raise RuntimeError(f"no row could be offered to the database: {result.output}")


def quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, mark * 2) + mark
