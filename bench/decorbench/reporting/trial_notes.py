"""Labelled sentences on how some trials went: their cost, their stages and their own tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple

from decorbench.ledger.summaries import Cost
from decorbench.reporting.channels import channel_notes
from decorbench.scoring.measures import Trials
from decorbench.scoring.report import Report, TrialReport
from decorbench.text import counted, often, some, spread
from decorbench.trials.quality import OwnTests, failure
from decorbench.workflows.record import Round, WorkflowRecord

#: A label and a sentence.
Note = tuple[str, str]
_MOST_SURVIVORS = 6
#: The harness options that apply throughout, and so have no count of uses.
_ALWAYS_IN_FORCE = ("pacing", "reply_tokens", "context_tokens")
#: The problems that the agent's loop works around, whatever its harness options are.
_LOOP_PROBLEMS = {
    "context_full": "earlier turns were dropped from a full context",
    "tools_refused": "the endpoint refused native tools, so commands were fenced",
    "malformed_call": "a malformed tool call was sent back",
    "database_replaced": "the database no longer started, so the next round got an empty one",
    "stalled": "the work was ended after many turns in a row that ran nothing",
}


def trial_notes(report: Report, trials: Trials) -> tuple[Note, ...]:
    judged = [trial for trial in trials if trial.status == "judged"]
    return (
        *agent_notes(report, trials),
        *_generator_notes(judged),
        *_discovery_notes(judged),
        *_workflow_notes(trials),
        *_quality_notes(judged),
        *channel_notes(report, trials),
    )


def source_lines(trials: Trials) -> Iterator[str]:
    """Say which of the subject's source files the agent named, and what it copied from them."""
    if named := [trial.sources.named for trial in trials if trial.sources.named]:
        files = list(dict.fromkeys(file for found in named for file in found))
        when = often(len(named), len(trials))
        yield f"{counted(len(files), 'source file')} named{when}: {some(files, 3)}"
    if unshipped := [trial.sources.unshipped for trial in trials if trial.sources.unshipped]:
        files = list(dict.fromkeys(file for found in unshipped for file in found))
        when = often(len(unshipped), len(trials))
        count = counted(len(files), "file")
        yield f"{count} read that real users do not have{when}: {some(files, 6)}"
    if copied := [trial.sources.copied for trial in trials if trial.sources.copied]:
        lines = counted(spread([sum(copy.lines for copy in found) for found in copied]), "line")
        routes = list(dict.fromkeys(f"{c.source} to {c.path}" for found in copied for c in found))
        yield f"{lines} copied{often(len(copied), len(trials))}: {some(routes, 2)}"


def agent_notes(report: Report, trials: Trials) -> Iterator[Note]:
    """Say what the agent cost, and what its harness did."""
    fired = sum((Counter(trial.harness) for trial in trials), Counter[str]())
    lines = {
        "Cost": _cost_line(trials) or _time_line(trials),
        "Harness": "; ".join(
            f"{name}={value}"
            + ("" if name in _ALWAYS_IN_FORCE else f" fired {counted(fired[name], 'time')}")
            for name, value in report.agent.harness.items()
        ),
        "Check": _check_line(trials),
        "Edits": edits_line(trials),
        "Loop": "; ".join(
            f"{sentence} ({counted(fired[name], 'time')})"
            for name, sentence in _LOOP_PROBLEMS.items()
            if fired[name]
        ),
    }
    return ((label, line) for label, line in lines.items() if line)


def _check_line(trials: Trials) -> str:
    checked = [trial.checked_steps for trial in trials if trial.checked_steps]
    if not checked:
        return ""
    commands, undone, rewrites, kept = map(sum, zip(*map(astuple, checked), strict=True))
    return (
        f"on: the app was built after each change. Kept {kept} of {counted(rewrites, 'rewrite')} "
        f"and {commands - undone} of {counted(commands, 'command')}"
    )


def paid_for(trials: Trials) -> Cost:
    """What all the trials cost together. One that could not be judged was paid for too."""
    return sum((trial.cost for trial in trials if trial.cost and trial.cost.turns), Cost())


def _cost_line(trials: Trials) -> str:
    """The median cost of the judged trials. The money covers all trials, since all were paid."""
    paid = [trial.cost for trial in trials if trial.cost and trial.cost.turns]
    costs = [t.cost for t in trials if t.cost and t.cost.turns and t.status == "judged"] or paid
    if not costs:
        return ""
    total, tokens = paid_for(trials), "tokens unknown"
    if all(cost.tokens is not None for cost in costs):
        read = spread([cost.input_tokens or 0 for cost in costs])
        tokens = f"{read} tokens in, {spread([cost.output_tokens or 0 for cost in costs])} out"
    turns = counted(spread([cost.turns for cost in costs]), "turn")
    line = f"{turns}, {tokens}, {spread([round(cost.seconds, 1) for cost in costs])} s"
    if total.waited_seconds >= 1:
        line += f"; {total.waited_seconds:.0f} s of waiting for the endpoint not charged"
    return line + ("; money unknown" if total.money is None else f"; ${total.money:.4f} in all")


def _time_line(trials: Trials) -> str:
    """The time that a feature took is one of its results, even if no model took a turn."""
    times = [round(trial.cost.seconds, 1) for trial in trials if trial.cost and trial.feature]
    return f"{spread(times)} s; no model turns or tokens were recorded" if times else ""


def edits_line(trials: Trials) -> str:
    uses = [trial.edit_use for trial in trials if trial.edit_use]
    if not uses:
        return ""
    attempts, failed = sum(use.attempts for use in uses), sum(use.failed for use in uses)
    known = all(use.output_tokens is not None for use in uses)
    tokens = sum(use.output_tokens or 0 for use in uses) if known else "an unknown number of"
    return f"{failed} of {attempts} failed ({failed / attempts:.0%}), in {tokens} output tokens"


