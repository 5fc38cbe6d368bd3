"""The numbers as the page draws them: a headline, and every trial on one scale."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from decorbench.reporting import words
from decorbench.reporting.outline import Section
from decorbench.scoring.report import TrialReport
from decorbench.text import counted, percent

_FIRST_RUN = "every hidden test passed on its one run, which the agent never sees"


@dataclass(frozen=True)
class Dot:
    """The trials that share one value. `at` is in percent of the scale."""

    at: float
    radius: float
    title: str
    #: Unfinished or uncertain, so the true value may be higher.
    hollow: bool


@dataclass(frozen=True)
class Figure:
    title: str
    before: str
    value: str
    unit: str
    sentence: str
    #: The same sentence for the reference script, and its place on the scale.
    reference: str
    reference_at: float | None
    dots: tuple[Dot, ...]
    top: int


def figures(section: Section) -> list[list[Figure]]:
    """In rows."""
    ours = section.numbers
    judged = [t for t in section.trials if t.generator_calls and t.manual]
    if not ours or not judged:
        return []
    script = words.numbers([section.reference]) if section.reference else None
    finished = [trial for trial in judged if trial.passed_what_ran]
    is_exact = bool(finished) and not any(trial.manual_is_lower_bound for trial in finished)

    def figure(field: str, unit: str, value: Callable[[TrialReport], int], top: int = 1) -> Figure:
        bounded = field == "manual"
        marked = value(section.reference) if script and section.reference else None
        top = max(top, marked or 0, *map(value, judged))
        return Figure(
            words.LABELS[field],
            "at least" if bounded and not is_exact else "",
            f"{median(map(value, finished if bounded and finished else judged)):g}",
            unit,
            getattr(ours, field),
            getattr(script, field, ""),
            None if marked is None else round(100 * marked / top, 1),
            _dots([(value(t), bounded and not _is_exact(t)) for t in judged], top),
            top,
        )

    def out_of(field: str, most: int, noun: str, value: Callable[[TrialReport], int]) -> Figure:
        return figure(field, f"of {counted(most, noun)}", value, most)

    work = [figure("calls", "good", _good_calls), figure("manual", "lines", _lines)]
    work[1] = replace(work[1], unit="line") if work[1].value == "1" else work[1]
    if (first := judged[0].feature) is None:
        names = out_of("right_name", section.task.tables, "table", _tables)
        return [[_share(section, ours.from_generators, script), *work, names]]
    success = figure("first_run_success", f"of {counted(len(judged), 'trial')}", _succeeded)
    results = [
        replace(success, value=str(sum(map(_succeeded, judged))), sentence=_FIRST_RUN),
        out_of("hidden_failures", first.hidden_tests, "test", _hidden_failures),
    ]
    if first.earlier_tests:
        results.append(out_of("regressions", first.earlier_tests, "earlier test", _regressions))
    else:
        results.append(Figure("Regressions", "", "-", "", ours.regressions, "", None, (), 0))
    return [results, work]


def _share(section: Section, sentence: str, script: words.Numbers | None) -> Figure:
    """A trial whose share is unknown has no dot: it is not a zero."""
    title, scripted = words.LABELS["from_generators"], script.from_generators if script else ""
    shares = [trial.from_generators for trial in section.trials if trial.from_generators]
    if not shares or not (top := shares[0].of_facts):
        return Figure(title, "", "-", "", sentence, scripted, None, (), 0)
    marked = section.reference.from_generators if section.reference else None
    return Figure(
        title,
        "",
        percent(median(share.facts for share in shares), top),
        "of the facts",
        sentence,
        scripted,
        round(100 * marked.facts / top, 1) if marked else None,
        _dots([(share.facts, False) for share in shares], top),
        top,
    )


def _is_exact(trial: TrialReport) -> bool:
    return trial.passed_what_ran and not trial.manual_is_lower_bound


def _dots(values: Sequence[tuple[int, bool]], top: int) -> tuple[Dot, ...]:
    counts = Counter(values)
    most = max(*counts.values(), 2)
    return tuple(
        Dot(
            round(100 * value / top, 1),
            round(3 + 5 * (count / most) ** 0.5, 1),
            f"{'at least ' * hollow}{value}: {counted(count, 'trial')}",
            hollow,
        )
        for (value, hollow), count in sorted(counts.items())
    )


def _good_calls(trial: TrialReport) -> int:
    return trial.generator_calls.ok if trial.generator_calls else 0


def _lines(trial: TrialReport) -> int:
    return trial.manual.lines if trial.manual else 0


def _succeeded(trial: TrialReport) -> int:
    return int(trial.feature.first_run_success) if trial.feature else 0


def _hidden_failures(trial: TrialReport) -> int:
    return trial.feature.hidden_failures if trial.feature else 0


def _regressions(trial: TrialReport) -> int:
    return (trial.feature.regressions or 0) if trial.feature else 0


def _tables(trial: TrialReport) -> int:
    return trial.right_name.tables if trial.right_name else 0
