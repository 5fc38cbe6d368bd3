"""`bench merge`: copies every shard of a run into one folder, and judges that again."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from decorbench.comparing.changes import drift
from decorbench.comparing.gate import Baseline
from decorbench.comparing.summary import summarise
from decorbench.errors import InputError
from decorbench.judging.judges import Judge
from decorbench.kinds.judges import judges_for
from decorbench.ledger.files import FileEntry
from decorbench.output_log import DECOR_LOG
from decorbench.paths import copy_into, remove
from decorbench.runs.conclusion import RunResult, conclude
from decorbench.runs.folder import RunFolder
from decorbench.runs.rejudging import judge_again, require_whole
from decorbench.runs.results import Results
from decorbench.runs.setting import Setting, Shard
from decorbench.scoring.revision import SCORING_REVISION, judges_fingerprint


def merge(
    shards: Sequence[RunFolder], out: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> RunResult:
    """Merge into a new folder, which is removed again if the shards are refused."""
    try:
        with ExitStack() as stack:
            for folder in {shard.path.resolve(): shard for shard in (*shards, out)}.values():
                stack.enter_context(folder.held())
            left_out, *_ = map(require_whole, shards)
            if len({len(shard.cells()) for shard in shards}) > 1:
                raise InputError("these are not shards of one run: their numbers of cells differ.")
            cells = out.make_cells(len(shards[0].cell_folders()))
            if baseline and out not in cells:
                raise InputError("--baseline takes one run, and these shards hold several.")
            judged = []
            for cell, *folders in zip(cells, *(shard.cells() for shard in shards), strict=True):
                setting = _join(_whole_set(folders, judges), cell)
                judged.append(judge_again(cell, setting, judges, baseline))
            return conclude(out, judged, left_out)
    except BaseException:
        remove(out.path)
        raise


def _whole_set(folders: Sequence[RunFolder], judges: Sequence[Judge]) -> dict[Shard, Results]:
    """One cell's results in each shard, in order. Raises InputError unless they make a run."""
    parts: dict[Shard, Results] = {}
    for folder in folders:
        setting = folder.setting()
        first = next(iter(parts.values()), part := Results(folder, setting, judges))
        if not (shard := setting.shard):
            raise InputError(f"{folder.path} is no shard: it was run without --shard.")
        if not setting.ran_trials:
            cause = setting.heading.cause or "it was killed."
            raise InputError(f"shard {shard}, in {folder.path}, ran no trial: {cause}")
        if differing := first.setting.diff(setting):
            raise InputError(
                f"{first.folder.path} and {folder.path} are not shards of one run. They differ "
                f"in: {', '.join(differing)}."
            )
        if twin := parts.get(shard):
            raise InputError(f"shard {shard} is repeated: {twin.folder.path} and {folder.path}.")
        parts[shard] = part
    _require_every_shard(parts.keys())
    if not _had_these_judges(setting, judges_for(judges, setting.tasks)):
        raise InputError(
            "the shards had other judges than these. Merge in their project, or name its "
            "bench.toml with --config. `bench rejudge` moves a shard to these judges."
        )
    return dict(sorted(parts.items(), key=lambda item: item[0].index))


def _require_every_shard(given: Collection[Shard]) -> None:
    one = next(iter(given))
    every = (replace(one, index=index) for index in range(1, one.of + 1))
    if missing := list(islice((str(shard) for shard in every if shard not in given), 10)):
        more = " and more" if len(given) + len(missing) < one.of else ""
        raise InputError(f"the run is not whole. Missing shards: {', '.join(missing)}{more}.")


def _had_these_judges(setting: Setting, judges: Sequence[Judge]) -> bool:
    """The shipped judges change with the scoring, so across revisions only names are compared."""
    if setting.scoring_revision == SCORING_REVISION:
        return setting.fingerprint.judges == judges_fingerprint(judges)
    return {proof.judge for proof in setting.heading.proofs} <= {judge.name for judge in judges}


def _join(parts: dict[Shard, Results], out: RunFolder) -> Setting:
    """Copy the shards' evidence, and return the setting of the whole run."""
    first = next(iter(parts.values()))
    archives, *_ = (part.folder.archives(part.setting) for part in parts.values())
    out.keep_archives(archives)
    for shard, part in parts.items():
        _copy_evidence(shard, part, out)
    if explored := [found for part in parts.values() if (found := part.folder.exploration())]:
        tasks = {name: calls for found in explored for name, calls in found.tasks.items()}
        out.save_exploration(replace(max(explored, key=lambda e: e.complete), tasks=tasks))
    copy_into(list(first.folder.path.glob(DECOR_LOG)), out.path)
    return replace(first.setting, shard=None, drift=tuple(_drift(parts))).stating(
        shard=None,
        started=min(part.setting.heading.started for part in parts.values()),
        cause=next(_causes(parts), None),
    )


def _causes(parts: dict[Shard, Results]) -> Iterator[str]:
    for shard, part in parts.items():
        trials = (part.folder.trial(*place) for place in part.setting.places())
        has_ended = part.folder.is_concluded or all(trial.is_sealed for trial in trials)
        if cause := part.setting.heading.cause or (None if has_ended else "it was killed."):
            yield f"shard {shard} was cut short: {cause}"


def _drift(parts: dict[Shard, Results]) -> Iterator[str]:
    first = summarise(next(iter(parts.values())).setting.heading)
    for shard, part in parts.items():
        lines = (*drift(first, summarise(part.setting.heading)), *part.setting.drift)
        yield from (f"in shard {shard}, {line}" for line in lines)


def _copy_evidence(shard: Shard, part: Results, out: RunFolder) -> None:
    source = part.folder
    for task, number, trial in source.trials(part.setting):
        if trial.is_sealed:
            part.verify(task, number, trial)  # here, so that an error names the shard's own file
        if trial.path.is_dir():
            _copy(trial.path, out.path / trial.path.relative_to(source.path))
    for trial in source.attempts_set_aside(part.setting):
        batch = f"shard-{shard.index}-{trial.path.parts[-3]}"
        _copy(trial.path, out.path / "set-aside" / batch / "trials" / trial.path.name)
    for file in source.store.folder.glob("*"):
        if re.fullmatch("[0-9a-f]{64}", file.name):
            out.store.put(source.store.get(FileEntry("file", file.name)))


def _copy(folder: Path, target: Path) -> None:
    """Links are copied as links, so that nothing from outside a shard is read into the run."""
    target.mkdir(parents=True)
    copy_into(list(folder.iterdir()), target)
