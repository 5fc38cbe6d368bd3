"""The numbers by which runs are compared, each with the direction in which it is worse."""

from dataclasses import dataclass
from typing import Literal

from decorbench.scoring.report import TrialReport


@dataclass(frozen=True)
class Measure:
    id: str
    label: str
    #: None where neither direction is worse by itself, so that the gate does not test it.
    worse: Literal["higher", "lower"] | None
    #: It is 1 or 0 in each trial, and is shown as so many of so many.
    is_share: bool = False
    #: It counts effort, and not a result. Going round the generators can lower it.
    is_cost: bool = False


FROM_GENERATORS = Measure("from_generators", "facts from the generators", "lower")
FINISHED = Measure("finished", "finished trials", "lower", is_share=True)
FAILED_CHECKS = Measure("failed_checks", "failed checks", "higher")
MANUAL_LINES = Measure("manual_lines", "lines of manual work", "higher", is_cost=True)
MEASURES = (
    FROM_GENERATORS,
    FINISHED,
    FAILED_CHECKS,
    Measure("right_tables", "tables at the right name", "lower"),
    Measure("right_columns", "columns at the right name", "lower"),
    # A generator that does more in one call needs fewer of them.
    Measure("good_calls", "good calls", None),
    # As one number, so that making a silent failure loud is no regression.
    Measure("wasted_calls", "failed or empty calls", "higher", is_cost=True),
    Measure("help_calls", "calls for help", None),
    MANUAL_LINES,
    Measure("input_lines", "lines of inputs", None),
)
#: A feature task has these in the place of the facts and the names.
FEATURE_MEASURES = (
    FINISHED,
    Measure("first_run_success", "first-run successes", "lower", is_share=True),
    Measure("hidden_failures", "hidden failures", "higher"),
    Measure("regressions", "regressions", "higher"),
    *(measure for measure in MEASURES[2:] if not measure.id.startswith("right_")),
)


def measure_trial(trial: TrialReport) -> dict[str, int]:
    """What a judged trial shows, by the measure's id. What it cannot show is left out."""
    verdicts = [check.verdict for check in trial.checks]
    values = {"failed_checks": verdicts.count("fail")}
    if (given := trial.from_generators) and given.of_facts:
        values["from_generators"] = given.facts
    if trial.finished or "fail" in verdicts:  # else only a skip stood in its way
        values["finished"] = int(trial.finished)
    if (names := trial.right_name) and names.of_tables:
        values |= {"right_tables": names.tables, "right_columns": names.columns}
    if feature := trial.feature:
        values["first_run_success"] = int(feature.first_run_success)
        values["hidden_failures"] = feature.hidden_failures
        if feature.earlier_tests:
            values["regressions"] = feature.regressions or 0
    if calls := trial.generator_calls:
        wasted = calls.failed + calls.empty
        values |= {"good_calls": calls.ok, "wasted_calls": wasted, "help_calls": calls.help}
    if trial.manual and trial.passed_what_ran:  # giving up must never look cheap
        name = "manual_at_least" if trial.manual_is_lower_bound else "manual_lines"
        values |= {name: trial.manual.lines, "input_lines": trial.manual.input_lines}
    return values


def figure(value: float, *, signed: bool = False) -> str:
    """A mean or a difference, to two decimals at most."""
    text = f"{value:{'+' if signed else ''}.2f}".rstrip("0").rstrip(".")
    return "0" if text.lstrip("+-") == "0" else text
