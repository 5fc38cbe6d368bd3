"""Decides why the generators alone did not give a fact, from calls that really ran."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from decorbench.databases.registry import Dialect
from decorbench.exploring.findings import Exploration, TaskCalls
from decorbench.plan.task import Task
from decorbench.schema.comparison import Fact, facts_held
from decorbench.scoring.detail import MissingObject
from decorbench.scoring.generator_calls import KeptCalls, with_parents
from decorbench.scoring.report import Basis, TrialReport

#: Trials are numbered up from 0, and the explorer's tries down from its best.
_EXPLORERS_BEST = -1


@dataclass(frozen=True)
class Calls:
    """Some calls, and what they gave of one table."""

    #: Each command, with its place among all those that ran with it.
    commands: tuple[tuple[int, str], ...]
    #: The same for the calls of one trial, or of one try of the explorer.
    source: int = 0
    facts: frozenset[str] = frozenset()
    #: The labels of its differences from the task. Some, such as an unwanted default, are no fact.
    faults: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Decision:
    basis: Basis
    calls: Calls | None = None
    #: The features of the facts that those calls lack, and that the best calls give.
    price: tuple[str, ...] = ()
    #: How many spellings were tried in vain.
    tried: int = 0
    #: The name that a call made of the wanted one.
    became: str = ""


class Causes:
    def __init__(
        self,
        task: Task,
        engine: Dialect,
        trials: Sequence[TrialReport],
        reference: TrialReport | None,
        exploration: Exploration | None,
    ) -> None:
        self._asked, self._reference = set(task.facts(engine)), reference
        self._explored = (
            exploration.tasks.get(task.name, TaskCalls()) if exploration else TaskCalls()
        )
        self._exploration = exploration
        # Where nothing was explored, the reference's inputs show that the generators read some.
        has_inputs = bool(reference and reference.manual and reference.manual.input_lines)
        reads_inputs = exploration.reads_inputs if exploration else has_inputs
        self._exploring_applies = task.can_be_explored and not reads_inputs
        every = [*filter(None, [reference]), *trials]
        self._calls = defaultdict[str, list[Calls]](list)
        for table, calls in (*_of_explorer(task, self._explored), *_of_trials(every)):
            self._calls[table].append(calls)
        self._missed = dict(self._missed_by_exploring())
        self._recorded = {f: d for trial in reversed(every) for f, d in _recorded_faults(trial)}

    def of(self, found: MissingObject) -> Decision:
        fact, best = found.fact, self._best(found.table)
        if best and self._gives(best, fact):
            return Decision("best calls", best)
        if fact in self._recorded:
            return self._recorded[fact]
        others = [calls for calls in self._calls[fact.table] if self._gives(calls, fact)]
        # What the explorer's plain call does not add, the generator does not force on anyone.
        if fact not in self._asked and others and others[0].source == _EXPLORERS_BEST:
            return Decision("best calls", others[0])
        if best and (other := max(others, key=lambda calls: len(calls.facts), default=None)):
            price = (label.split()[0] for label in sorted(best.facts - other.facts))
            return Decision("at a price", other, tuple(price))
        return self._by_exploring(found) if self._exploring_applies else self._by_reference(fact)

    def _by_reference(self, fact: Fact) -> Decision:
        if (reference := self._reference) is None:
            return Decision("no reference")
        if reference.broken and fact.table not in reference.got:
            return Decision("broke the app", Calls(((0, reference.broken[0].typed),)))
        return Decision(
            "reference lacks it" if _ran_without_error(reference) else "reference failed"
        )

    def _by_exploring(self, found: MissingObject) -> Decision:
        fact = found.fact
        if self._exploration is None:
            return Decision("not explored")
        if fact.feature in self._missed:
            return Decision("done elsewhere", self._missed[fact.feature])
        # Some spelling gives a check, and the search cannot know how to word this one in it.
        may_give = fact.feature == "check" and "check" in (
            f.feature for f in self._exploration.found
        )
        is_settled = self._exploration.complete and fact.table not in self._explored.unsettled
        if is_settled and not may_give:
            best = self._best(fact.table)
            is_renamed = fact.feature == "table_name" and best and fact.label in best.faults
            nearest = best if found.is_absent and is_renamed else None
            return Decision("no call found", nearest, tried=self._exploration.tried)
        return Decision("cut short")

    def of_check(self, id: str) -> Decision:
        """Only the final app is checked, so only a reference with no work by hand can tell."""
        reference = self._reference
        manual = reference.manual if reference else None
        if reference is None or manual is None or manual.corrections or manual.lines:
            return Decision("no reference")
        if not _ran_without_error(reference):
            return Decision("reference failed")
        if not any(check.id == id and check.verdict == "pass" for check in reference.checks):
            return Decision("reference lacks it")
        return Decision("best calls", Calls(tuple(enumerate(reference.generator_commands))))

    def calls_that_give_all(self) -> list[Calls]:
        """The best calls, if those of one trial give every fact of the task."""
        best = {fact.table: self._best(fact.table) for fact in self._asked}
        found = [c for fact in self._asked if (c := best[fact.table]) and self._gives(c, fact)]
        is_whole = len(found) == len(self._asked) and len({calls.source for calls in found}) == 1
        return found if is_whole else []

    def _missed_by_exploring(self) -> Iterator[tuple[str, Calls]]:
        """Each feature that exploring found no spelling for, with a trial's calls that gave it."""
        found = {one.feature for one in self._exploration.found} if self._exploration else set()
        for every in self._calls.values():
            explored = [calls.facts for calls in every if calls.source <= _EXPLORERS_BEST]
            for calls in every if explored else ():
                features = {label.split()[0] for label in calls.facts.difference(*explored)}
                yield from ((feature, calls) for feature in sorted(features - found))

    def _best(self, table: str) -> Calls | None:
        """The calls that gave a table the most facts. Names decide a tie, and then the order."""

        def worth(calls: Calls) -> tuple[int, int]:
            return len(calls.facts), sum(fact.startswith("column_name") for fact in calls.facts)

        return max(self._calls[table], key=worth, default=None)

    def _gives(self, calls: Calls, fact: Fact) -> bool:
        return fact.label in calls.facts if fact in self._asked else fact.label not in calls.faults


