"""Sums up the trials of one task: how they ended, their findings and their warnings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from decorbench.judging.judges import Check
from decorbench.reporting.document import Code, Entry, Quote, Tone, phrase, warning, with_aside
from decorbench.reporting.trial_notes import source_lines
from decorbench.scoring.measures import Trials
from decorbench.scoring.report import Report, TaskStatement, TrialReport
from decorbench.text import clip, counted, often, some

Outcome = Literal["finished", "only a check skipped", "unfinished", "not judgeable"]
#: The label and the tone of each verdict of a check or of the gate.
VERDICTS: dict[str, tuple[str, Tone]] = {
    "pass": ("Passed", "plain"),
    "fail": ("Failed", "bad"),
    "skip": ("Skipped", "warning"),
    "undecided": ("Undecided", "warning"),
}


def trials_of(report: Report, task: TaskStatement) -> list[TrialReport]:
    return [trial for trial in report.trials if trial.task == task.name]


def outcome(trial: TrialReport) -> Outcome:
    if trial.status != "judged":
        return "not judgeable"
    if trial.finished:
        return "finished"
    return "only a check skipped" if trial.passed_what_ran else "unfinished"


def renamed_tables(trials: Trials) -> tuple[str, ...]:
    """Each table that was built under another name, such as "Album as Albums"."""
    renamed = (trial.right_name.renamed_tables for trial in trials if trial.right_name)
    return tuple(dict.fromkeys(f"{a} as {b}" for pairs in renamed for a, b in pairs.items()))


def checks_by_id(trials: Trials, verdict: str) -> dict[str, list[Check]]:
    found = defaultdict(list)
    for trial in trials:
        for check in trial.checks:
            if check.verdict == verdict:
                found[check.id].append(check)
    return found


def disagreements(task: TaskStatement, trials: Trials) -> list[str]:
    """Where the recount of a schema differs from the database's own catalog."""
    wanted = (f"the wanted table {d.table} {d.detail}" for d in task.disagreements)
    built = (f"the built table {d.table} {d.detail}" for t in trials for d in t.disagreements)
    return list(dict.fromkeys((*wanted, *built)))


def tally(trials: Trials) -> str:
    outcomes = Counter(map(outcome, trials))
    judged = len(trials) - outcomes["not judgeable"]
    line = f"{counted(judged, 'trial')} judged, {outcomes['finished']} finished"
    if skipped := outcomes["only a check skipped"]:
        line = f"{line.removesuffix(', 0 finished')}, {skipped} passed every check that could run"
    if lost := outcomes["not judgeable"]:
        line += f", {lost} not judgeable"
    return f"{line}."


def sample_note(trials: Trials, *, scripted: bool) -> str:
    """The sentence that follows the tally, with its leading space."""
    judged = sum(trial.status == "judged" for trial in trials)
    if judged == 1:
        return f" One trial is an anecdote{'.' if scripted else ': add --trials 10.'}"
    return " Medians, with their ranges." if judged else ""


def findings(trials: Trials, verdict: str, task: str = "") -> Iterator[Entry]:
    """An entry for each cause. Checks that have the same reason and details share one."""
    names = defaultdict[tuple[str, str, tuple[str, ...]], list[str]](list)
    for name, checks in checks_by_id(trials, verdict).items():
        details = checks[0].details
        if not checks[0].error:
            details = tuple(dict.fromkeys(line for check in checks for line in check.details))
        names[_ending(checks, trials), checks[0].error, details].append(name)
    # A missing table fails every check, so each entry quotes the detail that is most its own.
    mentions = Counter(detail for _, _, details in names for detail in details)
    label, tone = VERDICTS[verdict]
    for (ending, error, details), ids in names.items():
        example = clip(error or min(details, key=mentions.__getitem__, default=""), 300)
        example += "; ..." if details[1:] and not error else ""
        text = with_aside(", ".join(ids) + ending, example and Code(example))
        body = [Quote(clip("\n".join(details), 20_000))] if details else []
        text = phrase("{}: {}", Code(task), text) if task else text
        # Every skip is named, however short of room a terminal is.
        name = f"{label} {' and '.join(ids)}" if verdict == "skip" else ""
        yield Entry(label, text, body=body, tone=tone, name=name)


def example_of(checks: Sequence[Check]) -> str:
    """The commonest errors or objects among these checks."""
    lines = Counter(
        line for c in checks for line in ([c.error] if c.error else c.details or [c.reason])
    )
    return some([clip(line, 120) for line, _ in lines.most_common()], 2, "; ")


def _ending(checks: Sequence[Check], trials: Trials) -> str:
    """If the trials give different reasons, quote one and say which trial it is from."""
    text, reason = often(len(checks), len(trials)), checks[0].reason
    if all(check.reason == reason for check in checks):
        return f"{text}: {reason}"
    number = next(trial.number for trial in trials if any(c is checks[0] for c in trial.checks))
    return f"{text}, such as trial {number}: {reason}"


def warnings(report: Report, task: TaskStatement, trials: Trials) -> list[Entry]:
    """What a reader should know before trusting the numbers."""
    lines = {
        "Warning": report.warnings if task.name == report.trials[0].task else (),
        "Not judgeable": [trial.cause for trial in trials if trial.cause],
        "Sources": list(source_lines(trials)),
        "Note": [caveat for trial in trials for caveat in trial.caveats],
        "Recount": disagreements(task, trials),
    }
    return [warning(label, line) for label, own in lines.items() for line in dict.fromkeys(own)]
