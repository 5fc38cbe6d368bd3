"""A task: a frozen prompt, what it asks for, and what the agent must not see."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from decorbench.databases.base import Row
from decorbench.databases.registry import Dialect
from decorbench.globs import matcher
from decorbench.plan.staged_gate import GateGroup
from decorbench.plan.subject import Subject
from decorbench.plan.task_files import Files
from decorbench.schema.change.rows import Loss, Rows
from decorbench.schema.comparison import Fact, facts_asked
from decorbench.schema.prompt import DRIFT_RULE, MODELS_RULE, ROLLBACK_RULE, Prompt
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Schema


@dataclass(frozen=True)
class Discovery:
    name: str
    generator: str | None = None
    ran: str | None = None
    exists: str | None = None
    absent: str | None = None
    pattern: str | None = None
    #: Samples: a generator's name, a command line, a path, or with `pattern` a file's text.
    accept: str | None = None
    reject: str | None = None

    @property
    def globs(self) -> list[str]:
        """The globs of `exists` or `absent`, which hold one on each line."""
        lines = (self.exists or self.absent or "").splitlines()
        return [line.strip() for line in lines if line.strip()]

    def covers(self, paths: Sequence[str]) -> list[str]:
        """Those of the paths that its globs name."""
        return list(filter(matcher(self.globs), paths))


@dataclass(frozen=True)
class Start:
    """How a task's starting app differs from the scaffold. By default it does not."""

    #: The digest of the files that are laid over the scaffold. `FoundTask.start` holds them.
    files_digest: str | None = None
    setup: tuple[str, ...] = ()
    #: The tables that it must then build, and the rows that they are given.
    schema: Schema | None = None
    rows: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    #: There is no app at all, not even the scaffold's.
    is_empty: bool = False


class Task(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """What the engine knows of every task. Each kind has a subclass, whose tag is its name."""

    name: str
    prompt: Prompt
    asks: tuple[str, ...] = ()
    wanted: Schema = msgspec.field(default_factory=lambda: Schema("sqlite", {}))
    #: Tables of the wanted schema on which the recount disagrees with the catalog.
    disagreements: tuple[Disagreement, ...] = ()
    #: Where they are set, these take the place of the subject's.
    test: str | None = None
    staged_gate: tuple[GateGroup, ...] = ()
    #: The subjects that it is written for. None means any.
    subjects: tuple[str, ...] | None = None
    #: A rendered prompt in the SQL of each engine. `prompt` is in that of the task's schema.
    prompts: dict[Dialect, Prompt] = {}

    #: Whether a run stores all of it, so that a trial can be replayed without the task's folder.
    is_stored_whole: ClassVar[bool] = True
    #: The asks whose checks an agent can rightly pass by changing nothing.
    idle_asks: ClassVar[tuple[str, ...]] = ()
    #: Whether it only asks for new tables, which is all that exploring learns to make.
    can_be_explored: ClassVar[bool] = False

    @classmethod
    def of(cls, task: "Task") -> Self:
        """The task, for a kind that is only ever given its own."""
        assert isinstance(task, cls)
        return task

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def start(self) -> Start:
        return Start()

    @property
    def watched_programs(self) -> list[str]:
        """Patterns of the command lines that the ledger must record for its checks."""
        return []

    @property
    def renames(self) -> bool:
        """Whether it gives another name to a table or a column that it starts with."""
        return False

    def checks_models(self, subject: Subject) -> bool:
        return bool(self.wanted.tables and subject.write_and_read)

    def prompt_for(self, subject: Subject, engine: Dialect) -> Prompt:
        """What the agent is told. A check is fair only if the prompt asked for it."""
        prompt = self.prompts.get(engine, self.prompt)
        checked = {
            MODELS_RULE: self.checks_models(subject),
            DRIFT_RULE: self.wanted.tables and subject.drift,
            ROLLBACK_RULE: self.start.schema and subject.rollback,
        }
        rules = (rule for rule, is_checked in checked.items() if is_checked)
        return replace(prompt, request="\n".join((prompt.request, *rules)))

    def losses_in(self, built: Schema | None, rows: Rows) -> list[Loss]:
        """The values that it starts with and keeps, and that this database no longer has."""
        return []

    def facts(self, engine: Dialect) -> list[Fact]:
        """What the task asks for that the engine can show, and that is not so from the start."""
        return facts_asked(self.wanted, self.asks, engine)


@dataclass(frozen=True)
class FoundTask:
    task: Task
    folder: Path
    #: What no agent may reach: the schema, the change's file or the hidden tests' folder.
    answer: Path
    hidden: Files = field(default_factory=dict, repr=False)
    start: Files = field(default_factory=dict, repr=False)


def is_for(subjects: Collection[str] | None, subject: str) -> bool:
    return subjects is None or subject.casefold() in map(str.casefold, subjects)
