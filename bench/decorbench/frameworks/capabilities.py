"""Sets frameworks against capabilities: what the generators alone gave a script, and a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from decorbench.plan.task import Task
from decorbench.schema.comparison import Fact
from decorbench.scoring.detail import MissingObject
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report, TrialReport


def _is_chosen_not_null(fact: Fact, task: Task) -> bool:
    """Nullable columns and keys are left out, since a generator gets those right by default."""
    table = task.wanted.tables[fact.table]
    return fact.feature == "nullability" and any(
        (column.name,) == fact.columns
        and not column.nullable
        and column.name not in table.primary_key
        for column in table.columns
    )


#: What an author would ask of a first migration, and the facts that show it.
_OF_SCHEMAS: dict[str, Callable[[Fact, Task], bool]] = {
    "Keeps a table's name": lambda fact, _: fact.feature == "table_name",
    "Keeps a column's name": lambda fact, _: fact.feature == "column_name",
    "Adds no column unasked": lambda fact, _: fact.feature == "extra_column",
    "Types": lambda fact, _: fact.feature == "type",
    "NOT NULL": _is_chosen_not_null,
    "Lengths": lambda fact, _: fact.feature == "length",
    "Defaults": lambda fact, _: fact.feature == "default",
    "Primary keys": lambda fact, _: fact.feature == "primary_key",
    "Foreign keys": lambda fact, _: fact.feature == "foreign_key",
    "Indexes": lambda fact, _: fact.feature in ("index", "unique"),
    "Enums": lambda fact, _: fact.feature == "enum",
    "ON DELETE and ON UPDATE": lambda fact, _: fact.feature == "action",
    "Checks": lambda fact, _: fact.feature == "check",
}
#: A change task is named for the first of these features that it has facts of.
_OF_CHANGES = {
    "unique": "A new unique constraint",
    "foreign_key": "A new foreign key",
    "column_name": "A new column",
    "extra_column": "A dropped column",
    "index": "A new index",
}


@dataclass(frozen=True)
class Framework:
    #: The folder of its run, relative to the table's.
    folder: str
    report: Report
    tasks: tuple[Task, ...]

    @property
    def reference_trials(self) -> tuple[TrialReport, ...]:
        is_reference = self.report.agent.agent == "reference"
        return self.report.trials if is_reference else self.report.scripted_reference

    @property
    def agent_trials(self) -> tuple[TrialReport, ...]:
        return () if self.report.agent.agent == "reference" else self.report.trials


@dataclass(frozen=True)
class FrameworkTable:
    frameworks: tuple[Framework, ...]
    matrix: Matrix
    #: A sentence for each run that is missing or damaged.
    unread: tuple[str, ...] = ()


@dataclass(frozen=True)
class Capability:
    title: str
    #: The facts that show it, by task.
    facts: dict[str, list[Fact]]
    is_change: bool = False


@dataclass(frozen=True)
class TaskEvidence:
    """One capability in one task, as the trial with the median result shows it."""

    trial: TrialReport
    trials: int
    given: list[Fact]
    not_given: list[Fact]

    def calls(self, facts: Sequence[Fact]) -> list[str]:
        """The calls that made the tables of these facts."""
        made = (self.trial.got.get(fact.table) for fact in facts)
        return list(dict.fromkeys(got.call for got in made if got and got.call))

    def shortfall(self, fact: Fact) -> MissingObject | None:
        found = (s for s in self.trial.shortfalls if (s.feature, s.table, s.columns) == fact)
        return next(found, None)


@dataclass(frozen=True)
class Score:
    """What one agent got of one capability from one framework's generators."""

    evidence: tuple[TaskEvidence, ...]
    #: The tasks that it had, in which what the generators alone gave is not known.
    unknown: tuple[str, ...]

    @property
    def given(self) -> int:
        return sum(len(each.given) for each in self.evidence)

    @property
    def of(self) -> int:
        return self.given + sum(len(each.not_given) for each in self.evidence)

    @property
    def loses_rows(self) -> bool:
        return any(each.trial.lost for each in self.evidence)


def capabilities(frameworks: Sequence[Framework]) -> Iterator[Capability]:
    """Each is one row of the table. A change task is one capability, with all of its facts."""
    tasks = {
        task.name: (task, task.facts(framework.report.engine))
        for framework in frameworks
        for task in framework.tasks
    }
    for title, shows_it in _OF_SCHEMAS.items():
        schemas = ((task, facts) for task, facts in tasks.values() if not task.start.schema)
        by_task = {task.name: [f for f in facts if shows_it(f, task)] for task, facts in schemas}
        if shown := {name: facts for name, facts in by_task.items() if facts}:
            yield Capability(title, shown)
    for task, facts in tasks.values():
        if task.start.schema and facts:
            yield Capability(_change_title(task, facts), {task.name: facts}, is_change=True)


def score(capability: Capability, trials: Sequence[TrialReport]) -> Score:
    evidence, unknown = [], []
    for task, facts in capability.facts.items():
        own = [trial for trial in trials if trial.task == task]
        shown = [_evidence(trial, facts, len(own)) for trial in own if trial.from_generators]
        if shown:
            # With an even number, the lower of the middle two is taken, so that it is a real trial.
            shown.sort(key=lambda each: (len(each.given), not each.trial.lost))
            evidence.append(shown[(len(shown) - 1) // 2])
        elif own:
            unknown.append(task)
    return Score(tuple(evidence), tuple(unknown))


def _evidence(trial: TrialReport, facts: Sequence[Fact], trials: int) -> TaskEvidence:
    got = {(table, label) for table, own in trial.got.items() for label in own.facts}
    given = [fact for fact in facts if (fact.table, fact.label) in got]
    return TaskEvidence(trial, trials, given, [fact for fact in facts if fact not in given])


def _change_title(task: Task, facts: Sequence[Fact]) -> str:
    if task.renames:
        return "A rename that keeps its rows"
    features = {fact.feature for fact in facts}
    return next((title for f, title in _OF_CHANGES.items() if f in features), "A changed column")