def _ran_without_error(reference: TrialReport) -> bool:
    calls = reference.generator_calls
    if reference.gaps is None or calls is None or calls.failed or reference.script_failed:
        return False
    # A generator that sees no change in its inputs exits 0, and writes nothing.
    return reference.passed_what_ran or calls.ok + calls.empty > 0


def _of_explorer(task: Task, explored: TaskCalls | None) -> Iterator[tuple[str, Calls]]:
    for source, tried in enumerate(explored.tried if explored else (), 1):
        places = {table: [place] for place, table in enumerate(tried.calls)}
        calls = KeptCalls(tuple(tried.calls.values()), places, ())
        comparison = calls.compare(task.wanted, tried.built)
        names = {pair.wanted: pair.built for pair in comparison.tables}
        facts, faults = defaultdict(set), defaultdict(set)
        for found in comparison.differences:
            faults[found.table].add(Fact.of(found.feature, found.table, found.columns).label)
        for fact in facts_held(task.facts(tried.built.dialect), comparison):
            facts[fact.table].add(fact.label)
        for table in (table for table in places if table in names):
            needed = sorted(
                {p for t in with_parents(table, tried.built, names) for p in calls.own(t)}
            )
            commands = tuple((place, calls.commands[place]) for place in needed)
            yield table, Calls(commands, -source, frozenset(facts[table]), frozenset(faults[table]))


def _of_trials(trials: Sequence[TrialReport]) -> Iterator[tuple[str, Calls]]:
    """Calls that broke the app are in no trial's `got`. Those that lost rows are left out here."""
    seen = set()
    for source, trial in enumerate(trials):
        faults = defaultdict(set)
        for found in trial.shortfalls:
            faults[found.table].add(found.fact.label)
        for table, got in trial.got.items() if trial.generator_commands and not trial.lost else ():
            if (gave := (table, frozenset(got.facts), frozenset(faults[table]))) not in seen:
                seen.add(gave)
                commands = tuple((place, trial.generator_commands[place]) for place in got.commands)
                yield table, Calls(commands, source, *gave[1:])


def _recorded_faults(trial: TrialReport) -> Iterator[tuple[Fact, Decision]]:
    """The facts that a call of this trial is seen to have cost."""

    def decision(basis: Basis, command: str, became: str = "") -> Decision:
        return Decision(basis, Calls(((0, command),)), became=became)

    typed: Mapping[int | None, str] = {broken.call: broken.typed for broken in trial.broken}
    for found in trial.shortfalls:
        fact, got = found.fact, trial.got.get(found.table)
        if found.why == "changed" and got:
            yield fact, decision("changed a name", got.call, found.built)
        elif found.why == "broken" and found.call in typed:
            yield fact, decision("broke the app", typed[found.call])
    for lost in trial.lost:
        if lost.column:
            yield Fact("column_name", lost.table, (lost.column,)), decision("lost rows", lost.typed)
