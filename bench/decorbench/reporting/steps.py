"""The table of a history's steps, with those that lost rows first."""

from decorbench.errors import error_in_message
from decorbench.reporting.document import (
    Entries,
    Entry,
    Inline,
    Section,
    Table,
    Tone,
    link,
    phrase,
    toned,
)
from decorbench.reporting.page import RunPage
from decorbench.reporting.task_summary import tally
from decorbench.scoring.report import TrialReport
from decorbench.text import clip, some


def steps_section(page: RunPage) -> Section:
    report = page.report
    # The steps that a run never reached all have its own cause, which the report gives once.
    reached = [t for t in report.trials if t.status == "judged" or t.cause != report.cause]
    rows = [_row(page, trial) for trial in sorted(reached, key=lambda t: _result(t)[0])]
    left_out = [
        Entry("Left out", phrase("{}: {}", step, clip(why, 300)))
        for step, why in (report.steps_left_out or {}).items()
    ]
    table = Table(("Step", "From generators", "Result"), rows, has_long_cells=True)
    return Section("Steps", [phrase(tally(report.trials)), table, Entries(left_out)], "Steps")


def _row(page: RunPage, trial: TrialReport) -> tuple[Inline, ...]:
    share = trial.from_generators
    facts = f"{share.facts} of {share.of_facts}" if share else ""
    _, tone, result = _result(trial)
    result = clip(result, 240)
    if trial.had_no_rows:
        result += " (on empty tables, so no loss of rows could show)"
    return link(trial.task, f"#{page.anchor(trial)}"), facts, toned(result, tone)


def _result(trial: TrialReport) -> tuple[int, Tone, str]:
    """The worst that the step showed, with its rank among all that a step can show."""
    failed = [check.id for check in trial.checks if check.verdict == "fail"]
    skipped = [check.id for check in trial.checks if check.verdict == "skip"]
    gaps = (f"{gap.feature.replace('_', ' ')} ({gap.count})" for gap in trial.gaps or ())
    if trial.lost:
        places = some([lost.place for lost in trial.lost], 3)
        return 0, "bad", f"lost the data that {places} should hold"
    if trial.broken:
        return 1, "bad", f"wrote a migration that fails: {error_in_message(trial.broken[0].error)}"
    if trial.generator_calls and trial.generator_calls.failed:
        return 2, "bad", "a call failed"
    if trial.gaps:
        return 3, "warning", f"missed: {', '.join(gaps)}"
    if failed:
        return 4, "bad", f"did not pass {some(failed, 3)}"
    if trial.status != "judged":
        return 5, "warning", f"not judged: {' '.join((trial.cause or '').split())}"
    if skipped:
        return 6, "warning", f"passed, but for a skip of {', '.join(skipped)}"
    return 7, "good", "passed"
