"""Judges the routes of the served app by their effects: after each write, the rows are read back.

Rows go by letters. In each table, `a` is created and then left alone, while `b` is created,
changed into `c`, and deleted. A write that is refused is sent again as a user who is signed in.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from decorbench.judging import (
    App,
    AppError,
    Evidence,
    Verdict,
    check,
    fail,
    holds_row,
    insert_row,
    ok,
    parents_first,
    probe,
    sample_value,
    skip,
)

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
    #: The write bore the headers that the subject's `sign_in` gave.
    signed_in: bool = False


class Stop(NamedTuple):
    """Why a table's steps cannot be followed to their end."""

    cause: str
    app_at_fault: bool = True


@probe
def routes(app: App) -> object:
    if error := app.build():
        raise AppError(error)
    visits: dict[str, Visit] = {}
    credentials = cache(app.credentials)  # an app that refuses nothing needs no user
    with app.serving() as server:
        for name, table in parents_first(app.wanted.tables if app.wanted else {}):
            visits[name] = Visit(app, name, table, credentials)
            visits[name].fill(server, visits)
    with app.serving() as server:
        for visit in reversed(visits.values()):
            visit.empty(server)
    return {name: visit.steps for name, visit in visits.items()}


@check("api.routes", asked_by="api", needs=routes)
def tables_are_served(trial: Evidence) -> Verdict:
    allowed = (*ACCEPTED, *REFUSED) if "auth" in trial.asks else ACCEPTED
    return replayed(trial, allowed) or unproven_writes(trial) or ok(scope(trial))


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
        if step.status and not step.signed_in and step.status not in allowed:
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


def unproven_writes(trial: Evidence) -> Verdict | None:
    """A refusal does not show that a route can write, so each write must have been accepted."""
    # Of two tries of one write, the later is the one with credentials.
    last_tries = {
        (table, step.action, step.row): step
        for table, steps in routes.seen(trial).items()
        for step in (Step(*fields) for fields in steps)
        if step.status
    }
    broken, refused = [], []
    for (table, *_), step in last_tries.items():
        if step.status in REFUSED:
            refused.append(f"{table}: {told(step)}. {step.note}")
        elif step.status not in ACCEPTED:
            broken.append(f"{table}: {told(step)}. {step.note}")
    if broken:
        return fail("a user who is signed in cannot write", broken)
    if refused:
        return skip(
            "these writes were never seen to work: the subject's `sign_in` must give "
            "credentials that the app accepts",
            refused,
        )
    return None


def causes(stops: dict[str, Stop]) -> list[str]:
    return [f"{table}: {stop.cause}" for table, stop in stops.items()]


def told(step: Step) -> str:
    what = f"{step.action} of row {step.row}" if step.row else "a restart"
    what += ", signed in," if step.signed_in else ""
    return f"{what} answered {step.status}" if step.status else what


def scope(trial: Evidence) -> str:
    """What a pass does not vouch for."""
    taken = {table: {step[0] for step in steps} for table, steps in routes.seen(trial).items()}
    if keyless := [table for table, actions in taken.items() if "PUT" not in actions]:
        return f"no route of a row was tried for {', '.join(keyless)}: KEY is not a column"
    return ""


@dataclass
class Visit:
    """Takes one table through its steps."""

    app: App
    name: str
    table: Any
    credentials: Callable[[], dict[str, str]]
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
                refusal = insert_row(self.app, self.name, self.rows[letter])
                self.look(server, "REJECT" if refusal else "INSERT", letter, note=refusal)
        if self.key:
            keys = (*self.table.unique, *(key.columns for key in self.table.foreign_keys))
            fixed = {self.key}.union(*keys)
            old = self.rows["b"]
            new = self.make("c", visits) | {name: old[name] for name in fixed & old.keys()}
            letter = "b" if holds_row(old, new) else "c"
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
        status = self.send(server, method, letter, {})
        if status in REFUSED and self.credentials():
            return self.send(server, method, letter, self.credentials())
        return status

    def send(self, server: Any, method: str, letter: str, credentials: dict[str, str]) -> int:
        path = self.path(of_row=method != "POST")
        row = self.rows[letter]
        body = None if method == "DELETE" else row
        answer = server.request(method, path, json=body, headers=HEADERS | credentials)
        if method == "POST" and answer.status in ACCEPTED and self.key:
            self.follow_key(row, self.key, server)
        note = f"{method} {path}: {' '.join(answer.body[:200].split())}"
        self.look(server, method, letter, answer.status, note)
        self.steps[-1] = self.steps[-1]._replace(signed_in=bool(credentials))
        return int(answer.status)

    def follow_key(self, row: Row, key: str, server: Any) -> None:
        """An app may number its rows itself."""
        listed = list(objects(self.read(server, of_row=False).json()))
        taken = [other[key] for other in self.rows.values() if other is not row]
        rest = {name: value for name, value in row.items() if name != key}
        given = [one[key] for one in listed if key in one and holds_row(one, rest)]
        if given and not any(holds_row(one, row) for one in listed):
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
        return "".join(
            name for name, row in self.rows.items() for one in found if holds_row(one, row)
        )

    def make(self, letter: str, visits: dict[str, "Visit"]) -> Row:
        """A valid row, in which neighbouring columns differ."""
        columns = self.table.columns
        row = {
            c.name: sample_value(c.type, "abc".index(letter) + 1, i) for i, c in enumerate(columns)
        }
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


def objects(body: object) -> Iterator[Row]:
    """The rows of an answer, bare or inside an envelope such as a page of results."""
    if isinstance(body, dict):
        yield body
    if isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from objects(part)
