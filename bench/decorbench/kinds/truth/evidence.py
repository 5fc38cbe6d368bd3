"""What a trial of the truth check set out to do, and what it saw. Verdicts read nothing else."""

from dataclasses import dataclass, field

from decorbench.databases.registry import Engine
from decorbench.kinds.truth.commands import Command
from decorbench.plan.truth import STEPS, Request
from decorbench.probes.suite import Suite
from decorbench.sandbox.sandbox import Result

#: The key of the `TruthObservation` among a sealed trial's observations.
OBSERVATION = "truth"


@dataclass(frozen=True)
class Exercise:
    """What one trial of the truth check runs: an example, or the commands of the guide."""

    name: str
    #: The generator that it must call. It is None for the guide.
    generator: str | None
    commands: tuple[Command, ...]
    steps: tuple[str, ...] = STEPS
    #: Why each of these steps does not apply.
    exempt: dict[str, str] = field(default_factory=dict)
    #: The tables that it must build. None asks for any table that the untouched app lacks.
    tables: tuple[str, ...] | None = None
    requests: tuple[Request, ...] = ()
    #: It runs in the decor that a user has, without `[subject.truth] requires`.
    is_alone: bool = False
    #: If it is false, its last generator call must write nothing.
    writes: bool = True

    def asks(self, step: str) -> bool:
        return step in self.steps and step not in self.exempt


@dataclass(frozen=True)
class StepRun:
    command: str
    result: Result


@dataclass(frozen=True)
class MisplacedTables:
    """A SQLite file that $DATABASE_URL does not name."""

    path: str
    tables: tuple[str, ...]


@dataclass(frozen=True)
class Migration:
    #: How `materialise` failed.
    error: str | None = None
    #: At $DATABASE_URL: each table's columns, with their types.
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    #: Those of the tables that the subject ignores.
    bookkeeping: tuple[str, ...] = ()
    strays: tuple[MisplacedTables, ...] = ()
    #: Those of the tables that are just as the untouched app has them.
    untouched: tuple[str, ...] = ()
    #: An error that it printed, or that the database logged, though it exited 0.
    ignored_error: str | None = None


@dataclass(frozen=True)
class Answer:
    #: None where no answer came, and `body` says why.
    status: int | None
    body: str


@dataclass(frozen=True)
class Serving:
    #: Why it never listened.
    error: str | None = None
    #: One for each request, until one of them gets no answer.
    answers: tuple[Answer, ...] = ()
    #: The SQLite files that appeared while the app was served.
    strays: tuple[MisplacedTables, ...] = ()


@dataclass(frozen=True)
class TruthObservation:
    """A step is None where it was not tried: it is exempt, or the subject has no command for it."""

    exercise: Exercise
    database: Engine
    compiled: StepRun | None = None
    linted: StepRun | None = None
    migration: Migration | None = None
    suite: Suite | None = None
    serving: Serving | None = None
    #: What the archives leave out, if that may be why a command failed.
    left_out: str | None = None
    #: The steps that failed, tried again on the app as the scaffold left it.
    untouched: "TruthObservation | None" = None
    version: int = 1
