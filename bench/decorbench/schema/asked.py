"""The facts that a task asks for, and which of them hold in a built schema."""

from collections.abc import Collection
from typing import NamedTuple

from decorbench.schema.comparison import ASK_OF, Comparison, Difference, Feature, compare
from decorbench.schema.shape import Dialect, Schema


class Fact(NamedTuple):
    feature: Feature
    table: str
    columns: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """What tells it from its table's other facts."""
        return " ".join((self.feature, *self.columns))

    @classmethod
    def of(cls, feature: Feature, table: str, columns: tuple[str, ...]) -> "Fact":
        """That a table has no other columns is one fact, however many it has."""
        return cls(feature, table, () if feature == "extra_column" else columns)


def facts_asked(wanted: Schema, asks: Collection[str], engine: Dialect) -> list[Fact]:
    """An empty database lacks each of them, but for those that its engine cannot show."""
    facts = [*map(_broken_by, compare(wanted, Schema(engine, {})).differences)]
    facts += (Fact("extra_column", table) for table in wanted.tables)
    return [fact for fact in dict.fromkeys(facts) if ASK_OF[fact.feature] in asks]


def facts_held(facts: Collection[Fact], comparison: Comparison) -> set[Fact]:
    built = {pair.wanted for pair in comparison.tables}
    return {fact for fact in facts if fact.table in built} - {
        *map(_broken_by, comparison.differences)
    }


def _broken_by(difference: Difference) -> Fact:
    return Fact.of(difference.feature, difference.table, difference.columns)
