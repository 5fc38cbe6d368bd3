"""Each object that the generators alone did not give: why, and which corrections name it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from decorbench.ledger.account import Account, Edit
from decorbench.ledger.events import Asked, CallStarted, Event, FilesChanged
from decorbench.ledger.files import Entry, Store
from decorbench.plan.task import Task
from decorbench.reporting.asking import Asking, fold, says, words_of
from decorbench.reporting.detail import Shortfall
from decorbench.reporting.friction import is_offline
from decorbench.schema.comparison import ASK_OF, Comparison, Difference, Feature, compare
from decorbench.schema.shape import Schema

#: How far above a correction the line that opens its block is looked for.
_REACH = 200


@dataclass(frozen=True)
class _Correction:
    position: int
    lines: int
    text: str
    words: set[str]
    #: The words of the lines that open the blocks around it, such as `title: {`.
    around: set[str]


def read_asking(
    account: Account, events: Sequence[Event], store: Store, alone: Comparison
) -> Asking:
    # A call that was killed, or that wanted the network, refused nothing.
    calls = [
        call
        for call in account.generator_calls
        if call.outcome != "help" and call.exit_code < 126 and not is_offline(call)
    ]
    questioned = {call for event in events if isinstance(event, Asked) for call in event.calls}
    built_names = {table.wanted: table.built for table in alone.tables}
    inputs = _inputs_at_last_call(account, events)
    text = "\n".join(store.get(entry).decode(errors="replace") for entry in inputs)
    return Asking(calls, built_names, text, questioned)


def find_shortfalls(
    task: Task, alone: Comparison, asking: Asking, edits: Sequence[Edit], files: Mapping[str, str]
) -> Iterator[Shortfall]:
    corrections = _by_table(task, asking, edits, files)
    built_columns = {
        (table.wanted, pair.wanted.name): pair.built.name
        for table in alone.tables
        for pair in table.columns
    }
    built_tables = {table.wanted for table in alone.tables}
    by_object = defaultdict(list)
    for found in alone.differences:
        by_object[found.table, found.columns].append(found)
    for found in alone.differences:
        # What only follows from a missing table or column is told once, by that table or column.
        own = "column_name" if found.table in built_tables else "table_name"
        if ASK_OF[found.feature] in task.asks and (not found.absent or found.feature == own):
            names = [built_columns.get((found.table, name), name) for name in found.columns]
            naming = _naming(found.table, [*found.columns, *names], corrections[found.table])
            named = _about(found, by_object[found.table, found.columns], naming)
            what = (found.feature, found.table, found.columns, found.wanted, found.built)
            yield Shortfall(*what, *asking.why(found), named)


def features_given(task: Task, alone: Comparison) -> tuple[Feature, ...]:
    """The features that the generators alone got right at least once, and so can give."""
    missed = {(found.feature, found.table, found.columns) for found in alone.differences}
    given: set[Feature] = set()
    for found in compare(task.wanted, Schema(task.wanted.dialect, {})).differences:
        # A column is nullable, and a key NOT NULL, without anybody's asking.
        in_key = set(found.columns) <= set(task.wanted.tables[found.table].primary_key)
        free = found.feature == "nullability" and (in_key or found.wanted != "NOT NULL")
        if not free and (found.feature, found.table, found.columns) not in missed:
            given.add(found.feature)
    return tuple(sorted(given))


def _inputs_at_last_call(account: Account, events: Sequence[Event]) -> list[Entry]:
    paths = {edit.path for edit in account.edits if edit.kind == "input"}
    now: dict[str, Entry | None] = {}
    seen: dict[str, Entry | None] = {}
    for event in events:
        if isinstance(event, FilesChanged):
            now |= {path: entry for path, entry in event.files.items() if path in paths}
        elif isinstance(event, CallStarted) and event.role in ("generator", "tool"):
            seen = now.copy()
    return [entry for entry in seen.values() if entry and entry.kind in ("file", "executable")]


def _by_table(
    task: Task, asking: Asking, edits: Sequence[Edit], files: Mapping[str, str]
) -> Mapping[str, list[_Correction]]:
    tables = {fold(name): name for name in task.wanted.tables}
    by_call = defaultdict[int | None, list[str]](list)
    for table in task.wanted.tables:
        for request in asking.requests_for(table):
            by_call[request.call.id].append(table)
    lines = {path: files.get(path, "").split("\n") for path in {edit.path for edit in edits}}
    found = defaultdict(list)
    for position, edit in enumerate(edits):
        if edit.kind == "input":
            continue
        text = "\n".join((*edit.removed, *edit.added))
        around = words_of("\n".join(_openers(edit, lines[edit.path])))
        correction = _Correction(position, edit.size, text, words_of(text), around)
        # A key in one table's file names another table too, so the file's own table comes first.
        owners = (
            by_call[edit.original.call if edit.original else None]
            or _table_of_file(edit.path, tables)
            or [tables[word] for word in (around & tables.keys() or correction.words & set(tables))]
        )
        for table in owners:
            found[table].append(correction)
    return found


def _table_of_file(path: str, tables: Mapping[str, str]) -> list[str]:
    words = re.findall(r"[^\W_]+", path)
    runs = {fold("".join(words[i : i + n])) for i in range(len(words)) for n in range(1, 5)}
    return [tables[name] for name in sorted(runs & tables.keys(), key=lambda n: (len(n), n))[-1:]]


def _openers(edit: Edit, lines: Sequence[str]) -> Iterator[str]:
    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    level = next((depth(line) for line in (*edit.added, *edit.removed) if line.strip()), 0)
    for line in reversed(lines[max(edit.line - _REACH, 0) : edit.line - 1]):
        if line.strip() and depth(line) < level:
            level = depth(line)
            yield line


def _naming(
    table: str, columns: Sequence[str], corrections: Sequence[_Correction]
) -> list[_Correction]:
    names = set(map(fold, columns or [table]))
    return [c for c in corrections if names & (c.words | c.around if columns else c.words)]


def _about(
    found: Difference, same_object: Sequence[Difference], naming: Sequence[_Correction]
) -> tuple[int, ...]:
    """Leave out a one-line correction whose words are for something else that the object lacks."""
    return tuple(
        correction.position
        for correction in naming
        if correction.lines > 1
        or says(correction.text, found)
        or not any(says(correction.text, other) for other in same_object)
    )
