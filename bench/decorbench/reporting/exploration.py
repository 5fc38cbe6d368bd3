"""Turns an exploration into a document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from decorbench.errors import Exit
from decorbench.exploring.findings import Exploration, ExploredGenerator, Found, Trap
from decorbench.reporting.document import (
    Code,
    Document,
    Entries,
    Entry,
    Inline,
    Quote,
    Section,
    joined,
    phrase,
    with_aside,
)
from decorbench.reporting.words import decor_entries, subject_line
from decorbench.scoring.report import Report
from decorbench.text import counted

_FEATURES = {
    "type": "Types",
    "length": "Length",
    "nullability": "NULL",
    "default": "Default",
    "primary_key": "Primary key",
    "foreign_key": "Foreign key",
    "unique": "Unique",
    "index": "Index",
    "enum": "Enum",
    "action": "Key actions",
    "check": "Check",
    "table_name": "Keeps a name",
    "column_name": "Own columns",
    "extra_column": "Own columns",
}
#: A reader is told if no spelling was found for one of these.
_EXPECTED = ("length", "nullability", "default", "primary_key", "foreign_key", "unique", "index")
_TAKES = {
    "no columns": "No call that was tried gave a column. If one can, give it as the `example`.",
    "inputs": "No call that was tried gave a column. The subject declares `inputs`, and exploring "
    "does not write those.",
}
_OBSTACLES = {
    "refused": "this call failed, or wrote nothing. Give the generator an `example` that works",
    "broken_app": "after this call, the app does not build",
    "asked": "this call asks a question. Give the generator an `example` that asks none",
    "hung": "this call, or the build after it, did not end in time",
    "unreadable": "this call works, and no call of the same form with other names does",
    "call limit": "the search reached its limit of calls",
}
_TRAPS = {
    "broken_app": "exits 0, and the app no longer builds",
    "refused": "is refused, though it is documented",
    "dropped": "exits 0, and the table lacks the column",
    "ignored": "is ignored",
}


def exploration_document(exploration: Exploration, heading: Report) -> Document:
    """`heading` states the decor and the subject."""
    counts = f"{counted(exploration.tried, 'spelling')} tried"
    headline = f"{counts}, {counted(len(exploration.traps), 'trap')} found."
    state = "Complete" if exploration.complete else "Not complete"
    code = Exit.COMPLETE if exploration.began else Exit.INCOMPLETE
    ending = "a search, with no model" if exploration.began else "no call was found that works"
    leaks = [Entry("", "`bench audit` names what is reachable.")] * bool(heading.decor.leaks)
    return Document(
        title=phrase("What the generators of {} can write", heading.subject.name),
        setting=[*decor_entries(heading.decor), *leaks, Entry("Subject", subject_line(heading))],
        sections=[_section(generator, exploration) for generator in exploration.generators],
        exit=code,
        exit_line=f"{state} (exit {code}): {ending}.",
        headline=headline,
        method=[
            Entry(
                "Findings",
                "Each is what the database's catalog showed, against a call without that spelling. "
                "Most were tried as one column of a larger call. The call shown has only that one.",
            )
        ],
        file_stem="explore",
    )


def _section(generator: ExploredGenerator, exploration: Exploration) -> Section:
    found = [one for one in exploration.found if one.generator == generator.name]
    traps = [one for one in exploration.traps if one.generator == generator.name]
    entries = [*_about(generator), *_abilities(found)]
    lacking = [_FEATURES[f].lower() for f in _EXPECTED if all(one.feature != f for one in found)]
    if lacking and generator.takes == "columns" and not generator.obstacle:
        other = "NOT NULL" if generator.is_nullable else "a nullable column"
        entries.append(Entry("Not found", ", ".join(lacking).replace("null", other)))
    if hidden := dict.fromkeys(Code(one.spelling) for one in found if not one.documented):
        entries.append(Entry("Undocumented", joined(", ", hidden), tone="warning"))
    entries += _traps(traps)
    return Section(phrase("The generator {}", generator.name), [Entries(entries)], generator.name)


def _about(generator: ExploredGenerator) -> Iterator[Entry]:
    tried = f"{counted(generator.tried, 'spelling')} in {counted(generator.calls, 'call')}"
    yield Entry("Generator", with_aside(generator.name, tried), tone="strong")
    if not generator.has_help:
        yield Entry("Help", "It printed none for --help or -h.", tone="warning")
    if obstacle := generator.obstacle:
        shown = [Quote(text) for text in (obstacle.call, obstacle.call and obstacle.output) if text]
        yield Entry(
            "Stopped",
            f"It was not explored to the end: {_OBSTACLES[obstacle.kind]}.",
            shown,
            tone="warning",
        )
    elif generator.takes in _TAKES:
        yield Entry("Columns", _TAKES[generator.takes])
    if generator.start:
        yield Entry("Started from", Code(generator.start, is_command=True), is_minor=True)
    for label, names in (
        ("Table names", generator.table_names),
        ("Column names", generator.column_names),
    ):
        if changed := [f"{a} becomes {b}" for a, b in names.items() if a != b]:
            yield Entry(label, ", ".join(changed))
    if generator.own_columns:
        yield Entry("Own columns", f"It adds {', '.join(generator.own_columns)} by itself.")


def _abilities(found: Sequence[Found]) -> Iterator[Entry]:
    for feature, label in _FEATURES.items():
        if own := [one for one in found if one.feature == feature]:
            spellings = (with_aside(Code(one.spelling), one.shows) for one in own)
            calls = list(dict.fromkeys(one.call for one in own))
            first = Code(calls[0], is_command=True)
            yield Entry(
                label,
                joined(", ", spellings),
                [first],
                [Quote("\n".join(calls))] if calls[1:] else (),
            )


def _traps(traps: Sequence[Trap]) -> Iterator[Entry]:
    """Habits that fail with no error are many and alike, so they share an entry."""
    groups = defaultdict[object, list[Trap]](list)
    for trap in sorted(traps, key=lambda one: (not one.documented, [*_TRAPS].index(one.kind))):
        groups[trap if trap.documented or trap.error else trap.kind].append(trap)
    for first, *others in groups.values():
        spellings = joined(", ", (Code(trap.spelling) for trap in (first, *others)))
        what = _TRAPS[first.kind]
        is_news = first.documented and first.kind != "refused"
        text = phrase(
            "Each of {} {}" if others else "{} {}",
            spellings,
            what + ", though it is documented" * is_news,
        )
        details: list[Inline] = [Code(first.call, is_command=True), *filter(None, [first.error])]
        calls = [Quote("\n".join(trap.call for trap in others))] if others else []
        yield Entry("Trap", text, details, calls, tone="bad" if first.documented else "plain")
