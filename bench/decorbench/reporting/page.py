"""One HTML file with no script and no request."""

from collections.abc import Sequence

from decorbench.reporting import diffs, templates
from decorbench.reporting.figures import figures
from decorbench.reporting.outline import sections
from decorbench.scoring import grid, todo
from decorbench.scoring.friction import friction_log
from decorbench.scoring.report import Report, TrialReport
from decorbench.text import clip

#: Every trial has a row. So many have their timeline and diffs too, so that the page opens fast.
MOST_IN_FULL = 40
_TOOLS = {"todo": todo, "diffs": diffs, "clip": clip, "figures": figures, "id": id, "vars": vars}


def render(report: Report) -> str:
    # By number first, so that every task has its share.
    trials = sorted(report.trials, key=lambda trial: trial.number)
    in_full = [*trials[:MOST_IN_FULL], *report.scripted_reference]
    scripted = {id(trial) for trial in report.scripted_reference}

    def name(trial: TrialReport) -> str:
        which = "reference script (scripted)" if id(trial) in scripted else f"trial {trial.number}"
        return f"{trial.task}, {which}"

    def folder(trial: TrialReport) -> str:
        is_script = id(trial) in scripted
        return f"reference/{trial.task}" if is_script else f"trials/{trial.task}-{trial.number}"

    def corrections(item: todo.Todo) -> list[diffs.Diff]:
        """A weak model seldom corrects anything, and the reference script then shows how."""
        seen = item.corrected or _corrected_by(report.scripted_reference, item)
        return diffs.corrections(seen)

    return templates.render(
        "page.html",
        report=report,
        sections=list(sections(report)),
        todos=todo.todo_list(report),
        friction=friction_log(report.trials),
        in_full=in_full,
        anchors={id(trial): f"trial-{place}" for place, trial in enumerate(in_full, 1)},
        in_brief=trials[MOST_IN_FULL:],
        loose=[diff for trial in trials for diff in diffs.diffs(trial, todo.unattributed(trial))],
        name=name,
        folder=folder,
        corrections=corrections,
        overview=grid.overview,
        **_TOOLS,
    )


def _corrected_by(trials: Sequence[TrialReport], item: todo.Todo) -> list[todo.Seen]:
    places = {(trial.task, found.feature, found.place) for trial, found in item.objects}
    return [(t, s) for t in trials for s in t.shortfalls if (t.task, s.feature, s.place) in places]
