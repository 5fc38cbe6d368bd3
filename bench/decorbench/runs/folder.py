"""A run's folder: its report, its tasks, its archives and each trial's evidence."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from string import ascii_lowercase

from decorbench import records
from decorbench.errors import InputError
from decorbench.gating.gate import Terms
from decorbench.ledger.files import Store
from decorbench.places import remove
from decorbench.plan.task import Task
from decorbench.reporting.formats import write_formats
from decorbench.reporting.report import Report
from decorbench.trials.sealed import TrialFolder


@dataclass(frozen=True)
class Schedule:
    """What the run set out to do: with the evidence, all that judging it again needs."""

    tasks: tuple[Task, ...]
    trials: int
    version: int = 1
    terms: Terms = field(default_factory=Terms)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, path: Path) -> "RunFolder":
        try:
            path.mkdir(parents=True, exist_ok=True)
            if not any(path.iterdir()):
                (path / "trials").mkdir()  # of two runs that chose this folder, one fails here
                return cls(path)
        except FileExistsError:
            pass
        except OSError as error:
            raise InputError(f"cannot make the run's folder {path}: {error.strerror}.") from None
        raise InputError(f"{path} already exists, and is never overwritten. Choose another --out.")

    @classmethod
    def create_under(cls, runs: Path) -> "RunFolder":
        stamp = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}"
        for number in count(1):
            path = runs / (stamp if number == 1 else f"{stamp}-{number}")
            try:
                path.mkdir(parents=True)
            except FileExistsError:
                continue
            except OSError:
                break  # `create` says why
            break
        return cls.create(path)

    def arms(self, number: int) -> list["RunFolder"]:
        """Make this new folder hold several runs: a, b and so on."""
        arms = [RunFolder.create(self.path / letter) for letter in ascii_lowercase[:number]]
        (self.path / "trials").rmdir()
        return arms

    def discard(self) -> None:
        """Take back what a run wrote before its first trial."""
        for name in ("run.json", "report.json", "archives", "trials"):
            remove(self.path / name)
        with suppress(OSError):
            self.path.rmdir()

    def trial(self, task: str, number: int) -> TrialFolder:
        return TrialFolder(self.path / "trials" / f"{task}-{number}", self._store)

    def reference(self, task: str) -> TrialFolder:
        return TrialFolder(self.path / "reference" / task, self._store)

    def keep_archives(self, folder: Path) -> None:
        shutil.copytree(folder, self.path / "archives")

    def save_schedule(self, schedule: Schedule) -> None:
        records.save(self.path / "run.json", schedule)

    def schedule(self) -> Schedule:
        return records.load(self.path / "run.json", Schedule)

    def save_draft(self, report: Report) -> None:
        records.save(self.path / "report.json", report)

    def save_report(self, report: Report) -> None:
        self.save_draft(report)
        write_formats(report, self.path)

    def set_report_aside(self) -> None:
        """Keep the present verdicts before others replace them."""
        (self.path / "earlier").mkdir(exist_ok=True)
        paths = (self.path / "earlier" / f"report-{number}.json" for number in count(1))
        shutil.copy(self.path / "report.json", next(p for p in paths if not p.exists()))

    @property
    def _store(self) -> Store:
        return Store(self.path / "objects")
