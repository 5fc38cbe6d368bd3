"""Reads a folder of nightly runs, oldest first, with what changed and what moved in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from decorbench.comparing.changes import WATCHED, Change, changes_between, drift
from decorbench.comparing.measure_change import MeasureChange, never_varied
from decorbench.comparing.summary import Summary, summarise
from decorbench.errors import Exit, InputError
from decorbench.scoring.labels import labels
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.measures import Measure
from decorbench.scoring.report import Report
from decorbench.scoring.stored import load_result

#: This level is strict because a year has thousands of numbers, and chance should mark few.
_CLEAR_FALL = Fraction(1, 2000)


@dataclass(frozen=True)
class HistoryEntry:
    #: The run's folder, relative to the history's. For a cell, that is inside its matrix's.
    name: str
    #: The run's report without its trials, so that a long history needs little memory.
    run: Report
    trials: int
    judged_trials: int
    outcome: str
    #: What the gate failed on, or why the run was cut short.
    reasons: tuple[str, ...]
    #: This is None if no decor was built.
    summary: Summary | None
    changes: tuple[Change, ...] = ()
    drift: tuple[str, ...] = ()
    #: By task, the measures whose means differ from those of the last comparable run.
    moves: dict[tuple[str, Measure], MeasureChange] = field(default_factory=dict)

    @property
    def breaks_the_trend(self) -> bool:
        """Whether more than the subject changed, so that earlier numbers are not comparable."""
        return any(change.part not in WATCHED for change in self.changes)

    def got_worse(self, task: str, measure: Measure) -> bool:
        """Whether the gate failed on this number, or it clearly fell since the run before."""
        findings = self.run.gate.findings if self.run.gate else ()
        failed = {(f.task, f.measure_id) for f in findings if f.verdict == "fail"}
        move = self.moves.get((task, measure))
        return (task, measure.id) in failed or (move is not None and move.is_worse)


@dataclass(frozen=True)
class History:
    #: The runs of each setting. There is one setting, with no name, unless a run is a matrix.
    series: dict[str, tuple[HistoryEntry, ...]]
    runs: int
    #: For each folder that is not a readable run, why it was passed over.
    unread: tuple[str, ...]


def read_history(folder: Path) -> History:
    entries: list[HistoryEntry] = []
    unread, runs = [], 0
    for path in sorted(path for path in folder.glob("[!.]*") if path.is_dir()):
        try:
            result = load_result(path, with_detail=False)
        except InputError as error:
            unread.append(str(error).replace(str(path), path.name))
            continue
        runs += 1
        if isinstance(result, Matrix):
            entries += (_entry(f"{path.name}/{c.name}", result.report_of(c)) for c in result.cells)
        else:
            entries.append(_entry(path.name, result))
    if not entries:
        headline = f"{folder} holds no readable run. Give the folder that holds the runs' folders."
        raise InputError("\n  ".join([headline, *unread[:5]]))
    entries.sort(key=lambda entry: entry.run.started)
    series: dict[str, list[HistoryEntry]] = {}
    for entry, name in zip(entries, _series_names(entries), strict=True):
        series.setdefault(name, []).append(entry)
    return History({n: tuple(_linked(own)) for n, own in series.items()}, runs, tuple(unread))


def _series_names(entries: Sequence[HistoryEntry]) -> list[str]:
    """A series is named for its setting, since a cell's letter changes as cells are added."""
    if not any("/" in entry.name for entry in entries):
        return [""] * len(entries)
    return labels([entry.run for entry in entries])


def _linked(entries: Sequence[HistoryEntry]) -> Iterator[HistoryEntry]:
    last = None
    for entry in entries:
        if last and (now := entry.summary):
            entry = replace(
                entry, changes=changes_between(last, now), drift=tuple(drift(last, now))
            )
            if not entry.breaks_the_trend:
                entry = replace(entry, moves=_moves(last, now))
        last = entry.summary if entry.judged_trials else last
        yield entry


def _moves(before: Summary, after: Summary) -> dict[tuple[str, Measure], MeasureChange]:
    moves = {}
    for task in (task for task in after.tasks if task in before.tasks):
        for measure in after.tasks[task].directed:
            a, b = before.tasks[task][measure], after.tasks[task][measure]
            is_exact = after.scripted and never_varied(a, b)
            if (change := MeasureChange(a, b, None if is_exact else _CLEAR_FALL)).size:
                moves[task, measure] = change
    return moves


def _entry(name: str, report: Report) -> HistoryEntry:
    findings = report.gate.findings if report.gate else ()
    reasons = [f"Gate: {f.measure}: {f.detail}" for f in findings if f.verdict != "pass"]
    outcome: str = report.status
    if report.exit == Exit.GATE_FAILED:
        outcome = "gate failed"
    elif report.gate and report.status == "complete":
        outcome = "gate passed" if report.exit == Exit.COMPLETE else "gate undecided"
    judged = sum(trial.status == "judged" for trial in report.trials)
    cause = (report.cause or "").splitlines()[:1]
    summary = summarise(report) if report.fingerprint else None
    run = replace(report, trials=(), scripted_reference=())
    return HistoryEntry(name, run, len(report.trials), judged, outcome, (*cause, *reasons), summary)
