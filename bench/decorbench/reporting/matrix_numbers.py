"""Words what a matrix shows of each cell, and what to know before comparing cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from decorbench.reporting.numbers import headline_numbers, headlines_of, lost_rows
from decorbench.reporting.task_summary import checks_by_id, example_of, outcome
from decorbench.reporting.trial_notes import edits_line, paid_for, source_lines
from decorbench.scoring.matrix import Cell, Matrix
from decorbench.scoring.measures import (
    FROM_GENERATORS,
    MANUAL_LINES,
    SECONDS,
    STUMBLES,
    TOKENS,
    TURNS,
    Measure,
    Trials,
)
from decorbench.scoring.report import TrialReport
from decorbench.scoring.sample import Sample
from decorbench.text import clip, counted, percent, some, spread

#: A row's label, and one cell's text. The text is empty if the cell has nothing to show there.
Row = tuple[str, str]


def trials_by_task_and_cell(matrix: Matrix) -> dict[str, dict[str, list[TrialReport]]]:
    trials: dict[str, dict[str, list[TrialReport]]] = {}
    for trial in matrix.trials:
        trials.setdefault(trial.task, {}).setdefault(trial.cell, []).append(trial)
    return trials


def cell_numbers(measures: Sequence[Measure], trials: Trials) -> Iterator[Row]:
    """One cell's column for one task. All the cells give the same labels in the same order."""
    judged = [trial for trial in trials if trial.status == "judged"]
    headlines = {measure: (measure.headline, "") for measure in headlines_of(measures)}
    headlines |= {
        n.measure: (n.measure.headline, n.sentence) for n in headline_numbers(measures, judged)
    }
    if facts := headlines.pop(FROM_GENERATORS, None):
        yield facts
    yield "Judged", f"{len(judged)} of {len(trials)}"
    yield "Finished", _share([trial.finished for trial in judged])
    skipped = [outcome(trial) == "only a check skipped" for trial in judged]
    yield "Passed all that ran", _share(skipped) if any(skipped) else ""
    yield "Breaches", _breaches(judged)
    yield from (row for measure, row in headlines.items() if measure is not MANUAL_LINES)
    yield "Manual lines", _manual_lines(Sample.of(MANUAL_LINES, judged))
    yield from _own_tests(judged)
    paid = paid_for(trials)
    for measure in (STUMBLES, TURNS, TOKENS, SECONDS):
        sample = Sample.of(replace(measure, only_finished=False), judged)
        is_unknown = measure is TOKENS and sample.unknown and paid.turns
        yield measure.label.capitalize(), "unknown" if is_unknown else spread(sample.shown)
    yield "Money", f"${paid.money:.4f} in all" if paid.turns and paid.money is not None else ""
    yield "Edits", edits_line(trials)
    yield "Failed", _checks_with(judged, "fail")
    yield (
        "Why",
        example_of([check for t in judged for check in t.checks if check.verdict == "fail"]),
    )
    yield "Call", _faulty_call(judged)
    yield "Skipped", _checks_with(judged, "skip")
    yield "Not judgeable", next((t.cause.splitlines()[0] for t in trials if t.cause), "")


def matrix_notes(matrix: Matrix) -> Iterator[str]:
    """Say what a reader should know before trusting a difference between cells."""
    yield from matrix.left_out
    if len({cell.run.decor.name for cell in matrix.cells}) > 1:
        yield "This shows what the decor changes. It is no verdict on the subject."
    for task, by_cell in trials_by_task_and_cell(matrix).items():
        yield from _ranking(task, by_cell)
    cells_by_line: dict[str, list[str]] = {}
    for cell in matrix.cells:
        trials = matrix.report_of(cell).trials
        caveats = dict.fromkeys(caveat for trial in trials for caveat in trial.caveats)
        lines = (*cell.run.warnings, *source_lines(trials), *list(caveats)[:3])
        for line in dict.fromkeys((*_gate_lines(cell), *lines)):
            cells_by_line.setdefault(line, []).append(cell.name)
    yield from (f"{', '.join(names)}: {line}" for line, names in cells_by_line.items())
    if matrix.trials and all(trial.number == 1 for trial in matrix.trials):
        yield "One trial a cell is an anecdote."


def _ranking(task: str, by_cell: Mapping[str, Trials]) -> Iterator[str]:
    """Rank by the share from the generators, since avoiding them can take the fewest lines."""
    cells_by_share: dict[float, list[str]] = {}
    unknown: list[str] = []
    for name, trials in by_cell.items():
        shares = Sample.of(FROM_GENERATORS, trials).shares
        name += f" [{lost}]" if (lost := lost_rows(trials)) else ""
        (cells_by_share.setdefault(median(shares), []) if shares else unknown).append(name)
    if cells_by_share and len(by_cell) > 1:
        ranked = sorted(cells_by_share.items(), reverse=True)
        places = [f"{', '.join(names)} ({percent(share, 1)})" for share, names in ranked]
        rest = f" It is unknown in {', '.join(unknown)}." if unknown else ""
        yield f"{task}, by the share from the generators: {', then '.join(places)}.{rest}"


def _gate_lines(cell: Cell) -> Iterator[str]:
    for finding in cell.run.gate.findings if cell.run.gate else ():
        if finding.verdict != "pass":
            verdict = "failed" if finding.verdict == "fail" else "is undecided"
            yield f"The gate {verdict} on {finding.measure}: {finding.detail}"


def _manual_lines(lines: Sample) -> str:
    if not lines.values:
        return "unknown: none finished" if lines.unfinished else ""
    at_least = "at least " * lines.is_lower_bound
    return f"{at_least}{spread(lines.shown)}, in {len(lines.values)} finished"


def _own_tests(judged: Trials) -> Iterator[Row]:
    tests = [trial.quality.own_tests for trial in judged]
    lines = [own.lines if own else 0 for own in tests]
    yield "Lines of tests", spread(lines) if any(lines) else ""
    planted = [own.faults for own in tests if own and own.faults]
    caught = _share([fault.outcome != "survived" for faults in planted for fault in faults])
    yield "Faults caught", caught and f"{caught}, in {counted(len(planted), 'trial')}"
    missed = [trial.quality.own_tests_pass_hidden_fail for trial in judged]
    yield "False confidence", _share(missed) if any(missed) else ""


def _breaches(judged: Trials) -> str:
    counts = [len(trial.course.breaches) for trial in judged if trial.course]
    if not any(counts):
        return "none" if counts else ""
    return f"{sum(counts)}, in {_share([count > 0 for count in counts])} trials"


def _checks_with(trials: Trials, verdict: str) -> str:
    found = checks_by_id(trials, verdict).items()
    return some([f"{name} in {len(checks)}" for name, checks in found], 3)


def _faulty_call(judged: Trials) -> str:
    """A call that broke the app, lost rows or failed, or else one that made a table."""
    stumbles = [event for trial in judged for event in trial.friction.stumbles if event.generator]
    calls = [
        *(f"{call.typed} (broke the app)" for trial in judged for call in trial.broken),
        *(f"{lost.typed} (lost rows)" for trial in judged for lost in trial.lost),
        *(f"{e.typed} (failed: {e.said})" for e in stumbles if e.kind == "failed"),
        *(got.call for t in judged if not t.passed_what_ran for got in t.got.values() if got.call),
    ]
    return clip(calls[0], 160) if calls else ""


def _share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)} of {len(answers)}" if answers else ""
