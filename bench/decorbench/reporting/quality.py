"""States the staged gate, and how good the agent's own tests are."""

from collections import Counter
from collections.abc import Iterator, Sequence

from decorbench.probes.quality import OwnTests
from decorbench.probes.staged_gate import failure
from decorbench.scoring.report import TrialReport
from decorbench.text import counted, often, some

Line = tuple[str, str]
_MOST_SURVIVORS = 6


def quality_lines(trials: Sequence[TrialReport]) -> Iterator[Line]:
    """A label and a sentence for each."""
    judged = [trial for trial in trials if trial.status == "judged"]
    for sentence, times in Counter(_gate(t) for t in judged if t.quality.gate).most_common():
        yield "Staged gate", _in_trials(sentence, times, judged)
    if times := sum(trial.quality.own_tests_pass_hidden_fail for trial in judged):
        when = often(times, len(judged))
        yield "False confidence", f"its own tests pass, the hidden ones fail{when}"
    yield from _own_tests(judged)


def _gate(trial: TrialReport) -> str:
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


def _own_tests(trials: Sequence[TrialReport]) -> Iterator[Line]:
    tried = [own for trial in trials if (own := trial.quality.own_tests)]
    if faults := [fault for own in tried for fault in own.faults]:
        outcomes = Counter(fault.outcome for fault in faults)
        planted = counted(len(faults), "planted fault")
        hung = f", {outcomes['hung']} by hanging" if outcomes["hung"] else ""
        sentence = f"caught {len(faults) - outcomes['survived']} of {planted}{hung}"
        yield "Own tests", _in_trials(sentence, sum(bool(own.faults) for own in tried), trials)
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
    for sentence, times in Counter(_skipped(own) for own in tried if own.skips).most_common(5):
        yield "Own tests", _in_trials(sentence, times, trials)


def _skipped(own: OwnTests) -> str:
    causes = [skip.partition(":\n")[0] for skip in own.skips]
    return f"planted faults skipped{' in part' if own.faults else ''}: {some(causes, 3, '; ')}"


def _in_trials(sentence: str, times: int, trials: Sequence[TrialReport]) -> str:
    when = often(times, len(trials)).strip()
    return f"{when}, {sentence}" if when else sentence
