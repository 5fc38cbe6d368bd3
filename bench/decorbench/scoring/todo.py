"""The to-do list: what the generators did not give in any trial, by cause and capability."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from decorbench.errors import error_line
from decorbench.schema.comparison import Feature
from decorbench.scoring.causes import CAUSES, Basis, CauseDecision, Causes
from decorbench.scoring.detail import BrokenCall, MissingObject, Why
from decorbench.scoring.losses import LossTodo, loss_todos
from decorbench.scoring.report import Cause, Report, TodoEntry, TrialReport
from decorbench.text import counted, often, some

#: What an author would call each feature, and what it is counted in.
_CAPABILITIES: dict[Feature, tuple[str, str]] = {
    "table_name": ("give a table the wanted name", "table"),
    "column_name": ("give a column the wanted name", "column"),
    "extra_column": ("leave out its default columns", "column"),
    "type": ("give the wanted type", "column"),
    "length": ("set a length or precision", "column"),
    "nullability": ("set NOT NULL", "column"),
    "default": ("set the wanted default", "column"),
    "primary_key": ("use a chosen primary key", "table"),
    "foreign_key": ("declare a foreign key", "key"),
    "unique": ("declare a unique constraint", "constraint"),
    "index": ("create an index", "index"),
}
#: In order of strength. An object is listed under the first reason that any trial shows.
_REASONS: dict[Why, str] = {
    "changed": "given one name, it wrote another",
    "not written": "asked for, and not written",
    "refused": "asked for, and refused",
    "unrequested": "added unasked",
    "broken": "its call breaks the app",
    "needs an edit": "its call fails without an edit by hand",
    "unclear": "unclear whether it was asked for",
    "not asked": "no call asked for it",
    "not declared": "not declared in its inputs",
    "left out": "no call or input named it so",
}
_SENTENCES: dict[Basis, str] = {
    "got elsewhere": "can do this, and the agent did not find how",
    "asked otherwise": "the agent asked for something else",
    "reference lacks it": "the reference script does not get it from the generators either",
    "none": "no trial got this; add a reference script to learn whether it can",
}
_ORDER: tuple[Cause, ...] = ("generator", "unknown", "usage")

Seen = tuple[TrialReport, MissingObject]


@dataclass(frozen=True)
class Todo:
    feature: Feature
    title: str
    #: What decided its cause. Where its objects differ in that, the first one's.
    verdict: CauseDecision
    #: For each object, the trial that says most about it.
    objects: tuple[Seen, ...]
    #: For each object that was corrected, the first trial that did so.
    corrected: tuple[Seen, ...]
    trials: int
    of_trials: int
    #: How many of its objects the reference does not get from the generators.
    beyond_reference: int

    @property
    def cause(self) -> Cause:
        return CAUSES[self.verdict.basis]

    @property
    def size(self) -> str:
        unit = _CAPABILITIES[self.feature][1]
        return counted(len(self.objects), unit).replace("indexs", "indexes")

    @property
    def evidence(self) -> str:
        text = _SENTENCES.get(self.verdict.basis) or self._shown_by_calls
        if self.verdict.basis == "got elsewhere" and self.beyond_reference:
            text += f", though the reference too lacks {self.beyond_reference} of these"
        return text + often(self.trials, self.of_trials).replace(" in", ", in", 1)

    @property
    def examples(self) -> str:
        return some([found.place for _, found in self.objects], 3)

    @property
    def _shown_by_calls(self) -> str:
        reasons = Counter(found.why for _, found in self.objects)
        if len(reasons) == 1:
            return reason(next(iter(reasons)))
        return "; ".join(f"{n}: {reason(why)}" for why, n in reasons.most_common())


@dataclass(frozen=True)
class Breakage:
    """The good calls whose output stops the app from building."""

    calls: tuple[BrokenCall, ...]
    trials: int
    of_trials: int

    title = "writes an app that does not build"

    @property
    def size(self) -> str:
        return counted(len(self.calls), "call") + often(self.trials, self.of_trials)

    @property
    def error(self) -> str:
        return error_line(self.calls[0].error.partition("\n")[2] or self.calls[0].error)


@dataclass(frozen=True)
class TodoList:
    breakage: Breakage | None
    losses: tuple[LossTodo, ...]
    items: tuple[Todo, ...]
    #: What is missing because the agent left it out, or gave it another name.
    agents_own: tuple[Todo, ...]
    #: Why the list is empty, or does not cover every trial.
    note: str


def reason(why: Why) -> str:
    return _REASONS[why]


def todo_list(report: Report) -> TodoList:
    return _listed(report.trials, report, Causes(report))


def todo_entries(report: Report) -> Iterator[TodoEntry]:
    """The list as report.json has it: one entry for each task, feature and cause."""
    causes = Causes(report)
    lists = {
        task.name: _listed(
            [trial for trial in report.trials if trial.task == task.name], report, causes
        )
        for task in report.tasks
    }
    for task, todos in lists.items():
        if broken := todos.breakage:
            count, call, error = len(broken.calls), broken.calls[0].typed, broken.calls[0].error
            yield TodoEntry(task, "broken_app", "generator", count, broken.title, call, error)
    for task, todos in lists.items():
        for loss in todos.losses:
            says = f"{loss.title} ({loss.evidence})"
            yield TodoEntry(task, "lost_rows", loss.cause, len(loss.objects), says, loss.call)
        alike = defaultdict[tuple[Feature, Cause], list[Todo]](list)
        for todo in (*todos.items, *todos.agents_own):
            alike[todo.feature, todo.cause].append(todo)
        for (feature, cause), group in alike.items():
            count = len(_once_each(seen for todo in group for seen in todo.objects))
            says = "; ".join(f"{todo.title} ({todo.evidence})" for todo in group)
            yield TodoEntry(task, feature, cause, count, says, group[0].verdict.call or None)


def briefly(todos: Iterable[Todo]) -> str:
    return "; ".join(f"{todo.title}: {todo.size}" for todo in todos)


def unattributed(trial: TrialReport) -> list[int]:
    """The corrections that name no object of the to-do list, as positions in `edits`."""
    if trial.feature:  # it has no such list
        return []
    named = {edit for found in trial.shortfalls for edit in found.edits}
    return [n for n, edit in enumerate(trial.edits) if edit.kind != "input" and n not in named]


def _listed(trials: Sequence[TrialReport], report: Report, causes: Causes) -> TodoList:
    known = [trial for trial in trials if trial.gaps is not None]
    judged = [
        (causes.of(trial, found), trial, found)
        for trial in known
        for found in trial.shortfalls
        if found.why != "broken"  # the entry for its call tells of it
    ]
    # What one trial shows to be the generator's is not unknown for the others.
    shown = {_object(t, s) for verdict, t, s in judged if CAUSES[verdict.basis] == "generator"}
    groups = defaultdict[tuple[Feature, str, Cause, bool], list[tuple[CauseDecision, Seen]]](list)
    for verdict, trial, found in judged:
        cause = CAUSES[verdict.basis]
        if cause != "unknown" or _object(trial, found) not in shown:
            title = _title(found, verdict, is_able=causes.can_give(found.feature))
            key = found.feature, title, cause, verdict.basis == "asked otherwise"
            groups[key].append((verdict, (trial, found)))
    todos = [_todo(key[0], key[1], members, len(known)) for key, members in groups.items()]
    todos.sort(key=lambda t: (_ORDER.index(t.cause), -len(t.objects), -t.trials, t.title))
    items = tuple(todo for todo in todos if todo.verdict.basis != "asked otherwise")
    own = tuple(todo for todo in todos if todo.verdict.basis == "asked otherwise")
    breakage = _breakage(known)
    losses = tuple(loss_todos(known, (*report.scripted_reference, *report.trials)))
    return TodoList(breakage, losses, items, own, _note(trials, bool(items or breakage or losses)))


def _breakage(trials: Sequence[TrialReport]) -> Breakage | None:
    calls = {call.typed: call for trial in trials for call in trial.broken}
    affected = sum(bool(trial.broken) for trial in trials)
    return Breakage(tuple(calls.values()), affected, len(trials)) if calls else None


def _title(found: MissingObject, verdict: CauseDecision, *, is_able: bool) -> str:
    if verdict.basis == "shown by a call" and (deed := _what_it_did(found, verdict)):
        return deed
    (capability, unit), basis = _CAPABILITIES[found.feature], verdict.basis
    if found.action:
        capability, is_able = found.action, False
    elif found.is_missing:
        capability = f"create a {unit}"
    elif found.feature == "extra_column" and CAUSES[basis] != "generator":
        capability = "keep to the wanted columns"
    elif found.feature == "nullability" and found.wanted != "NOT NULL":
        capability, is_able = "leave a column nullable", False
    elif found.wanted.startswith("no ") and found.feature != "extra_column":
        capability, is_able = f"leave out a {found.wanted.removeprefix('no ')}", False
    elif found.feature == "foreign_key" and found.built != "nothing":
        capability = "point a foreign key at the wanted column"
    if CAUSES[basis] != "generator":
        return f"did not {capability}"
    # "Cannot" would be false of what the generators gave elsewhere in this run.
    return f"{'does not always' if is_able else 'cannot'} {capability}"


def _what_it_did(found: MissingObject, verdict: CauseDecision) -> str | None:
    """A title that says what a generator does by default, and not what it cannot do."""
    unit = _CAPABILITIES[found.feature][1]
    if found.why == "changed":
        return f"changes a {unit}'s name"
    if found.is_missing:
        return f"{'refuses' if found.why == 'refused' else 'leaves out'} a {unit} that it was given"
    if found.feature in ("table_name", "column_name"):
        return f"chooses a {unit}'s name by itself"
    is_habit = found.feature == "extra_column" and not verdict.reference_lacks_it
    return "adds a column of its own" if is_habit else None


def _todo(
    feature: Feature, title: str, members: list[tuple[CauseDecision, Seen]], of_trials: int
) -> Todo:
    rank = {why: place for place, why in enumerate(_REASONS)}
    seen = [pair for _, pair in members]
    verdict, (_, first) = min(members, key=lambda member: rank[member[1][1].why])
    if verdict.basis == "shown by a call" and first.why == "changed":
        title += f" ({first.given} became {first.built})"
    telling = _once_each(sorted(seen, key=lambda pair: rank[pair[1].why]))
    corrected = _once_each(pair for pair in seen if pair[1].edits)
    trials = len({(trial.task, trial.number) for trial, _ in seen})
    beyond = len(_once_each(pair for each, pair in members if each.reference_lacks_it))
    return Todo(feature, title, verdict, telling, corrected, trials, of_trials, beyond)


def _object(trial: TrialReport, found: MissingObject) -> object:
    return trial.task, found.feature, found.table, found.columns, found.wanted


def _once_each(seen: Iterable[Seen]) -> tuple[Seen, ...]:
    first: dict[object, Seen] = {}
    for pair in seen:
        first.setdefault(_object(*pair), pair)
    return tuple(first.values())


def _note(trials: Sequence[TrialReport], listed: bool) -> str:
    if unknown := [t.gaps_unknown for t in trials if t.gaps is None and t.gaps_unknown]:
        first, _, rest = unknown[0].partition("\n")
        cause = f"{first} {error_line(rest)}".strip()
        return f"Unknown{often(len(unknown), len(trials))}: with the generators alone, {cause}"
    if listed or all(trial.gaps is None for trial in trials):
        return ""
    if any(trial.gaps and not trial.shortfalls and not trial.grid for trial in trials):
        return "Not in this report.json; `bench rejudge` adds it."
    return "Nothing that these trials can lay to the generators."
