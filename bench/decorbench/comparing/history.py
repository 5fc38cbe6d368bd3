"""Reads a folder of nightly runs, oldest first, with what changed before each."""

from dataclasses import dataclass, replace
from pathlib import Path

from decorbench.comparing.changes import WATCHED, Change, changes_between, drift
from decorbench.comparing.summary import Summary, summarise
from decorbench.errors import Exit, InputError
from decorbench.scoring.report import Report
from decorbench.scoring.stored import load_report


@dataclass(frozen=True)
class HistoryEntry:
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

    @property
    def breaks_the_trend(self) -> bool:
        """Whether more than the subject changed, so that earlier numbers are not comparable."""
        return any(change.part not in WATCHED for change in self.changes)


@dataclass(frozen=True)
class History:
    entries: tuple[HistoryEntry, ...]
    #: For each folder that is not a readable run, why it was passed over.
    unread: tuple[str, ...]


def read_history(folder: Path) -> History:
    entries, unread = [], []
    for path in sorted(path for path in folder.glob("[!.]*") if path.is_dir()):
        try:
            entries.append(_entry(path.name, load_report(path)))
        except InputError as error:
            unread.append(str(error).replace(str(path), path.name))
    if not entries:
        headline = f"{folder} holds no readable run. Give the folder that holds the runs' folders."
        raise InputError("\n  ".join([headline, *unread[:5]]))
    entries.sort(key=lambda entry: entry.run.started)
    last = None
    for index, entry in enumerate(entries):
        if last and (now := entry.summary):
            moved = tuple(drift(last, now))
            entries[index] = replace(entry, changes=changes_between(last, now), drift=moved)
        last = entry.summary or last
    return History(tuple(entries), tuple(unread))


def _entry(name: str, report: Report) -> HistoryEntry:
    findings = report.gate.findings if report.gate else ()
    reasons = [f"{found.measure}: {found.detail}" for found in findings if found.verdict != "pass"]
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
