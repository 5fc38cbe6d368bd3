"""The log of a trial. The counts, the authors and the friction are all derived from it."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import msgspec

from decorbench.ledger.files import FileEntry
from decorbench.ledger.recognition import Program, Role
from decorbench.plan.workflow import Goal, Writes
from decorbench.records import encode
from decorbench.sandbox.sandbox import Ending


class _Event(msgspec.Struct, frozen=True, kw_only=True, tag=True, tag_field="event"):
    #: Seconds since the trial began.
    at: float = 0.0


class Began(_Event, frozen=True):
    scaffold: dict[str, FileEntry]
    version: int = 1


class CommandStarted(_Event, frozen=True):
    text: str
    is_script: bool = False
    #: An agent CLI, whose own commands do not pass through the bench's shell.
    is_program: bool = False


class CommandEnded(_Event, frozen=True):
    ending: Ending
    exit_code: int | None
    output: str


class Asked(_Event, frozen=True):
    """A program waited for an answer on the terminal, during these calls."""

    text: str
    calls: tuple[int, ...]


class Answered(_Event, frozen=True):
    keys: str


class CallStarted(_Event, frozen=True):
    call: int
    role: Role
    name: str
    args: tuple[str, ...]
    asks_for_help: bool
    #: Bash text that makes this call again, where there is one.
    repeat: str | None
    #: The call that launched it.
    within: int | None = None


class CallEnded(_Event, frozen=True):
    call: int
    exit_code: int
    output: str
    wrote: bool
    #: Something else was writing meanwhile, so its lines may not all be its own.
    overlapped: bool
    #: It failed, and nothing read its output any more, as after `| head`.
    pipe_closed: bool = False


class FilesChanged(_Event, frozen=True):
    #: None is by hand.
    call: int | None
    files: dict[str, FileEntry | None]
    #: Where it was no call but a build that wrote them: bash text that runs the build again.
    build: str | None = None


class DependenciesChanged(_Event, frozen=True):
    #: The good call that wrote there. None for any other change, which no score sees.
    call: int | None
    files: int


class DependenciesEdited(_Event, frozen=True):
    """These files were edited by hand when a generator started, or when the work ended."""

    before: dict[str, FileEntry | None]
    after: dict[str, FileEntry]


class SourceNamed(_Event, frozen=True):
    """A command named this file of the subject, for the first time."""

    name: str


class ProgramRan(_Event, frozen=True):
    """A program that one of a task's probes asks about exited 0."""

    program: Program


class ModelTurn(_Event, frozen=True):
    """One exchange with a model: what it was newly told, and what it replied."""

    told: str
    reply: str
    #: All that it was shown, cached or not. Each is None where the endpoint did not say.
    input_tokens: int | None
    output_tokens: int | None
    seconds: float
    cached_tokens: int = 0
    #: None with no price.
    money: float | None = None


class ToolUsed(_Event, frozen=True):
    """What a model asked the built-in agent for, and was told."""

    name: str
    arguments: str
    result: str


class HarnessActed(_Event, frozen=True):
    """A harness option fired, or the loop met something that a report should mention."""

    what: str
    detail: str = ""
    failed: bool = False


class Waited(_Event, frozen=True):
    """A wait that an endpoint imposed, and that the agent is not charged for."""

    seconds: float


class LimitReached(_Event, frozen=True):
    """The agent met a limit on its resources."""

    limit: Ending
    allowed: int


class StageBegan(_Event, frozen=True):
    stage: str
    round: int
    writes: Writes
    owes_report: bool
    #: The task, the earlier reports and the stage's own instructions.
    told: str


class StageEnded(_Event, frozen=True):
    report: str | None
    justifications: str
    #: How many files it left changed.
    changed: int
    #: The files that it had no right to change. They are put back as it found them.
    undone: tuple[str, ...]


class TestsRan(_Event, frozen=True):
    """The bench ran the app's tests, in time that the agent is not charged for."""

    seconds: float
    #: None where it only wanted to know which fail already.
    goal: Goal | None = None
    met: bool = False
    verdict: str = ""
    details: tuple[str, ...] = ()


class TestWeakened(_Event, frozen=True):
    #: Empty where only the tests' report shows it.
    path: str
    test: str
    how: str
    justification: str | None


class WorkflowEnded(_Event, frozen=True):
    unreached: tuple[str, ...]
    stopped_by: str | None


Event = (
    Began
    | CommandStarted
    | CommandEnded
    | Asked
    | Answered
    | CallStarted
    | CallEnded
    | FilesChanged
    | DependenciesChanged
    | DependenciesEdited
    | SourceNamed
    | ProgramRan
    | ModelTurn
    | ToolUsed
    | HarnessActed
    | Waited
    | LimitReached
    | StageBegan
    | StageEnded
    | TestsRan
    | TestWeakened
    | WorkflowEnded
)


class EventLog:
    """Appends events to a file as they happen, from any thread."""

    def __init__(self, file: TextIO, listener: Callable[[Event], None]) -> None:
        self.events: list[Event] = []
        self._file = file
        self._listener = listener
        self._lock = threading.Lock()
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)

    def add(self, event: Event) -> None:
        with self._lock:
            self.events.append(event := msgspec.structs.replace(event, at=self.seconds))
            self._file.write(encode(event))
            self._file.flush()
            self._listener(event)


@contextmanager
def open_log(path: Path, listener: Callable[[Event], None]) -> Iterator[EventLog]:
    with path.open("w") as file:
        yield EventLog(file, listener)


def read_log(path: Path) -> list[Event]:
    return msgspec.convert(
        [json.loads(line) for line in path.read_text().splitlines()], list[Event]
    )
