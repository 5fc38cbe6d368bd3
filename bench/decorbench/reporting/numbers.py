"""Puts the samples of a task into words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import median

from decorbench.comparing.summary import Scores
from decorbench.scoring.measures import (
    CORRECTIONS,
    FAILED_CHECKS,
    FIRST_RUN_SUCCESS,
    FROM_GENERATORS,
    GENERATED_LINES,
    GOOD_CALLS,
    HIDDEN_FAILURES,
    INPUT_LINES,
    MANUAL_LINES,
    REGRESSIONS,
    RIGHT_COLUMNS,
    RIGHT_TABLES,
    WASTED_CALLS,
    Measure,
    Trials,
)
from decorbench.scoring.report import TrialReport
from decorbench.scoring.sample import Sample
from decorbench.text import counted, often, percent, spread

_CAPTIONS = {
    FIRST_RUN_SUCCESS: "every hidden test passed on its one run, which the agent never sees"
}


@dataclass(frozen=True)
class HeadlineNumber:
    """One number at the top of a task's report."""

    measure: Measure
    sample: Sample
    sentence: str
    #: The page's words under the sentence.
    caption: str
    #: What the first screen of the page adds to the number.
    beside: str

    @property
    def value_and_unit(self) -> tuple[str, str]:
        """The one number that stands for all the trials, such as ("3", "of 8 hidden tests")."""
        sample, noun = self.sample, self.sample.measure.noun
        if not sample.shown:
            return "-", self.sentence
        if self.measure.is_share:
            return str(sum(sample.values)), f"of {counted(len(sample.values), noun)}"
        if self.measure is FROM_GENERATORS:
            return percent(median(sample.shares), 1), f"of the {noun}s"
        middle = median(sample.shown)
        if sample.totals:
            return f"{middle:g}", f"of {counted(sample.total_text, noun)}"
        return f"{middle:g}", noun if middle == 1 else f"{noun}s"


def headlines_of(measures: Iterable[Measure]) -> list[Measure]:
    """The measures that are headline numbers, in the order in which a report shows them."""
    return sorted((m for m in measures if m.headline), key=lambda m: m is RIGHT_TABLES)


def headline_numbers(measures: Iterable[Measure], trials: Trials) -> tuple[HeadlineNumber, ...]:
    """There are none if no trial was judged."""
    judged = [trial for trial in trials if trial.status == "judged"]
    return tuple(_number(measure, judged) for measure in headlines_of(measures) if judged)


def mean_of(sample: Sample, with_range: str = "") -> str:
    """Such as "3 of 10" for a share of trials, or "4.5 of 9". It is empty if there is no value."""
    if not sample.values:
        return ""
    if sample.measure.is_share:
        return f"{sum(sample.values)} of {len(sample.values)}"
    total = f" of {sample.total_text}" if sample.totals else ""
    return sample.mean_text + with_range + total + sample.mark


def doubts(scores: Scores) -> Iterator[tuple[str, str]]:
    """Each number that is unknown or only a lower bound in some trials, and what to say of it."""
    of_all = f"of {counted(scores.trials, 'trial')}"
    has_facts = FROM_GENERATORS in scores.applicable
    if has_facts and (unknown := scores[FROM_GENERATORS].unknown):
        yield FROM_GENERATORS.label, f"are unknown in {unknown} {of_all}"
    if bounds := len(scores[MANUAL_LINES].at_least):
        yield "manual work", f"is a lower bound in {bounds} {of_all}"
    if has_facts and (unknown := scores.trials - scores.gaps_known):
        yield "gaps", f"are unknown in {unknown} {of_all}"


def trial_counts(trial: TrialReport) -> Iterator[str]:
    """The numbers in a trial's row on the page."""
    if trial.status != "judged":
        return
    if (share := FROM_GENERATORS.share(trial)) is not None:
        yield f"{percent(share, 1)} from generators" + ", loses rows" * bool(trial.lost)
    if (hidden := HIDDEN_FAILURES.read(trial)) is not None:
        yield counted(hidden, "hidden failure")
    yield counted(FAILED_CHECKS.read(trial) or 0, "failed check")
    if (names := trial.right_name) and names.of_columns:
        yield f"{names.columns} of {names.of_columns} columns"
    if calls := trial.generator_calls:
        yield counted(calls.failed, "failed call") + f", {calls.empty} empty" * bool(calls.empty)
    if (lines := Sample.of(MANUAL_LINES, [trial])).shown:
        yield f"{'at least ' * lines.is_lower_bound}{_amount(lines)} by hand"


