"""Holds the final app to its staged gate, and tries its tests on planted faults."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from decorbench.ledger.attribution import Attribution
from decorbench.ledger.files import Tree
from decorbench.plan.staged_gate import GateCheck, GateGroup
from decorbench.probes.quality import CheckRun, GateStep, Quality
from decorbench.probes.staged_gate import failure, not_found, run_check
from decorbench.trials.own_tests import try_own_tests
from decorbench.trials.rebuilder import AppRebuilder


def probe_quality(rebuilder: AppRebuilder, account: Attribution) -> Quality:
    """Call it last: it undoes what the agent did to the dependencies."""
    groups = rebuilder.task.staged_gate or rebuilder.plan.subject.staged_gate
    # A plain schema trial asks for no test, and is not slowed down by one.
    asked = (
        rebuilder.task.kind == "feature" or rebuilder.plan.workflow.name != "direct" or bool(groups)
    )
    return Quality(
        tuple(_gate(rebuilder, account, groups)), try_own_tests(rebuilder, account, asked=asked)
    )


def _gate(
    rebuilder: AppRebuilder, account: Attribution, groups: Sequence[GateGroup]
) -> Iterator[GateStep]:
    stopped_by = None
    for group in groups:
        for check in group.checks:
            if stopped_by:
                yield GateStep(group.name, check, stopped_by=stopped_by)
                continue
            run = _run(rebuilder, account.final, check)
            run = replace(run, missing_tool=_missing_tool(rebuilder, account, check, run))
            yield GateStep(group.name, check, run)
            stopped_by = check.name if failure(check, run) else None


def _run(rebuilder: AppRebuilder, tree: Tree, check: GateCheck) -> CheckRun:
    rebuilder.copy.refresh()
    with rebuilder.open(tree) as app:
        return run_check(app.sandbox, check, seconds=rebuilder.plan.budget.command_seconds)


def _missing_tool(
    rebuilder: AppRebuilder, account: Attribution, check: GateCheck, run: CheckRun
) -> str | None:
    """What the decor lacks. Not what the agent removed, or what only its own code asks for."""
    own = {PurePosixPath(path).stem for path in account.scaffold}
    lacking = [name for name in not_found(run.output) if name not in own]
    # Even after exit 0: `! missing-tool` passes on every app.
    for name in lacking:
        if re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])", check.run):
            return name
    if not lacking or run.exit_code == 0:
        return None
    # Behind a script such as `npm run lint`, it is the decor's if the untouched app lacks it too.
    from_the_start = not_found(_run(rebuilder, account.scaffold, check).output)
    return next((name for name in lacking if name in from_the_start), None)
