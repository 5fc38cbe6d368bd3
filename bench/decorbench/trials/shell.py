"""Runs an agent's commands in the sandbox, under the ledger and within the budget."""

import io
import math
import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from decorbench.agents.agent import Layout, Outcome
from decorbench.ledger.events import (
    Answered,
    Asked,
    CommandEnded,
    CommandStarted,
    EventLog,
    HarnessActed,
    ModelTurn,
    ToolUsed,
    Waited,
)
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.recorder import CallRecorder
from decorbench.output_log import log_step
from decorbench.plan.budget import Budget
from decorbench.sandbox.process import Process
from decorbench.sandbox.sandbox import Result, Sandbox, relay
from decorbench.text import clip
from decorbench.trials.budget import BudgetTracker

_END_OF_INPUT = "\x04"
#: A script's command that asks a question is sent the end of input this often, and is then killed.
_MOST_UNANSWERED = 3
_TOOL_OUTPUT_CHARACTERS = 16_000
_LIST_PROGRAMS = (
    'for p in {folders}; do for f in "$p"/*; do [[ -x $f ]] && echo "${{f##*/}}"; done; done'
)
_SCRIPT_ENDINGS = {
    "time limit": "the limit of {0.command_seconds:g} s on a command",
    "output limit": "the limit on a command's output",
    "question": "a question that nobody was there to answer",
}


