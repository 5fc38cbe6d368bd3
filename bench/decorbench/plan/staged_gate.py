"""A staged gate: ordered groups of checks that a subject or a task holds the final app to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta

from decorbench.document import Document, Key

Percent = Annotated[float, Meta(gt=0, le=100)]


@dataclass(frozen=True)
class CoverageRule:
    """The least share of each that the check's coverage report must show."""

    lines: Percent | None = None
    branches: Percent | None = None
    #: From the app's root, for a tool that cannot be told to write $COVERAGE_REPORT.
    report: str | None = None


@dataclass(frozen=True)
class GateCheck:
    name: str
    run: str
    #: By default, the budget's `command_seconds`.
    seconds: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    coverage: CoverageRule | None = None

    def names(self, variable: str) -> bool:
        return re.search(rf"\$\{{?{variable}\b", self.run) is not None


@dataclass(frozen=True)
class GateGroup:
    name: str
    checks: Annotated[tuple[GateCheck, ...], Meta(min_length=1)]


def check_staged_gate(
    groups: Sequence[GateGroup], document: Document, key: tuple[str, ...]
) -> None:
    """Refuse values that have the right types and still cannot work."""
    group_names: set[str] = set()
    check_names: set[str] = set()
    for number, group in enumerate(groups):
        _take_name(group.name, group_names, document, (*key, number, "name"))
        for index, check in enumerate(group.checks):
            place: Key = (*key, number, "checks", index)
            _take_name(check.name, check_names, document, (*place, "name"))
            if not re.search(r"^\s*[^#\s]", check.run, re.MULTILINE):
                raise document.error((*place, "run"), "give a command: this one cannot fail.")
            if fault := _coverage_fault(check):
                raise document.error((*place, "coverage"), fault)


def _take_name(name: str, taken: set[str], document: Document, key: Key) -> None:
    if not name.strip() or "\n" in name:
        raise document.error(key, "give it a name of one line.")
    if name.casefold() in taken:
        raise document.error(key, f'"{name}" is used twice in this gate.')
    taken.add(name.casefold())


def _coverage_fault(check: GateCheck) -> str | None:
    rule = check.coverage
    if rule is None:
        return None
    shares = [share for share in (rule.lines, rule.branches) if share is not None]
    if not shares:
        return "ask for a share of lines, of branches or of both, such as lines = 100."
    if min(shares) <= 1:
        return f"shares are in percent, so {min(shares):g} asks for next to nothing. 100 is all."
    if rule.report is None:
        told = check.names("COVERAGE_REPORT")
        return None if told else "let `run` write $COVERAGE_REPORT, or name its file as `report`."
    path = PurePosixPath(rule.report)
    if not path.parts or path.is_absolute() or ".." in path.parts or "$" in rule.report:
        return "`report` is a file's path from the app's root, such as coverage/lcov.info."
    return None
