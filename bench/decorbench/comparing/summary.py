"""All that comparing a run needs of it. Saved to a file, it is a baseline."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from decorbench import records
from decorbench.errors import InputError
from decorbench.scoring.measures import (
    FEATURE_MEASURES,
    FROM_GENERATORS,
    MANUAL_LINES,
    MEASURES,
    Measure,
    measure_trial,
)
from decorbench.scoring.report import Fingerprint, Report, TrialReport
from decorbench.scoring.stored import load_report

#: One number for each trial that shows it, sorted so that equal results give equal files.
Values = tuple[int, ...]


@dataclass(frozen=True)
class Scores:
    """One task's judged trials."""

    trials: int
    measures: dict[str, Values]
    #: By check: 1 where it failed, 0 where it passed.
    failures: dict[str, Values]
    #: How many trials have known gaps, and by feature, their counts in those trials.
    gaps_known: int
    gaps: dict[str, Values]
    #: How many facts the task has: one number, unless the trials disagree.
    of_facts: Values = ()
    #: By feature, how many of its facts the generators gave in each trial.
    facts: dict[str, Values] = field(default_factory=dict)
    #: By feature, how many of a thousand facts held in the tables and columns that the generators
    #: made. A trial in which they made none that needs the feature has no value.
    per_thousand: dict[str, Values] = field(default_factory=dict)
    #: The lines of the finished trials whose manual work is a lower bound. `measures` has the rest.
    manual_at_least: Values = ()

    def values(self, measure: Measure) -> Values:
        """With the lower bounds, and empty where the measure was not taken."""
        return tuple(sorted((*self.measures.get(measure.id, ()), *self.lower_bounds(measure))))

    def lower_bounds(self, measure: Measure) -> Values:
        return self.manual_at_least if measure is MANUAL_LINES else ()

    @property
    def is_feature(self) -> bool:
        return "hidden_failures" in self.measures

    @property
    def shown(self) -> tuple[Measure, ...]:
        return FEATURE_MEASURES if self.is_feature else MEASURES

    @property
    def gated(self) -> tuple[Measure, ...]:
        return tuple(measure for measure in self.shown if measure.worse)

    def __post_init__(self) -> None:
        required = (measure.id for measure in self.shown if measure is not FROM_GENERATORS)
        if missing := [name for name in required if name not in self.measures]:
            raise ValueError(f"it has no {missing[0]}")
        lengths = {name: len(values) for name, values in self.measures.items()}
        facts, none_failed = self.values(FROM_GENERATORS), self.measures["failed_checks"].count(0)
        if (
            {lengths["failed_checks"], lengths["wasted_calls"]} != {self.trials}
            or max(lengths.values()) > self.trials
            or not sum(self.measures["finished"]) <= len(self.values(MANUAL_LINES)) <= none_failed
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
    #: What people call some parts of the fingerprint.
    names: dict[str, str]
    fingerprint: Fingerprint
    tasks: dict[str, Scores]
    runtime: str
    pins: tuple[str, ...]
    #: The version of decorbench that made the run. Empty where it was not stored.
    release: str = ""


@dataclass(frozen=True)
class _Heading:
    kind: str = "report"


def summarise(report: Report) -> Summary:
    """The summary of a report whose decor was built, with or without trials."""
    assert report.fingerprint
    names = {
        "decor": report.decor.name,
        "subject": report.subject.name,
        "guide": report.subject.guide,
        "task": ", ".join(sorted(task.name for task in report.tasks)),
        "agent": report.agent.agent,
        "model": report.agent.model or "none",
        "database": report.database,
        "workflow": report.workflow,
        "harness": " ".join(f"{name}={value}" for name, value in report.agent.harness.items())
        or "plain",
    }
    judged = [trial for trial in report.trials if trial.status == "judged"]
    tasks = sorted(report.tasks, key=lambda task: task.name)
    return Summary(
        complete=report.status == "complete",
        scripted=report.agent.scripted,
        names=names,
        fingerprint=report.fingerprint,
        tasks={t.name: score([j for j in judged if j.task == t.name], t.kind) for t in tasks},
        runtime=report.decor.runtime,
        pins=report.decor.pins,
        release=report.bench_version,
    )


def score(trials: Sequence[TrialReport], kind: str = "schema") -> Scores:
    measures = FEATURE_MEASURES if kind == "feature" else MEASURES
    measured = [measure_trial(trial) for trial in trials]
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
        measures={measure.id: _column(measured, measure.id) for measure in measures},
        failures={name: _column(failed, name) for name in sorted(set().union(*failed))},
        gaps_known=len(gaps),
        gaps={name: tuple(sorted(found.get(name, 0) for found in gaps)) for name in features},
        of_facts=tuple(sorted({t.from_generators.of_facts for t in known if t.from_generators})),
        facts={name: _column(facts, name) for name in sorted(set().union(*facts))},
        per_thousand={name: _column(shares, name) for name in sorted(set().union(*shares))},
        manual_at_least=_column(measured, "manual_at_least"),
    )


def _per_thousand(trial: TrialReport) -> dict[str, int]:
    """A column that was never generated has no gap, so how far the agent got does not move this."""
    held = {feature: given.facts for feature, given in trial.facts_by_feature.items()}
    if trial.gaps is None or not any(held.values()):
        return {}
    wrong = {gap.feature: gap.count for gap in trial.gaps}
    seen = {feature: count + wrong.get(feature, 0) for feature, count in held.items()}
    return {feature: 1000 * held[feature] // count for feature, count in seen.items() if count}


def load_summary(path: Path) -> Summary:
    """From a run's folder, a report.json or a baseline, in which every task was measured."""
    if not path.is_dir() and records.load(path, _Heading).kind == "baseline":
        return require_measured(records.load(path, Summary), path)
    report = load_report(path)
    if report.shard:
        raise InputError(
            f"{path} is shard {report.shard} of a run. Join the shards with `bench merge` first."
        )
    if report.status == "refused" or report.fingerprint is None:
        cause = f": {report.cause.splitlines()[0]}" if report.cause else "."
        raise InputError(f"no agent ran in {path}, so it has nothing to compare{cause}")
    return require_measured(summarise(report), path)


def require_measured(summary: Summary, path: Path) -> Summary:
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
    draft = path.with_name(f".{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None


def _require_replaceable(path: Path) -> None:
    # By its text, so that a baseline that a merge has damaged can still be replaced.
    if not path.is_file() or not re.search(rb'"kind":\s*"baseline"', path.read_bytes()):
        raise InputError(f"{path} exists and is no baseline, so it is kept. Choose another --to.")


def _column(rows: Sequence[dict[str, int]], name: str) -> Values:
    return tuple(sorted(row[name] for row in rows if name in row))
