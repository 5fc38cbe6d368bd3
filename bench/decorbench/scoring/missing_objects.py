"""What the generators alone gave of each table, and each object that they did not give."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from decorbench.schema.comparison import ASK_OF, Comparison, Difference, Feature
from decorbench.scoring.detail import Got, MissingObject
from decorbench.scoring.from_generators import GeneratorsOnlyScore
from decorbench.scoring.generator_calls import tables_named_in, with_parents
from decorbench.scoring.trial import MOST_EDITS, StoredTrial

#: A generator that can do these for one column often cannot for several.
_ON_SEVERAL_COLUMNS = {
    "index": "create an index on several columns",
    "unique": "declare a unique constraint on several columns",
}


def find_missing_objects(
    trial: StoredTrial, score: GeneratorsOnlyScore, final: Comparison
) -> Iterator[MissingObject]:
    built = {pair.wanted for pair in score.comparison.tables}
    built_finally = {pair.wanted for pair in final.tables}
    still_wrong = {(found.feature, found.table, found.columns) for found in final.differences}
    stand_ins = _stand_ins(score.comparison, final)
    ids = {error.call for error in trial.record.generators_only_detail.broken}
    calls = [call for call in trial.attribution.calls if call.id in ids]
    tables = tables_named_in((call.args for call in calls), trial.task.wanted)
    broke = {table: call.id for table, call in zip(tables, calls, strict=True)}
    corrections = _corrections_by_table(trial, score)
    for found in score.comparison.differences:
        # A missing table or column is listed once, and not again for each thing that it lacks.
        # If its call broke the app, what else the generators cannot do is still worth knowing.
        listed = ("column_name", "primary_key") if found.table in built else ("table_name",)
        follows = found.absent and found.feature not in listed
        if ASK_OF[found.feature] not in trial.task.asks or (follows and found.table not in broke):
            continue
        call = _call_that_changed(found, score)
        why = "changed" if call else "unclear"
        if found.absent and found.table in broke and found.feature == listed[0]:
            why, call = "broken", broke[found.table]
        is_mended = (found.feature, found.table, found.columns) not in still_wrong
        is_mended &= stand_ins.isdisjoint((found.table, column) for column in found.columns)
        is_wide = len(found.columns) > 1 and not _is_unwanted(found)
        yield MissingObject(
            *(found.feature, found.table, found.columns, found.wanted, found.built),
            why=why,
            call=call,
            edits=tuple(corrections[found.table]),
            action=_ON_SEVERAL_COLUMNS.get(found.feature, "") if is_wide else "",
            by_hand=is_mended and found.table in built_finally,
            is_absent=found.absent and found.feature != "primary_key",
            is_unwanted=_is_unwanted(found),
            follows=follows,
        )


def _stand_ins(generated: Comparison, final: Comparison) -> set[tuple[str, str]]:
    """The generator's own columns, such as `id`, that pass for wanted ones in the final app.

    Both names are given. Nothing was mended there, though the final app shows no difference.
    """
    own = {(d.table, *d.columns) for d in generated.differences if d.feature == "extra_column"}
    pairs = ((table.wanted, pair) for table in final.tables for pair in table.columns)
    return {
        (table, name)
        for table, pair in pairs
        if (table, pair.built.name) in own
        for name in (pair.wanted.name, pair.built.name)
    }


def _corrections_by_table(trial: StoredTrial, score: GeneratorsOnlyScore) -> dict[str, list[int]]:
    """A correction belongs to the table whose call wrote the lines that it changed."""
    calls, found = score.calls, defaultdict(list)
    places = ((table, place) for table, own in calls.by_table.items() for place in own)
    table_of = {call.id: table for table, place in places if (call := calls.calls[place])}
    for position, edit in enumerate(trial.attribution.edits[:MOST_EDITS]):
        if edit.kind != "input" and edit.original and edit.original.call in table_of:
            found[table_of[edit.original.call]].append(position)
    return found


def _is_unwanted(found: Difference) -> bool:
    """Whether something was built that the task does not want at all, such as a NOT NULL."""
    if found.feature in ("nullability", "default"):
        return found.wanted_value is (found.feature == "nullability")
    return found.feature != "extra_column" and found.wanted_value in (None, ())


def _call_that_changed(found: Difference, score: GeneratorsOnlyScore) -> int | None:
    """The table's own call, if it was given the very name that was then built as another."""
    if found.feature not in ("table_name", "column_name") or found.absent:
        return None
    name = re.escape(str(found.wanted_value))
    calls = (score.calls.calls[place] for place in score.calls.by_table.get(found.table, ()))
    given = (c for c in calls if c and any(re.search(rf"(?<!\w){name}(?!\w)", a) for a in c.args))
    return next((call.id for call in given), None)


def find_got(score: GeneratorsOnlyScore) -> dict[str, Got]:
    earned = score.held if score.earned is None else score.earned
    labels = defaultdict(list)
    for fact in (fact for fact in score.asked if fact in earned):
        labels[fact.table].append(fact.label)
    names = {pair.wanted: pair.built for pair in score.comparison.tables}
    calls, got = score.calls, {}
    for table, facts in labels.items():
        tables = with_parents(table, score.schema, names)
        places = sorted({place for name in tables for place in calls.own(name)})
        naming = calls.by_table.get(table) or calls.own(table)
        own = [calls.commands[place] for place in naming if calls.calls[place]]
        got[table] = Got(next(reversed(own), ""), tuple(facts), tuple(places))
    return got


def given_by(got: Mapping[str, Got], score: GeneratorsOnlyScore) -> dict[Feature, str]:
    """The features of which the generators alone gave some fact, each with such a call."""
    earned = score.held if score.earned is None else score.earned
    return {fact.feature: got[fact.table].call for fact in reversed(score.asked) if fact in earned}
