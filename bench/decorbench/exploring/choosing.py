"""Chooses a spelling for each wanted column, and tries it before it is used."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, permutations
from string import Template

from decorbench.databases.registry import Dialect
from decorbench.exploring.columns import ColumnSearch, ColumnShape
from decorbench.exploring.grammar import Grammar
from decorbench.exploring.spelling import SAMPLE_VALUES, Spelling
from decorbench.schema.comparison import ASK_OF, Feature
from decorbench.schema.expressions import columns_in, quoted_texts, stated_default
from decorbench.schema.shape import Column, Table
from decorbench.schema.types import read_type, relate, sizes_differ

#: A modifier may not suit a type, so a choice is tried, and made again if it falls short.
_MOST_ROUNDS = 5
_MOST_MODIFIERS = 4


@dataclass(frozen=True)
class WantedColumn:
    #: Its name is "$name". With `refers`, its parent table has been made before it.
    shape: ColumnShape
    #: Its name is its parent's, with an ending such as `_id`.
    parent_ending: str | None = None
    #: Its name ends with `_id`, which some spellings add by themselves.
    ends_with_id: bool = False


@dataclass(frozen=True)
class Choice:
    spelling: Spelling
    shape: ColumnShape
    #: The features that the column would have right.
    right: frozenset[Feature]
    #: Whether its type can hold the wanted values, even where the task does not ask for types.
    is_typed: bool
    #: How many things it would have that nobody wants, such as a unique constraint.
    excess: int


class Chooser:
    def __init__(
        self,
        grammar: Grammar,
        columns: ColumnSearch,
        asks: Collection[str],
        dialects: tuple[Dialect, Dialect],
    ) -> None:
        """`dialects` has that of the wanted schema, and that of the database."""
        self._grammar, self._columns, self._asks, self._dialects = grammar, columns, asks, dialects
        self._combinations = list(self._modifier_combinations())
        self._judged = cache(self._judge)

    def try_out(self, wanted: Iterable[WantedColumn], goals: Iterable[Feature | None]) -> bool:
        """Try the best spellings for these columns. Returns whether none is left to try."""
        questions = [(column, goal) for goal in goals for column in dict.fromkeys(wanted)]
        for _ in range(_MOST_ROUNDS):
            best = (self._best(column, goal, only_tried=False) for column, goal in questions)
            untried = [c.spelling for c in best if c and c.spelling not in self._columns.results]
            if not untried:
                return True
            self._columns.try_all(untried)
        return False

    def choose(self, wanted: WantedColumn, goal: Feature | None) -> Choice | None:
        """The tried spelling that gets the most right. A `goal` comes before all the rest."""
        return self._best(wanted, goal, only_tried=True)

    def _best(
        self, wanted: WantedColumn, goal: Feature | None, *, only_tried: bool
    ) -> Choice | None:
        choices = []
        for spelling, shape in self._candidates(wanted):
            if spelling in self._columns.results or only_tried:
                shape = self._columns.shape(spelling)
            if shape and (choice := self._judged(wanted, spelling, shape)):
                choices.append(choice)

        def rank(choice: Choice) -> tuple[bool, int, bool, bool, int]:
            keeps = "column_name" in choice.right, choice.is_typed
            return goal in choice.right, len(choice.right), *keeps, -choice.excess

        return max(choices, key=rank, default=None)

    def _candidates(self, wanted: WantedColumn) -> Iterator[tuple[Spelling, ColumnShape | None]]:
        """Each with the column that it should give, the simplest first."""
        known = (_with_labels(*type, wanted.shape.labels) for type in self._grammar.types)
        types = [(t, s, self._judged(wanted, t, s)) for t, s in known]
        fitting = [(t, s) for t, s, c in types if c and (c.is_typed or s.refers or s.is_key)]
        if not any(c and c.is_typed for _, _, c in types):
            # The nearest type at least keeps the name and the rules.
            is_decimal = read_type(wanted.shape.type, self._dialects[0]).family == "decimal"
            families = ("float", "text") if is_decimal else ("text",)
            near = ([(t, s) for t, s, c in types if c and self._family(s) == f] for f in families)
            fitting += next(filter(None, near), self._grammar.types[:1])
        for modifiers in self._combinations:
            for spelling, shape in fitting:
                for modifier in (self._grammar.modifiers[place] for place in modifiers):
                    spelling, shape = spelling + modifier.spelling, modifier.applied_to(shape)
                yield spelling, shape

    def _modifier_combinations(self) -> Iterator[tuple[int, ...]]:
        pairs, places = set(self._grammar.pairs), range(len(self._grammar.modifiers))
        for count in range(_MOST_MODIFIERS + 1):
            for some in combinations(places, count):
                orders = (o for o in permutations(some) if pairs.issuperset(combinations(o, 2)))
                if (order := next(orders, None)) is not None:
                    yield order

    def _family(self, shape: ColumnShape) -> str:
        return read_type(shape.type, self._dialects[1]).family

    def _judge(self, column: WantedColumn, spelling: Spelling, shape: ColumnShape) -> Choice | None:
        wanted = column.shape
        if shape.is_key > wanted.is_key or shape.refers > wanted.refers:
            return None
        has_labels = {*shape.labels} == {*wanted.labels}
        if shape.labels and not has_labels:
            return None
        want = read_type(wanted.type, self._dialects[0])
        built = read_type(shape.type, self._dialects[1])
        if "$size" in spelling.type and built.size[:1] == (int(SAMPLE_VALUES["size"]),):
            sizes = size_values(wanted.type, self._dialects[0]).values()
            built = replace(built, size=tuple(map(int, sizes))[: len(built.size)])
        ending = re.sub(r"^\$name", "", shape.name) + spelling.name.partition("_id")[1]
        holds: dict[Feature, bool] = {
            "column_name": ending == column.parent_ending
            if spelling.name and shape.refers
            else ending in ("", "_id" * column.ends_with_id),
            "type": relate(want, built) not in ("narrower", "different"),
            "length": not sizes_differ(want, built),
            "nullability": shape.nullable == wanted.nullable,
            "default": shape.has_default == wanted.has_default or wanted.is_key,
            "primary_key": shape.is_key,
            "unique": wanted.is_unique and shape.is_unique,
            "index": wanted.is_indexed
            and (shape.is_indexed or (wanted.is_unique and shape.is_unique)),
            "foreign_key": shape.refers,
            "enum": has_labels and wanted.type == "enum",
            "action": shape.refers and shape.actions == wanted.actions,
            "check": shape.is_checked == wanted.is_checked,
        }
        right = frozenset(f for f, does in holds.items() if does and ASK_OF[f] in self._asks)
        excess = (
            shape.is_unique > wanted.is_unique,
            shape.is_indexed > wanted.is_indexed,
            shape.is_checked > wanted.is_checked,
            shape.actions != wanted.actions,
            relate(want, built) != "same" or want.rank != built.rank,
        )
        return Choice(spelling, shape, right, holds["type"], shape.beside + sum(excess))


def _with_labels(
    type: Spelling, shape: ColumnShape, labels: tuple[str, ...]
) -> tuple[Spelling, ColumnShape]:
    """A spelling of an enum, with the wanted labels in place of those that it was tried with."""
    text = Template(type.type).safe_substitute(SAMPLE_VALUES)
    listed = r"(?<!\w)" + r"(\W+)".join(map(re.escape, shape.labels))
    if not (labels and shape.labels[1:] and (found := re.search(listed, text))):
        return type, shape
    text = text[: found.start()] + found[1].join(labels) + text[found.end() :]
    return replace(type, type=text), replace(shape, labels=labels)


def rule_values(column: Column, table: Table, dialect: Dialect) -> dict[str, str]:
    """What to put for $value: the column's default, or else the first bound of its check."""
    if sql := stated_default(column, dialect, dialect):
        is_text = re.fullmatch(r"'([^']|'')*'", sql)
        return {"value": quoted_texts(sql)[0] if is_text else sql.lower()}
    checks = (check for check in table.checks if columns_in(check, table) == (column.name,))
    bound = re.search(r"(?<!\w)-?\d+(\.\d+)?", " ".join(checks))
    return {"value": bound[0]} if bound else {}


def size_values(type: str, dialect: Dialect) -> dict[str, str]:
    """What to put for $size and $scale. A spelling that needs a size gets one in any case."""
    size = (*read_type(type, dialect).size, 0)
    return {"size": str(size[0] or 255), "scale": str(size[1] if size[1:] else 0)}
