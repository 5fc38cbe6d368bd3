"""Runs the app's tests for the bench, and says whether they are red or green."""

import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from decorbench.errors import DecorError
from decorbench.probes.app import App
from decorbench.probes.suite import Case, Suite, build_and_test
from decorbench.sandbox.spec import APP

_BROKEN = re.compile(
    r"^(?:E +|\[|\s*cause: \[?)?(?:Syntax|Indentation|Tab|Name|Reference)Error\b.*"
    r"|^.*(?:fixture '\w+' not found|Transform failed with|Failed to parse source).*",
    re.MULTILINE,
)
# To Node, importing a name that a module lacks is a syntax error.
_MISSING_EXPORT = re.compile(r"does not provide an export named|Named export '.*' not found")
_ERROR_LINE = re.compile(r"^(?:E +)?(\w*(?:Error|Exception)\b.*)", re.MULTILINE)
_LOADERS = re.compile(r"--(?:import|require|loader)[ =]\S+|--experimental-\w+-types")
_MAX_DETAILS = 5


@dataclass(frozen=True)
class GoalResult:
    met: bool
    verdict: str
    details: tuple[str, ...] = ()


def run_tests(app: App, command: str, seconds: float) -> Suite:
    suite = build_and_test(app, command, seconds)
    cases = (_with_load_error(case, app, command, seconds) for case in suite.cases)
    return replace(suite, cases=tuple(cases))


def _with_load_error(case: Case, app: App, command: str, seconds: float) -> Case:
    """`node --test` does not say why a file failed to load, so load it again to find out."""
    _, found, file = case.id.partition(f"{APP}/")
    if not found or not case.message.startswith("test failed"):
        return case
    loaders = _LOADERS.findall(command)
    program = "npx tsx" if "tsx" in command and not loaders else "node"
    load = " ".join((program, *loaders, shlex.quote(file)))
    return Case(file, "error", app.run_unlogged(load, seconds=seconds, keep=4000).output)


def require_runnable(untouched: Suite) -> None:
    if untouched.error:
        raise DecorError(
            "`test` does not work on the untouched app, so this is the subject's "
            f"configuration and no agent was started: {untouched.error}"
        )


def check_red(suite: Suite, before: Suite, *, tests_changed: bool) -> GoalResult:
    """The goal is met if a new test fails, and none fails through a mistake of its own."""
    if suite.error:
        return _suite_error(suite.error)
    if not tests_changed:
        return GoalResult(False, "no test was written")
    failed_before = {case.id for case in before.failing}
    new = [case for case in suite.failing if case.id not in failed_before]
    if broken := [case for case in new if _mistake_in_test(case)]:
        return GoalResult(False, "a test is itself broken", _details(broken))
    if not new:
        return GoalResult(
            False, "only tests that already failed fail" if suite.failing else "none fails"
        )
    return GoalResult(True, f"{_count_failing(new)} for the right reason", _details(new))


def check_green(suite: Suite, untouched: Suite) -> GoalResult:
    """The goal is met if the tests pass, apart from those that failed on the untouched app."""
    if suite.error:
        return _suite_error(suite.error)
    excused = {case.id for case in untouched.failing}
    if failing := [case for case in suite.failing if case.id not in excused]:
        return GoalResult(False, _count_failing(failing), _details(failing))
    if not (passed := sum(case.outcome == "passed" for case in suite.cases)):
        return GoalResult(False, "none passes")
    if suite.exit_code != 0 and not suite.failing:
        return GoalResult(False, f"none fails, but their command exited {suite.exit_code}")
    still = f"; {_count_failing(suite.failing)} as on the untouched app" if suite.failing else ""
    return GoalResult(True, f"{passed} {'passes' if passed == 1 else 'pass'}{still}")


def _suite_error(error: str) -> GoalResult:
    first, *rest = error.splitlines()
    return GoalResult(
        False, first.rstrip(":"), tuple(line.strip() for line in rest[-_MAX_DETAILS:])
    )


def _mistake_in_test(case: Case) -> str | None:
    """The line that shows that the test itself is broken, whatever the app does."""
    lines = (found[0] for found in _BROKEN.finditer(case.message))
    return next((line for line in lines if not _MISSING_EXPORT.search(line)), None)


def _count_failing(cases: Collection[Case]) -> str:
    return f"{len(cases)} {'fails' if len(cases) == 1 else 'fail'}"


def _details(cases: Iterable[Case]) -> tuple[str, ...]:
    return tuple(f"{case.id}: {_reason(case)}"[:300] for case in cases)[:_MAX_DETAILS]


def _reason(case: Case) -> str:
    errors = _ERROR_LINE.findall(case.message) if case.outcome == "error" else []
    line = _mistake_in_test(case) or (errors[-1] if errors else case.message.partition("\n")[0])
    return line.removeprefix("E ").strip()
