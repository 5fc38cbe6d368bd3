"""Adds to a counted trial all that explains its counts, within a bounded size."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from decorbench.judging.evidence import Evidence
from decorbench.ledger.events import Event
from decorbench.ledger.files import Store
from decorbench.plan.task import Task
from decorbench.reporting.credit import Credit
from decorbench.reporting.detail import BrokenCall, GridRow
from decorbench.reporting.friction import find_friction
from decorbench.reporting.grid import Side, find_rows
from decorbench.reporting.report import TrialReport
from decorbench.reporting.shortfalls import find_got, find_shortfalls, given_by, read_asking
from decorbench.reporting.timeline import clip, find_steps, find_touched
from decorbench.trials.sealed import Work

T = TypeVar("T")


def explain(
    trial: TrialReport,
    task: Task,
    work: Work,
    credit: Credit | None,
    events: Sequence[Event],
    evidence: Evidence,
    store: Store,
) -> TrialReport:
    cuts = []

    def first(most: int, items: Iterable[T], noun: str) -> tuple[T, ...]:
        if len(every := tuple(items)) > most:
            cuts.append(f"Only the first {most} of {len(every)} {noun} are in this report.")
        return every[:most]

    account, edits = work.account, first(500, work.account.edits, "edits")
    alone_side = None
    if credit:
        alone_side = Side(task, credit.schema, credit.comparison)
        asking = read_asking(task, work, events, store, credit.comparison)
        got = find_got(credit, asking, account.calls)
        typed = {call.id: clip(shlex.join(call.args), 400) for call in account.calls}
        trial = replace(
            trial,
            shortfalls=tuple(
                find_shortfalls(task, credit.comparison, asking, edits, evidence.files)
            ),
            got=got,
            given_by=(given := given_by(task, credit, got)),
            given=tuple(sorted(given)),
            broken=tuple(BrokenCall(b.call, typed[b.call], b.error) for b in work.alone.broken),
        )
    tables = task.wanted.tables
    names = {*tables, *(column.name for table in tables.values() for column in table.columns)}
    friction = find_friction(events, account.calls, names)
    rows: Iterable[GridRow] = ()
    if task.kind == "schema":
        rows = find_rows(task, alone_side, Side(task, work.built.schema, evidence.comparison))
    return replace(
        trial,
        edits=edits,
        calls=first(500, account.calls, "calls"),
        friction=replace(friction, stumbles=first(200, friction.stumbles, "entries of friction")),
        timeline=first(200, find_steps(events, account.calls), "steps of the timeline"),
        files=first(100, find_touched(account, evidence.files), "touched files"),
        grid=first(1000, rows, "rows of the grid"),
        cuts=tuple(cuts),
    )
