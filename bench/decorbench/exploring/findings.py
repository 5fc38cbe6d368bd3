"""The shape of explore.json: what the experiments showed."""

from dataclasses import dataclass, field
from typing import Literal

from decorbench.schema.comparison import Feature
from decorbench.schema.shape import Schema

EXPLORATION = "explore.json"

TrapKind = Literal["ignored", "broken_app", "refused", "dropped"]
#: "inputs" is a generator that takes no columns, in a subject that declares `inputs`.
Takes = Literal["columns", "no columns", "inputs", "unknown"]
ObstacleKind = Literal["refused", "broken_app", "asked", "hung", "unreadable", "call limit"]


@dataclass(frozen=True)
class Found:
    """A spelling whose effect the catalog showed, against a control call without it."""

    generator: str
    feature: Feature
    call: str
    #: Whether the generator's help or the guide shows the spelling.
    documented: bool
    spelling: str = ""
    #: What the catalog had, such as "varchar(5)" or "NOT NULL".
    shows: str = ""


@dataclass(frozen=True)
class Trap:
    generator: str
    kind: TrapKind
    spelling: str
    call: str
    documented: bool
    error: str = ""


@dataclass(frozen=True)
class Obstacle:
    """The call that kept a generator from being explored to the end.

    "unreadable" is a call that works, in which the table's name or the columns were not found.
    """

    kind: ObstacleKind
    call: str = ""
    output: str = ""


@dataclass(frozen=True)
class ExploredGenerator:
    name: str
    has_help: bool
    takes: Takes = "unknown"
    #: How many spellings were tried, and in how many calls.
    tried: int = 0
    calls: int = 0
    #: The call that exploring started from.
    start: str | None = None
    obstacle: Obstacle | None = None
    #: What each given name became.
    table_names: dict[str, str] = field(default_factory=dict)
    column_names: dict[str, str] = field(default_factory=dict)
    #: The columns that it adds to every table by itself.
    own_columns: tuple[str, ...] = ()
    #: Whether a column that has no modifier takes NULL.
    is_nullable: bool = True


@dataclass(frozen=True)
class TriedCalls:
    """Calls for a task's tables that were run together, and the schema that they built."""

    #: By the wanted table's name, in the order in which they ran.
    calls: dict[str, str]
    built: Schema


@dataclass(frozen=True)
class TaskCalls:
    """The first are the best calls. The others give up some facts to get one feature."""

    tried: tuple[TriedCalls, ...] = ()
    #: The tables for which the search gave up on a spelling that might have worked.
    unsettled: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Exploration:
    version: int = 1
    complete: bool
    tried: int
    found: tuple[Found, ...] = ()
    traps: tuple[Trap, ...] = ()
    generators: tuple[ExploredGenerator, ...] = ()
    #: Only a run has tasks.
    tasks: dict[str, TaskCalls] = field(default_factory=dict)

    @property
    def began(self) -> bool:
        return any(generator.takes != "unknown" for generator in self.generators)

    @property
    def reads_inputs(self) -> bool:
        """Whether the generators get their columns from files, which exploring does not write."""
        return {generator.takes for generator in self.generators} == {"inputs"}
