"""The parts of report.json that explain a trial's counts."""

from dataclasses import dataclass
from typing import Literal, cast

from decorbench.schema.comparison import Fact, Feature

#: A feature task's gaps are its hidden tests.
GapFeature = Literal[Feature, "hidden_test"]
FrictionKind = Literal["failed", "empty", "question", "repeat", "help", "offline", "broken"]


@dataclass(frozen=True)
class MissingObject:
    """One object of a gap."""

    feature: GapFeature
    #: For a hidden test, its id.
    table: str
    columns: tuple[str, ...]
    wanted: str
    built: str
    #: "changed" if a call was given this name and wrote another, "broken" if the table's call
    #: broke the app, and otherwise "unclear".
    why: str
    #: The id of that call.
    call: int | None = None
    #: The corrections to what its table's call wrote, as positions in the trial's `edits`.
    edits: tuple[int, ...] = ()
    #: What was to be done, where the feature says too little, such as "rename a column".
    action: str = ""
    #: The final app has it right.
    by_hand: bool = False
    #: Its table or its column is not there under any name. For a hidden test, the work by hand
    #: made a new file.
    is_absent: bool = False
    #: It is only absent because its table or its column is.
    follows: bool = False
    #: The task wants it not to be there, as with a NOT NULL on a column that takes NULL.
    is_unwanted: bool = False

    @property
    def fact(self) -> Fact:
        return Fact.of(cast(Feature, self.feature), self.table, self.columns)

    @property
    def place(self) -> str:
        if self.columns[1:]:
            return f"{self.table}({', '.join(self.columns)})"
        return ".".join((self.table, *self.columns))


@dataclass(frozen=True)
class Got:
    """What the generators alone gave of one table."""

    #: The call that made the table, as typed.
    call: str
    #: Each fact is a feature and its columns, such as "nullability Title".
    facts: tuple[str, ...]
    #: The places, in the trial's `generator_commands`, of the commands that give those facts.
    commands: tuple[int, ...] = ()


@dataclass(frozen=True)
class BrokenCall:
    """A good call whose output stops the app from building."""

    call: int
    typed: str
    error: str
    #: The final app builds.
    by_hand: bool = False


@dataclass(frozen=True)
class LostValues:
    """What a table held, and no longer holds once the generators' own migrations have run."""

    table: str
    #: It is None if the table lost whole rows.
    column: str | None
    #: It is set if the column was to be renamed.
    old_name: str | None
    #: The call after which they were gone.
    typed: str
    #: The final app keeps them.
    by_hand: bool = False

    @property
    def place(self) -> str:
        return ".".join(filter(None, (self.table, self.column)))


@dataclass(frozen=True)
class FrictionEvent:
    kind: FrictionKind
    #: False for a tool, and for the generator's program run for something else.
    generator: bool
    typed: str
    #: The line of its output that says the most.
    said: str = ""
    #: That line without its names and numbers: the same for the same error.
    pattern: str = ""
    #: What the agent did next, or None if it stopped there.
    then: str | None = None
    #: None if the shell could not start the command, so that there was no call.
    call: int | None = None


@dataclass(frozen=True)
class Friction:
    stumbles: tuple[FrictionEvent, ...] = ()
    #: None where the agent has no turns, as a script has none.
    turns: int | None = None
    #: 0 if the first turn made a good call. None with no turns, or with no good call.
    turns_before_good_call: int | None = None


@dataclass(frozen=True)
class Step:
    at: float
    kind: Literal["model", "command", "call", "question", "answer", "hand", "stage", "check"]
    text: str
    outcome: str = ""
    output: str = ""
    #: For a model's turn, the message that it was sent. `text` is its reply.
    told: str = ""
    #: A command or a call failed, or a check found that the app no longer builds.
    failed: bool = False


@dataclass(frozen=True)
class GridRow:
    """A table (with no column) or a column: as wanted, from the generators alone, and finally."""

    table: str
    column: str | None
    #: Each is empty where there is no such object. None stands for an app that was not built.
    wanted: str
    alone: str | None
    final: str | None
    alone_differs: tuple[Feature, ...] = ()
    final_differs: tuple[Feature, ...] = ()


@dataclass(frozen=True)
class Line:
    number: int
    author: str
    text: str


@dataclass(frozen=True)
class TouchedFile:
    path: str
    #: How many of its final lines each kind of author wrote.
    authors: dict[str, int]
    #: The lines around its edits.
    context: tuple[Line, ...] = ()
