"""JUnit XML: a suite for the run, and one for each trial with a case for each check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from decorbench.errors import Exit
from decorbench.reporting import words
from decorbench.reporting.outline import trial_lines
from decorbench.scoring.report import Report, TrialReport
from decorbench.text import escape_controls, some

_MARKS = {"pass": None, "fail": "failure", "skip": "skipped", "undecided": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class _Case:
    name: str
    mark: str | None
    message: str = ""
    details: Sequence[str] = ()


def render(report: Report) -> str:
    # Each suite becomes text at once: a tree of 1,000 trials would take megabytes.
    texts, totals = [], dict.fromkeys(("tests", *_COUNTS), 0)
    for suite in _suites(report):
        totals = {count: total + int(suite.attrib[count]) for count, total in totals.items()}
        ElementTree.indent(suite, level=1)
        # What XML forbids is among what `inert` spells out, and no markup holds any of it.
        texts.append(f"  {escape_controls(ElementTree.tostring(suite, encoding='unicode'))}\n")
    counts = "".join(f' {count}="{total}"' for count, total in totals.items())
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="decorbench"{counts}>\n'
    return "".join((head, *texts, "</testsuites>\n"))


def _suites(report: Report) -> Iterator[Element]:
    setting = {
        "decor": words.decor_headline(report.decor),
        "subject": words.subject_line(report),
        "agent": words.agent_line(report),
        "database": report.database,
        "exit": words.exit_line(report),
    }
    setting |= {f"task {p.task}": words.task_proof_line(p) for p in report.task_proofs}
    yield _suite("run", list(_run_cases(report)), setting, 0)
    for trial in report.trials:
        name = f"{trial.task}.trial-{trial.number}"
        yield _suite(name, list(_trial_cases(trial)), _numbers(report, trial), trial.seconds)


def _run_cases(report: Report) -> Iterator[_Case]:
    # A CI that reads only this file must not see green where the run exits otherwise.
    marks = {Exit.COMPLETE: None, Exit.GATE_FAILED: "failure"}
    cause = (report.cause or "").splitlines()
    yield _Case("measure", marks.get(report.exit, "error"), words.exit_line(report), cause)
    for finding in report.gate.findings if report.gate else ():
        yield _Case(f"gate: {finding.measure}", _MARKS[finding.verdict], finding.detail)


def _trial_cases(trial: TrialReport) -> Iterator[_Case]:
    if trial.status == "not_judgeable":
        cause = (trial.cause or "no cause was recorded").splitlines()
        yield _Case("judgeable", "error", f"not judgeable: {cause[0]}", cause)
    for check in trial.checks:
        yield _Case(check.id, _MARKS[check.verdict], check.reason, check.details)


def _numbers(report: Report, trial: TrialReport) -> dict[str, str]:
    numbers = words.numbers([trial])
    notes = {
        "sources": "; ".join(words.source_lines([trial])),
        "caveats": " ".join(trial.caveats),
        "gaps": ", ".join(f"{gap.feature} {gap.count}" for gap in trial.gaps or ()),
    }
    notes |= {label.lower(): text for label, text in trial_lines(report, [trial])}
    return {
        name: text for name, text in ((vars(numbers) if numbers else {}) | notes).items() if text
    }


def _suite(name: str, cases: list[_Case], properties: dict[str, str], seconds: float) -> Element:
    counts = {count: str(sum(c.mark == mark for c in cases)) for count, mark in _COUNTS.items()}
    suite = Element("testsuite", {"name": name, "tests": str(len(cases)), **counts})
    suite.set("time", f"{seconds:g}")
    listed = SubElement(suite, "properties")
    for key, value in properties.items():
        SubElement(listed, "property", name=key, value=value)
    for case in cases:
        element = SubElement(suite, "testcase", classname=name, name=case.name)
        if case.mark:
            mark = SubElement(element, case.mark, message=case.message)
            mark.text = some(case.details, 20, "\n")
    return suite
