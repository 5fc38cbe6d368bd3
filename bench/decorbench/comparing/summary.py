"""The summary of a run, which is all that comparing needs. A baseline is a saved summary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from decorbench import records
from decorbench.errors import InputError
from decorbench.kinds.registry import stored_kind
from decorbench.scoring.labels import part_names
from decorbench.scoring.measures import (
    FAILED_CHECKS,
    FINISHED,
    FROM_GENERATORS,
    GOOD_CALLS,
    MANUAL_LINES,
    MEASURES,
    WASTED_CALLS,
    Measure,
    measures_of,
)
from decorbench.scoring.report import Fingerprint, Report, TrialReport
from decorbench.scoring.sample import Sample, Values
from decorbench.scoring.stored import load_report

#: Every release has stored these measures for every task, so a baseline without one is damaged.
_REQUIRED = (FINISHED, FAILED_CHECKS, GOOD_CALLS, WASTED_CALLS, MANUAL_LINES)


@dataclass(frozen=True)
class Scores:
    """How the samples of one task are stored. `scores[measure]` gives a sample back."""

    trials: int
    measures: dict[str, Values]
    #: For each check, 1 for each trial in which it failed, and 0 for each in which it passed.
    failures: dict[str, Values]
    #: How many trials have known gaps.
    gaps_known: int
    #: For each feature, its number of gaps in each of those trials.
    gaps: dict[str, Values]
    #: How many facts the task has: one number, unless the trials disagree.
    of_facts: Values = ()
    #: For each feature, how many of its facts the generators gave in each trial.
    facts: dict[str, Values] = field(default_factory=dict)
    #: For each feature, how many of a thousand facts held in the tables and columns that the
    #: generators made. A trial has no value if none of those needs the feature.
    per_thousand: dict[str, Values] = field(default_factory=dict)
    #: The lines of the finished trials whose manual work is a lower bound. `measures` has the rest.
    manual_at_least: Values = ()
    #: In some trial, what the generators wrote loses rows.
    loses_rows: bool = False

    def __getitem__(self, measure: Measure) -> Sample:
        """The sample is empty if the measure was not taken."""
        exact = self.measures.get(measure.id, ())
        at_least = self.manual_at_least if measure is MANUAL_LINES else ()
        unknown = 0 if measure.only_finished else self.trials - len(exact)
        if measure is FROM_GENERATORS:
            return Sample(measure, exact, (), unknown, self.of_facts, loses_rows=self.loses_rows)
        return Sample(measure, exact, at_least, unknown)

    def has(self, measure: Measure) -> bool:
        """A baseline lacks what was not yet measured when its trials ran."""
        return bool(self.of_facts) if measure is FROM_GENERATORS else measure.id in self.measures

    def facts_of(self, feature: str) -> Sample:
        measure = replace(FROM_GENERATORS, id=feature, label=f"  {feature}")
        return Sample(measure, self.facts.get(feature, ()))

    def gaps_of(self, feature: str) -> Sample:
        measure = replace(FROM_GENERATORS, id=feature, worse="higher")
        return Sample(measure, self.gaps.get(feature, (0,) * self.gaps_known))

    @property
    def applicable(self) -> tuple[Measure, ...]:
        """The task's measures. A baseline names no kind of task, but its keys give its topics.

        This includes a measure that was added after the baseline was stored.
        """
        return measures_of(*{MEASURES[id].topic for id in self.measures if id in MEASURES})

    @property
    def directed(self) -> tuple[Measure, ...]:
        """The measures that can get better or worse."""
        return tuple(measure for measure in self.applicable if measure.worse)

    @property
    def gated(self) -> tuple[Measure, ...]:
        return tuple(measure for measure in self.directed if measure.topic != "spending")

    def __post_init__(self) -> None:
        if missing := [measure.id for measure in _REQUIRED if measure.id not in self.measures]:
            raise ValueError(f"it has no {missing[0]}")
        lengths = {name: len(values) for name, values in self.measures.items()}
        facts, none_failed = self[FROM_GENERATORS].values, self[FAILED_CHECKS].values.count(0)
        if (
            {lengths[FAILED_CHECKS.id], lengths[WASTED_CALLS.id]} != {self.trials}
            or max(lengths.values()) > self.trials
            or not sum(self[FINISHED].values) <= len(self[MANUAL_LINES].values) <= none_failed
            or (facts and not 0 < max(self.of_facts, default=0) >= max(facts))
            or any(len(counts) > len(facts) for counts in self.facts.values())
            or any(len(v) > len(self.facts.get(name, ())) for name, v in self.per_thousand.items())
            or any(len(counts) != self.gaps_known for counts in self.gaps.values())
        ):
            raise ValueError("its numbers do not match its trials")


@dataclass(frozen=True, kw_only=True)
class Summary:
    version: int = 1
    kind: Literal["baseline"] = "baseline"
    complete: bool
    scripted: bool
    #: A readable name for each part of the fingerprint that has one.
    names: dict[str, str]
    fingerprint: Fingerprint
    tasks: dict[str, Scores]
    runtime: str
    pins: tuple[str, ...]
    #: The version of decorbench that made the run. It is empty in older baselines.
    release: str = ""
    #: For each task, a hash of what the agent was asked. It is empty in older baselines.
    prompts: dict[str, str] = field(default_factory=dict)
    #: Such as "MariaDB 10.11.19". It is empty in older baselines.
    database_version: str = ""
    #: The run is incomplete only for checks that its database engine can never make.
    only_permanent_skips: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether running it again could show no more, so that it can be a baseline."""
        return self.complete or self.only_permanent_skips


