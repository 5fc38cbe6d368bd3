"""Turns the result of a truth check into a document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from decorbench.databases.registry import database_label
from decorbench.errors import Exit
from decorbench.kinds.truth.result import TruthCheck, TruthResult, TruthTrial, TruthVerdict
from decorbench.plan.truth import RUNS, STEPS
from decorbench.reporting import words
from decorbench.reporting.document import (
    Case,
    Code,
    Document,
    Entries,
    Entry,
    Inline,
    Phrase,
    Quote,
    Section,
    Suite,
    Table,
    Tone,
    exit_case,
    phrase,
    with_commands,
)
from decorbench.text import counted, some

#: For each verdict, the gravest first: its label in the list, its text in the table, and its tone.
_VERDICTS: dict[TruthVerdict, tuple[str, str, Tone]] = {
    "fail": ("Failed", "FAIL", "bad"),
    "skip": ("Skipped", "SKIP", "warning"),
    "pass": ("Note", "pass", "good"),
    "not_applicable": ("Not run", "n/a", "faint"),
}
_COLUMNS = (RUNS, *STEPS)
_EXITS = {
    Exit.COMPLETE: "Passed",
    Exit.GATE_FAILED: "Failed",
    Exit.INCOMPLETE: "Incomplete",
    Exit.REFUSED: "Refused",
}


@dataclass(frozen=True)
class _Remark:
    """One reason, given once for all the examples, steps and databases that share it."""

    verdict: TruthVerdict
    place: str
    reason: str
    details: tuple[str, ...]


def truth_document(result: TruthResult) -> Document:
    rows = [_row(trial) for trial in result.trials]
    places = ("Example", "Database") if result.databases else ("Example",)
    table = Table([phrase(name) for name in (*places, *_COLUMNS)], rows)
    logs = [t.log for t in result.trials if t.log and any(c.verdict == "fail" for c in t.checks)]
    remarks = Entries(list(map(_entry, _remarks(result))), layout="lines")
    ending = phrase("Each step's whole output is in {}.", Code(some(logs, 3))) if logs else ""
    subject = result.subject.name + (f", {_databases_line(result)}" if result.databases else "")
    return Document(
        title=phrase("The truth check of {}", result.subject.name),
        setting=[*words.decor_entries(result.decor), Entry("Subject", subject)],
        sections=[Section("", [table if rows else "", remarks, ending])],
        exit=result.exit,
        exit_line=_exit_line(result),
        suites=_suites(result, f"The truth check of {subject}"),
        suites_name="decorbench truth",
        file_stem="truth",
    )


def _suites(result: TruthResult, subject: str) -> Iterator[Suite]:
    # The suite has no property for the exit code, so its case gives that even when it passes.
    line = _exit_line(result)
    ending = replace(exit_case("result", result.exit, line, result.cause or ""), message=line)
    setting = {"decor": words.decor_headline(result.decor), "subject": subject}
    yield Suite("truth", [*map(_case, result.checks), ending], setting)
    for trial in result.trials:
        cases = list(map(_case, trial.checks))
        yield Suite(".".join(_place(trial)), cases, seconds=trial.seconds)


def _place(trial: TruthTrial) -> list[str]:
    return [trial.example, trial.database] if trial.database else [trial.example]


def _databases_line(result: TruthResult) -> str:
    versions = result.database_versions
    labels = (database_label(name, versions.get(name, "")) for name in result.databases)
    line = f"on {' and '.join(labels)}"
    untried = [name for name in result.claimed_databases if name not in result.databases]
    return f"{line} alone: it also claims {' and '.join(untried)}" if untried else line


def _exit_line(result: TruthResult) -> str:
    count = result.verdicts.count
    tally = f"{counted(count('pass'), 'check')} passed, {count('fail')} failed, "
    tally += f"{count('skip')} skipped, {count('not_applicable')} not applicable."
    cause = result.cause.splitlines()[0] if result.cause else tally
    return f"{_EXITS[result.exit]} (exit {result.exit:d}): {cause}"


def _row(trial: TruthTrial) -> list[Inline]:
    """Each column shows the gravest verdict among its checks."""
    found = defaultdict(set)
    for check in trial.checks:
        found[check.id if check.id in STEPS else RUNS].add(check.verdict)
    cells = {verdict: Phrase(text, tone=tone) for verdict, (_, text, tone) in _VERDICTS.items()}
    gravest = (next((cells[v] for v in cells if v in found[name]), "") for name in _COLUMNS)
    return [Code(trial.example), *_place(trial)[1:], *gravest]


def _remarks(result: TruthResult) -> list[_Remark]:
    """Every check that has a reason, the gravest first."""
    found = [_Remark(c.verdict, c.id, c.reason, c.details) for c in result.checks]
    by_example = defaultdict[object, list[tuple[TruthTrial, TruthCheck]]](list)
    for trial in result.trials:
        for check in (check for check in trial.checks if check.reason):
            by_example[trial.example, check.verdict, check.reason].append((trial, check))
    # Examples that fail in the same places with the same output share one remark.
    alike = defaultdict[object, list[tuple[TruthTrial, TruthCheck]]](list)
    for pairs in by_example.values():
        first, places = pairs[0][1], frozenset((t.database, c.id, c.line) for t, c in pairs)
        alike[first.verdict, first.reason, first.details, _is_of_subject(first) or places] += pairs
    for pairs in alike.values():
        first, steps = pairs[0][1], _joined([_step_name(check) for _, check in pairs])
        examples = _joined([trial.example for trial, _ in pairs])
        databases = [trial.database for trial, _ in pairs if trial.database]
        where = f"{examples} on {_joined(databases)}, " if databases else f"{examples}, "
        place = steps if _is_of_subject(first) else where + steps
        found.append(_Remark(first.verdict, place, first.reason, first.details))
    return sorted(found, key=lambda remark: list(_VERDICTS).index(remark.verdict))


def _is_of_subject(check: TruthCheck) -> bool:
    """A step that does not apply is named once, with no example."""
    return check.verdict == "not_applicable" and not check.line


def _entry(remark: _Remark) -> Entry:
    label, _, tone = _VERDICTS[remark.verdict]
    details = [Quote("\n".join(remark.details))] if remark.details else []
    return Entry(label, with_commands(f"{remark.place}: {remark.reason}"), details, tone=tone)


def _case(check: TruthCheck) -> Case:
    name, details = _step_name(check), "\n".join(check.details)
    match check.verdict:
        case "pass":
            return Case(name, None, check.reason)
        case "fail":
            return Case(name, "failure", check.reason, details)
        case "skip":
            return Case(name, "skipped", check.reason, details)
        case "not_applicable":
            return Case(name, "skipped", f"does not apply: {check.reason}", details)


def _step_name(check: TruthCheck) -> str:
    return f"line {check.line}" if check.line else check.id


def _joined(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
