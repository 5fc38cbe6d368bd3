"""`--resume`: reads what a run's folder holds, and decides whether that run can go on."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from decorbench.comparing.changes import drift
from decorbench.comparing.summary import summarise
from decorbench.errors import InputError
from decorbench.runs.folder import RunFolder, Schedule, Shard
from decorbench.scoring.report import Report
from decorbench.scoring.stored import load_report

_ANEW = "Go on with the flags and files that it had, or start a new run without --resume."


class DoesNotFitError(InputError):
    """The stored run is sound, and cannot go on under the present flags, files or budget."""


@dataclass(frozen=True)
class StoredRun:
    schedule: Schedule
    #: Its report, without the trials. If it was lost, it is None, and the evidence gives it again.
    report: Report | None

    @property
    def has_begun(self) -> bool:
        return self.schedule.fingerprint is not None

    def require_same_setting(self, now: Report, folder: RunFolder) -> None:
        assert self.schedule.fingerprint and now.fingerprint
        before, after = asdict(self.schedule.fingerprint), asdict(now.fingerprint)
        if not (parts := [part for part in before if before[part] != after[part]]):
            return
        was, names = summarise(self.report).names if self.report else {}, summarise(now).names
        lines = (
            f"  {part}: {was[part]} -> {names[part]}"
            if was.get(part, names.get(part)) != names.get(part)
            else f"  {part}: changed ({before[part][:8]} -> {after[part][:8]})"
            for part in parts
        )
        rejudge = f"`bench rejudge {folder.path}` moves it to today's judges, and it can go on."
        headline = f"the run in {folder.path} cannot be resumed: its fingerprint has changed."
        raise DoesNotFitError(
            "\n".join((headline, *lines, rejudge if parts == ["judges"] else _ANEW))
        )

    def drift_until(self, now: Report) -> tuple[str, ...]:
        since = drift(summarise(self.report), summarise(now)) if self.report else ()
        return (*self.schedule.drift, *since)


def newest_unfinished(runs: Path) -> RunFolder | None:
    folders = (RunFolder(path) for path in runs.glob("[!.]*") if path.is_dir())
    newest_first = sorted(folders, key=lambda folder: folder.path.stat().st_mtime_ns, reverse=True)
    return next(filter(_is_unfinished, newest_first), None)


def stored_cells(whole: RunFolder, subfolders: int) -> list[StoredRun | None]:
    """What each cell left. A run that never began a trial is cleared, so that any flags fit it."""
    found = [_read_stored(folder) for folder in whole.cells()]
    if any(stored and stored.has_begun for stored in found):
        counts = len(whole.cell_folders()), subfolders
        if counts[0] != counts[1]:
            held, asked = (f"{n} runs side by side" if n else "one run" for n in counts)
            raise DoesNotFitError(
                f"{whole.path} holds {held}, and these flags make {asked}. {_ANEW}"
            )
        return found
    if not any(found) and any(map(_is_content, whole.path.rglob("*"))):
        raise InputError(f"{whole.path} holds no run to resume. Choose another --out.")
    whole.clear()
    return [next(filter(None, found), None)] * (subfolders or 1)


def seed_and_trials(
    stored: Schedule, folders: list[RunFolder], seed: int | None, trials: int | None
) -> tuple[int | None, int]:
    """The seed and the number of trials: the stored run's, unless flags can give others."""
    if None not in (seed, stored.seed) and seed != stored.seed:
        raise DoesNotFitError(
            f"the stored run has --seed {stored.seed}, not {seed}. Leave --seed out."
        )
    highest = max((trial.place[1] for folder in folders for trial in folder.begun()), default=0)
    if trials and trials < highest:
        raise DoesNotFitError(
            f"--trials {trials} would drop trials: the stored run reached {highest}."
        )
    return (seed if stored.seed is None else stored.seed), trials or stored.trials


def require_same_shard(stored: Schedule, shard: Shard | None, trials: int) -> None:
    """Another shard, or a share of more trials, would be other trials than the stored ones."""
    if stored.shard and (str(shard), trials) != (str(stored.shard), stored.trials):
        flags = f"--shard {stored.shard} --trials {stored.trials}"
        raise DoesNotFitError(f"the stored run has {flags}. {_ANEW}")
    if shard and not stored.shard:
        raise DoesNotFitError(f"the stored run is no shard. {_ANEW}")


def _read_stored(folder: RunFolder) -> StoredRun | None:
    file, report = folder.path / "run.json", None
    with suppress(InputError):
        report = load_report(folder.path)
    if file.is_file() and file.stat().st_size:
        schedule = folder.schedule()
    elif report or folder.begun():
        raise InputError(f"{file} is missing or empty, so nothing says what the run set out to do.")
    else:
        return None
    if report and report.fingerprint is None:
        report = None
    if schedule.seed is None:  # the report and the evidence hold what this run.json does not
        began = report and (report.status != "refused" or folder.begun())
        fingerprint = schedule.fingerprint or (report.fingerprint if report and began else None)
        schedule = replace(schedule, seed=_first_seed(folder), fingerprint=fingerprint)
    if schedule.fingerprint is None and folder.begun():
        raise InputError(f"{folder.path} has lost its report.json, and its fingerprint with it.")
    return StoredRun(schedule, report and replace(report, trials=(), scripted_reference=()))


def _first_seed(folder: RunFolder) -> int | None:
    for trial in folder.begun():
        if trial.is_sealed and not trial.is_torn:
            sealed, _ = trial.open()
            return sealed.seed - sealed.number + 1
    return None


def _is_unfinished(folder: RunFolder) -> bool:
    if cells := folder.cell_folders():
        return any(map(_is_unfinished, cells))
    if not (folder.path / "run.json").exists():
        return False
    with suppress(InputError):
        report = load_report(folder.path)
        if folder.is_concluded:
            unjudged = report.cause or any(trial.status != "judged" for trial in report.trials)
            return report.status != "refused" and bool(unjudged)
    return True


def _is_content(path: Path) -> bool:
    """Anything but what a run leaves if it is killed before it has written run.json."""
    if path.is_dir():
        return path.name != "trials" and len(path.name) > 2
    is_draft = path.name == ".run.json.draft"
    return not is_draft and not (path.name == "run.json" and path.stat().st_size == 0)
