"""The result of a truth check for a terminal, a pull request and a CI's list of tests."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from decorbench.errors import Exit
from decorbench.kinds.truth.result import Check, TruthResult, Verdict
from decorbench.reporting import truth_outline
from decorbench.reporting.markdown import code, prose
from decorbench.reporting.terminal import render_decor
from decorbench.reporting.words import decor_details, decor_headline
from decorbench.text import escape_controls

_STYLES: dict[Verdict | None, str] = {"fail": "bold red", "skip": "yellow", "pass": "green"}
_MARKS = {"fail": "failure", "skip": "skipped", "not_applicable": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
#: The stored result has more.
_MOST_DETAILS = 6
#: GitHub refuses a longer comment than 65,536 characters.
_MOST_CHARACTERS = 60_000


def terminal(result: TruthResult) -> RenderableType:
    grid = Table("", "", *truth_outline.COLUMNS, box=None, pad_edge=False)
    for example, database, cells in truth_outline.grid(result):
        shown = (Text(truth_outline.CELLS[cell], _STYLES.get(cell, "dim")) for cell in cells)
        grid.add_row(Text(escape_controls(example)), database, *shown)
    parts = [render_decor(result.decor), Text(), Text(escape_controls(_title(result)), "bold")]
    parts += [grid, Text()] if result.trials else []
    for remark in truth_outline.remarks(result):
        label = truth_outline.LABELS[remark.verdict], _STYLES.get(remark.verdict, "dim")
        parts.append(Text.assemble(label, escape_controls(f": {remark.place}: {remark.reason}")))
        lines = remark.details[-_MOST_DETAILS:]
        parts += (Padding.indent(Text(escape_controls(line), "dim"), 4) for line in lines)
    style = {Exit.COMPLETE: "", Exit.INCOMPLETE: "yellow"}.get(result.exit, "bold red")
    return Group(*parts, Text(escape_controls(truth_outline.exit_line(result)), style))


def markdown(result: TruthResult) -> str:
    text = "".join(f"{line}\n" for line in _markdown_lines(result))
    if len(text) > _MOST_CHARACTERS:
        whole_lines = text[:_MOST_CHARACTERS].rpartition("\n")[0]
        return f"{whole_lines}\n\nCut here, to fit a comment. The rest is in `truth.json`.\n"
    return text


def _markdown_lines(result: TruthResult) -> Iterator[str]:
    yield f"## {prose(_title(result))}\n"
    details = prose("; ".join(decor_details(result.decor)))
    yield f"- **Decor:** {prose(decor_headline(result.decor))}. {details}".rstrip()
    yield f"- **Result:** {prose(truth_outline.exit_line(result))}\n"
    if result.trials:
        yield f"| Example | Database | {' | '.join(truth_outline.COLUMNS)} |"
        yield "|---" * (len(truth_outline.COLUMNS) + 2) + "|"
    for example, database, cells in truth_outline.grid(result):
        shown = " | ".join(truth_outline.CELLS[cell] for cell in cells)
        yield f"| {code(example)} | {database} | {shown} |"
    yield ""
    for remark in truth_outline.remarks(result):
        parts = enumerate(f"{remark.place}: {remark.reason}".split("`"))
        text = " ".join(code(part) if index % 2 else prose(part) for index, part in parts if part)
        yield f"- **{truth_outline.LABELS[remark.verdict]}:** {text}"
        yield from (f"  - {code(line)}" for line in remark.details[-_MOST_DETAILS:])


def junit(result: TruthResult) -> str:
    root = Element("testsuites", name="decorbench truth")
    whole = _suite(root, "truth", result.checks)
    listed = Element("properties")
    whole.insert(0, listed)
    for name, value in {"decor": decor_headline(result.decor), "subject": _title(result)}.items():
        SubElement(listed, "property", name=name, value=value)
    # A CI that reads only this file must not see green where the command exits otherwise.
    ending = SubElement(whole, "testcase", classname="truth", name="result")
    if result.exit != Exit.COMPLETE:
        mark = "failure" if result.exit == Exit.GATE_FAILED else "error"
        SubElement(ending, mark, message=truth_outline.exit_line(result)).text = result.cause
    for trial in result.trials:
        suite = _suite(root, f"{trial.example}.{trial.database}", trial.checks)
        suite.set("time", f"{trial.seconds:g}")
    for element in (root, *root):
        for count, tag in {"tests": "testcase", **_COUNTS}.items():
            element.set(count, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    text = escape_controls(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _suite(root: Element, name: str, checks: Sequence[Check]) -> Element:
    suite = SubElement(root, "testsuite", name=name)
    for check in checks:
        case = SubElement(suite, "testcase", classname=name, name=truth_outline.step_name(check))
        if mark := _MARKS.get(check.verdict):
            prefix = "does not apply: " if check.verdict == "not_applicable" else ""
            SubElement(case, mark, message=prefix + check.reason).text = "\n".join(check.details)
        elif check.reason:
            SubElement(case, "system-out").text = check.reason
    return suite


def _title(result: TruthResult) -> str:
    return f"The truth check of {result.subject.name}, {truth_outline.databases_line(result)}"
