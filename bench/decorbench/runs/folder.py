"""A run's folder: its setting, its archives, each trial's evidence, and its reports."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count, product, takewhile
from pathlib import Path
from string import ascii_lowercase

from decorbench import records
from decorbench.errors import InputError
from decorbench.exploring.findings import EXPLORATION, Exploration
from decorbench.ledger.files import Store
from decorbench.output_log import DECOR_LOG, naming_log
from decorbench.paths import LockedError, locked, remove
from decorbench.reporting.formats import files, write_formats
from decorbench.runs.setting import Setting
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Report
from decorbench.trials.evidence import TrialFolder
from decorbench.upgrade import upgrade_setting

#: The folders of a matrix's cells: a to z, then aa.
CELL_NAMES = tuple(
    "".join(name) for size in (1, 2) for name in product(ascii_lowercase, repeat=size)
)
_SHOWN = tuple(files())


class BusyError(InputError):
    """Another run holds the folder."""


@dataclass(frozen=True)
class TimeUsed:
    """The contents of time.json: how much of its budget of seconds the run has used."""

    seconds: float
    version: int = 1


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
        raise InputError(
            f"{path} already exists, and is never overwritten. Choose another --out, or add "
            "--resume to go on with a run that is there."
        )

    @classmethod
    def create_under(cls, runs: Path, out: Path | None = None) -> "RunFolder":
        """A folder that is named for the present time, unless --out names another."""
        if out:
            return cls.create(out)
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

    @contextmanager
    def held(self, wait_seconds: float = 2) -> Iterator[None]:
        """Lock the folder. It waits a little, since a killed run's processes take time to end."""
        if not self.path.is_dir():
            raise InputError(f"cannot open {self.path}: there is no such folder.")
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.path.resolve(), seconds=wait_seconds))
            except LockedError:
                message = f"another run is at work in {self.path}. Let it end first."
                raise BusyError(message) from None
            yield

    def logging_decor(self) -> AbstractContextManager[None]:
        return naming_log(self.path / DECOR_LOG, f"{DECOR_LOG}, in the run's folder")

    def cells(self) -> list["RunFolder"]:
        """The folder of each cell. A run with a single cell keeps it in its own folder."""
        return self.cell_folders() or [self]

    def cell_folders(self) -> list["RunFolder"]:
        cells = (RunFolder(self.path / name) for name in CELL_NAMES)
        return [] if self.has_setting else list(takewhile(lambda cell: cell.has_setting, cells))

    def make_cells(self, count: int) -> list["RunFolder"]:
        """Make a folder for each cell of a matrix. With a count of 0, the cell has this folder."""
        for name in CELL_NAMES[:count]:
            (self.path / name).mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                (self.path / "trials").rmdir()
        return [RunFolder(self.path / name) for name in CELL_NAMES[:count]] or [self]

    def clear(self) -> None:
        """Remove what a run wrote before its first trial. run.json marks a run, so it goes last."""
        for cell in reversed(self.cell_folders()):
            cell.discard()
        self._remove_drafts()
        for name in (*_SHOWN, "report.json", DECOR_LOG, "archives", "trials", "run.json"):
            remove(self.path / name)

    def discard(self) -> None:
        self.clear()
        with suppress(OSError):
            self.path.rmdir()

    def trial(self, task: str, number: int) -> TrialFolder:
        return TrialFolder(self.path / "trials" / f"{task}-{number}", self.store)

    def reference(self, task: str) -> TrialFolder:
        return TrialFolder(self.path / "reference" / task, self.store)

    def trials(self, setting: Setting) -> list[tuple[str, int, TrialFolder]]:
        """The task, the number and the folder of each trial, the reference script's included."""
        return [
            *((task, number, self.trial(task, number)) for task, number in setting.places()),
            *((task, 1, self.reference(task)) for task in setting.referenced()),
        ]

    def set_aside(self, trials: Iterable[TrialFolder]) -> None:
        """Make room to try these again, and keep what they left."""
        batches = (self.path / "set-aside" / str(number) for number in count(1))
        batch = next(path for path in batches if not path.exists())
        for trial in trials:
            target = batch / trial.path.relative_to(self.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            trial.path.rename(target)

    def attempts_set_aside(self, setting: Setting) -> list[TrialFolder]:
        name = re.compile(rf"({'|'.join(re.escape(task.name) for task in setting.tasks)})-\d+")
        paths = sorted(self.path.glob("set-aside/*/trials/*"))
        return [TrialFolder(p, self.store) for p in paths if name.fullmatch(p.name) and p.is_dir()]

    def archives(self, setting: Setting) -> list[Path]:
        """The subject's archives, each checked against its hash. Any other file is ignored."""
        folder = self.path / "archives"
        # An archive that had to be built is listed too, and only what was built from it is kept.
        listed = {folder / each.file: each.sha256 for each in setting.heading.decor.archives}
        kept = sorted(file for file in folder.glob("*") if file in listed)
        if listed and not kept:
            raise InputError(f"the archives in {folder} are gone.")
        if changed := [file for file in kept if records.file_digest(file) != listed[file]]:
            raise InputError(f"{changed[0]} has changed since the run kept it.")
        return kept

    def keep_archives(self, files: Iterable[Path]) -> None:
        """Copy all the archives again, since a run that was cut short may have left only some."""
        remove(folder := self.path / "archives")
        folder.mkdir()
        for file in files:
            shutil.copy(file, folder)

    @property
    def has_setting(self) -> bool:
        return (self.path / "run.json").is_file()

    def save_setting(self, setting: Setting) -> None:
        records.save(self.path / "run.json", setting, durable=True)

    def setting(self) -> Setting:
        if not self.has_setting:
            raise InputError(f"{self.path} is no run's folder: it has no run.json.")
        file = self.path / "run.json"
        return records.load(file, Setting, version=Setting.version, upgrade=upgrade_setting)

    def save_exploration(self, exploration: Exploration) -> None:
        records.save(self.path / EXPLORATION, exploration)

    def exploration(self) -> Exploration | None:
        file = self.path / EXPLORATION
        return records.load(file, Exploration) if file.exists() else None

    def save_seconds_used(self, seconds: float) -> None:
        records.save(self.path / "time.json", TimeUsed(round(seconds, 3)), durable=True)

    def seconds_used(self) -> float:
        file = self.path / "time.json"
        return records.load(file, TimeUsed).seconds if file.exists() else 0.0

    def save_draft(self, report: object) -> None:
        """Save the report of a run that is under way, and remove any older pages beside it."""
        self._remove_drafts()
        for name in _SHOWN:
            remove(self.path / name)
        records.save(self.path / "report.json", report, durable=True)

    def save_report(self, report: Report | Matrix, trials: Iterable[object]) -> None:
        """`trials` are written one by one in place of the report's own, which may be abridged."""
        records.save_long(self.path / "report.json", replace(report, trials=()), "trials", trials)
        write_formats(report, self.path)

    @property
    def is_concluded(self) -> bool:
        return all((self.path / name).exists() for name in _SHOWN)

    def set_report_aside(self) -> None:
        """Keep the present verdicts before others replace them."""
        (self.path / "earlier").mkdir(exist_ok=True)
        paths = (self.path / "earlier" / f"report-{number}.json" for number in count(1))
        shutil.copy(self.path / "report.json", next(p for p in paths if not p.exists()))

    def _remove_drafts(self) -> None:
        for draft in (*self.path.glob(".*.draft"), *self.path.glob("objects/.draft-*")):
            remove(draft)

    @property
    def store(self) -> Store:
        return Store(self.path / "objects")
