"""What a reader must know before trusting one trial's counts."""

import json
import shlex
from collections.abc import Iterator, Sequence

from decorbench.errors import error_line
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.events import DependenciesChanged, Event, FilesChanged, LimitReached
from decorbench.ledger.mcp_calls import MCP_TOOL
from decorbench.ledger.summaries import Call
from decorbench.ledger.undeclared import Undeclared
from decorbench.plan.task import Task
from decorbench.sandbox.limits import KEYS
from decorbench.scoring.report import TrialReport
from decorbench.text import clip, counted, some
from decorbench.trials.evidence import TrialRecord


def caveats(
    task: Task, record: TrialRecord, attribution: Attribution, events: Sequence[Event]
) -> Iterator[str]:
    calls = {call.id: call for call in attribution.calls}
    if record.stopped_by:
        yield f"The agent was stopped by {record.stopped_by}."
    if ambiguous := sum(call.ambiguous for call in calls.values()):
        yield (
            f"Something else wrote while {ambiguous} of the calls ran, so who wrote their lines "
            "is ambiguous and the manual work may be too low."
        )
    yield from map(_how_to_declare, attribution.undeclared)
    if attribution.uncounted:
        yield (
            f"The lines by hand in {_named(attribution.uncounted)} were too many to count, so "
            "the manual work is a lower bound."
        )
    yield from record.caveats
    built = record.built
    # What the untouched app prints too says nothing about the trial.
    if built.printed_error and built.printed_error != record.control.built.printed_error:
        yield built.printed_error
    # Many migrators make the server log a harmless error, by looking for their own table.
    elif built.logged_error and built.schema and len(built.schema.tables) < len(task.wanted.tables):
        yield f"`materialise` exited 0, and {built.logged_error}"
    changers = {event.call for event in events if isinstance(event, DependenciesChanged)}
    if tools := sorted({calls[id].name for id in changers if id and calls[id].role == "tool"}):
        yield f"The installed dependencies were changed by {', '.join(tools)}, and scored so."
    if None in changers:
        yield (
            "The installed dependencies were changed outside any good call. Edits there count as "
            "manual work, and every score was taken without them."
        )
    yield from record.control.clashes(task)
    yield from _failures_of_the_untouched_app(record, attribution.generator_calls)
    for failed in record.generators_only_detail.failed[:3]:
        typed = clip(shlex.join(calls[failed.call].args), 100)
        error = clip(error_line(failed.error), 200).rstrip(".")
        ending = f"so it gives nothing from the generators: {error}."
        if any(broken.call < failed.call for broken in record.generators_only_detail.broken):
            yield f"`{typed}` fails in the app without the calls that break it, {ending}"
        else:
            yield (
                f"`{typed}` fails without the edits by hand, {ending} If it reads a file that its "
                "user is meant to write, list that file in `inputs`."
            )


def _failures_of_the_untouched_app(record: TrialRecord, calls: Sequence[Call]) -> Iterator[str]:
    """This is only a caveat: the app may lack a driver, or may rightly need a first step."""
    if not record.control.built.error or any(c.outcome == "ok" for c in calls):
        return
    error = record.control.built.error_line
    if error and any(call.outcome == "failed" and error in call.output for call in calls):
        yield (
            "No call was good, and the generator fails as `materialise` does on the untouched "
            f"app: {clip(error, 200)}. Unless the agent is meant to mend that, fix the subject's "
            "configuration: these numbers then say nothing of its generators."
        )


def _how_to_declare(found: Undeclared) -> str:
    if found.program == MCP_TOOL:
        return (
            f"The MCP tool {found.args[0]} wrote {counted(found.files, 'file')}, and is no "
            "declared generator. Until it is, the manual work is a lower bound. Add to its entry:\n"
            f"mcp_tool = {json.dumps(found.args[0])}"
        )
    command = shlex.join((found.program, *found.args))
    name, program = json.dumps((found.program, *found.args)[-1]), json.dumps(found.program)
    return (
        f"`{command}` wrote {counted(found.files, 'file')}, and is no "
        "declared generator or tool. Until it is, the manual work is a lower bound. Add it to "
        f"[subject] as `tools = [{json.dumps(command)}]`, or count its calls with:\n"
        f"[[subject.generators]]\nname = {name}\nprogram = {program}\n"
        f"args = {json.dumps(found.args)}"
    )


def _named(paths: Sequence[str]) -> str:
    return some([repr(path[:60]) for path in paths], 3)


def limit_caveats(events: Sequence[Event]) -> Iterator[str]:
    reached = {e.limit: e.allowed for e in events if isinstance(e, LimitReached)}
    for limit, key in KEYS.items():
        if limit in reached:
            yield f"The agent reached its {limit} ({key} = {reached[limit]} under [budget])."
    last = {p: entry for e in events if isinstance(e, FilesChanged) for p, entry in e.files.items()}
    if unkept := [path for path, entry in last.items() if entry and entry.kind == "too large"]:
        yield f"Too large or too deep to keep: {_named(unkept)}. No judge could read them."


def model_warnings(model: str | None, trials: Sequence[TrialReport]) -> Iterator[str]:
    judged = [trial for trial in trials if trial.generator_calls]
    if not model or not judged:
        return
    called = [bool(trial.generator_calls and trial.generator_calls.ok) for trial in judged]
    # A model that builds a table by hand went round the generators, which is a finding.
    built = any(t.passed_what_ran or any(f.by_hand for f in t.shortfalls) for t in judged)
    if not (any(called) or built):
        yield (
            f"{model} may be too weak to measure this subject: it made no good call in any trial, "
            "and finished none. Try a stronger model."
        )
    elif all(called) and all(map(_went_smoothly, judged)):
        yield (
            f"{model} may be too flattering: it finished every trial, and met no friction. "
            "A weaker model shows more of what a newcomer meets."
        )


def _went_smoothly(trial: TrialReport) -> bool:
    has_facts = trial.from_generators is None or trial.from_generators.facts > 0
    return trial.passed_what_ran and has_facts and not trial.friction.stumbles
