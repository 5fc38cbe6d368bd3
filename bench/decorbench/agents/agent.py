"""The seam between an agent and a trial: what the agent is told, and what it can do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from decorbench.channels.offer import Offer
from decorbench.channels.placing import Reception
from decorbench.ledger.events import Effect, HarnessActed, ModelTurn, ToolUsed
from decorbench.plan.subject import CHANNELS
from decorbench.sandbox.sandbox import Result
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.comparison import Difference
from decorbench.schema.prompt import Prompt


@dataclass(frozen=True)
class ReportRequest:
    """The sentence that asks for a report, for each way in which an agent can give one."""

    in_a_file: str
    as_last_reply: str
    now: str


@dataclass(frozen=True)
class Assignment:
    """One part of the work on a task, in the words that the agent is told."""

    name: str
    rules: str
    #: The reports of those earlier assignments that the agent may see.
    reports: tuple[str, ...]
    instructions: str
    report: ReportRequest | None
    #: How many characters of the reports, and of the tables, a paced model is shown.
    room: int
    #: If there are any, a paced model only looks at the app, with a command after each sentence.
    looks: tuple[str, ...] = ()
    #: A paced model takes it in one step, and not table by table. `cue` asks for that command.
    is_one_step: bool = False
    cue: str | None = None


@dataclass(frozen=True)
class TableState:
    """One table of the task, in a database that was built afresh from the app."""

    is_built: bool
    #: The names of the wanted columns.
    columns: tuple[str, ...]
    #: Only in what the prompt asks for.
    differences: tuple[Difference, ...]
    #: Why the app does not build.
    error: str | None


class StepChecker(Protocol):
    """Lets the paced loop do what a newcomer would: build the app, look at it, and go back."""

    def begin(self) -> None:
        """Take the app as it is now as the version to go back to."""

    def check(self) -> bool:
        """Build the app if it has changed since the last check. Returns whether it had."""

    @property
    def effect(self) -> Effect | None:
        """How the app that was last checked compares with that version. None if it is the same."""

    def table(self, part: int) -> TableState:
        """The table of this part of the prompt, counted from 0, as it was last built."""

    def starting_inputs(self, part: int) -> list[str]:
        """In a change task, the generators' inputs that name most of this table's columns."""

    def keep(self, *, is_correction: bool) -> None:
        """Take the app that was last checked as the version to go back to."""

    def undo(self, *, is_correction: bool) -> None:
        """Put back the app's files, its dependencies and its database."""


@dataclass(frozen=True)
class AgentTask:
    name: str
    prompt: Prompt
    seed: int
    assignment: Assignment | None = None
    #: Only a prompt that gives its tables one by one has one.
    checker: StepChecker | None = None
    offer: Offer = field(default_factory=Offer)

    @property
    def text(self) -> str:
        """The whole task as one text, for an agent that takes it all at once."""
        if (own := self.assignment) is None:
            return self.prompt.text
        report = own.report.in_a_file if own.report else None
        parts = (self.prompt.text.strip(), own.rules, *own.reports, own.instructions, report)
        return "\n\n".join(filter(None, parts)) + "\n"


@dataclass(frozen=True)
class Outcome:
    result: Result
    #: The app's files that the command created or changed, without caches and logs.
    changed: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    files: tuple[str, ...]
    #: The programs that the app has, besides the system's.
    programs: tuple[str, ...]


class AgentShell(Protocol):
    """How an agent acts on the app. The ledger records all that is done through it."""

    @property
    def limit_reached(self) -> str | None:
        """The limit that forbids another turn, if any does. An agent asks before each turn."""

    @property
    def clock(self) -> tuple[float, float]:
        """The seconds that the agent has used, and the seconds that it is allowed."""

    @property
    def reply_timeout(self) -> float:
        """How many seconds a model may take over one reply."""

    def run(self, command: str) -> Outcome:
        """Run bash text. If it stops at a question, `answer` it; another `run` abandons it."""

    def answer(self, keys: str) -> Outcome:
        """Type at the terminal of the command that is waiting. Enter is a carriage return."""

    def run_tool(self, command: str, call: Callable[[], Result]) -> Outcome:
        """Call a tool of a running MCP server. It counts, and is replayed, as this bash text."""

    def read_text(self, path: str) -> str | None:
        """A file of the app as text with Unix line endings, or None if there is no such file."""

    def read_bytes(self, path: str) -> bytes | None:
        """A file of the app exactly as it is, or None if there is no such file."""

    def layout(self) -> Layout:
        """List the app's files and programs. This does not count as a command."""

    def record(self, event: ModelTurn | ToolUsed | HarnessActed) -> None:
        """Add an event to the trial's log. A model's turn is also charged to the budget."""

    def credit_time(self, seconds: float) -> None:
        """Give back time that the agent lost through no fault of its own, as to a rate limit."""


class ProgramShell(AgentShell, Protocol):
    """Adds what a script, an agent CLI or a person needs: each runs as one long program."""

    def run_script(self, script: str) -> Outcome:
        """Run a whole bash file, with nobody to answer its questions."""

    def run_program(self, command: str) -> Outcome:
        """Run an agent CLI with no input, for as long as the trial's budget lasts."""

    def run_interactive(self, greeting: str) -> None:
        """Give the person at the bench's terminal a shell, with no limits, until they exit."""

    def files(self) -> list[str]:
        """The paths of the app's files, sorted. This does not count as a command."""

    def allow_commands(self, more: int) -> None:
        """Raise the limit on commands, for a replay of work that was already held to it."""

    def exclude_time(self, seconds: float) -> None:
        """Leave time that the bench itself used out of the agent's clock."""

    def provide(self, name: str, content: str) -> str:
        """Show a read-only file to the sandbox, and return its path there."""

    def socket_path(self, name: str) -> tuple[Path, str]:
        """A path on the host at which to make a socket, and the same path in the sandbox."""


@dataclass(frozen=True)
class AgentInfo:
    """Who worked, as the report states it and the fingerprint hashes it."""

    agent: str
    scripted: bool
    model: str | None = None
    #: These hashes identify the agent, the model and the harness beyond their names.
    agent_digest: str = ""
    model_digest: str = ""
    harness_digest: str = ""
    #: The harness options that are not at their default.
    harness: dict[str, str] = field(default_factory=dict)


@runtime_checkable
class SandboxedAgent(Protocol):
    """An agent that runs inside the sandbox, and so needs its own programs there."""

    @property
    def sandbox_spec(self) -> SandboxSpec: ...


@runtime_checkable
class ReceivingAgent(Protocol):
    """An agent that finds the channels by itself, in places of its own."""

    @property
    def reception(self) -> Reception: ...


class Agent(Protocol):
    @property
    def instrument(self) -> AgentInfo: ...

    def ready(self) -> AbstractContextManager[None]:
        """Hold what all of a run's trials share, such as a loaded model."""

    def work(self, task: AgentTask, shell: ProgramShell) -> str | None:
        """Do one trial, or one assignment of it.

        Returns the assignment's report, if the agent gives it as a reply and not as a file.
        Raises DecorError if the agent itself or its model fails.
        """


def reception_of(agent: Agent) -> Reception:
    if isinstance(agent, ReceivingAgent):
        return agent.reception
    if agent.instrument.model is None:
        why = "the agent has no model. It could still use what is in the app."
        return Reception(refused=dict.fromkeys(CHANNELS, why))
    return Reception()
