"""The checks that need no judge: those of the staged gate, and of a workflow's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from decorbench.errors import error_and_ending
from decorbench.judging.judges import Check
from decorbench.ledger.stages import WorkflowRecord
from decorbench.probes.quality import GateStep, Quality
from decorbench.probes.staged_gate import failure
from decorbench.text import counted


def quality_checks(quality: Quality) -> tuple[Check, ...]:
    """A check for each step that was reached. Planted faults are a measure, and give none."""
    return tuple(check for step in quality.gate if (check := _quality_check(step)))


def with_findings(quality: Quality, checks: Sequence[Check]) -> Quality:
    own_pass = quality.own_tests is not None and quality.own_tests.passed is True
    hidden_fail = any(check.id == "acceptance" and check.verdict == "fail" for check in checks)
    return replace(quality, own_tests_pass_hidden_fail=own_pass and hidden_fail)


def _quality_check(step: GateStep) -> Check | None:
    name, run = f"gate.{step.check.name}", step.run
    if run is None:
        return None
    output = tuple(line[2:] for line in error_and_ending(run.output, 8).splitlines())
    if run.missing_tool:
        reason = (
            f"the decor lacks `{run.missing_tool}`, which is not the agent's doing. "
            "Add its package to the subject's `requires`"
        )
        return Check(name, "skip", reason, output)
    if fault := failure(step.check, run):
        missed = run.coverage.missed if run.coverage and run.exit_code == 0 else ()
        return Check(name, "fail", fault, tuple(f"not covered: {at}" for at in missed) or output)
    return Check(name, "pass")


def workflow_checks(workflow: WorkflowRecord | None) -> tuple[Check, ...]:
    return tuple(_workflow_checks(workflow)) if workflow else ()


def _workflow_checks(workflow: WorkflowRecord) -> Iterator[Check]:
    """Only the rules that applied to a stage that ran, since any other check could not fail."""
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
