"""Verdicts on the commands that an example or a guide typed, from the ledger's log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from decorbench.errors import last_lines
from decorbench.kinds.truth.commands import Command
from decorbench.kinds.truth.evidence import Exercise
from decorbench.kinds.truth.result import Check, said
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.calls import Call
from decorbench.ledger.events import Asked, CallStarted, CommandEnded, CommandStarted, Event
from decorbench.plan.truth import RUNS
from decorbench.sandbox.sandbox import Result
from decorbench.text import counted

_OUT_OF_TIME = "was not run: the trial had used its `[budget] seconds`"


@dataclass(frozen=True)
class Typed:
    """How one command ended, and the generator calls that it made."""

    result: Result
    calls: tuple[Call, ...] = ()

    @property
    def fault(self) -> str | None:
        """What went wrong and its last lines, to follow the command in a message."""
        if self.result.ending == "question":
            return f"asked a question. Pass the answer as a flag:\n{last_lines(self.result.output)}"
        if not self.result.ok:
            return self.result.describe()
        for call in self.calls:
            if call.outcome in ("empty", "failed"):
                how = "exited 0 and wrote nothing" if call.outcome == "empty" else "failed"
                return f'ran the generator "{call.name}", which {how}:\n{last_lines(call.output)}'
        return None


def read_typed(events: Sequence[Event], attribution: Attribution) -> Iterator[Typed]:
    generator_calls = {call.id: call for call in attribution.generator_calls}
    calls: list[Call] = []
    asked = ""
    for event in events:
        if isinstance(event, CommandStarted):
            calls, asked = [], ""
        elif isinstance(event, CallStarted) and event.call in generator_calls:
            calls.append(generator_calls[event.call])
        elif isinstance(event, Asked):
            asked += event.text
        elif isinstance(event, CommandEnded):
            yield Typed(Result(event.ending, event.exit_code, asked + event.output), tuple(calls))


def example_runs(exercise: Exercise, typed: Sequence[Typed], corrected_lines: int = 0) -> Check:
    for command, ran in zip(exercise.commands, typed, strict=False):
        if ran.fault:
            return said(RUNS, "fail", f"{command.headline} {ran.fault}")
    if unrun := exercise.commands[len(typed) :]:
        return Check(RUNS, "skip", f"{unrun[0].headline} {_OUT_OF_TIME}")
    calls = (call for ran in typed for call in ran.calls)
    if not any((call.name, call.outcome) == (exercise.generator, "ok") for call in calls):
        reason = f'the example never had the generator "{exercise.generator}" write anything'
        return Check(RUNS, "fail", reason)
    if corrected_lines:
        lines = counted(corrected_lines, "line")
        return Check(RUNS, "pass", f"the example then changed {lines} of the output by hand")
    return Check(RUNS, "pass")


def guide_runs(exercise: Exercise, typed: Sequence[Typed]) -> Iterator[Check]:
    """One check for each thing that the guide shows, whether or not it was run."""
    results, hole = iter(typed), None
    for command in exercise.commands:
        check = _shown(command, next(results, None) if command.is_run else None)
        yield in_doubt(check, hole)
        hole = hole or (command if command.placeholder else None)
    if all(command.left_out for command in exercise.commands):
        reason = "the guide shows no command to run. If it needs none, say so in `does_not_apply`"
        yield Check(RUNS, "skip", reason)


def in_doubt(check: Check, hole: Command | None) -> Check:
    """A failure is no finding where a command before it could not be run."""
    if hole is None or check.verdict != "fail":
        return check
    reason = f"line {hole.line} was not run, which may be why {check.reason}"
    return replace(check, verdict="skip", reason=reason)


def _shown(command: Command, ran: Typed | None) -> Check:
    if command.left_out:
        check = Check(RUNS, "not_applicable", f"{command.headline}: {command.left_out}")
    elif command.placeholder:
        reason = f"holds the placeholder {command.placeholder}. Give it a value in `fill`"
        check = Check(RUNS, "skip", f"{command.headline} {reason}")
    elif ran is None:
        check = Check(RUNS, "skip", f"{command.headline} {_OUT_OF_TIME}")
    elif ran.fault:
        check = said(RUNS, "fail", f"{command.headline} {ran.fault}")
    else:
        check = Check(RUNS, "pass")
    return replace(check, line=command.line)
