"""A matrix's cells side by side: the rows that every format shows, and the terminal's view."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from decorbench.ledger.summaries import Cost
from decorbench.reporting import words
from decorbench.reporting.agent_lines import edits_line
from decorbench.reporting.terminal import render_decor
from decorbench.scoring.matrix import Cell, Matrix
from decorbench.scoring.report import TrialReport
from decorbench.text import counted, escape_controls, percent, some, spread

#: More columns than this cannot be read, so the rest go in a further table.
_MOST_COLUMNS = 4
#: A pipe has no width of its own to wrap a long cell.
_WIDEST_COLUMN = 32
LEGEND = "Medians of the judged trials, with their ranges. The cells share their seeds."


@dataclass(frozen=True)
class MatrixTable:
    task: str
    cells: tuple[Cell, ...]
    #: By its label, a text for each cell.
    rows: dict[str, tuple[str, ...]]
    #: For each cell, how each of its trials ended.
    outcomes: tuple[tuple[str, ...], ...]


def matrix_tables(matrix: Matrix) -> Iterator[MatrixTable]:
    for task, by_cell in _by_task(matrix).items():
        cells = [cell for cell in matrix.cells if cell.name in by_cell]
        for start in range(0, len(cells), _MOST_COLUMNS):
            shown = tuple(cells[start : start + _MOST_COLUMNS])
            columns = [dict(_column(by_cell[cell.name])) for cell in shown]
            labels = (label for label in columns[0] if any(column[label] for column in columns))
            rows = {label: tuple(column[label] or "-" for column in columns) for label in labels}
            outcomes = tuple(tuple(map(_outcome, by_cell[cell.name])) for cell in shown)
            yield MatrixTable(task, shown, rows, outcomes)


def _by_task(matrix: Matrix) -> dict[str, dict[str, list[TrialReport]]]:
    trials: dict[str, dict[str, list[TrialReport]]] = {}
    for trial in matrix.trials:
        trials.setdefault(trial.task, {}).setdefault(trial.cell, []).append(trial)
    return trials


def agents_line(matrix: Matrix) -> str:
    runs = [cell.run for cell in matrix.cells]
    if len({run.workflow for run in runs}) > 1:  # the columns name them
        runs = [replace(run, workflow="direct") for run in runs]
    return "; ".join(dict.fromkeys(map(words.agent_line, runs)))


def subjects_line(matrix: Matrix) -> str:
    lines = (f"{words.subject_line(cell.run)}, on {cell.run.database}" for cell in matrix.cells)
    return "; ".join(dict.fromkeys(lines))


def notes(matrix: Matrix) -> Iterator[str]:
    """What to know before trusting a difference between cells."""
    yield from matrix.left_out
    for task, by_cell in _by_task(matrix).items():
        yield from _ranking(task, by_cell)
    cells_by_line: dict[str, list[str]] = {}
    for cell in matrix.cells:
        trials = matrix.report_of(cell).trials
        caveats = dict.fromkeys(caveat for trial in trials for caveat in trial.caveats)
        told = (*cell.run.warnings, *words.source_lines(trials), *list(caveats)[:3])
        for line in dict.fromkeys((*_gate(cell), *told)):
            cells_by_line.setdefault(line, []).append(cell.name)
    yield from (f"{', '.join(names)}: {line}" for line, names in cells_by_line.items())
    if matrix.trials and all(trial.number == 1 for trial in matrix.trials):
        yield "One trial a cell is an anecdote."


def _ranking(task: str, by_cell: Mapping[str, Sequence[TrialReport]]) -> Iterator[str]:
    """By the share from the generators alone, since going round them can take the fewest lines."""
    cells_by_share: dict[float, list[str]] = {}
    unknown: list[str] = []
    for name, trials in by_cell.items():
        shares = [f.facts / f.of_facts for t in trials if (f := t.from_generators) and f.of_facts]
        (cells_by_share.setdefault(median(shares), []) if shares else unknown).append(name)
    if cells_by_share and len(by_cell) > 1:
        ranked = sorted(cells_by_share.items(), reverse=True)
        places = [f"{', '.join(names)} ({percent(share, 1)})" for share, names in ranked]
        rest = f" It is unknown in {', '.join(unknown)}." if unknown else ""
        yield f"{task}, by the share from the generators: {', then '.join(places)}.{rest}"


def _gate(cell: Cell) -> Iterator[str]:
    for finding in cell.run.gate.findings if cell.run.gate else ():
        if finding.verdict != "pass":
            verdict = "failed" if finding.verdict == "fail" else "is undecided"
            yield f"The gate {verdict} on {finding.measure}: {finding.detail}"


def _column(trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    judged = [trial for trial in trials if trial.status == "judged"]
    numbers = words.numbers(judged)
    yield words.LABELS["from_generators"], numbers.from_generators if numbers else ""
    yield "Judged", f"{len(judged)} of {len(trials)}"
    yield "Finished", _share([trial.finished for trial in judged])
    right = [trial.passed_what_ran and not trial.finished for trial in judged]
    yield "Passed all that ran", _share(right) if any(right) else ""
    checks = (check for trial in judged for check in trial.checks if check.id == "acceptance")
    yield "Acceptance", _share([c.verdict == "pass" for c in checks if c.verdict != "skip"])
    yield "Breaches", _breaches(judged)
    for field in ("hidden_failures", "regressions", "calls", "right_name"):
        yield words.LABELS[field], getattr(numbers, field) if numbers else ""
    # Giving up must never look cheap, so only finished trials are set against each other.
    finished = [trial for trial in judged if trial.passed_what_ran]
    lines = [trial.manual.lines for trial in finished if trial.manual]
    bounded = any(trial.manual_is_lower_bound for trial in finished)
    manual = lines and f"{'at least ' * bounded}{spread(lines)}, in {len(lines)} finished"
    yield "Manual lines", manual or ("unknown: none finished" if judged else "")
    yield from _own_tests(judged)
    yield "Stumbles", _spread([len(trial.friction.stumbles) for trial in judged])
    yield from _costs(trials)
    yield "Edits", edits_line(trials)
    yield "Failed", _often(judged, "fail")
    yield "Skipped", _often(judged, "skip")
    yield "Not judgeable", next((t.cause.splitlines()[0] for t in trials if t.cause), "")


def _own_tests(judged: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    tests = [trial.quality.own_tests for trial in judged]
    lines = [own.lines if own else 0 for own in tests]
    yield "Lines of tests", _spread(lines) if any(lines) else ""
    planted = [own.faults for own in tests if own and own.faults]
    caught = _share([fault.outcome != "survived" for faults in planted for fault in faults])
    yield "Faults caught", caught and f"{caught}, in {counted(len(planted), 'trial')}"
    fooled = [trial.quality.own_tests_pass_hidden_fail for trial in judged]
    yield "False confidence", _share(fooled) if any(fooled) else ""


def _breaches(judged: Sequence[TrialReport]) -> str:
    counts = [len(trial.course.breaches) for trial in judged if trial.course]
    if not any(counts):
        return "none" if counts else ""
    return f"{sum(counts)}, in {_share([count > 0 for count in counts])} trials"


def _costs(trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    costs = [trial.cost for trial in trials if trial.cost and trial.status == "judged"]
    turns = [cost.turns for cost in costs]
    tokens = [cost.tokens for cost in costs if cost.tokens is not None]
    yield "Turns", _spread(turns) if any(turns) else ""
    unknown = "unknown" if any(turns) else ""
    yield "Tokens", _spread(tokens) if len(tokens) == len(costs) else unknown
    yield "Seconds", _spread([round(cost.seconds, 1) for cost in costs])
    paid = sum((trial.cost for trial in trials if trial.cost and trial.cost.turns), Cost())
    yield "Money", f"${paid.money:.4f} in all" if paid.turns and paid.money is not None else ""


def _often(trials: Sequence[TrialReport], verdict: str) -> str:
    found = words.checks_by_id(trials, verdict).items()
    return some([f"{name} in {len(checks)}" for name, checks in found], 3)


def _share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)} of {len(answers)}" if answers else ""


def _spread(values: Sequence[float]) -> str:
    return spread(values) if values else ""


def _outcome(trial: TrialReport) -> str:
    if trial.status != "judged":
        return "not judgeable"
    if trial.finished:
        return "finished"
    return "only a check skipped" if trial.passed_what_ran else "unfinished"


def render_lineup(matrix: Matrix) -> RenderableType:
    return Group(
        render_decor(matrix.decor),
        _text(f"Agent  {agents_line(matrix)}"),
        _text(f"On     {subjects_line(matrix)}"),
        *map(_table, matrix_tables(matrix)),
        _text(LEGEND, "dim"),
        *(_text(note, "yellow") for note in notes(matrix)),
        _text(words.exit_line(matrix.worst)),
    )


def _table(lineup: MatrixTable) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in (lineup.task, *(cell.title for cell in lineup.cells)):
        table.add_column(_text(heading), overflow="fold", max_width=_WIDEST_COLUMN)
    for label, row in lineup.rows.items():
        table.add_row(label, *map(_text, row))
    return table


def _text(text: str, style: str = "") -> Text:
    return Text(escape_controls(text), style)
