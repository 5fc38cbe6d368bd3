"""Runs the quality checks (`staged_gate`) on the final app, and tries the agent's own tests."""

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


def probe_quality(
    rebuilder: AppRebuilder, attribution: Attribution, *, expects_tests: bool
) -> Quality:
    """Call this last, because it puts the dependencies back as they were installed."""
    groups = rebuilder.task.staged_gate or rebuilder.plan.subject.staged_gate
    # Running tests is slow, so it is left out where nothing asked the agent for any.
    asked = expects_tests or rebuilder.plan.workflow.name != "direct" or bool(groups)
    gate = tuple(_gate_steps(rebuilder, attribution, groups))
    return Quality(gate, try_own_tests(rebuilder, attribution, asked=asked))


def _gate_steps(
    rebuilder: AppRebuilder, attribution: Attribution, groups: Sequence[GateGroup]
) -> Iterator[GateStep]:
    stopped_by = None
    for group in groups:
        for check in group.checks:
            if stopped_by:
                yield GateStep(group.name, check, stopped_by=stopped_by)
                continue
            run = _run_check(rebuilder, attribution.final, check)
            run = replace(run, missing_tool=_missing_tool(rebuilder, attribution, check, run))
            yield GateStep(group.name, check, run)
            stopped_by = check.name if failure(check, run) else None


def _run_check(rebuilder: AppRebuilder, tree: Tree, check: GateCheck) -> CheckRun:
    rebuilder.copy.refresh()
    with rebuilder.open(tree) as app:
        return run_check(app.sandbox, check, seconds=rebuilder.plan.budget.command_seconds)


def _missing_tool(
    rebuilder: AppRebuilder, attribution: Attribution, check: GateCheck, run: CheckRun
) -> str | None:
    """The program that the decor lacks, unless the agent removed it or only its code needs it."""
    own = {PurePosixPath(path).stem for path in attribution.scaffold}
    lacking = [name for name in not_found(run.output) if name not in own]
    # This also applies after exit 0, because `! missing-tool` passes on every app.
    for name in lacking:
        if re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])", check.run):
            return name
    if not lacking or run.exit_code == 0:
        return None
    # Behind a script such as `npm run lint`, it is the decor's if the untouched app lacks it too.
    from_the_start = not_found(_run_check(rebuilder, attribution.scaffold, check).output)
    return next((name for name in lacking if name in from_the_start), None)
