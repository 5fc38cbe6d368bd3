"""Runs an app's test command, and reads the JUnit XML that it writes."""

import re
import secrets
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from decorbench.probes.app import App
from decorbench.sandbox.process import Process
from decorbench.sandbox.sandbox import Sandbox

REPORT_LIMIT = 32 * 2**20
_MESSAGE_LIMIT = 2000
# Node copies a failure's text into its report with these in it, though XML forbids them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BRACKETS = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|\]\]>", re.DOTALL)

Outcome = Literal["passed", "failed", "error", "skipped"]
#: The first of these elements in a case decides. Node's `todo` is a skip even if it fails.
_MARKS: dict[str, Outcome] = {
    "skipped[@type='todo']": "skipped",
    "error": "error",
    "failure": "failed",
    "skipped": "skipped",
}


@dataclass(frozen=True)
class Case:
    #: The id is unique in its suite: the second case of one name ends in " (2)".
    id: str
    outcome: Outcome
    message: str = ""


@dataclass(frozen=True)
class Suite:
    cases: tuple[Case, ...] = ()
    #: Why nothing is known of the tests: they never ended, or wrote no report.
    error: str | None = None
    exit_code: int | None = None
    output: str = ""
    timed_out: bool = False

    @property
    def failing(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.outcome in ("failed", "error"))

    @property
    def passed(self) -> bool:
        """A suite passes only if at least one test ran and passed."""
        ran = any(case.outcome == "passed" for case in self.cases)
        return ran and self.exit_code == 0 and not self.failing


def run_suite(sandbox: Sandbox, command: str, *, seconds: float, is_logged: bool = True) -> Suite:
    """Run `command` in the app's root, with $JUNIT naming the file that it must write."""
    path = f"/tmp/junit-{secrets.token_hex(8)}.xml"
    bash = f"JUNIT={path} bash -c {shlex.quote(command)}"
    result = sandbox.run(bash, seconds=seconds, step=command if is_logged else None)
    if result.ending != "exited":
        timed_out = result.ending == "time limit"
        return Suite((), f"the tests {result.describe()}", None, result.output, timed_out)
    report = report_at(sandbox, path)
    sandbox.run(f"rm -f {path}", seconds=10)  # a later command must not learn the tests from it
    if (cases := read_cases(report or b"")) is None:
        readable = f"no readable report of at most {REPORT_LIMIT // 2**20} MB"
        what = "no report" if report is None else readable
        error = f"the tests wrote {what} to $JUNIT, and {result.describe()}"
        return Suite((), error, result.exit_code, result.output)
    return Suite(cases, None, result.exit_code, result.output)


def build_and_test(app: App, command: str, seconds: float) -> Suite:
    """Create the app's tables, then run its tests.

    A failed build is not reported, since it fails the tests that need its tables and no others.
    """
    app.build(seconds=seconds)
    return run_suite(app.sandbox, command, seconds=seconds)


def report_at(sandbox: Sandbox, path: str) -> bytes | None:
    """Read a file that a command wrote, up to REPORT_LIMIT.

    It is not read through the terminal, where a server that a test left running may print too.
    """
    inside = Process(sandbox.first_pid)
    resolved = inside.resolve(path)
    return None if resolved is None else inside.head(resolved, REPORT_LIMIT)


def read_cases(report: bytes) -> tuple[Case, ...] | None:
    """Returns None if the report is not JUnit XML."""
    text = _CONTROLS.sub("\ufffd", report.decode("utf-8-sig", errors="replace")).strip()
    try:
        root = ElementTree.fromstring(_BRACKETS.sub(lambda found: found[1] or "]]&gt;", text))
    except ElementTree.ParseError:
        return None
    if root.tag not in ("testsuites", "testsuite"):
        return None
    cases, seen = [], Counter[str]()
    for name, element in _named(root):
        seen[name] += 1
        cases.append(_case(f"{name} ({seen[name]})" if seen[name] > 1 else name, element))
    return tuple(cases)


def _named(root: ElementTree.Element) -> Iterator[tuple[str, ElementTree.Element]]:
    pending: list[tuple[ElementTree.Element, tuple[str, ...]]] = [(root, ())]
    while pending:
        element, suites = pending.pop()
        if element.tag == "testcase":
            # Node calls every class "test", and tells cases apart by their suites. Other runners
            # name the class, and some put the time of day in a suite's name.
            owner = element.get("classname", "")
            owners = suites if owner == "test" and suites != ("pytest",) else (owner,)
            yield "::".join(filter(None, (*owners, element.get("name")))), element
        else:
            within = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
            pending += ((child, within) for child in reversed(element))


def _case(name: str, element: ElementTree.Element) -> Case:
    for path, outcome in _MARKS.items():
        if (mark := element.find(path)) is not None:
            text = (mark.text or "").strip()[-_MESSAGE_LIMIT:]
            return Case(name, outcome, f"{mark.get('message', '')[:400]}\n{text}".strip())
    return Case(name, "passed")
