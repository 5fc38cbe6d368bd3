"""Each trial's result. It is kept in result.json, beside the evidence that it was made from."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from decorbench import __version__, records
from decorbench.errors import InputError
from decorbench.faults import undisturbed
from decorbench.judging.judges import Judge
from decorbench.kinds.registry import kind_of
from decorbench.ledger.summaries import cost_of
from decorbench.runs.folder import RunFolder
from decorbench.runs.setting import Setting
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.stored import find_result
from decorbench.trials.evidence import TrialFolder

RESULT = "result.json"
_CUT_SHORT = "the run ended before this trial did."


@dataclass(frozen=True)
class _StoredResult:
    #: A hash of the release, the judges and the seal. With any other, the trial is judged again.
    stamp: str
    trial: TrialReport
    version: int = 1


@dataclass(frozen=True)
class Results:
    """The results of the trials in one cell's folder."""

    folder: RunFolder
    setting: Setting
    judges: Sequence[Judge]

    def trials(self) -> Iterator[TrialReport]:
        """Each trial's result in the report's order, with only one in memory at a time."""
        return (self.of(place[0], self.folder.trial(*place)) for place in self.setting.places())

    def references(self) -> Iterator[TrialReport]:
        trials = ((task, self.folder.reference(task)) for task in self.setting.referenced())
        return (self.of(task, trial) for task, trial in trials if trial.is_sealed)

    def set_aside(self) -> Iterator[TrialReport]:
        for trial in self.folder.attempts_set_aside(self.setting):
            yield self._unjudged(trial, trial.cause)

    def of(self, task: str, trial: TrialFolder) -> TrialReport:
        if trial.is_sealed:
            return self._kept(trial) or self.judge(task, trial)
        run_cause = self.setting.heading.cause
        return self._unjudged(trial, run_cause and run_cause.splitlines()[0])

    def judge(self, name: str, trial: TrialFolder) -> TrialReport:
        task, database = self.setting.task(name), self.setting.heading.engine
        result = undisturbed(lambda: kind_of(task).judge(trial, task, database, self.judges))
        self.keep(trial, result)
        return result

    def keep(self, trial: TrialFolder, result: TrialReport) -> None:
        trial.path.mkdir(parents=True, exist_ok=True)  # a trial can be lost before it has a folder
        records.save(trial.path / RESULT, _StoredResult(self._stamp(trial), result))

    def verify(self, task: str, number: int, trial: TrialFolder) -> None:
        """Raise InputError unless this sealed folder holds that trial's whole evidence."""
        trial.verify(task, number, self.setting.seed + number - 1)

    def _unjudged(self, trial: TrialFolder, cause: str | None) -> TrialReport:
        """If a trial's process died, only its stored result has the cause."""
        kept = self._kept(trial)
        return unjudged(trial, (kept and kept.cause) or cause or _CUT_SHORT)

    def _kept(self, trial: TrialFolder) -> TrialReport | None:
        with suppress(InputError):  # the evidence can give a missing or damaged result again
            stored = records.load(trial.path / RESULT, _StoredResult)
            return stored.trial if stored.stamp == self._stamp(trial) else None
        return None

    def _stamp(self, trial: TrialFolder) -> str:
        if not trial.is_sealed:
            return ""
        seal = records.file_digest(trial.path / "SHA256SUMS")
        return records.digest(__version__, self.setting.fingerprint.judges, seal)[:16]


def judged_but_not_among(present: Collection[TrialFolder], folder: RunFolder) -> list[TrialFolder]:
    """The trials that the folder's report.json shows as judged, and that `present` lacks."""
    if not isinstance(report := find_result(folder.path), Report):
        return []
    judged = (
        *(folder.trial(t.task, t.number) for t in report.trials if t.status == "judged"),
        *(folder.reference(t.task) for t in report.scripted_reference if t.status == "judged"),
    )
    return [trial for trial in judged if trial not in present]


def unjudged(trial: TrialFolder, cause: str) -> TrialReport:
    """The report of a trial that cannot be judged. Its log still shows what it cost."""
    (task, number), events = trial.place, trial.readable_events()
    cost = cost_of(events) if events else None
    return TrialReport(task=task, number=number, status="not_judgeable", cause=cause, cost=cost)
