"""`--resume`: finds the run to go on with, and decides which of its trials are kept."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from decorbench.comparing.changes import changes_between, drift
from decorbench.comparing.summary import summarise
from decorbench.errors import InputError
from decorbench.runs.folder import RunFolder
from decorbench.runs.results import Results
from decorbench.runs.setting import Setting, Shard
from decorbench.scoring.stored import find_result
from decorbench.trials.evidence import TrialFolder

_ANEW = "Go on with the flags and files that it had, or start a new run without --resume."


class DoesNotFitError(InputError):
    """The stored run is sound, and cannot go on under the present flags, files or budget."""

    def __init__(self, reason: str, *details: str) -> None:
        super().__init__("\n".join((f"{reason}.", *details)))
        self.reason = reason


def unfinished_runs(runs: Path) -> Iterator[RunFolder]:
    """The newest comes first."""
    paths = (path for path in runs.glob("[!.]*") if path.is_dir())
    newest_first = sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return filter(_is_unfinished, map(RunFolder, newest_first))


def stored_settings(whole: RunFolder, subfolders: int) -> list[Setting]:
    """Each cell's setting. A run that never began a trial is cleared, so that any flags fit it."""
    found = [cell.setting() for cell in whole.cells() if cell.has_setting]
    if any(setting.has_begun for setting in found):
        counts = len(whole.cell_folders()), subfolders
        if counts[0] != counts[1]:
            held, asked = (f"{n} runs side by side" if n else "one run" for n in counts)
            raise DoesNotFitError(f"{whole.path} holds {held}, and these flags make {asked}", _ANEW)
        return found
    if not found and any(map(_is_content, whole.path.rglob("*"))):
        raise InputError(f"{whole.path} holds no run.json to resume from. Choose another --out.")
    whole.clear()
    return found[:1] * (subfolders or 1)


def require_same_trials(
    stored: Setting, folder: RunFolder, seed: int | None, trials: int, shard: Shard | None
) -> None:
    """The flags may add trials to a whole run, and may not change or drop any."""
    if seed not in (None, stored.seed):
        reason = f"the stored run has --seed {stored.seed}, not {seed}"
        raise DoesNotFitError(reason, "Leave --seed out.")
    highest = max((n for _, n, trial in folder.trials(stored) if trial.path.exists()), default=0)
    if trials < highest:
        reason = f"--trials {trials} would drop trials: the stored run reached {highest}"
        raise DoesNotFitError(reason)
    if not stored.has_begun:
        return
    if stored.shard and (str(shard), trials) != (str(stored.shard), stored.trials):
        flags = f"--shard {stored.shard} --trials {stored.trials}"
        raise DoesNotFitError(f"the stored run has {flags}", _ANEW)
    if shard and not stored.shard:
        raise DoesNotFitError("the stored run is no shard", _ANEW)


def resumed(stored: Setting, now: Setting, folder: RunFolder) -> Setting:
    """Today's setting as the continuation of the stored one, whose fingerprint it must have."""
    before, after = summarise(stored.heading), summarise(now.heading)
    if parts := stored.fingerprint.diff(now.fingerprint):
        rejudge = f"`bench rejudge {folder.path}` moves it to today's judges, and it can go on."
        raise DoesNotFitError(
            f"the run in {folder.path} cannot be resumed: its fingerprint has changed",
            *(f"  {change}" for change in changes_between(before, after)),
            rejudge if parts == ["judges"] else _ANEW,
        )
    now = replace(now, drift=(*stored.drift, *drift(before, after)))
    return now.stating(started=stored.heading.started)


def trials_to_keep(results: Results) -> Iterator[TrialFolder]:
    """The trials that were judged, and whose evidence is whole."""
    for task, number, trial in results.folder.trials(results.setting):
        try:
            if trial.is_sealed and not trial.is_torn:
                results.verify(task, number, trial)
                if results.of(task, trial).status == "judged":
                    yield trial
        except InputError as error:
            advice = f"Nothing was changed. Restore it, or move {trial.path} away to run it again."
            raise InputError(f"{error}\n{advice}") from None


def _is_unfinished(folder: RunFolder) -> bool:
    if cells := folder.cell_folders():
        return any(map(_is_unfinished, cells))
    if not (folder.is_concluded and (report := find_result(folder.path))):
        return folder.has_setting
    has_unjudged = any(trial.status != "judged" for trial in report.trials)
    return folder.has_setting and report.status != "refused" and bool(report.cause or has_unjudged)


def _is_content(path: Path) -> bool:
    """False for the empty folders and the draft that a run makes before it writes run.json."""
    if path.is_dir():
        return path.name != "trials" and len(path.name) > 2
    return path.name != ".run.json.draft"
