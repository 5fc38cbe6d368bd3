"""Holds a task's trials to the `[gate]` table of bench.toml."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from decorbench.comparing.summary import score
from decorbench.plan.project import Thresholds
from decorbench.scoring.measures import figure
from decorbench.scoring.report import GateFinding, TaskStatement, TrialReport
from decorbench.text import counted


def required_checks(limits: Thresholds, trials: Sequence[TrialReport]) -> Iterator[GateFinding]:
    """Over all tasks, since a check runs only in those that ask for it."""
    for name in limits.must_pass:
        verdicts = [check.verdict for t in trials for check in t.checks if check.id == name]
        # A staged gate that stopped before this check has not passed it.
        steps = (step for t in trials for step in t.quality.gate if step.run is None)
        verdicts += ["fail" for step in steps if f"gate.{step.check.name}" == name]
        of_all = f"of {counted(len(verdicts), 'trial')}"
        measure = f"must_pass {name}"
        if failed := verdicts.count("fail"):
            yield GateFinding(measure, "fail", f"it failed in {failed} {of_all}")
        elif skipped := verdicts.count("skip"):
            yield GateFinding(measure, "undecided", f"it was skipped in {skipped} {of_all}")
        elif not verdicts:
            yield GateFinding(measure, "undecided", "it did not run: no judged trial asked for it")
        else:
            yield GateFinding(measure, "pass", f"it passed in {len(verdicts)} {of_all}")


def thresholds(
    limits: Thresholds, task: TaskStatement, trials: Sequence[TrialReport]
) -> Iterator[GateFinding]:
    scores = score(trials)
    names = [t.right_name for t in trials if t.right_name and t.right_name.of_columns]
    finished = [trial for trial in trials if trial.passed_what_ran]
    work = [trial.manual for trial in finished or trials if trial.manual]
    # Leaving the unfinished trials out is fair only where their share is limited too.
    unfinished = len(finished) < len(trials) and not (finished and limits.min_finished_share)
    doubt = "unfinished work cannot pass" if unfinished else ""
    if uncertain := sum(trial.manual_is_lower_bound for trial in finished):
        doubt = f"the count is a lower bound in {counted(uncertain, 'trial')}, so it cannot pass"
    if limits.min_from_generators is not None and task.kind != "feature":
        yield _from_generators(task.name, trials, limits.min_from_generators)
    seen: dict[str, tuple[Sequence[float], str]] = {
        "min_finished_share": (scores.measures["finished"], ""),
        "min_table_share": ([n.tables / n.of_tables for n in names], ""),
        "min_column_share": ([n.columns / n.of_columns for n in names], ""),
        "max_wasted_calls": (scores.measures["wasted_calls"], ""),
        "max_corrections": ([m.corrections for m in work], doubt),
        "max_manual_lines": ([m.lines for m in work], doubt),
    }
    if task.kind == "feature":
        del seen["min_table_share"], seen["min_column_share"]
    for key, (values, why) in seen.items():
        if (limit := getattr(limits, key)) is not None:
            yield _held(f"{task.name}: {key}", values, limit, key.startswith("max"), why)


def _from_generators(task: str, trials: Sequence[TrialReport], limit: float) -> GateFinding:
    """An unknown share is anywhere from none to all, and a verdict must hold at both ends."""
    measure = f"{task}: min_from_generators"
    known = [f.facts / f.of_facts for t in trials if (f := t.from_generators) and f.of_facts]
    unknown = len(trials) - len(known)
    if not (known and unknown):
        return _held(measure, known, limit, False, "")
    ends = [[*known, *[share] * unknown] for share in (0, 1)]
    low, high = (_held(measure, values, limit, False, "").verdict for values in ends)
    detail = (
        f"{' to '.join(figure(fmean(values)) for values in ends)}, and the limit is {limit:g}; "
        f"the share is unknown in {unknown} of {len(trials)} trials"
    )
    return GateFinding(measure, low if low == high else "undecided", detail)


def _held(
    measure: str, values: Sequence[float], limit: float, is_most: bool, doubt: str
) -> GateFinding:
    """`doubt` says why the values are only lower bounds, if they are."""
    if not values:
        return GateFinding(measure, "undecided", "no trial shows this number")
    mean = fmean(values)
    detail = f"{'at least ' * bool(doubt)}{figure(mean)}, and the limit is {limit:g}"
    if round(mean - limit if is_most else limit - mean, 9) > 0:
        return GateFinding(measure, "fail", detail)
    if doubt:
        return GateFinding(measure, "undecided", f"{detail}; {doubt}")
    return GateFinding(measure, "pass", detail)
