"""Tries many spellings in one call, one on each column, and splits the groups that fail."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from string import Template
from typing import TypeVar

from decorbench.exploring.experiments import Ending, Experiment, Experiments, Outcome
from decorbench.exploring.spelling import SAMPLE_VALUES, CallForm, Spelling
from decorbench.schema.expressions import columns_in, listed_values
from decorbench.schema.shape import Column, Table

T = TypeVar("T")

#: No database or language reserves one of these names, and none is part of another.
COLUMN_NAMES = (
    *("alpha", "bravo", "cedar", "dune", "ember", "fjord", "golf", "hotel", "igloo", "jade"),
    *("kilo", "lima", "maple", "nectar", "oscar", "papaya", "quartz", "romeo", "sierra", "tango"),
    *("umber", "violet", "walnut", "xenon", "yarrow", "zulu", "acorn", "birch", "cobalt", "dahlia"),
    *("falcon", "garnet", "heron", "iris", "juniper", "kiwi", "lotus", "mango", "nutmeg", "olive"),
    *(
        "pecan",
        "quince",
        "raven",
        "saffron",
        "tulip",
        "urchin",
        "velvet",
        "willow",
        "yucca",
        "zinc",
    ),
)
#: It sorts before "Probe", so its migration runs first even if both have the same time.
PARENT = "author"


@dataclass(frozen=True)
class ColumnShape:
    """What the catalog shows of one column."""

    #: In lower case, with $name for the name that the call gave.
    name: str
    type: str
    nullable: bool = True
    has_default: bool = False
    is_key: bool = False
    is_unique: bool = False
    is_indexed: bool = False
    #: It has a foreign key to the parent table.
    refers: bool = False
    #: How many more columns came with it.
    beside: int = 0
    #: The values that its enum, or a check that lists them, allows.
    labels: tuple[str, ...] = ()
    is_checked: bool = False
    #: The ON DELETE and ON UPDATE of its foreign key.
    actions: str = ""

    @classmethod
    def of(cls, column: Column, table: Table) -> "ColumnShape":
        own = (column.name,)
        checks = [check for check in table.checks if columns_in(check, table) == own]
        keys = [key for key in table.foreign_keys if key.columns == own]
        return cls(
            "$name",
            # PostgreSQL's enums have a name for each column.
            "enum" if column.labels else column.type,
            column.nullable,
            column.has_default,
            is_key=column.name in table.primary_key,
            is_unique=own in table.unique,
            is_indexed=own in table.indexes,
            refers=bool(keys),
            labels=column.labels or next(filter(None, map(listed_values, checks)), ()),
            is_checked=bool(checks),
            actions=keys[0].actions if keys else "",
        )

    @property
    def keeps_its_name(self) -> bool:
        """A column for a foreign key may get an ending, such as `_id`."""
        return self.name in ("$name", "$name_id") or self.refers


@dataclass(frozen=True)
class ColumnResult:
    ending: Ending
    shape: ColumnShape | None = None
    output: str = ""


@dataclass(frozen=True)
class Parent:
    """A table for foreign keys to point at."""

    call: str
    #: The name that its call gave, and the name that it got.
    given: str
    built: str
    outcome: Outcome


class ColumnSearch:
    """Remembers the result of each spelling."""

    def __init__(self, experiments: Experiments, form: CallForm, base: Spelling) -> None:
        """`base` is a type that works."""
        self.form, self.base = form, base
        self.parent: Parent | None = None
        self.results: dict[Spelling, ColumnResult] = {}
        self._experiments = experiments

    def shape(self, spelling: Spelling) -> ColumnShape | None:
        return self.results[spelling].shape if spelling in self.results else None

    def remember(self, known: Iterable[tuple[Spelling, ColumnShape]]) -> None:
        self.results |= {spelling: ColumnResult("built", shape) for spelling, shape in known}

    def make_parent(self, columns: Mapping[str, Spelling]) -> None:
        given = PARENT.title() if self.form.table[0].isupper() else PARENT
        given += "s" * self.form.table.endswith("s")
        call = self.form.call(given, {self.form.column_name(n): s for n, s in columns.items()})
        outcome = self._experiments.run(call)
        if built := min((t for t in outcome.tables if PARENT in t.lower()), key=len, default=None):
            self.parent = Parent(call, given, built, outcome)

    def item(self, spelling: Spelling) -> str:
        """The column as it is written when it is tried alone."""
        item = self.form.item(self.form.column_name(self._names([spelling])[0]), spelling)
        return Template(item).safe_substitute(SAMPLE_VALUES)

    def call_for(self, spelling: Spelling) -> str:
        """A call with this one column, after its parent's call if it needs one."""
        needs_parent = self.parent and self._needs_parent([spelling])
        first = f"{self.parent.call} && " if self.parent and needs_parent else ""
        return first + self._experiment([spelling]).calls[0]

    def try_all(self, spellings: Iterable[Spelling], expected: Ending = "built") -> None:
        """Spellings that are `expected` to fail are tried alone, since a group would fail too."""
        new = [spelling for spelling in dict.fromkeys(spellings) if spelling not in self.results]
        accepted: set[Spelling] = set()
        if expected == "refused":
            new = self._accepted_alone(new, accepted)
        free = [spelling for spelling in new if not spelling.name and expected != "broken_app"]
        groups = [[spelling] for spelling in new if spelling not in free]
        # A last column that is made shows that the generator read on after those that it dropped.
        groups += (group + [self.base] * (expected == "dropped") for group in _groups(free))
        while groups := [group for group in groups if group]:
            outcomes = self._experiments.run_all([self._experiment(group) for group in groups])
            groups = [
                part
                for group, outcome in zip(groups, outcomes, strict=True)
                for part in self._settle(group, outcome, accepted)
            ]

    def write_the_same(self, controls: dict[Spelling, Spelling]) -> list[Spelling]:
        """Those spellings with which the generator writes the same files as with their control."""
        same = []
        for group in _groups(list(controls)):

            def with_only(
                part: Sequence[Spelling], group: Sequence[Spelling] = group
            ) -> Experiment:
                columns = [one if one in part else controls[one] for one in group]
                return replace(self._experiment(columns), is_built=False)

            [control], parts = self._experiments.run_all([with_only([])]), [group]
            while parts and control.written:
                outcomes = self._experiments.run_all([with_only(part) for part in parts])
                alike = [outcome.written == control.written for outcome in outcomes]
                same += [s for part, yes in zip(parts, alike, strict=True) if yes for s in part]
                unlike = (part for part, yes in zip(parts, alike, strict=True) if not yes)
                parts = [half for part in unlike if len(part) > 1 for half in halves(part)]
        return same

    def _settle(
        self, group: list[Spelling], outcome: Outcome, accepted: set[Spelling]
    ) -> list[list[Spelling]]:
        """Record what an outcome decides, and return the groups that are still to be tried."""
        shapes = [shape_of(name, outcome, self.parent) for name in self._names(group)]
        if len(group) == 1:
            ending = "dropped" if outcome.ending == "built" and not shapes[0] else outcome.ending
            self.results[group[0]] = ColumnResult(ending, shapes[0], outcome.output)
            return []
        if not any(shapes):
            if suspects := self._named_in(outcome.output, group):
                return [*([one] for one in suspects), [s for s in group if s not in suspects]]
            if outcome.ending == "refused" and not accepted.issuperset(group):
                return [self._accepted_alone(group, accepted)]
            return halves(group)
        # A table has one primary key, so the column that got it may have taken it from another.
        has_key = any(shape and shape.is_key for shape in shapes)
        for spelling, shape in zip(group, shapes, strict=True):
            if shape and shape.is_key == has_key:
                self.results[spelling] = ColumnResult("built", shape)
            elif not shape and shapes[-1]:
                self.results[spelling] = ColumnResult("dropped")
        return [[spelling for spelling in group if spelling not in self.results]]

    def _accepted_alone(self, group: list[Spelling], accepted: set[Spelling]) -> list[Spelling]:
        """A refusal needs no build, so each spelling of a refused group gets a call of its own."""
        alone = [replace(self._experiment([spelling]), is_built=False) for spelling in group]
        for spelling, outcome in zip(group, self._experiments.run_all(alone), strict=True):
            if outcome.ending in ("written", "built", "broken_app"):
                accepted.add(spelling)
            else:
                self.results[spelling] = ColumnResult(outcome.ending, None, outcome.output)
        return [spelling for spelling in group if spelling in accepted]

    def _named_in(self, error: str, group: Sequence[Spelling]) -> list[Spelling]:
        """The few spellings that an error seems to be about. It only decides what to try next."""
        words = set(re.findall(r"[^\W_]+", error.lower()))
        by_name = [s for s, name in zip(group, self._names(group), strict=True) if name in words]
        by_type = [s for s in group if re.search(rf"\W{re.escape(s.type)}['\"`]", error)]
        return next((found for found in (by_name, by_type) if 0 < len(found) <= 2), [])

    def _names(self, group: Sequence[Spelling]) -> list[str]:
        return [s.name or name for s, name in zip(group, COLUMN_NAMES, strict=False)]

    def _needs_parent(self, group: Sequence[Spelling]) -> bool:
        return any(spelling.has_parent or spelling.name.startswith(PARENT) for spelling in group)

    def _experiment(self, group: Sequence[Spelling]) -> Experiment:
        columns = dict(zip(map(self.form.column_name, self._names(group)), group, strict=True))
        if not (self.parent and self._needs_parent(group)):
            return Experiment((self.form.call(self.form.table, columns),))
        values = {
            name: {"parent": self.parent.given, "table": self.parent.built} for name in columns
        }
        return Experiment(
            (self.form.call(self.form.table, columns, (), values),), self.parent.outcome
        )


def shape_of(name: str, outcome: Outcome, parent: Parent | None = None) -> ColumnShape | None:
    """The column that a call made of this name, in whichever new table has it."""
    name = name.lower()
    for table_name, table in outcome.tables.items():
        found = [column for column in table.columns if name in column.name.lower()]
        if found and not (parent and table_name == parent.built):
            column = min(found, key=lambda c: len(c.name))
            given = column.name.lower().replace(name, "$name")
            return replace(ColumnShape.of(column, table), name=given, beside=len(found) - 1)
    return None


def _groups(spellings: list[Spelling]) -> list[list[Spelling]]:
    size = len(COLUMN_NAMES) - 1
    return [spellings[start : start + size] for start in range(0, len(spellings), size)]


def halves(group: list[T]) -> list[list[T]]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]
