"""A report, sorted into the sections that the formats show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from decorbench.errors import error_line
from decorbench.reporting import words
from decorbench.reporting.agent_lines import instrument_lines
from decorbench.reporting.quality import quality_lines
from decorbench.reporting.stages import workflow_lines
from decorbench.scoring.report import Report, TaskStatement, TrialReport
from decorbench.text import counted, often


@dataclass(frozen=True)
class Finding:
    """A check that failed or was skipped, or several that failed for one cause."""

    verdict: Literal["fail", "skip"]
    headline: str
    details: tuple[str, ...]

    @property
    def examples(self) -> Sequence[str]:
        """The details to show where there is little room. Of a program's output, its error."""
        if self.details[1:] and self.details[0].endswith(":"):
            return [f"{self.details[0]} {error_line(chr(10).join(self.details[1:]))}"]
        return self.details


@dataclass(frozen=True)
class Section:
    task: TaskStatement
    trials: tuple[TrialReport, ...]
    line: str
    numbers: words.Numbers | None
    reference: TrialReport | None
    findings: tuple[Finding, ...]
    #: A label and a sentence for each thing to know before trusting the numbers.
    warnings: tuple[tuple[str, str], ...]
    #: The same, for what the agent cost and what its harness did.
    instrument: tuple[tuple[str, str], ...]

    @property
    def reference_line(self) -> str:
        assert self.reference
        state = "passed every check that could run" if self.reference.passed_what_ran else ""
        state = "finished" if self.reference.finished else state or "did not finish"
        return f"For scale, the subject's reference script (scripted, no model) {state}"


def sections(report: Report) -> Iterator[Section]:
    for task in report.tasks:
        if trials := tuple(trial for trial in report.trials if trial.task == task.name):
            yield Section(
                task,
                trials,
                words.trials_line(trials, scripted=report.agent.scripted),
                words.numbers(trials),
                next((t for t in report.scripted_reference if t.task == task.name), None),
                tuple(_findings(trials)),
                (*(("Warning", line) for line in report.warnings), *_warnings(task, trials)),
                trial_lines(report, trials),
            )


def trial_lines(report: Report, trials: Sequence[TrialReport]) -> tuple[tuple[str, str], ...]:
    lines = _discoveries(trials), workflow_lines(trials), quality_lines(trials)
    return tuple(chain(*lines, instrument_lines(report, trials)))


def _discoveries(trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    passed = Counter[str]()
    judged = [trial for trial in trials if trial.feature]
    for check in (c for t in judged for c in t.checks if c.id.startswith("discover.")):
        passed[check.id.removeprefix("discover.")] += check.verdict == "pass"
    if passed:
        shares = ", ".join(f"{name} in {times}" for name, times in passed.items())
        yield "Discovered", f"{shares} of {counted(len(judged), 'trial')}"


def _findings(trials: Sequence[TrialReport]) -> Iterator[Finding]:
    failed = words.checks_by_id(trials, "fail")
    details = {
        name: Counter(detail for check in checks for detail in check.details)
        for name, checks in failed.items()
    }
    # A missing table fails every check, and is worth reading once.
    mentions = Counter(detail for found in details.values() for detail in found)
    shared = tuple(detail for detail, checks in mentions.items() if checks > 1)
    alike: dict[str, list[str]] = {}
    for name, checks in failed.items():
        ending = f"{often(len(checks), len(trials))}: {checks[0].reason}"
        if own := tuple(d for d, _ in details[name].most_common() if mentions[d] == 1):
            yield Finding("fail", name + ending, own)
        else:
            alike.setdefault(ending, []).append(name)
    for ending, names in alike.items():
        cause = shared if any(details[name] for name in names) else ()
        yield Finding("fail", ", ".join(names) + ending, cause)
        shared = () if cause else shared
    if shared:
        yield Finding("fail", "in several of these checks", shared)
    for name, checks in words.checks_by_id(trials, "skip").items():
        ending = f"{often(len(checks), len(trials))}: {checks[0].reason}"
        yield Finding("skip", name + ending, checks[0].details)


def _warnings(task: TaskStatement, trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    for cause in dict.fromkeys(trial.cause for trial in trials if trial.cause):
        yield "Not judgeable", cause
    yield from (("Sources", line) for line in words.source_lines(trials))
    for caveat in dict.fromkeys(caveat for trial in trials for caveat in trial.caveats):
        yield "Note", caveat
    yield from (("Recount", line) for line in words.disagreements(task, trials))
