"""What every format of the truth check says, so that all of them say the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from decorbench.errors import Exit
from decorbench.kinds.truth.result import Check, TruthResult, Verdict
from decorbench.plan.truth import RUNS, STEPS
from decorbench.text import counted

#: From the gravest.
LABELS: dict[Verdict, str] = {
    "fail": "Failed",
    "skip": "Skipped",
    "pass": "Note",
    "not_applicable": "Not run",
}
CELLS: dict[Verdict | None, str] = {
    "fail": "FAIL",
    "skip": "SKIP",
    "pass": "pass",
    "not_applicable": "n/a",
    None: "",
}
COLUMNS = (RUNS, *STEPS)
_EXITS = {
    Exit.COMPLETE: "Passed",
    Exit.GATE_FAILED: "Failed",
    Exit.INCOMPLETE: "Incomplete",
    Exit.REFUSED: "Refused",
}


@dataclass(frozen=True)
class Remark:
    """One reason, said once for all the steps and databases of an example that share it."""

    verdict: Verdict
    place: str
    reason: str
    details: tuple[str, ...]


def databases_line(result: TruthResult) -> str:
    line = f"on {' and '.join(result.databases)}"
    untried = [name for name in result.claimed_databases if name not in result.databases]
    return f"{line} alone: it also claims {' and '.join(untried)}" if untried else line


def exit_line(result: TruthResult) -> str:
    count = result.verdicts.count
    tally = f"{counted(count('pass'), 'check')} passed, {count('fail')} failed, "
    tally += f"{count('skip')} skipped, {count('not_applicable')} not applicable."
    cause = result.cause.splitlines()[0] if result.cause else tally
    return f"{_EXITS[result.exit]} (exit {result.exit:d}): {cause}"


def step_name(check: Check) -> str:
    return f"line {check.line}" if check.line else check.id


def grid(result: TruthResult) -> Iterator[tuple[str, str, list[Verdict | None]]]:
    """For each trial its example, its database and its gravest verdict in each column."""
    for trial in result.trials:
        found = defaultdict(set)
        for check in trial.checks:
            found[check.id if check.id in STEPS else RUNS].add(check.verdict)
        cells = [next((v for v in LABELS if v in found[column]), None) for column in COLUMNS]
        yield trial.example, trial.database, cells


def remarks(result: TruthResult) -> list[Remark]:
    """Every check that has something to say, the gravest first."""
    found = [Remark(c.verdict, c.id, c.reason, c.details) for c in result.checks]
    alike: dict[tuple[str, Verdict, str], list[tuple[str, Check]]] = defaultdict(list)
    for trial in result.trials:
        for check in trial.checks:
            if check.reason:
                # A step that does not apply to the subject is said once, not for each example.
                shared = check.verdict == "not_applicable" and not check.line
                key = "" if shared else trial.example
                alike[key, check.verdict, check.reason].append((trial.database, check))
    for (example, verdict, reason), checks in alike.items():
        steps = _joined([step_name(check) for _, check in checks])
        where = f"{example} on {_joined([database for database, _ in checks])}, " if example else ""
        found.append(Remark(verdict, where + steps, reason, checks[0][1].details))
    return sorted(found, key=lambda remark: list(LABELS).index(remark.verdict))


def _joined(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
