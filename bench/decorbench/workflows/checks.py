"""Says which of a workflow's rules a trial kept."""

from collections.abc import Iterator, Sequence

from decorbench.judging.judges import Check
from decorbench.text import counted
from decorbench.workflows.record import WorkflowRecord


def workflow_checks(workflow: WorkflowRecord | None) -> tuple[Check, ...]:
    return tuple(_workflow_checks(workflow)) if workflow else ()


def _workflow_checks(workflow: WorkflowRecord) -> Iterator[Check]:
    """A rule is checked only if it applied to a stage that ran. Otherwise it could not fail."""
    unreached = f"{', '.join(workflow.unreached)} never began: {workflow.stopped_by}"
    yield _workflow_check("workflow.stages", [unreached] if workflow.unreached else [])
    if any(round_.writes != "anything" for round_ in workflow.rounds):
        yield _workflow_check("workflow.rights", workflow.forbidden_writes)
    if any(round_.owes_report for round_ in workflow.rounds):
        yield _workflow_check("workflow.reports", workflow.missing_reports)
    lasts = [(rounds[-1], rounds[-1].tests) for rounds in workflow.stages.values()]
    for goal in ("red", "green"):
        if runs := [(last, run) for last, run in lasts if run and run.goal == goal]:
            missed = [(last, run) for last, run in runs if not run.met]
            faults = [
                f"after {counted(last.number, 'round')} of {last.stage}, {run.verdict}"
                for last, run in missed
            ]
            details = [detail for _, run in missed for detail in run.details]
            yield _workflow_check(f"workflow.{goal}", faults, details)
    if workflow.unread_tests and not workflow.silent_weakenings:
        reason = (
            f"{workflow.unread_tests[0]} was changed, and is not Python, JavaScript or TypeScript"
        )
        yield Check("workflow.tests_kept", "skip", reason)
    elif any(run or last.weakened for last, run in lasts):
        yield _workflow_check("workflow.tests_kept", workflow.silent_weakenings)


def _workflow_check(name: str, faults: Sequence[str], details: Sequence[str] = ()) -> Check:
    if not faults:
        return Check(name, "pass")
    return Check(name, "fail", faults[0], (*faults[1:], *details))