@dataclass(frozen=True)
class _FileKind:
    kind: str = "report"


def summarise(report: Report) -> Summary:
    """Summarise a report whose decor was built. It need not have trials."""
    assert report.fingerprint
    judged = [trial for trial in report.trials if trial.status == "judged"]
    skips = [check for trial in judged for check in trial.checks if check.verdict == "skip"]
    tasks = sorted(report.tasks, key=lambda task: task.name)
    return Summary(
        complete=report.status == "complete",
        scripted=report.agent.scripted,
        names=part_names(report),
        fingerprint=report.fingerprint,
        tasks={
            t.name: _scores(stored_kind(t).measures, [j for j in judged if j.task == t.name])
            for t in tasks
        },
        runtime=report.decor.runtime,
        pins=report.decor.pins,
        release=report.bench_version,
        prompts={task.name: records.digest(task.asks, task.prompt)[:16] for task in tasks},
        database_version=report.decor.database_version,
        only_permanent_skips=len(judged) == len(report.trials)
        and {check.permanent for check in skips} == {True},
    )


def _scores(measures: Sequence[Measure], trials: Sequence[TrialReport]) -> Scores:
    samples = {measure: Sample.of(measure, trials) for measure in measures}
    failed = [
        {check.id: int(check.verdict == "fail") for check in t.checks if check.verdict != "skip"}
        for t in trials
    ]
    gaps = [{str(g.feature): g.count for g in t.gaps} for t in trials if t.gaps is not None]
    features = sorted(set().union(*gaps))
    known = [trial for trial in trials if trial.from_generators and trial.from_generators.of_facts]
    facts = [{str(name): f.facts for name, f in t.facts_by_feature.items()} for t in known]
    shares = [_per_thousand(trial) for trial in known]
    return Scores(
        trials=len(trials),
        measures={measure.id: sample.exact for measure, sample in samples.items()},
        failures={name: _column(failed, name) for name in sorted(set().union(*failed))},
        gaps_known=len(gaps),
        gaps={name: tuple(sorted(found.get(name, 0) for found in gaps)) for name in features},
        of_facts=tuple(sorted({t.from_generators.of_facts for t in known if t.from_generators})),
        facts={name: _column(facts, name) for name in sorted(set().union(*facts))},
        per_thousand={name: _column(shares, name) for name in sorted(set().union(*shares))},
        manual_at_least=samples[MANUAL_LINES].at_least,
        loses_rows=samples[FROM_GENERATORS].loses_rows,
    )


def _per_thousand(trial: TrialReport) -> dict[str, int]:
    """Each feature's share among the columns that were generated, however few those are."""
    held = {feature: given.facts for feature, given in trial.facts_by_feature.items()}
    if trial.gaps is None or not any(held.values()):
        return {}
    wrong = {gap.feature: gap.count for gap in trial.gaps}
    seen = {feature: count + wrong.get(feature, 0) for feature, count in held.items()}
    return {feature: 1000 * held[feature] // count for feature, count in seen.items() if count}


def load_summary(path: Path) -> Summary:
    """Load a run's folder, a report.json or a baseline. Each task must have a judged trial."""
    if not path.is_dir() and records.load(path, _FileKind).kind == "baseline":
        return _require_measured(records.load(path, Summary), path)
    report = load_report(path)
    if report.shard:
        raise InputError(
            f"{path} is shard {report.shard} of a run. Join the shards with `bench merge` first."
        )
    if report.status == "refused" or report.fingerprint is None:
        cause = f": {report.cause.splitlines()[0]}" if report.cause else "."
        raise InputError(f"no agent ran in {path}, so it has nothing to compare{cause}")
    return _require_measured(summarise(report), path)


def _require_measured(summary: Summary, path: Path) -> Summary:
    empty = [name for name, scores in summary.tasks.items() if not scores.trials]
    if empty or not summary.tasks:
        raise InputError(
            f"{path} has no judged trial of {', '.join(empty) or 'any task'}, so it has nothing "
            "to compare. Run it again; if it was killed, `bench rejudge` concludes it."
        )
    return summary


def save_baseline(summary: Summary, path: Path) -> None:
    """Write a baseline with one line for each measure, so that its diff can be reviewed."""
    if path.exists():
        _require_replaceable(path)
    text = re.sub(
        r"\[\n[\d,\s]+\]",
        lambda numbers: f"[{' '.join(numbers[0][1:-1].split())}]",
        records.encode(summary, indent=2),
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with records.replacing(path, durable=True) as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None


def _require_replaceable(path: Path) -> None:
    # The file is not parsed, so that a baseline that a merge has damaged can still be replaced.
    if not path.is_file() or not re.search(rb'"kind":\s*"baseline"', path.read_bytes()):
        raise InputError(
            f"{path} exists and is not a baseline, so it is kept. Choose another --to."
        )


def _column(rows: Sequence[dict[str, int]], name: str) -> Values:
    return tuple(sorted(row[name] for row in rows if name in row))
