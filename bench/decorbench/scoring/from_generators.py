"""Counts the facts that the generators alone gave, leaving out those that needed no call."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, replace

from decorbench.schema.change.rows import Loss
from decorbench.schema.comparison import (
    Comparison,
    Fact,
    Feature,
    RightName,
    compare,
    facts_held,
    with_unwanted,
)
from decorbench.schema.shape import Schema, Table
from decorbench.scoring.detail import MissingObject
from decorbench.scoring.generator_calls import KeptCalls, kept_calls
from decorbench.scoring.report import (
    FromGenerators,
    Gap,
)
from decorbench.scoring.trial import StoredTrial
from decorbench.trials.evidence import NO_CONTROL


@dataclass(frozen=True)
class GeneratorsOnlyScore:
    """The app of the generators alone, held against the task."""

    #: Without the tables that are as the untouched app has them.
    schema: Schema
    comparison: Comparison
    asked: list[Fact]
    #: The facts that needed a call. It is None if the untouched app was not observed.
    earned: set[Fact] | None
    held: set[Fact]
    calls: KeptCalls
    #: How many constraints and defaults were built that the task lacks.
    unwanted: int = 0

    @property
    def share(self) -> FromGenerators | None:
        """Each unwanted thing lowers the count, so that the total is the same for all trials."""
        if self.earned is None:
            return None
        return FromGenerators(max(len(self.earned) - self.unwanted, 0), len(self.asked))

    @property
    def by_feature(self) -> dict[Feature, FromGenerators]:
        if self.earned is None:
            return {}
        earned = Counter(fact.feature for fact in self.earned)
        asked = Counter(fact.feature for fact in self.asked)
        return {feature: FromGenerators(earned[feature], of) for feature, of in asked.items()}


def score_generators_only(trial: StoredTrial) -> GeneratorsOnlyScore | None:
    """It is None where the app of the generators alone is unknown."""
    task, record = trial.task, trial.record
    if (built := record.generators_only.schema) is None:
        return None
    own, calls = record.control.tables, kept_calls(trial)
    schema = replace(built, tables={n: t for n, t in built.tables.items() if own.get(n) != t})
    comparison = calls.compare(task.wanted, schema, task.start.schema)
    asked = task.facts(schema.dialect)
    held = facts_held(asked, comparison)

    def held_in(other: Schema | None) -> set[Fact]:
        return facts_held(asked, compare(task.wanted, other)) if other and other.tables else set()

    earned = None
    if record.control != NO_CONTROL:
        changed = {name: table for name, table in own.items() if name in schema.tables}
        by_inputs = held_in(record.generators_only_detail.from_inputs) - held_in(
            record.generators_only_detail.unedited
        )
        earned = held - held_in(replace(schema, tables=changed)) - by_inputs
        earned -= held_in(record.control.built.schema) if task.start.schema else set()
        losses = task.losses_in(record.generators_only.schema, record.generators_only.rows)
        earned -= {fact for fact in earned for loss in losses if _is_lost(fact, loss)}
    elif not any(call.outcome == "ok" for call in trial.attribution.calls):
        earned = set()
    unwanted = len(with_unwanted(asked, comparison, task.asks)) - len(asked)
    return GeneratorsOnlyScore(schema, comparison, asked, earned, held, calls, unwanted)


def _is_lost(fact: Fact, loss: Loss) -> bool:
    """A column that lost its values earns no fact, and neither does dropping its old name."""
    is_its_own = loss.column is None or loss.column in fact.columns
    is_old_name = fact.feature == "extra_column" and loss.old_name is not None
    return fact.table == loss.table and (is_its_own or is_old_name)


def right_name(
    wanted: Schema, comparison: Comparison, had_tables: Set[str], had_columns: Set[tuple[str, str]]
) -> RightName:
    """A name that the starting app has is left out of the count, and of its total too."""
    tables, columns = wanted.tables.keys() - had_tables, column_names(wanted.tables) - had_columns
    right = {
        (pair.wanted, column.wanted.name)
        for pair in comparison.tables
        for column in pair.columns
        if column.wanted.name == column.built.name
        if (pair.built, column.built.name) not in had_columns
    }
    built = {pair.wanted: pair.built for pair in comparison.tables if pair.wanted in tables}
    renamed = {name: other for name, other in built.items() if name != other}
    exact = len(built) - len(renamed)
    return RightName(exact, len(tables), len(columns & right), len(columns), renamed)


def column_names(tables: Mapping[str, Table]) -> set[tuple[str, str]]:
    return {(name, column.name) for name, table in tables.items() for column in table.columns}


def gaps_of(shortfalls: Iterable[MissingObject]) -> tuple[Gap, ...]:
    features = Counter(found.feature for found in shortfalls if not found.follows)
    return tuple(Gap(feature, count) for feature, count in features.most_common())


def schema_gaps(asks: Collection[str], comparison: Comparison) -> tuple[Gap, ...]:
    features = Counter(found.feature for found in comparison.gaps(asks))
    return tuple(Gap(feature, count) for feature, count in features.most_common())
