"""`bench merge`: joins every shard of a run into the folder that the whole run would have left."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace

from decorbench import records
from decorbench.comparing.changes import drift
from decorbench.comparing.gate import Baseline, check_baseline
from decorbench.comparing.summary import summarise
from decorbench.errors import InputError
from decorbench.judging.judges import Judge
from decorbench.kinds.judges import judges_for
from decorbench.kinds.registry import kind_of
from decorbench.ledger.files import FileEntry
from decorbench.output_log import DECOR_LOG
from decorbench.paths import remove
from decorbench.runs.conclusion import RunResult, conclude
from decorbench.runs.folder import RunFolder, Schedule, Shard
from decorbench.scoring.report import Report
from decorbench.scoring.revision import judges_fingerprint
from decorbench.scoring.stored import load_report
from decorbench.text import some
from decorbench.trials.evidence import TrialFolder, require_evidence_of


@dataclass(frozen=True)
class _Part:
    """One shard of one cell."""

    folder: RunFolder
    schedule: Schedule
    shard: Shard
    report: Report

    @classmethod
    def load(cls, folder: RunFolder) -> "_Part":
        if not (folder.path / "run.json").is_file():
            raise InputError(f"{folder.path} is no run's folder: it has no run.json.")
        schedule, report = folder.schedule(), load_report(folder.path)
        if schedule.shard is None:
            raise InputError(f"{folder.path} is no shard: it was run without --shard.")
        if report.status == "refused" or None in (schedule.fingerprint, report.fingerprint):
            cause = report.cause or "it was killed."
            raise InputError(f"shard {schedule.shard}, in {folder.path}, ran no trial: {cause}")
        return cls(folder, schedule, schedule.shard, report)

    @property
    def setting(self) -> dict[str, object]:
        """All that the shards of one run have in common."""
        assert self.report.fingerprint
        terms = self.schedule.terms
        return {
            "number of shards": (self.shard.of, self.shard.before),
            "seed": self.schedule.seed,
            "trials": self.schedule.trials,
            **asdict(self.report.fingerprint),
            "stored tasks": sorted(
                records.digest(kind_of(t).hashed(t)) for t in self.schedule.tasks
            ),
            "gate": (terms.limits, terms.baseline and terms.baseline.summary),
            "decorbench version": self.report.bench_version,
        }

    def sealed_trials(self) -> Iterator[TrialFolder]:
        judged = {(t.task, t.number) for t in self.report.trials if t.status == "judged"}
        for task, number in self.schedule.places():
            trial = self.folder.trial(task, number)
            if trial.is_sealed:
                require_evidence_of((task, number, (self.schedule.seed or 0) + number - 1), trial)
                yield trial
            elif (task, number) in judged:
                raise InputError(f"the evidence in {trial.path} is gone, though it was judged.")
        references = (self.folder.reference(task) for task in self.schedule.referenced())
        yield from (trial for trial in references if trial.is_sealed)


def merge(
    shards: Sequence[RunFolder], out: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> RunResult:
    """Merge into a new folder, which is removed again if the shards are refused."""
    try:
        with ExitStack() as stack:
            for folder in {shard.path.resolve(): shard for shard in (*shards, out)}.values():
                stack.enter_context(folder.held())
            return _merge(shards, out, judges, baseline)
    except BaseException:
        remove(out.path)
        raise


def _merge(
    shards: Sequence[RunFolder], out: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> RunResult:
    cells = [shard.cells() for shard in shards]
    if len(set(map(len, cells))) > 1:
        raise InputError("these are not shards of one run: they hold different numbers of cells.")
    by_cell = [_whole_set(list(map(_Part.load, parts))) for parts in zip(*cells, strict=True)]
    if out.make_cell_folders(len(shards[0].cell_folders())) and baseline:
        raise InputError("--baseline takes one run, and these shards hold several side by side.")
    places = zip(out.cells(), by_cell, strict=True)
    reports = {folder: _join(parts, folder, judges, baseline) for folder, parts in places}
    result = RunResult.like(shards[0], out, reports)
    result.save_matrix()
    return result


def _whole_set(parts: list[_Part]) -> list[_Part]:
    first, wanted = parts[0], parts[0].setting
    for part in parts[1:]:
        if differing := [name for name, value in part.setting.items() if value != wanted[name]]:
            raise InputError(
                f"{first.folder.path} and {part.folder.path} are not shards of one run. They "
                f"differ in: {', '.join(differing)}."
            )
    given, of = Counter(part.shard.index for part in parts), first.shard.of
    if repeated := [part for part in parts if given[part.shard.index] > 1]:
        twins = [str(part.folder.path) for part in repeated if part.shard == repeated[0].shard]
        raise InputError(f"shard {repeated[0].shard} is repeated: {' and '.join(twins)}.")
    if missing := [f"{index}/{of}" for index in range(1, of + 1) if index not in given]:
        raise InputError(f"the run is not whole. Missing shards: {some(missing, 10)}.")
    return sorted(parts, key=lambda part: part.shard.index)


def _join(
    parts: Sequence[_Part], out: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> Report:
    first = parts[0]
    judges = judges_for(judges, first.schedule.tasks)
    if judges_fingerprint(judges) != first.setting["judges"]:
        raise InputError(
            "the shards had other judges than these. Merge in their project, or name its "
            "bench.toml with --config, under the same decorbench."
        )
    report = replace(
        first.report,
        shard=None,
        started=min(part.report.started for part in parts),
        cause=next(filter(None, map(_cut_short, parts)), None),
    )
    terms = replace(first.schedule.terms, baseline=baseline or first.schedule.terms.baseline)
    if baseline:
        check_baseline(terms, report, first.schedule.trials)
    for part in parts:
        _copy(part, out)
    if (log := first.folder.path / DECOR_LOG).is_file() and not log.is_symlink():
        shutil.copyfile(log, out.path / DECOR_LOG)
    out.keep_archives(first.folder.path / "archives")
    out.save_schedule(replace(first.schedule, shard=None, terms=terms, drift=tuple(_drift(parts))))
    out.save_report(report := conclude(report, out, judges, terms))
    return report


def _cut_short(part: _Part) -> str | None:
    cause = part.report.cause or (None if part.folder.is_concluded else "it was killed.")
    return cause and f"shard {part.shard} was cut short: {cause}"


def _drift(parts: Sequence[_Part]) -> Iterator[str]:
    for part in parts:
        since = drift(summarise(parts[0].report), summarise(part.report))
        yield from (f"in shard {part.shard}, {line}" for line in (*since, *part.schedule.drift))


def _copy(part: _Part, out: RunFolder) -> None:
    """Links are copied as links, so that nothing from outside a shard is read into the run."""
    source = part.folder.path
    kept = {path.name: records.file_digest(path) for path in source.glob("archives/*")}
    if not kept or not kept.items() <= {(a.file, a.sha256) for a in part.report.decor.archives}:
        raise InputError(f"the archives in {source / 'archives'} changed or are gone.")
    for trial in part.sealed_trials():
        shutil.copytree(trial.path, out.path / trial.path.relative_to(source), symlinks=True)
    for file in source.glob("objects/[0-9a-f]*"):
        out.store.put(part.folder.store.get(FileEntry("file", file.name)))
    for batch in source.glob("set-aside/*"):
        place = out.path / "set-aside" / f"shard-{part.shard.index}-{batch.name}"
        shutil.copytree(batch, place, symlinks=True)
