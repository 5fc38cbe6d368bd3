"""Reads a folder of nightly runs, oldest first, with what changed before each."""

from dataclasses import dataclass, replace
from pathlib import Path

from decorbench.comparing.changes import WATCHED, Change, changes_between, drift
from decorbench.comparing.summary import Summary, summarise
from decorbench.errors import Exit, InputError
from decorbench.reporting import words
from decorbench.scoring.report import Report
from decorbench.scoring.stored import load_report
from decorbench.text import counted


@dataclass(frozen=True)
class HistoryEntry:
    name: str
    started: str
    setting: str
    outcome: str
    #: What the gate failed on, or why the run was cut short.
    reasons: tuple[str, ...]
    #: None where no decor was built.
    summary: Summary | None
    changes: tuple[Change, ...] = ()
    drift: tuple[str, ...] = ()

    @property
    def breaks_the_trend(self) -> bool:
        """More than the subject changed, so its numbers do not continue the ones before."""
        return any(change.part not in WATCHED for change in self.changes)


@dataclass(frozen=True)
class History:
    nights: tuple[HistoryEntry, ...]
    #: Why each folder that is no readable run was passed over.
    unread: tuple[str, ...]


def read_history(folder: Path) -> History:
    nights, unread = [], []
    for path in sorted(path for path in folder.glob("[!.]*") if path.is_dir()):
        try:
            nights.append(_night(path.name, load_report(path)))
        except InputError as error:
            unread.append(str(error).replace(str(path), path.name))
    if not nights:
        headline = f"{folder} holds no readable run. Give the folder that holds the runs' folders."
        raise InputError("\n  ".join([headline, *unread[:5]]))
    nights.sort(key=lambda night: night.started)
    last = None
    for index, night in enumerate(nights):
        if last and (now := night.summary):
            moved = tuple(drift(last, now))
            nights[index] = replace(night, changes=changes_between(last, now), drift=moved)
        last = night.summary or last
    return History(tuple(nights), tuple(unread))


def _night(name: str, report: Report) -> HistoryEntry:
    findings = report.gate.findings if report.gate else ()
    reasons = [f"{found.measure}: {found.detail}" for found in findings if found.verdict != "pass"]
    outcome: str = report.status
    if report.exit == Exit.GATE_FAILED:
        outcome = "gate failed"
    elif report.gate and report.status == "complete":
        outcome = "gate passed" if report.exit == Exit.COMPLETE else "gate undecided"
    judged = [trial for trial in report.trials if trial.status == "judged"]
    setting = (
        f"{report.decor.name} decor; {report.subject.name}; {words.agent_line(report)}; "
        f"{len(judged)} of {counted(len(report.trials), 'trial')} judged"
    )
    cause = (report.cause or "").splitlines()[:1]
    summary = summarise(report) if report.fingerprint else None
    return HistoryEntry(name, report.started, setting, outcome, (*cause, *reasons), summary)
