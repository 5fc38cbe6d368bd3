"""The calls that made the app of the generators alone, as bash that a reader can run."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from decorbench.ledger.events import CallStarted
from decorbench.ledger.summaries import Call
from decorbench.replay.generator_steps import GeneratorStep, generator_steps, without_late_inputs
from decorbench.replay.steps import writing_command
from decorbench.sandbox.spec import APP
from decorbench.schema.comparison import Comparison, compare
from decorbench.schema.pairing import is_name_of, pair_tables, singulars
from decorbench.schema.shape import Schema
from decorbench.scoring.trial import StoredTrial

#: An interpreter's own path and the program's folder, as in `node /decor/app/node_modules/.bin/`.
_INSTALLED_PROGRAM = re.compile(
    r"^(?:\S+ )?/\S+/(?:node_modules/\.bin|venv/bin|prefix/bin)/(?!python)"
)


@dataclass(frozen=True)
class KeptCalls:
    #: Bash for each input that was written and each call that was kept, in their order.
    commands: tuple[str, ...]
    #: The place of each command that names a wanted table.
    by_table: Mapping[str, Sequence[int]]
    #: The call of each command that is one.
    calls: Sequence[Call | None]
    #: False if a call got something that its command does not show, such as an answer.
    shows_all: bool = True
    #: False if some command names no wanted table, so that any table may need it.
    are_apart: bool = True

    def own(self, table: str) -> Sequence[int]:
        every = range(len(self.commands))
        return self.by_table.get(table, every) if self.are_apart else every

    def compare(self, wanted: Schema, built: Schema, had: Schema | None = None) -> Comparison:
        """A column that no call named, such as `id`, is never paired with one of another name."""
        if not self.shows_all:
            return compare(wanted, built)
        own = set()
        for table, name in pair_tables(wanted.tables, built.tables).pairs.items():
            words = {word for place in self.own(table) for word in self._words[place]}
            words |= (
                {c.name for c in had.tables[name].columns} if had and name in had.tables else set()
            )
            others = (c.name for c in built.tables[name].columns if c.name not in words)
            own |= {(name, one) for one in others if not any(is_name_of(w, one) for w in words)}
        return compare(wanted, built, own)

    @cached_property
    def _words(self) -> list[set[str]]:
        return [set(re.findall(r"\w+", command)) for command in self.commands]


def kept_calls(trial: StoredTrial) -> KeptCalls:
    detail, inputs = trial.record.generators_only_detail, trial.record.rules.inputs
    every = generator_steps(trial.events, trial.attribution, inputs, trial.store, detail.settings)
    left_out = {error.call for error in (*detail.broken, *detail.failed)}
    steps = [s for s in without_late_inputs(every) if not (s.call and s.call.id in left_out)]
    last = max((place for place, step in enumerate(steps) if step.is_generator_call), default=-1)
    steps = [step for step in steps[: last + 1] if step.call or step.repeat or step.changes]
    # A tool such as a migrator changes nothing for a generator that takes columns.
    makers = [(n, s) for n, s in enumerate(steps) if s.is_generator_call or s.is_input]
    tables = tables_named_in((s.call.args if s.call else () for _, s in makers), trial.task.wanted)
    by_table: dict[str, list[int]] = {}
    for (place, _), table in zip(makers, tables, strict=True):
        if table:
            by_table.setdefault(table, []).append(place)
    return KeptCalls(
        tuple(_as_bash(step, trial) for step in steps),
        by_table,
        [step.call for step in steps],
        shows_all=all(step.repeat and not step.answers for step in steps if step.call),
        are_apart=all(tables),
    )


def tables_named_in(calls: Iterable[Sequence[str]], wanted: Schema) -> list[str | None]:
    """For each call's arguments, the first wanted table that one of them names."""
    by_name = {form: name for name in wanted.tables for form in singulars(name)}
    by_name |= {name: name for name in wanted.tables}
    forms = (
        (form for arg in args for form in (arg, *sorted(singulars(arg.rpartition("=")[2]))))
        for args in calls
    )
    return [next((by_name[form] for form in own if form in by_name), None) for own in forms]


def with_parents(table: str, built: Schema, names: Mapping[str, str]) -> set[str]:
    """The table, and all that its foreign keys lead to. `names` maps wanted names to built."""
    wanted = {own: name for name, own in names.items()}
    found, left = set(), [names[table]]
    while left:
        if (name := left.pop()) not in found and name in built.tables:
            found.add(name)
            left += (key.table for key in built.tables[name].foreign_keys)
    return {wanted.get(name, name) for name in found}


def typed_call(trial: StoredTrial, id: int) -> str:
    """One call as bash, with its program."""
    start = next(e for e in trial.events if isinstance(e, CallStarted) and e.call == id)
    return _shortened(start.repeat) if start.repeat else shlex.join(start.args)


def _shortened(repeat: str) -> str:
    command = repeat.removeprefix(f"cd {APP} && ").removesuffix(" </dev/null")
    return f"({command})" if command.startswith("cd ") else _INSTALLED_PROGRAM.sub("", command)


def _as_bash(step: GeneratorStep, trial: StoredTrial) -> str:
    if step.is_input:
        return writing_command(step.changes, trial.store).replace(f"{APP}/", "./")
    if step.repeat is None:
        assert step.call
        return f"# and a call that cannot be repeated: {json.dumps(shlex.join(step.call.args))}"
    answers = (f" # answer {json.dumps(keys)}" for keys in step.answers)
    return _shortened(step.repeat) + "".join(answers)
