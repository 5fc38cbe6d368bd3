"""The seam for measures. To add one, add a row to `MEASURES`.

The gate, comparisons, the history and every report format loop over these rows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from decorbench.scoring.report import TrialReport
from decorbench.text import counted, often, percent, spread

Trials = Sequence[TrialReport]
#: Reads a number from a judged trial. It returns None, and never 0, if the trial cannot show it.
Reader = Callable[[TrialReport], int | None]
#: What a task must have for a measure to apply to it. Every task has "work".
Topic = Literal["work", "schema", "hidden tests"]


@dataclass(frozen=True)
class Headline:
    """How a measure is shown at the top of each task's report."""

    title: str
    #: What the number counts, in the singular.
    noun: str
    #: What the number is out of, as in "3 of 8 hidden tests".
    total: Reader | None = None
    #: The name of its JUnit property, if that is not the measure's id.
    junit_name: str = ""
    #: Words the number for some judged trials. The default is the median, its range and its total.
    sentence: Callable[[Trials], str] | None = None
    #: The page's words under the number, if the sentence would only repeat it.
    caption: str = ""
    as_percent: bool = False
    #: Headlines are sorted by this, and then keep the order of their rows.
    position: int = 0


@dataclass(frozen=True, eq=False)
class Measure:
    #: Its key in a baseline, so it must never change.
    id: str
    label: str
    #: None if neither direction is worse by itself. The gate then does not test it.
    worse: Literal["higher", "lower"] | None
    read: Reader
    topic: Topic = "work"
    headline: Headline | None = None
    #: It is 1 or 0 in each trial, and is shown as a count of trials.
    is_share: bool = False
    #: It counts effort and not a result, so avoiding the generators can lower it.
    is_cost: bool = False
    #: Only finished trials are compared, because giving up must never look cheap.
    only_finished: bool = False
    #: Some tasks give it nothing to count. The history then draws no chart for it.
    is_optional: bool = False
    #: Words a trial's value for its row on the page, if that row shows the measure.
    in_row: Callable[[int, TrialReport], str] | None = None

    def value(self, trial: TrialReport) -> int | None:
        """The number by which this trial is compared with others."""
        return None if self.only_finished and not trial.passed_what_ran else self.read(trial)

    def values(self, trials: Iterable[TrialReport]) -> list[int]:
        return [value for trial in trials if (value := self.value(trial)) is not None]

    def is_lower_bound(self, trial: TrialReport) -> bool:
        """Whether the true number may be higher than the one that `read` gives."""
        is_unfinished = self.only_finished and not trial.passed_what_ran
        return is_unfinished or (self is MANUAL_LINES and trial.manual_is_lower_bound)


def _finished(trial: TrialReport) -> int | None:
    """A trial that passed every check that ran, but had one skipped, is left out."""
    has_failed = any(check.verdict == "fail" for check in trial.checks)
    return int(trial.finished) if trial.finished or has_failed else None


def _facts_sentence(trials: Trials) -> str:
    shares = [trial.from_generators for trial in trials if trial.from_generators]
    if not shares:
        has_cause = any(trial.gaps_unknown for trial in trials)
        return "unknown" if has_cause else "unknown: the stored evidence cannot give it"
    facts, of_facts = [share.facts for share in shares], shares[0].of_facts
    text = f"{spread(facts)} of {counted(of_facts, 'fact')}"
    text += f", {percent(median(facts), of_facts)}" if of_facts else ""
    unknown = len(trials) - len(shares)
    return f"{text}; unknown{often(unknown, len(trials))}" if unknown else text


def _facts_in_row(facts: int, trial: TrialReport) -> str:
    assert trial.from_generators
    return f"{percent(facts, trial.from_generators.of_facts)} from generators"


def _wasted_in_row(wasted: int, trial: TrialReport) -> str:
    empty = trial.generator_calls.empty if trial.generator_calls else 0
    return counted(wasted - empty, "failed call") + f", {empty} empty" * bool(empty)


def _regressions_sentence(trials: Trials) -> str:
    results = [trial.feature for trial in trials if trial.feature]
    earlier = results[0].earlier_tests if results else None
    if earlier is None:
        return "not measured: there is no working `test` command"
    if not earlier:
        return "not measured: the starting app has no passing test"
    broken = spread([result.regressions or 0 for result in results])
    return f"{broken} of {counted(earlier, 'earlier test')}"


def _names_sentence(trials: Trials) -> str:
    if not (names := [trial.right_name for trial in trials if trial.right_name]):
        return "unknown"
    counts = (
        (spread([n.tables for n in names]), names[0].of_tables, "table"),
        (spread([n.columns for n in names]), names[0].of_columns, "column"),
    )
    said = (f"{right} of {counted(of, noun)}" for right, of, noun in counts if of)
    return ", ".join(said) or "the task brings no new name"


def _calls_sentence(trials: Trials) -> str:
    calls = [trial.generator_calls for trial in trials if trial.generator_calls]
    outcomes = {"ok": "good", "empty": "wrote nothing", "failed": "failed", "help": "for help"}
    return ", ".join(
        f"{spread([getattr(each, outcome) for each in calls])} {word}"
        for outcome, word in outcomes.items()
    )


def _manual_sentence(trials: Trials) -> str:
    """Unfinished work is a lower bound, so it is never mixed with finished work."""
    finished = [trial.manual for trial in trials if trial.manual and trial.passed_what_ran]
    every = [trial.manual for trial in trials if trial.manual]
    shown = finished or every
    text = (
        f"{counted(spread([m.corrections for m in shown]), 'correction')}, "
        f"{counted(spread([m.lines for m in shown]), 'line')}"
    )
    if len(shown) == 1 and shown[0].lines:
        text += f" ({shown[0].corrected_lines} in generated files)"
    if any(m.input_lines for m in shown):
        text += f", beside {counted(spread([m.input_lines for m in shown]), 'line')} of inputs"
    if not finished:
        return f"UNFINISHED: at least {text}"
    if any(trial.manual_is_lower_bound for trial in trials if trial.passed_what_ran):
        text = f"at least {text}"
    return text if len(finished) == len(every) else f"{text}, in the {len(finished)} that finished"


