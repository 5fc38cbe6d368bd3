"""Tries a generator's flags, and the styles of name that it takes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from decorbench.errors import error_line
from decorbench.exploring.columns import COLUMN_NAMES, ColumnShape, halves, shape_of
from decorbench.exploring.experiments import Experiments, Outcome
from decorbench.exploring.grammar import COLUMN_STYLES, TABLE_STYLES, TableOption
from decorbench.exploring.habits import HABITS
from decorbench.exploring.mentions import Flag
from decorbench.exploring.spelling import CallForm, Spelling
from decorbench.schema.shape import Table

Words = tuple[str, ...]


def opposite(flag: str) -> str:
    return flag.replace("--no-", "--") if "--no-" in flag else f"--no-{flag[2:]}"


@dataclass
class FlagSearch:
    """In a flag's words, $name stands for the column's name, whatever the flag makes of it."""

    experiments: Experiments
    form: CallForm
    type: Spelling
    #: The flags that did nothing for another generator, which are not tried again.
    in_vain: set[Words] = field(default_factory=set)
    #: Each flag that was tried alone.
    outcomes: dict[Words, Outcome] = field(default_factory=dict)
    _all: list[Words] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.column = self.form.column_name(COLUMN_NAMES[0])
        self.control = self.experiments.run(self.call())
        # These need nothing else, so they are tried while another generator is being explored.
        self.table_names(())
        self.column_names = self._column_names()

    def call(self, flags: Words = ()) -> str:
        words = [word.replace("$name", self.column) for word in flags]
        return self.form.call(self.form.table, {self.column: self.type}, words)

    def try_all(self, flags: Mapping[str, Flag], types: tuple[str, ...]) -> None:
        """`types` are values for a flag that asks for a type."""
        # Most flags change nothing, since one of each pair is the default, so they go together.
        on: list[Words] = []
        off: list[Words] = []
        valued: list[Words] = []
        groups = [on, off, valued, [words for words in HABITS.flags if words[0] not in flags]]
        for name, flag in flags.items():
            words = (name, "$name") if flag.takes_value else (name,)
            if flag.takes_value and (values := flag.choices or types * ("type" in name)):
                groups += ([(name, value)] for value in values)
            elif opposite(name) in flags and "--no-" not in name:
                on.append(words)
            elif flag.is_about_tables or not (flag.takes_value or opposite(name) in flags):
                groups.append([words])
            else:
                (valued if flag.takes_value else off).append(words)
        used = (*self.form.words, self.form.column_flag)
        groups = [[w for w in g if w[0] not in used and w not in self.in_vain] for g in groups]
        self._all = [words for group in groups for words in group]
        while groups := [group for group in groups if group]:
            outcomes = self.experiments.run_each(self.call(sum(group, ())) for group in groups)
            split: list[list[Words]] = []
            for group, outcome in zip(groups, outcomes, strict=True):
                if len(group) == 1:
                    self.outcomes[group[0]] = outcome
                elif outcome.ending == "refused":
                    # Many parsers name all the flags that they do not know.
                    named = re.findall(r"\w[\w-]*", error_line(outcome.output).replace("--no-", ""))
                    is_echo = self.form.table in named
                    unnamed = (w for w in group if re.sub("^--(no-)?", "", w[0]) not in named)
                    split += ([words] for words in (group if is_echo else unnamed))
                elif outcome.tables != self.control.tables:
                    split += halves(group)
            groups = split

    @property
    def tried(self) -> int:
        return len(self._all)

    def idle(self) -> set[Words]:
        """The flags that were taken, and changed no table or left none."""
        useful = {words for words, outcome in self.built() if outcome.tables != self.control.tables}
        refused = {words for words, outcome in self.outcomes.items() if outcome.ending == "refused"}
        return set(self._all) - useful - refused

    def shape(self, outcome: Outcome) -> ColumnShape | None:
        return shape_of(self.column, outcome)

    def table(self, outcome: Outcome) -> tuple[str, Table]:
        """The name of the table that has the column, and what else that table has."""
        for name, table in outcome.tables.items():
            own = tuple(c for c in table.columns if self.column.lower() not in c.name.lower())
            if len(own) < len(table.columns):
                names = {column.name for column in own}
                return name, Table(own, tuple(c for c in table.primary_key if c in names))
        return "", Table(())

    def built(self) -> Iterator[tuple[Words, Outcome]]:
        return ((words, one) for words, one in self.outcomes.items() if self.shape(one))

    def naming(self) -> list[Words]:
        """The flags with which the table got the very name that the call gave."""
        before = self.table(self.control)[0]
        given = {self.form.table, self.form.table.lower()} - {before}
        named = ((words, self.table(outcome)[0]) for words, outcome in self.built())
        found = [w for w, name in named if name in ({self.column} if "$name" in w else given)]
        return sorted(found, key=lambda words: "$name" not in words)

    def options(self) -> list[TableOption]:
        """No flags, each flag that changes the generator's own columns, and several of those."""
        found: dict[Table, Words] = {self.table(self.control)[1]: ()}
        for words, outcome in self.built():
            if "$name" not in words:
                found.setdefault(self.table(outcome)[1], words)
        single = [words for words in found.values() if words][:4]
        several = [
            sum(some, ())
            for count in (2, 3)
            for some in combinations(single, count)
            if len({words[0] for words in some}) == count
        ]
        outcomes = self.experiments.run_each(map(self.call, several))
        for words, outcome in zip(several, outcomes, strict=True):
            if self.shape(outcome):
                found.setdefault(self.table(outcome)[1], words)
        return [TableOption(words, own) for own, words in found.items()]

    def form_for_several(self, flags: Words, form: CallForm) -> CallForm:
        """Finds how a flag takes two columns: repeated, or with a comma between their names."""
        names = [self.form.column_name(name) for name in COLUMN_NAMES[:2]]
        columns = dict.fromkeys(names, self.type + Spelling(flags=flags))
        for each in (form, replace(form, list_flags=(*form.list_flags, flags[0]))):
            outcome = self.experiments.run(each.call(form.table, columns))
            if all(shape_of(name, outcome) == self.shape(self.outcomes[flags]) for name in names):
                return each
        return form

    def table_names(self, flags: Words) -> dict[str, str]:
        calls = [self.form.call(name, {self.column: self.type}, flags) for name in TABLE_STYLES]
        names = (self.table(outcome)[0] for outcome in self.experiments.run_each(calls))
        return {given: built for given, built in zip(TABLE_STYLES, names, strict=True) if built}

    def _column_names(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for names in (COLUMN_STYLES, *([name] for name in COLUMN_STYLES)):
            if not found.keys() >= set(names):
                call = self.form.call(self.form.table, dict.fromkeys(names, self.type))
                built = self.experiments.run(call).tables.values()
                for column in (column.name for table in built for column in table.columns):
                    found |= {name: column for name in names if name[:4].lower() in column.lower()}
        return found
