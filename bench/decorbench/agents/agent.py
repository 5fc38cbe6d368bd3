"""The seam between an agent and a trial: what it is told, and what it can do."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from decorbench.ledger.events import HarnessActed, ModelTurn, ToolUsed
from decorbench.plan.workflow import Writes
from decorbench.plan.workflow_wording import SAY
from decorbench.sandbox.sandbox import Result
from decorbench.sandbox.spec import SandboxSpec
from decorbench.schema.prompt import Prompt

#: The file at the app's root that an agent loads by itself.
GUIDE = "AGENTS.md"


@dataclass(frozen=True)
class Assignment:
    """One round of a workflow's stage, in the words that the agent is told."""

    round: int
    writes: Writes
    rules: str
    #: Of the earlier stages that it may see.
    reports: tuple[str, ...]
    instructions: str
    #: Where its report goes, if it owes one.
    report: str | None


@dataclass(frozen=True)
class AgentTask:
    task: str
    prompt: Prompt
    seed: int
    stage: Assignment | None = None

    @property
    def text(self) -> str:
        """All that there is to know, for an agent that takes it at once."""
        if (stage := self.stage) is None:
            return self.prompt.text
        owed = stage.report and SAY.report_file.format(path=stage.report)
        parts = (self.prompt.text.strip(), stage.rules, *stage.reports, stage.instructions, owed)
        return "\n\n".join(filter(None, parts)) + "\n"


@dataclass(frozen=True)
class Outcome:
    result: Result
    #: The app's files that the command created or changed, without caches and logs.
    changed: tuple[str, ...]


#: As an agent notes it, with no price yet.
Turn = ModelTurn


@dataclass(frozen=True)
class Layout:
    files: tuple[str, ...]
    #: Those that the app has, beyond the system's.
    programs: tuple[str, ...]


class AgentShell(Protocol):
    """An agent's place in a trial. All that is done through it goes into the ledger."""

    @property
    def spent(self) -> str | None:
        """Which budget has run out, if any. Ask before each turn: nothing runs after that."""

    @property
    def clock(self) -> tuple[float, float]:
        """The seconds that the agent has used, and those that it is allowed."""

    @property
    def patience(self) -> float:
        """The seconds after which an endpoint that has not replied has hung."""

    def run(self, command: str) -> Outcome:
        """Run bash text. If it ends on a question, `answer` it; another `run` abandons it."""

    def answer(self, keys: str) -> Outcome:
        """Type at the waiting command's terminal. Enter is a carriage return."""

    def run_script(self, script: str) -> Outcome:
        """Run a whole bash file, with nobody to answer its questions."""

    def run_program(self, command: str) -> Outcome:
        """Run an agent CLI with no input, for as long as the trial's budget lasts."""

    def provide(self, name: str, content: str) -> str:
        """Show a read-only file to the sandbox, and return its path there."""

    def socket_path(self, name: str) -> tuple[Path, str]:
        """Where a socket can be made on the host, and the sandbox's path to it."""

    def credit_time(self, seconds: float) -> None:
        """Add to the time budget a wait that is not the agent's, such as a rate limit's."""

    def hand_in(self, report: str) -> None:
        """Give the stage's report. One that was written to its file counts instead."""

    def hand_over(self, greeting: str) -> None:
        """Give the person at the bench's own terminal a shell, with no limits, until they exit."""

    def read(self, path: str) -> str | None:
        """A text file of the app, or None if there is none."""

    def read_bytes(self, path: str) -> bytes | None:
        """The same file, exactly as it is."""

    def survey(self) -> Layout:
        """Look around, at no cost to the budget."""

    def record(self, event: HarnessActed | ToolUsed) -> None:
        """Add to the trial's log."""

    def note(self, turn: Turn) -> None:
        """Record a model's turn."""


@dataclass(frozen=True)
class AgentInfo:
    """Who worked, as the report states it and the fingerprint hashes it."""

    agent: str
    scripted: bool
    model: str | None = None
    #: What identifies the agent, the model and the harness beyond their names.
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

    @property
    def guides(self) -> tuple[str, ...]:
        """The files at the app's root that it loads by itself. `--no-guide` removes them."""


class Agent(Protocol):
    @property
    def instrument(self) -> AgentInfo: ...

    def ready(self) -> AbstractContextManager[None]:
        """Hold what all of a run's trials share, such as a loaded model."""

    def work(self, brief: AgentTask, shell: AgentShell) -> None:
        """Do one trial, or one round of it. Raises DecorError if the instrument itself fails."""
