"""Writes one step of a migrations folder as a change task."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from decorbench import records
from decorbench.cache import Entry
from decorbench.databases.base import Database
from decorbench.errors import InputError, suggestion
from decorbench.kinds.change.task import ChangeTask
from decorbench.kinds.registry import load_task
from decorbench.paths import engine_digest, remove
from decorbench.plan.task import FoundTask
from decorbench.schema.change.history import HistoryStep
from decorbench.schema.change.seeding import RowsError
from decorbench.schema.comparison import ALL_ASKS
from decorbench.schema.reading.effects import Effect
from decorbench.schema.reading.loading import Step

_ONLY_ADDS_ROWS = re.compile(
    r"(?is)DO\b(?!.*\b(CREATE|ALTER|DROP|EXECUTE|PERFORM|CALL)\s).*\bINSERT\s+INTO\b"
)


def task_name(step: HistoryStep) -> str:
    return re.sub(r"[^\w.]+", "-", step.name)


def find_step(history: Sequence[HistoryStep], typed: str) -> int:
    """The place of the step with this name, or of the only one whose name begins so."""
    names = [step.name for step in history]
    exact = [place for place, name in enumerate(names) if name.lower() == typed.lower()]
    found = exact or [n for n, name in enumerate(names) if name.lower().startswith(typed.lower())]
    if len(found) != 1:
        hint = f"It could be {', '.join(names[n] for n in found[:5])}." if found else ""
        raise InputError(f'there is no one step "{typed}". {hint or suggestion(typed, names)}')
    if reason := history[found[0]].why_no_task:
        raise InputError(f"the step {names[found[0]]} {reason}.")
    return found[0]


def write_task(
    history: Sequence[HistoryStep], place: int, database: Database, folder: Path
) -> FoundTask:
    """The task is loaded as a run would load it. If that refuses it, nothing is left."""
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another folder with --to.")
    folder.mkdir(parents=True)
    try:
        return _write(history, place, database, folder)
    except BaseException:
        remove(folder)
        raise


def cached_task(
    history: Sequence[HistoryStep], place: int, database: Database, folder: Path
) -> FoundTask:
    """Like `write_task`, but a resumed run, or one of another subject, does not try it again."""

    def write(draft: Path) -> None:
        try:
            task = write_task(history, place, database, draft / folder.name).task
        except InputError as error:
            raise InputError(str(error).replace(f"{draft / folder.name}/", "")) from None
        records.save(draft / "task.json", task)

    step, sql = history[place], [_as_sql(each.steps) for each in history[: place + 1]]
    key = step.name, sql, database.version(), engine_digest()
    entry = Entry("steps", (database.name, step.name), key)
    shutil.copytree(entry.fill(write) / folder.name, folder)
    task = records.load(entry.folder / "task.json", ChangeTask)
    return FoundTask(task, folder, folder / "change.sql")


def _write(
    history: Sequence[HistoryStep], place: int, database: Database, folder: Path
) -> FoundTask:
    step = history[place]
    # No table is cut from the earlier steps, since only the whole is sure to load.
    earlier = [own for each in history[:place] for own in each.steps if not _is_about_rows(own)]
    (folder / "schema.sql").write_text(_as_sql(earlier))
    (folder / "change.sql").write_text(_as_sql(step.steps))
    keys = (
        f"# The step {json.dumps(step.name)} of a migrations folder.\n"
        f'version = 1\nkind = "change"\nschema = "schema.sql"\nchange = "change.sql"\n'
        f'dialect = "{database.name}"\nasks = {json.dumps(ALL_ASKS)}\n'
        f"tables = {json.dumps(step.tables, ensure_ascii=False)}\n"
    )
    (folder / "task.toml").write_text(keys)
    try:
        found = load_task(folder, ALL_ASKS)
        _require_stated_parents(ChangeTask.of(found.task))
        return found
    except RowsError as error:
        why = "".join(f"# {line}\n" for line in str(error).splitlines() if line.isprintable())
        (folder / "task.toml").write_text(f"{keys}{why.replace(f'{folder}/', '')}rows = false\n")
        return load_task(folder, ALL_ASKS)


def _require_stated_parents(task: ChangeTask) -> None:
    """No migration can give existing rows a key to rows that its author was never told of."""
    tables = task.change.tables
    for name, table in tables.items():
        for key in task.wanted.tables[name].foreign_keys:
            parent = tables.get(key.table)
            if parent is None or table.has_other_rows or not parent.has_other_rows:
                continue
            old_rows = task.change.rows_before.get(parent.old_name or "", ())
            had = [row.get(parent.kept.get(key.references[0], "")) for row in old_rows]
            if any(row.get(key.columns[0]) not in (None, *had) for row in table.rows):
                raise RowsError(
                    f"The rows of {name} refer to rows that the change adds to {key.table}.\n"
                    "To use rows, state those in a prompt.md, and delete the next line."
                )


def _is_about_rows(step: Step) -> bool:
    """A row that a block adds would meet later steps without the updates that prepare it."""
    return step.effect == Effect.ROWS or bool(_ONLY_ADDS_ROWS.match(step.statement.sql))


def _as_sql(steps: Sequence[Step]) -> str:
    """Statements that the bench added, which have no line, are added again when this is read."""
    statements = (step.statement for step in steps if step.statement.line)
    return "".join(
        f"{own.sql}\n"
        if own.is_command
        else f"{own.sql}\n;{own.rows}\n"
        if own.rows
        else f"{own.sql};\n\n"
        for own in statements
    )
