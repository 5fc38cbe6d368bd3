"""Runs one quality check of a `staged_gate`, and says why the app fails it."""

import re
import shlex
from collections.abc import Iterator

from decorbench.plan.staged_gate import CoverageRule, GateCheck
from decorbench.probes.coverage import Coverage, read_coverage
from decorbench.probes.quality import CaseCounts, CheckRun
from decorbench.probes.suite import Suite, read_cases, report_at
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import APP

_OUTPUT_KEPT = 6000
#: How bash, sh, env, `python -m`, npx and pytest say that a program or a plugin is not there.
_NOT_FOUND = re.compile(
    r"""(?: ^\S*sh:\ (?:line\ )?\d+:\ ([\w.-]+):\ (?:command\ )?not\ found
      | ^\S*env:\ \W([\w.-]+)\W:\ No\ such\ file
      | ^\S*python[\d.]*:\ No\ module\ named\ ([\w-]+)$
      | ^npm\ \S+\ request\ to\ \S+?/((?:@[\w.-]+%2[fF])?[\w.-]+)\ failed
      | (?:pytest|__main__\.py):\ error:\ unrecognized\ arguments:\ (--[\w-]+) )""",
    re.MULTILINE | re.VERBOSE,
)


def run_check(sandbox: Sandbox, check: GateCheck, *, seconds: float) -> CheckRun:
    own_path = check.coverage and check.coverage.report
    junit, coverage = "/tmp/gate-junit.xml", f"{APP}/{own_path}" if own_path else "/tmp/coverage"
    limit, quoted = check.seconds or seconds, shlex.quote(coverage)
    # A report that the agent left says nothing of the final app. Without -e and pipefail, only
    # the last of several commands could fail the check.
    result = sandbox.run(
        f"rm -rf {quoted}; JUNIT={junit} COVERAGE_REPORT={quoted} "
        f"bash -e -o pipefail -c {shlex.quote(check.run)}",
        seconds=limit,
        keep=_OUTPUT_KEPT,
        step=check.run,
    )
    cases = read_cases(report_at(sandbox, junit) or b"")
    passed = sum(case.outcome == "passed" for case in cases or ())
    return CheckRun(
        result.ending,
        result.exit_code,
        result.output,
        limit,
        None if cases is None else CaseCounts(passed, len(Suite(cases).failing)),
        read_coverage(report_at(sandbox, coverage) or b"") if check.coverage else None,
    )


def not_found(output: str) -> list[str]:
    """The programs, modules and plugins' options that a command says it could not find."""
    return [re.sub("%2[fF]", "/", "".join(groups)) for groups in _NOT_FOUND.findall(output)]


def failure(check: GateCheck, run: CheckRun) -> str | None:
    """Why the app fails the check. Returns None if it passes, or if a tool is missing."""
    if run.missing_tool:
        return None
    if run.ending == "time limit":
        return f"it did not end within {run.limit_seconds:g} s"
    if run.ending != "exited":
        return f"it hit its {run.ending}"
    if run.tests and run.tests.failing:
        return f"{run.tests.failing} of {run.tests.failing + run.tests.passed} tests failed"
    if run.exit_code != 0:
        return f"it exited {run.exit_code}"
    if run.tests is None and check.names("JUNIT"):
        return "it wrote no readable report to $JUNIT"
    if run.tests and not run.tests.passed:
        return "it ran no test"
    faults = _coverage_faults(check.coverage, run.coverage) if check.coverage else ()
    return "; ".join(faults) or None


def _coverage_faults(rule: CoverageRule, coverage: Coverage | None) -> Iterator[str]:
    if coverage is None:
        yield f"it wrote no readable Cobertura XML or LCOV to {rule.report or '$COVERAGE_REPORT'}"
        return
    if coverage.lines.total <= 0:
        yield "its coverage report measures no line"
        return
    asked = (("lines", rule.lines, coverage.lines), ("branches", rule.branches, coverage.branches))
    for what, least, share in asked:
        if least and share is None:
            yield f"its coverage report measures no {what}"
        elif least and share and not share.reaches(least):
            counts = f"{share.covered} of {share.total} {what} ran"
            yield f"{counts} ({share.percent}), and it asks for {least:g}%"
