"""The parts of report.json that explain a trial's counts."""

from dataclasses import dataclass
from typing import Literal

from decorbench.schema.comparison import Feature

#: What the evidence shows about why the generators alone did not give something.
Why = Literal[
    "changed",
    "not written",
    "refused",
    "unrequested",
    "broken",
    "needs an edit",
    "unclear",
    "not asked",
    "not declared",
    "left out",
]
FrictionKind = Literal["failed", "empty", "question", "repeat", "help", "offline"]


@dataclass(frozen=True)
class MissingObject:
    """One object of a gap."""

    feature: Feature
    table: str
    columns: tuple[str, ...]
    wanted: str
    built: str
    why: Why
    #: The id of the call that shows why.
    call: int | None = None
    #: The corrections that name it, as positions in the trial's `edits`.
    edits: tuple[int, ...] = ()
    #: Where the generator changed a name: that name as it was given.
    given: str = ""
    #: In a change task, what was to be done to an existing table, such as "rename a column".
    action: str = ""

    @property
    def is_missing(self) -> bool:
        """The table or the column is not there under any name."""
        return self.feature in ("table_name", "column_name") and self.built.startswith("nothing")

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
    #: Each a feature and its columns, such as "nullability Title".
    facts: tuple[str, ...]


@dataclass(frozen=True)
class BrokenCall:
    """A good call whose output stops the app from building."""

    call: int
    typed: str
    error: str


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
    #: That call itself asked for the column to be dropped.
    was_asked: bool = False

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


@dataclass(frozen=True)
class GridRow:
    """A table (with no column) or a column: as wanted, from the generators alone, and finally."""

    table: str
    column: str | None
    #: Each is empty where there is no such object. `alone` is None where it is unknown.
    wanted: str
    alone: str | None
    final: str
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
