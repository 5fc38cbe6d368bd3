"""Scores a trial against the change that its task wants."""

from collections.abc import Iterator
from dataclasses import replace

from decorbench.judging.evidence import Evidence
from decorbench.kinds.change.task import ChangeTask
from decorbench.kinds.schema.scoring import schema_evidence, with_schema_scores
from decorbench.ledger.events import FilesChanged
from decorbench.plan.task import Task
from decorbench.probes.catalog import Built
from decorbench.schema.change.rows import row_differences
from decorbench.schema.change.shape import Change
from decorbench.schema.comparison import Comparison, Feature, RightName
from decorbench.scoring.detail import LostValues, MissingObject
from decorbench.scoring.from_generators import gaps_of, right_name
from decorbench.scoring.generator_calls import typed_call
from decorbench.scoring.report import TrialReport
from decorbench.scoring.trial import StoredTrial
from decorbench.text import clip

_MOST_FILES, _MOST_CHARACTERS = 6, 4000
#: What an author would call a change to each feature of a column that was there before.
_CHANGES: dict[Feature, str] = {
    "type": "change a column's type",
    "length": "change a length or precision",
    "nullability": "change whether a column takes NULL",
    "default": "change a default",
    "primary_key": "change a primary key",
    "foreign_key": "add a foreign key to a table",
    "unique": "add a unique constraint to a table",
    "index": "add an index to a table",
    "enum": "change an enum's labels",
    "action": "change a foreign key's action",
    "check": "add or change a check",
}
_DROPS: dict[Feature, str] = {
    "foreign_key": "drop a foreign key",
    "unique": "drop a unique constraint",
    "index": "drop an index",
    "check": "drop a check",
}


def change_evidence(trial: StoredTrial) -> Evidence:
    task = ChangeTask.of(trial.task)
    built, fresh = trial.record.built, trial.record.fresh or Built(None)
    rows = built.schema and row_differences(task.wanted, task.change, built.schema, built.rows)
    return replace(
        schema_evidence(trial), rows=tuple(rows or ()), fresh=fresh.schema, fresh_error=fresh.error
    )


def with_change_scores(report: TrialReport, trial: StoredTrial, evidence: Evidence) -> TrialReport:
    report, change = with_schema_scores(report, trial, evidence), ChangeTask.of(trial.task).change
    shortfalls = tuple(filter(None, (_as_change(found, change) for found in report.shortfalls)))
    return replace(
        report,
        right_name=_new_names(trial.task, change, evidence.comparison),
        shortfalls=shortfalls,
        gaps=None if report.gaps is None else gaps_of(shortfalls),
        generated=_generated(trial),
        had_no_rows=not change.has_rows,
        lost=tuple(_lost(trial)),
    )


def _generated(trial: StoredTrial) -> dict[str, str]:
    calls = {call.id for call in trial.attribution.generator_calls}
    writes = (e.files for e in trial.events if isinstance(e, FilesChanged) and e.call in calls)
    files = {path: entry for own in writes for path, entry in own.items() if entry}
    texts = trial.texts(dict(sorted(files.items())[:_MOST_FILES]))
    return {path: clip(text, _MOST_CHARACTERS) for path, text in texts.items()}


def _as_change(found: MissingObject, change: Change) -> MissingObject | None:
    """Say what was to be done to an existing table."""
    table = change.tables[found.table]
    if table.old_name is None:
        return found
    had = [column.name for column in change.before.tables[table.old_name].columns]
    [column, *_] = found.columns or ("",)
    action = (_CHANGES | _DROPS if found.is_unwanted else _CHANGES).get(found.fact.feature)
    if found.feature == "table_name":
        action = "rename a table" if table.old_name != found.table else "keep a table"
    elif found.feature == "column_name":
        action = "keep a column" if column in had else "add a column to a table"
        action = "rename a column" if column in table.renamed else action
    elif found.feature == "extra_column":
        if column in table.renamed.values():  # The entry for its new name tells of it.
            return None
        action = "drop a column" if column in had else None
    elif (
        found.feature in ("type", "length", "enum", "nullability", "default") and column not in had
    ):
        action = None
    return replace(found, action=action, is_absent=False) if action else found


def _new_names(task: Task, change: Change, comparison: Comparison) -> RightName:
    """Only the names that the change brings are counted, since the others were there."""
    kept = change.tables.items()
    tables = {name for name, table in kept if table.old_name == name}
    columns = {(name, new) for name, table in kept for new, old in table.kept.items() if new == old}
    return right_name(task.wanted, comparison, tables, columns)


def _lost(trial: StoredTrial) -> Iterator[LostValues]:
    record = trial.record
    if (losing := record.generators_only_detail.lost_by) is None:
        return
    generated, final = record.generators_only, record.built
    still_lost = trial.task.losses_in(final.schema, final.rows)
    for loss in trial.task.losses_in(generated.schema, generated.rows):
        is_kept = final.schema is not None and loss not in still_lost
        yield LostValues(loss.table, loss.column, loss.old_name, typed_call(trial, losing), is_kept)
