"""Renders a change task's prompt from the difference between its two schemas."""

from collections.abc import Iterator, Sequence

from decorbench.databases.registry import Dialect
from decorbench.schema.change.shape import changing_facts, with_dropped
from decorbench.schema.change.trying import TriedChange
from decorbench.schema.change.values import shown
from decorbench.schema.comparison import Fact, facts_asked
from decorbench.schema.prompt import Prompt, quoted_name, referenced_first, rules, table_text

_OPENING = (
    "Change this app's tables as described below. Its database already exists{rows}, and "
    "will be migrated from the app's own files. Every row must stay, with its values. A fresh "
    "database that is built from those files must end with the same tables."
)
_LEAD = "Change this table:"
_SENTENCES = {
    "type": "The column {columns} gets another type.",
    "length": "The column {columns} gets another length or precision.",
    "nullability": "The column {columns} changes in whether it takes NULL.",
    "default": "The column {columns} gains or loses a default, or gets another.",
    "primary_key": "The primary key changes.",
    "foreign_key": "There is a new foreign key on {columns}.",
    "unique": "There is a new unique constraint on {columns}.",
    "index": "There is a new index on {columns}.",
    "enum": "The column {columns} gets other labels.",
    "action": "The foreign key on {columns} gets another ON DELETE or ON UPDATE.",
    "check": "The checks on {columns} change.",
}
_DROPS = {
    "foreign_key": "The foreign key on {columns} is dropped.",
    "unique": "The unique constraint on {columns} is dropped.",
    "index": "The index on {columns} is dropped.",
    "check": "The check on {columns} is dropped.",
}


def render_change_prompt(
    tried: TriedChange, asks: Sequence[str], engine: Dialect | None = None
) -> Prompt:
    """It has no parts if nothing changes that the checks can see."""
    change, engine = tried.change, engine or tried.wanted.dialect
    wanted = with_dropped(tried.wanted, change)
    facts = changing_facts(wanted, change.before, asks, "postgres")  # which shows every fact
    lasting = set(facts_asked(wanted, asks, "postgres"))
    parts = {}
    for name in referenced_first(wanted):
        own = [fact for fact in facts if fact.table == name]
        if sentences := list(_sentences(tried, name, own, lasting)):
            listed = "\n".join(f"- {sentence}" for sentence in sentences)
            parts[name] = f"{listed}\nIt must then be:\n{table_text(name, wanted, asks, engine)}"
    drops = [f"- Drop the table {quoted_name(name)}." for name in change.dropped_tables]
    request = "\n".join(
        (
            _OPENING.format(rows=" and holds rows" * change.has_rows),
            *rules(wanted, asks, engine),
            *drops,
        )
    )
    texts = (f"In the table {quoted_name(name)}:\n{text}" for name, text in parts.items())
    return Prompt(request, tuple(texts), tuple(parts), _LEAD)


def _sentences(
    tried: TriedChange, name: str, facts: Sequence[Fact], lasting: set[Fact]
) -> Iterator[str]:
    table = tried.change.tables[name]
    if table.old_name is None:
        yield "This is a new table."
        return
    if table.old_name != name:
        yield f"This is the table {quoted_name(table.old_name)} under a new name."
    for column in tried.change.before.tables[table.old_name].columns:
        if column.name not in table.kept.values():
            yield f"The column {quoted_name(column.name)} is dropped."
    for column in tried.wanted.tables[name].columns:
        yield from _about_values(tried, name, column.name)
    for fact in facts:
        # A new or renamed column differs in everything, and the table's text says how.
        is_as_named = all(table.kept.get(column) == column for column in fact.columns)
        is_constraint = fact.feature in _DROPS
        is_renamed = any(column in table.renamed for column in fact.columns)
        columns = ", ".join(map(quoted_name, fact.columns))
        if fact.feature == "action" and fact._replace(feature="foreign_key") in facts:
            continue
        if is_constraint and fact not in lasting:
            yield _DROPS[fact.feature].format(columns=columns)
        elif fact.feature in _SENTENCES and (is_as_named or (is_constraint and not is_renamed)):
            yield _SENTENCES[fact.feature].format(columns=columns)


def _about_values(tried: TriedChange, name: str, column: str) -> Iterator[str]:
    table, constants, own = tried.change.tables[name], tried.constants[name], quoted_name(column)
    if old := table.renamed.get(column):
        yield f"The column {quoted_name(old)} is now named {own}. It is the same column."
    elif column in table.kept:
        if column in constants:
            yield f"Where {own} is NULL in an existing row, it becomes {shown(constants[column])}."
    elif source := tried.copies[name].get(column):
        yield f"The column {own} is new. Existing rows get their value of {quoted_name(source)}."
    elif column in constants:
        yield f"The column {own} is new. Existing rows get {shown(constants[column])}."
    else:
        yield f"The column {own} is new."
