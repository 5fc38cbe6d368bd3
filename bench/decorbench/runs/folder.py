"""A run's folder: its report, its tasks, its archives and each trial's evidence."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count, product, takewhile
from pathlib import Path
from string import ascii_lowercase

from decorbench import records
from decorbench.comparing.gate import GateConfig
from decorbench.errors import InputError
from decorbench.ledger.files import Store
from decorbench.linux import fcntl
from decorbench.output_log import DECOR_LOG, naming_log
from decorbench.paths import remove
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.reporting.formats import FORMATS, files, write_formats
from decorbench.reporting.location import Location
from decorbench.scoring.matrix import Matrix
from decorbench.scoring.report import Fingerprint, Report
from decorbench.trials.evidence import TrialFolder

#: The folders of a matrix's cells: a to z, then aa.
CELL_NAMES = tuple(
    "".join(name) for size in (1, 2) for name in product(ascii_lowercase, repeat=size)
)
_SHOWN = tuple(files())


@dataclass(frozen=True)
class Shard:
    #: From 1.
    index: int
    of: int
    #: How many trials the cells before this one have. A matrix is split as one list of trials.
    before: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.index <= self.of:
            raise ValueError(f"there is no shard {self}")

    def __str__(self) -> str:
        return f"{self.index}/{self.of}"

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(f'--shard takes I/N with I from 1 to N, such as 1/4, not "{text}".')
        return cls(int(found[1]), int(found[2]))

    def share(self, places: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
        """Every Nth trial, sorted by task, so that each shard gets its part of a slow task."""
        own = set(sorted(places)[(self.index - 1 - self.before) % self.of :: self.of])
        return [place for place in places if place in own]


@dataclass(frozen=True)
class Origin:
    """Where a run's project was, so that a trial can be repeated from any folder."""

    config: str | None = None
    #: Each task's folder, by its name.
    tasks: dict[str, str] = field(default_factory=dict)
    #: It is None for a workflow that was given by its name.
    workflow: str | None = None

    @classmethod
    def of(cls, plan: Plan) -> "Origin":
        tasks = {found.task.name: str(found.folder) for found in plan.tasks}
        config, workflow = (
            str(f.absolute()) if f else None for f in (plan.config, plan.workflow_file)
        )
        return cls(config, tasks, workflow)


@dataclass(frozen=True)
class Schedule:
    """The contents of run.json: what the run set out to do."""

    tasks: tuple[Task, ...]
    trials: int
    version: int = 1
    #: The baseline and the thresholds that the regression gate applies.
    terms: GateConfig = field(default_factory=GateConfig)
    #: The first trial's seed. It is None in a run that was stored without it.
    seed: int | None = None
    #: None until the first trial may start.
    fingerprint: Fingerprint | None = None
    #: What third parties changed before the run was resumed, or between its machines.
    drift: tuple[str, ...] = ()
    shard: Shard | None = None
    origin: Origin | None = None

    def places(self) -> list[tuple[str, int]]:
        """The task and the number of each trial, in the report's order."""
        every = [(task.name, n) for task in self.tasks for n in range(1, self.trials + 1)]
        return self.shard.share(every) if self.shard else every

    def referenced(self) -> list[str]:
        """The tasks whose reference script runs here. Each runs in one shard only."""
        return [task for task, number in self.places() if number == 1]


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

    @contextmanager
    def held(self, wait_seconds: float = 2) -> Iterator[None]:
        """Lock the folder. It waits a little, since a killed run's processes take time to end."""
        try:
            descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise InputError(f"cannot open {self.path}: {error.strerror}.") from None
        try:
            deadline = time.monotonic() + wait_seconds
            while not _lock(descriptor):
                if time.monotonic() > deadline:
                    raise InputError(f"another run is at work in {self.path}. Let it end first.")
                time.sleep(0.02)
            yield
        finally:
            os.close(descriptor)

    def logging_decor(self) -> AbstractContextManager[None]:
        return naming_log(self.path / DECOR_LOG, f"{DECOR_LOG}, in the run's folder")

    def cells(self) -> list["RunFolder"]:
        """The folder of each cell. A run with a single cell keeps it in its own folder."""
        return self.cell_folders() or [self]

    def cell_folders(self) -> list["RunFolder"]:
        paths = (self.path / name for name in CELL_NAMES)
        return list(map(RunFolder, takewhile(Path.is_dir, paths)))

    def make_cell_folders(self, count: int) -> list["RunFolder"]:
        for name in CELL_NAMES[:count]:
            (self.path / name).mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                (self.path / "trials").rmdir()
        return self.cell_folders()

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

    def begun(self) -> list[TrialFolder]:
        """Each trial that has a folder, sealed or not."""
        return self._trials("trials/*-[0-9]*")

    def set_aside(self, trials: Iterable[TrialFolder]) -> None:
        """Make room to try these again, and keep what they left."""
        batches = (self.path / "set-aside" / str(number) for number in count(1))
        batch = next(path for path in batches if not path.exists())
        for trial in trials:
            target = batch / trial.path.relative_to(self.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            trial.path.rename(target)

    def attempts_set_aside(self) -> list[TrialFolder]:
        return self._trials("set-aside/*/trials/*-[0-9]*")

    def keep_archives(self, folder: Path) -> None:
        """Copy them anew, since a run that was cut short may have left half of them."""
        remove(self.path / "archives")
        shutil.copytree(folder, self.path / "archives")

    def save_schedule(self, schedule: Schedule) -> None:
        records.save(self.path / "run.json", schedule, durable=True)

    def schedule(self) -> Schedule:
        return records.load(self.path / "run.json", Schedule)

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

    def save_report(self, report: Report, trials: Iterable[object] | None = None) -> None:
        """`trials` are written one by one in place of the report's own, which may be summaries."""
        whole = report.trials if trials is None else trials
        records.save_long(self.path / "report.json", replace(report, trials=()), "trials", whole)
        write_formats(report, self.path)

    def save_matrix(self, matrix: Matrix, cells: Mapping["RunFolder", Report]) -> None:
        """Each cell's page is written again, now that it can link to the others."""
        for cell, report in cells.items():
            page = FORMATS["html"].render(report, Location.beside(cell.path, matrix))
            (cell.path / "report.html").write_text(page, encoding="utf-8")
        file = self.path / "report.json"
        records.save_long(file, replace(matrix, trials=()), "trials", matrix.trials)
        write_formats(matrix, self.path)

    @property
    def is_concluded(self) -> bool:
        return all((self.path / name).exists() for name in _SHOWN)

    def set_report_aside(self) -> None:
        """Keep the present verdicts before others replace them."""
        (self.path / "earlier").mkdir(exist_ok=True)
        paths = (self.path / "earlier" / f"report-{number}.json" for number in count(1))
        shutil.copy(self.path / "report.json", next(p for p in paths if not p.exists()))

    def _trials(self, glob: str) -> list[TrialFolder]:
        paths = (path for path in self.path.glob(glob) if re.fullmatch(r".+-\d+", path.name))
        return [TrialFolder(path, self.store) for path in sorted(paths) if path.is_dir()]

    def _remove_drafts(self) -> None:
        for draft in (*self.path.glob(".*.draft"), *self.path.glob("objects/.draft-*")):
            remove(draft)

    @property
    def store(self) -> Store:
        return Store(self.path / "objects")


def _lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