class SandboxShell:
    """The agent's `ProgramShell`. One lasts a whole trial, so that its stages share one budget."""

    def __init__(
        self, log: EventLog, store: Store, budget: Budget, budget_tracker: BudgetTracker
    ) -> None:
        self._log = log
        self._store = store
        self._budget = budget
        self._budget_tracker = budget_tracker
        self._commands = 0
        self._excluded_seconds = 0.0
        self._waiting = False
        self._ended_by: Callable[[], str | None] = lambda: None
        self._paused_seconds: Callable[[], float] = float
        #: The limit that cut the agent's work short, if any did.
        self.stopped_by: str | None = None

    def attach(self, sandbox: Sandbox, recorder: CallRecorder) -> None:
        """Run later commands in this sandbox. A limit that ended an earlier one still holds."""
        earlier = self._ended_by()
        self._sandbox = sandbox
        self._paused_seconds = sandbox.disturbances.paused_seconds
        self._ended_by = lambda: earlier or sandbox.ended_by
        self._recorder = recorder
        self._snapshot: Tree = recorder.snapshot()

    @property
    def limit_reached(self) -> str | None:
        if not self._command_limit_reached():
            self.stopped_by = self._budget_tracker.limit_reached()
        return self.stopped_by

    @property
    def clock(self) -> tuple[float, float]:
        excluded = self._excluded_seconds + self._paused_seconds()
        return self._log.seconds - excluded, self._budget.seconds

    @property
    def reply_timeout(self) -> float:
        return min(self._budget.reply_seconds, self._budget.seconds)

    def _command_limit_reached(self) -> str | None:
        """The limit that forbids another command. A turn that was paid for may run its own."""
        if limit := self._ended_by():
            self.stopped_by = f"its {limit}"
        elif self._commands >= self._budget.commands:
            self.stopped_by = f"its budget of {self._budget.commands} commands"
        elif self._out_of_time():
            self.stopped_by = f"its budget of {self._budget.seconds:g} s"
        return self.stopped_by

    def run(self, command: str) -> Outcome:
        if refusal := self._begin(CommandStarted(command)):
            return refusal
        self._sandbox.start(command, step=command)
        return self._outcome(self._wait())

    def answer(self, keys: str) -> Outcome:
        if not self._waiting:
            return Outcome(Result("exited", 1, "No command is waiting for an answer."), ())
        if refusal := self._refusal():
            return refusal
        self._commands += 1
        self._log.add(Answered(keys))
        self._sandbox.terminal.type(keys)
        return self._outcome(self._wait())

    def run_tool(self, command: str, call: Callable[[], Result]) -> Outcome:
        if refusal := self._begin(CommandStarted(command)):
            return refusal
        result = call()
        output = clip(result.output, _TOOL_OUTPUT_CHARACTERS)
        log_step(command, result.how_it_ended, output)
        return self._outcome(replace(result, output=output))

    def run_script(self, script: str) -> Outcome:
        if refusal := self._begin(CommandStarted(script, is_script=True)):
            return refusal
        self._sandbox.start(f"bash {self._sandbox.provide('script.sh', script)}", step=script)
        output, asked = "", Counter[tuple[int, ...]]()
        while (result := self._wait()).ending == "question":
            output = (output + result.output)[-8000:]
            asking = tuple(call.pid for call in self._recorder.running)
            asked[asking] += 1
            if asked[asking] <= _MOST_UNANSWERED:
                self._sandbox.terminal.type(_END_OF_INPUT)
            elif asking:
                self._kill_call(asking[-1])
            else:
                result = self._sandbox.kill("question")
                break
        if result.ending != "exited" and not self.limit_reached:
            self.stopped_by = _SCRIPT_ENDINGS[result.ending].format(self._budget)
        self._waiting = False
        return self._outcome(replace(result, output=output + result.output))

    def run_program(self, command: str) -> Outcome:
        if refusal := self._begin(CommandStarted(command, is_program=True)):
            return refusal
        self._sandbox.start(f"exec </dev/null\n{command}", step="(the agent CLI)")
        return self._outcome(
            self._sandbox.wait(math.inf, until=self._command_limit_reached, questions=False)
        )

    def allow_commands(self, more: int) -> None:
        self._commands -= more

    def provide(self, name: str, content: str) -> str:
        return self._sandbox.provide(name, content)

    def socket_path(self, name: str) -> tuple[Path, str]:
        return self._sandbox.socket_path(name)

    def credit_time(self, seconds: float) -> None:
        self.exclude_time(seconds)
        self._log.add(Waited(round(seconds, 3)))

    def exclude_time(self, seconds: float) -> None:
        """Leave time that the bench itself used out of the agent's clock."""
        self._excluded_seconds += seconds

    def run_interactive(self, greeting: str) -> None:
        if not sys.stdin.isatty():
            print(greeting, self.run_script(sys.stdin.read()).result.output, sep="\n")
            return
        self._sandbox.provide("greeting", greeting)
        bashrc = self._sandbox.provide("rc", Path(__file__).with_name("person.bashrc").read_text())
        term = shlex.quote(os.environ.get("TERM", "dumb"))
        relay(self._sandbox, f"TERM={term} bash --rcfile {bashrc} -i")

    def read_text(self, path: str) -> str | None:
        content = self.read_bytes(path)
        if content is None:
            return None
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()

    def read_bytes(self, path: str) -> bytes | None:
        entry = self._recorder.snapshot().get(path)
        return self._store.get(entry) if entry and entry.is_file else None

    def files(self) -> list[str]:
        return sorted(p for p, entry in self._recorder.snapshot().items() if entry.kind != "folder")

    def layout(self) -> Layout:
        files = self.files()
        listing = _LIST_PROGRAMS.format(folders=shlex.join(self._sandbox.sandbox_spec.path))
        programs = self._sandbox.run(listing, seconds=30).output.split()
        return Layout(tuple(files), tuple(sorted(set(programs))))

    def record(self, event: ModelTurn | ToolUsed | HarnessActed) -> None:
        self._log.add(self._budget_tracker.charge(event) if isinstance(event, ModelTurn) else event)

    def detach(self) -> None:
        self._abandon_question()
        self._excluded_seconds += self._paused_seconds()
        self._paused_seconds = float

    def _abandon_question(self) -> None:
        """Kill the command that still waits for an answer, if one does."""
        if self._waiting:
            self._waiting = False
            self._outcome(self._sandbox.kill("question"))

    def _begin(self, event: CommandStarted) -> Outcome | None:
        """Count and log a command. Returns a refusal instead if a limit forbids it."""
        self._abandon_question()
        if refusal := self._refusal():
            return refusal
        # An agent CLI is the agent itself, so it does not count as a command.
        self._commands += not event.is_program
        self._log.add(event)
        return None

    def _refusal(self) -> Outcome | None:
        if limit := self._command_limit_reached():
            return Outcome(Result("time limit", None, f"Not run: the trial reached {limit}."), ())
        return None

    def _wait(self) -> Result:
        result = self._sandbox.wait(self._budget.command_seconds, until=self._out_of_time)
        self._waiting = result.ending == "question"
        if self._waiting:
            self._log.add(Asked(result.output, tuple(call.id for call in self._recorder.running)))
        return result

    def _outcome(self, result: Result) -> Outcome:
        before, self._snapshot = self._snapshot, self._recorder.snapshot()
        if not self._waiting:
            self._log.add(CommandEnded(result.ending, result.exit_code, result.output))
        entries = () if before is self._snapshot else self._snapshot.items()
        changed = (
            path
            for path, entry in entries
            if (old := before.get(path)) is not entry and old != entry and entry.kind != "folder"
        )
        return Outcome(result, tuple(sorted(changed)))

    def _kill_call(self, pid: int) -> None:
        self._sandbox.kill_processes((*Process(pid).descendants(), Process(pid)))
        self._sandbox.terminal.reset()

    def _out_of_time(self) -> bool:
        return self.clock[0] >= self._budget.seconds
