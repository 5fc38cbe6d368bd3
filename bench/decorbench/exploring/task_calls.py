"""Composes a call for each table of a task, and runs the calls to see what they really give."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from decorbench.databases.registry import Dialect
from decorbench.exploring.choosing import Choice, Chooser, WantedColumn, rule_values, size_values
from decorbench.exploring.columns import ColumnSearch, ColumnShape, halves
from decorbench.exploring.experiments import (
    Experiment,
    Experiments,
    Outcome,
    Runner,
    SearchEndedError,
)
from decorbench.exploring.findings import TaskCalls, TriedCalls
from decorbench.exploring.grammar import Grammar, TableOption
from decorbench.exploring.names import (
    column_name_to_give,
    likely_table_name,
    reference_name,
    table_name_to_give,
)
from decorbench.exploring.spelling import Spelling
from decorbench.schema.comparison import ASK_OF, Feature, compare, facts_asked, facts_held
from decorbench.schema.shape import Column, Schema, Table, parents_first

#: For each of these, calls are also tried that give up other facts to get it.
_GOALS = [feature for feature in ASK_OF if feature not in ("table_name", "extra_column")]
#: What a table's call does without, one after another, until the call works.
_FALLBACKS: tuple[tuple[str, ...], ...] = (
    (),
    ("refers",),
    ("refers", "is_key"),
    ("refers", "is_key", "is_unique", "is_indexed", "has_default", "is_checked"),
)


def find_task_calls(
    wanted: Schema,
    asks: Collection[str],
    grammars: Sequence[Grammar],
    runner: Runner,
    engine: Dialect,
) -> TaskCalls:
    tried: list[TriedCalls] = []
    unsettled: set[str] = set()
    for place, grammar in enumerate(grammars):
        if all(grammar.abilities != earlier.abilities for earlier in grammars[:place]):
            experiments = Experiments(runner, 200 + 40 * len(wanted.tables))
            composer = _Composer(grammar, wanted, asks, experiments, engine)
            try:
                composer.run(tried)
            except SearchEndedError:
                composer.unsettled.update(wanted.tables)
            unsettled |= composer.unsettled
    facts = facts_asked(wanted, asks, engine)
    tried.sort(key=lambda one: -len(facts_held(facts, compare(wanted, one.built))))
    return TaskCalls(tuple(tried), tuple(sorted(unsettled)))


@dataclass(frozen=True)
class _Progress:
    """The tables that have been made so far."""

    calls: Mapping[str, str]
    outcome: Outcome | None = None


class _Composer:
    def __init__(
        self,
        grammar: Grammar,
        wanted: Schema,
        asks: Collection[str],
        experiments: Experiments,
        engine: Dialect,
    ) -> None:
        self._grammar, self._wanted, self._experiments = grammar, wanted, experiments
        self._asks, self._engine = asks, engine
        self._order = {name: n for n, (name, _) in enumerate(parents_first(wanted.tables))}
        self._columns = ColumnSearch(experiments, grammar.form, Spelling())
        self._columns.remember(grammar.types)
        self._columns.remember((m.type + m.spelling, m.shape) for m in grammar.modifiers)
        self._chooser = Chooser(grammar, self._columns, asks, (wanted.dialect, engine))
        self._choices: dict[tuple[WantedColumn, Feature | None], Choice | None] = {}
        self.unsettled: set[str] = set()

    def run(self, tried: list[TriedCalls]) -> None:
        shapes = [shape for _, shape in self._grammar.types]
        shapes += (modifier.shape for modifier in self._grammar.modifiers)
        has_keys = any(table.foreign_keys for table in self._wanted.tables.values())
        if has_keys and any(shape.refers for shape in shapes):
            self._columns.make_parent(self._grammar.parent_columns)
        best = self._plan(None)
        tried.append(self._tried(list(self._order), None))
        for goal in (goal for goal in _GOALS if ASK_OF[goal] in self._asks):
            plan = self._plan(goal)
            if changed := [name for name in plan if plan[name] != best[name]]:
                needed = set(changed)
                for name in reversed(self._order):
                    keys = self._wanted.tables[name].foreign_keys if name in needed else ()
                    needed.update(key.table for key in keys)
                tried.append(self._tried([name for name in self._order if name in needed], goal))

    def _plan(self, goal: Feature | None) -> dict[str, str]:
        return self._calls(list(self._order), goal, ())

    def _tried(self, tables: list[str], goal: Feature | None) -> TriedCalls:
        done = self._grown(_Progress({}), tables, goal)
        outcome = done.outcome or Outcome("refused")
        built = Schema(self._engine, dict(outcome.tables), dict(outcome.row_findings))
        return TriedCalls(dict(done.calls), built)

    def _grown(self, done: _Progress, tables: list[str], goal: Feature | None) -> _Progress:
        """Add these tables. If that fails, add each half, and a single table in a plainer way."""
        earlier: list[dict[str, str]] = []
        for without in _FALLBACKS if len(tables) == 1 else _FALLBACKS[:1]:
            if (calls := self._calls(tables, goal, without)) not in earlier:
                earlier.append(calls)
                task = self._wanted, self._asks
                experiment = Experiment(tuple(calls.values()), done.outcome, task=task)
                [outcome] = self._experiments.run_all([experiment])
                if outcome.ending == "built":
                    return _Progress({**done.calls, **calls}, outcome)
                # Without its foreign keys a table loses nothing else, but otherwise it may.
                is_for_best = len(tables) == 1 and goal is None
                if is_for_best and calls == self._calls(tables, goal, ("refers",)):
                    self.unsettled.update(tables)
        for half in halves(tables) if len(tables) > 1 else ():
            done = self._grown(done, half, goal)
        return done

    def _calls(
        self, tables: list[str], goal: Feature | None, without: Sequence[str]
    ) -> dict[str, str]:
        if goal == "column_name":  # a reference may get its name from the table that it points at
            goal, without = None, (*without, "refers")
        wanted = {name: self._wanted_columns(name, without) for name in tables}
        every = {column for columns in wanted.values() for column in columns.values()}
        new = [column for column in every if (column, goal) not in self._choices]
        if not self._chooser.try_out(sorted(new, key=repr), [goal]):
            self.unsettled.update(tables)
        self._choices |= {(column, goal): self._chooser.choose(column, goal) for column in new}
        return {
            name: self._call(name, {c: self._choices[w, goal] for c, w in columns.items()})
            for name, columns in wanted.items()
        }

    def _parent_of(self, table: str, column: str) -> str | None:
        """The table that a column points at, if that is made first and is pointed at by its key."""
        for key in self._wanted.tables[table].foreign_keys:
            is_earlier = self._order.get(key.table, len(self._order)) < self._order[table]
            is_by_key = is_earlier and key.references == self._wanted.tables[key.table].primary_key
            if is_by_key and key.columns == (column,) and self._columns.parent:
                return key.table
        return None

    def _wanted_columns(self, name: str, without: Sequence[str]) -> dict[str, WantedColumn]:
        columns = self._wanted.tables[name].columns
        return {column.name: self._wanted_column(name, column, without) for column in columns}

    def _wanted_column(self, name: str, column: Column, without: Sequence[str]) -> WantedColumn:
        table, parent = self._wanted.tables[name], self._parent_of(name, column.name)
        shape = replace(ColumnShape.of(column, table), refers=parent is not None)
        stem = reference_name(parent) if parent else None
        ending = column.name.removeprefix(stem) if stem and column.name.startswith(stem) else None
        shape = replace(shape, **dict.fromkeys(without, False))  # type: ignore[arg-type]
        return WantedColumn(shape, ending, column.name.endswith("_id"))

    def _call(self, name: str, choices: Mapping[str, Choice | None]) -> str:
        table, grammar = self._wanted.tables[name], self._grammar
        has_key = any(choice and choice.shape.is_key for choice in choices.values())
        option = max(grammar.options, key=lambda each: self._worth(each, table, choices, has_key))
        own = {
            c.name for c in option.own.columns if not (has_key and c.name in option.own.primary_key)
        }
        columns: dict[str, Spelling] = {}
        values: dict[str, dict[str, str]] = {}
        for column in table.columns:
            if (choice := choices[column.name]) and column.name not in own:
                stem = column.name.removesuffix(choice.shape.name.removeprefix("$name"))
                given = column_name_to_give(grammar, stem or column.name)
                filling = size_values(column.type, self._wanted.dialect)
                filling |= rule_values(column, table, self._wanted.dialect)
                if choice.shape.refers and (parent := self._parent_of(name, column.name)):
                    filling |= {
                        "parent": table_name_to_give(grammar, parent),
                        "table": likely_table_name(grammar, parent),
                    }
                    if choice.spelling.name:
                        given = reference_name(parent) + choice.spelling.name.partition("_id")[1]
                columns[given], values[given] = choice.spelling, filling
        flags = [*option.flags, *(word.replace("$name", name) for word in grammar.naming_flags)]
        return grammar.form.call(table_name_to_give(grammar, name), columns, flags, values)

    def _worth(
        self, option: TableOption, table: Table, choices: Mapping[str, Choice | None], has_key: bool
    ) -> int:
        """The facts that the generator's own columns give, less those of the same in the call."""
        own = [c for c in option.own.columns if not (has_key and c.name in option.own.primary_key)]
        names = {column.name for column in own}
        given = sum(
            len(c.right - {"length", "default"}) for n, c in choices.items() if c and n in names
        )
        wanted = Table(tuple(c for c in table.columns if c.name in names), table.primary_key)
        key = () if has_key else option.own.primary_key
        schemas = (
            Schema(self._wanted.dialect, {"t": wanted}),
            Schema(self._engine, {"t": Table(tuple(own), key)}),
        )
        return (
            len(facts_held(facts_asked(schemas[0], self._asks, self._engine), compare(*schemas)))
            - given
        )