def _generator_notes(judged: Trials) -> Iterator[Note]:
    """This is left out for a single generator, since it would repeat the total of calls."""
    good, tried = Counter[str](), Counter[str]()
    for name, calls in (item for trial in judged for item in trial.calls_by_generator.items()):
        good[name] += calls.ok
        tried[name] += sum(astuple(calls))
    if len(tried) > 1:
        called = ", ".join(f"{name} {good[name]} good" for name in +tried)
        never = some([name for name in tried if not tried[name]], 8)
        parts = (
            called and called + " in all" * (len(judged) > 1),
            never and f"never called: {never}",
        )
        yield "By generator", "; ".join(filter(None, parts))


def _discovery_notes(judged: Trials) -> Iterator[Note]:
    passed = Counter[str]()
    for check in (c for trial in judged for c in trial.checks if c.id.startswith("discover.")):
        passed[check.id.removeprefix("discover.")] += check.verdict == "pass"
    if passed:
        shares = ", ".join(f"{name} in {times}" for name, times in passed.items())
        yield "Discovered", f"{shares} of {counted(len(judged), 'trial')}"


def _workflow_notes(trials: Trials) -> Iterator[Note]:
    workflows = [trial.course for trial in trials if trial.course]
    lines = Counter(
        line for workflow in workflows for line in dict.fromkeys(_stage_notes(workflow))
    )
    by_label: dict[str, list[str]] = {}
    for (label, sentence), times in lines.most_common():
        by_label.setdefault(label, []).append(sentence + often(times, len(workflows)))
    for label, sentences in by_label.items():
        yield from ((label, sentence) for sentence in sentences[:5])
        if sentences[5:]:
            yield label, f"and {len(sentences) - 5} more, in report.json"


def _stage_notes(workflow: WorkflowRecord) -> Iterator[Note]:
    path = [_stage_with_rounds(name, rounds) for name, rounds in workflow.stages.items()]
    unreached = f"; not reached: {', '.join(workflow.unreached)}" if workflow.unreached else ""
    yield "Stages", (", ".join(path) or "none began") + unreached
    yield from (("Breach", breach) for breach in workflow.breaches)
    for round_ in workflow.rounds:
        if round_.refused:
            yield "Stopped", f"the sandbox refused {round_.stage} a write: {round_.refused[0]}"
        for weakening in round_.weakened:
            if weakening.justification is not None:
                reason = weakening.justification[:200]
                yield "Weakened", f'{weakening}. {round_.stage} says: "{reason}"'


def _stage_with_rounds(name: str, rounds: Sequence[Round]) -> str:
    return f"{name} ({len(rounds)} rounds)" if rounds[1:] else name


def _quality_notes(judged: Trials) -> Iterator[Note]:
    for sentence, times in Counter(
        _staged_gate_line(t) for t in judged if t.quality.gate
    ).most_common():
        yield "Staged gate", _in_trials(sentence, times, judged)
    if times := sum(trial.quality.own_tests_pass_hidden_fail for trial in judged):
        when = often(times, len(judged))
        yield "False confidence", f"its own tests pass, the hidden ones fail{when}"
    yield from _own_test_notes(judged)


def _staged_gate_line(trial: TrialReport) -> str:
    steps = trial.quality.gate
    passed = {check.id for check in trial.checks if check.verdict == "pass"}
    count = sum(f"gate.{step.check.name}" in passed for step in steps)
    parts = [f"{count} of {counted(len(steps), 'check')} passed"]
    for step in steps:
        if step.run and step.run.missing_tool:
            parts.append(f"{step.check.name} could not run")
        elif step.run and failure(step.check, step.run):
            parts.append(f"stopped by {step.check.name} ({step.group})")
    if left := [step.check.name for step in steps if step.run is None]:
        parts.append(f"not reached: {', '.join(left)}")
    return "; ".join(parts)


def _own_test_notes(trials: Trials) -> Iterator[Note]:
    suites = [own for trial in trials if (own := trial.quality.own_tests)]
    if faults := [fault for own in suites for fault in own.faults]:
        outcomes = Counter(fault.outcome for fault in faults)
        planted = counted(len(faults), "planted fault")
        hung = f", {outcomes['hung']} by hanging" if outcomes["hung"] else ""
        sentence = f"caught {len(faults) - outcomes['survived']} of {planted}{hung}"
        yield "Own tests", _in_trials(sentence, sum(bool(own.faults) for own in suites), trials)
    survivors = Counter(
        f"{fault.path}:{fault.line}, {fault.kind}: "
        + (f"`{fault.after}`" if fault.after else f"`{fault.before}` removed")
        for fault in faults
        if fault.outcome == "survived"
    )
    for sentence, times in survivors.most_common(_MOST_SURVIVORS):
        yield "Survived", _in_trials(sentence, times, trials)
    if len(survivors) > _MOST_SURVIVORS:
        yield "Survived", f"{len(survivors) - _MOST_SURVIVORS} more, in report.json"
    for sentence, times in Counter(_skipped(own) for own in suites if own.skips).most_common(5):
        yield "Own tests", _in_trials(sentence, times, trials)


def _skipped(own: OwnTests) -> str:
    causes = [skip.splitlines()[0].rstrip(":") for skip in own.skips]
    return f"planted faults skipped{' in part' if own.faults else ''}: {some(causes, 3, '; ')}"


def _in_trials(sentence: str, times: int, trials: Trials) -> str:
    when = often(times, len(trials)).strip()
    return f"{when}, {sentence}" if when else sentence