#: In the order of a baseline, a comparison and the gate's findings.
_ROWS = (
    Measure(
        "from_generators",
        "facts from the generators",
        "lower",
        lambda t: f.facts if (f := t.from_generators) and f.of_facts else None,
        topic="schema",
        headline=Headline(
            "From generators",
            "fact",
            total=lambda t: f.of_facts if (f := t.from_generators) else None,
            sentence=_facts_sentence,
            as_percent=True,
        ),
        in_row=_facts_in_row,
    ),
    Measure("finished", "finished trials", "lower", _finished, is_share=True),
    Measure(
        "first_run_success",
        "first-run successes",
        "lower",
        lambda t: int(f.first_run_success) if (f := t.feature) else None,
        topic="hidden tests",
        headline=Headline(
            "First-run success",
            "trial",
            caption="every hidden test passed on its one run, which the agent never sees",
        ),
        is_share=True,
    ),
    Measure(
        "hidden_failures",
        "hidden failures",
        "higher",
        lambda t: f.hidden_failures if (f := t.feature) else None,
        topic="hidden tests",
        headline=Headline(
            "Hidden failures",
            "hidden test",
            total=lambda t: f.hidden_tests if (f := t.feature) else None,
        ),
        in_row=lambda failed, _: counted(failed, "hidden failure"),
    ),
    Measure(
        "regressions",
        "regressions",
        "higher",
        lambda t: (f.regressions or 0) if (f := t.feature) and f.earlier_tests else None,
        topic="hidden tests",
        headline=Headline(
            "Regressions",
            "earlier test",
            total=lambda t: f.earlier_tests if (f := t.feature) else None,
            sentence=_regressions_sentence,
        ),
        is_optional=True,
    ),
    Measure(
        "failed_checks",
        "failed checks",
        "higher",
        lambda t: sum(check.verdict == "fail" for check in t.checks),
        in_row=lambda failed, _: counted(failed, "failed check"),
    ),
    Measure(
        "right_tables",
        "tables at the right name",
        "lower",
        lambda t: n.tables if (n := t.right_name) and n.of_tables else None,
        topic="schema",
        headline=Headline(
            "Right name",
            "table",
            total=lambda t: n.of_tables if (n := t.right_name) else None,
            junit_name="right_name",
            sentence=_names_sentence,
            position=1,
        ),
    ),
    Measure(
        "right_columns",
        "columns at the right name",
        "lower",
        lambda t: n.columns if (n := t.right_name) and n.of_columns else None,
        topic="schema",
        in_row=lambda right, t: f"{right} of {t.right_name and t.right_name.of_columns} columns",
    ),
    # Fewer is not worse, because a generator that does more in one call needs fewer calls.
    Measure(
        "good_calls",
        "good calls",
        None,
        lambda t: c.ok if (c := t.generator_calls) else None,
        headline=Headline(
            "Generator calls",
            "good call",
            junit_name="calls",
            sentence=_calls_sentence,
        ),
    ),
    # The two are one number, so that making a silent failure loud is not a regression.
    Measure(
        "wasted_calls",
        "failed or empty calls",
        "higher",
        lambda t: c.failed + c.empty if (c := t.generator_calls) else None,
        is_cost=True,
        in_row=_wasted_in_row,
    ),
    Measure(
        "help_calls", "calls for help", None, lambda t: c.help if (c := t.generator_calls) else None
    ),
    Measure(
        "manual_lines",
        "lines of manual work",
        "higher",
        lambda t: t.manual.lines if t.manual else None,
        headline=Headline(
            "Manual work",
            "line",
            junit_name="manual",
            sentence=_manual_sentence,
        ),
        is_cost=True,
        only_finished=True,
        in_row=lambda lines, _: f"{counted(lines, 'line')} by hand",
    ),
    Measure(
        "input_lines",
        "lines of inputs",
        None,
        lambda t: t.manual.input_lines if t.manual else None,
        only_finished=True,
    ),
)
MEASURES = {measure.id: measure for measure in _ROWS}

# A rule of the gate or of a comparison is about each of these.
FROM_GENERATORS = MEASURES["from_generators"]
FINISHED = MEASURES["finished"]
FAILED_CHECKS = MEASURES["failed_checks"]
RIGHT_TABLES = MEASURES["right_tables"]
RIGHT_COLUMNS = MEASURES["right_columns"]
GOOD_CALLS = MEASURES["good_calls"]
WASTED_CALLS = MEASURES["wasted_calls"]
MANUAL_LINES = MEASURES["manual_lines"]


def measures_of(*topics: Topic) -> tuple[Measure, ...]:
    """The measures of a task that has these topics, with those that every task has."""
    return tuple(measure for measure in MEASURES.values() if measure.topic in ("work", *topics))


def headlines_of(measures: Iterable[Measure]) -> list[tuple[Measure, Headline]]:
    """The measures that are headline numbers, in the order in which a report shows them."""
    pairs = ((measure, measure.headline) for measure in measures if measure.headline)
    return sorted(pairs, key=lambda pair: pair[1].position)


def figure(value: float, *, signed: bool = False) -> str:
    """Format a mean or a difference, with two decimals at most."""
    text = f"{value:{'+' if signed else ''}.2f}".rstrip("0").rstrip(".")
    return "0" if text.lstrip("+-") == "0" else text