def _number(measure: Measure, judged: Trials) -> HeadlineNumber:
    sample = Sample.of(measure, judged)
    sentence = _SENTENCES.get(measure, _sentence)(sample, judged)
    if measure is RIGHT_TABLES and not sample.values:  # A change may bring only new columns.
        sample = Sample.of(RIGHT_COLUMNS, judged)
    return HeadlineNumber(
        measure, sample, sentence, _CAPTIONS.get(measure, ""), _beside(measure, judged)
    )


def _beside(measure: Measure, judged: Trials) -> str:
    if measure is MANUAL_LINES and (corrections := Sample.of(CORRECTIONS, judged).shown):
        return f"in {counted(f'{median(corrections):g}', 'correction')}"
    if measure is GOOD_CALLS and (wasted := Sample.of(WASTED_CALLS, judged).shown):
        return f"{median(wasted):g} failed or empty"
    return lost_rows(judged) if measure is FROM_GENERATORS else ""


def lost_rows(trials: Trials) -> str:
    return "loses rows" if any(trial.lost for trial in trials) else ""


def _amount(sample: Sample) -> str:
    """The median, its range and its total."""
    noun = sample.measure.noun
    if sample.measure.is_share:
        return f"{sum(sample.values)} of {counted(len(sample.values), noun)}"
    if sample.totals:
        return f"{spread(sample.shown)} of {counted(sample.total_text, noun)}"
    return counted(spread(sample.shown), noun)


def _sentence(sample: Sample, judged: Trials) -> str:
    if not sample.shown:
        return "unknown"
    text = "at least " * sample.is_lower_bound + _amount(sample)
    if sample.measure is FROM_GENERATORS:
        text += f", {percent(median(sample.shares), 1)}"
    return f"{text}; unknown{often(sample.unknown, len(judged))}" if sample.unknown else text


def _facts(sample: Sample, judged: Trials) -> str:
    if sample.totals == (0,):
        return "0 of 0 facts"
    if sample.values or any(trial.gaps_unknown for trial in judged):
        return ", ".join(filter(None, (_sentence(sample, judged), lost_rows(judged))))
    return "unknown: the stored evidence cannot give it"


def _regressions(sample: Sample, judged: Trials) -> str:
    if sample.values:
        return _sentence(sample, judged)
    if sample.totals:
        return "not measured: the starting app has no passing test"
    return "not measured: there is no working `test` command"


def _names(tables: Sample, judged: Trials) -> str:
    said = (_amount(each) for each in (tables, Sample.of(RIGHT_COLUMNS, judged)) if each.values)
    return ", ".join(said) or ("the task brings no new name" if tables.totals else "unknown")


def _calls(_: Sample, judged: Trials) -> str:
    calls = [trial.generator_calls for trial in judged if trial.generator_calls]
    outcomes = {"ok": "good", "empty": "wrote nothing", "failed": "failed", "help": "for help"}
    return ", ".join(
        f"{spread([getattr(each, outcome) for each in calls])} {word}"
        for outcome, word in outcomes.items()
    )


def _manual(lines: Sample, judged: Trials) -> str:
    text = f"{_amount(Sample.of(CORRECTIONS, judged))}, {_amount(lines)}"
    if len(lines.shown) == 1 and lines.shown[0]:
        trial = max(judged, key=lambda trial: trial.passed_what_ran)
        text += f" ({trial.manual and trial.manual.corrected_lines} in generated files)"
    if deleted := sum(trial.deleted_files for trial in judged):
        text += f", with {counted(deleted, 'deleted file')}" + " in all" * (len(judged) > 1)
    if any((inputs := Sample.of(INPUT_LINES, judged)).shown):
        text += f", beside {_amount(inputs)} of inputs"
    if judged[0].feature and (generated := Sample.of(GENERATED_LINES, judged)).shown:
        text += f", beside {_amount(generated)}"
    if lines.is_unfinished:
        return f"UNFINISHED: at least {text}"
    text = "at least " * lines.is_lower_bound + text
    return f"{text}, in the {len(lines.values)} that finished" if lines.unfinished else text


#: How to word the headline numbers that need more than their own sample.
_SENTENCES: dict[Measure, Callable[[Sample, Trials], str]] = {
    FROM_GENERATORS: _facts,
    REGRESSIONS: _regressions,
    RIGHT_TABLES: _names,
    GOOD_CALLS: _calls,
    MANUAL_LINES: _manual,
}
