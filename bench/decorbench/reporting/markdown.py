"""Markdown for a pull request or a job's summary, in which nothing pings, links or loads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from decorbench.reporting import words
from decorbench.reporting.diffs import corrections
from decorbench.reporting.outline import Section, sections
from decorbench.scoring.friction import friction_log
from decorbench.scoring.report import Report
from decorbench.scoring.todo import briefly, todo_list, unattributed
from decorbench.text import clip, counted, escape_controls, some

#: GitHub refuses a longer comment than 65,536 characters.
_MOST_CHARACTERS = 60_000
#: A word that no forge reads as markup, a mention, an address, an issue or a commit.
_PLAIN = re.compile(r"\(?(?![0-9a-f]{7})([A-Za-z']+(-[a-z]+)*|\d+(\.\d+)?%?)[,.:;)]*")
_VERDICTS = {"pass": "Passed", "fail": "**Failed**", "skip": "**Skipped**"}


def render(report: Report) -> str:
    blocks = [f"## {prose(report.subject.name)} in the {prose(report.decor.name)} decor"]
    blocks += [_list(_setting(report))]
    if gate := report.gate:
        blocks += [f"### Gate{f' against {code(gate.baseline)}' if gate.baseline else ''}"]
        verdicts = ((_VERDICTS.get(f.verdict, "**Undecided**"), f) for f in gate.findings)
        blocks += [_list(f"{v} {prose(f'{f.measure}: {f.detail}')}" for v, f in verdicts)]
        blocks += map(prose, gate.notes)
    tasks = list(sections(report))
    for section in tasks:
        blocks += _task(section)
    blocks += [*_todos(report), *_friction(report)]
    if findings := _list(line for section in tasks for line in _findings(section)):
        blocks += ["### Failed and skipped checks", findings]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    if len(text) > _MOST_CHARACTERS:
        whole_lines = text[:_MOST_CHARACTERS].rpartition("\n")[0]
        return f"{whole_lines}\n\nCut here, to fit a comment. The rest is in `report.html`.\n"
    return text


def code(text: str) -> str:
    text = " ".join(escape_controls(clip(text, 600)).split())
    fence = max(re.findall("`+", text), default="") + "`"
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def prose(text: str) -> str:
    """A sentence, with each run of words that could be anything but text set as code."""
    runs = groupby(escape_controls(clip(text, 1000)).split(), lambda w: bool(_PLAIN.fullmatch(w)))
    return " ".join(" ".join(run) if plain else code(" ".join(run)) for plain, run in runs)


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _setting(report: Report) -> Iterator[str]:
    details = prose("; ".join(words.decor_details(report.decor)))
    yield f"**Decor:** {prose(words.decor_headline(report.decor))}. {details}".rstrip()
    yield f"**Subject:** {prose(words.subject_line(report))}; on {report.database}"
    yield f"**Agent:** {prose(words.agent_line(report))}"
    yield from (f"**Judge:** {prose(words.proof_line(proof))}" for proof in report.proofs)
    yield from (f"**Task:** {prose(words.task_proof_line(p))}" for p in report.task_proofs)
    yield f"**Result:** {prose(words.exit_line(report))}"


def _task(section: Section) -> Iterator[str]:
    yield f"### Task {code(section.task.name)}"
    yield section.line
    columns = {"This run": section.numbers}
    if section.reference:
        columns["Reference script (scripted, no model)"] = words.numbers([section.reference])
    if shown := {title: numbers for title, numbers in columns.items() if numbers}:
        rows: list[Sequence[str]] = [
            ["", *shown],
            ["---"] * (len(shown) + 1),
        ]
        for cells in zip(*(numbers.rows() for numbers in shown.values()), strict=True):
            rows.append([cells[0][0], *(text for _, text in cells)])
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if renamed := words.renamed_tables(section.trials):
        yield f"Built {code(some(renamed, 6))}."
    notes = (*section.instrument, *section.warnings[:20])
    yield _list(f"**{label}:** {prose(text)}" for label, text in notes)
    if rest := section.warnings[20:]:
        yield f"And {len(rest)} more, in `report.html`."


def _todos(report: Report) -> Iterator[str]:
    todos = todo_list(report)
    if not (todos.breakage or todos.items or todos.note):
        return
    yield "### The generator's to-do list"
    lines = []
    if broken := todos.breakage:
        shown = f"{code(broken.calls[0].typed)}, then {code(broken.error)}"
        lines.append(f"1. **{broken.title}: {broken.size}**: {shown}")
    for rank, todo in enumerate(todos.items, len(lines) + 1):
        call = todo.verdict.call and f": {code(todo.verdict.call)}"
        headline = f"**{prose(f'{todo.title}: {todo.size}')}** ({todo.evidence}{call})"
        lines.append(f"{rank}. {headline}: {code(todo.examples)}")
        places = [f"{e.path}:{e.line}" for diff in corrections(todo.corrected) for e in diff.edits]
        lines[-1] += f". Corrected at {code(some(places, 2))}" if places else ""
    yield "\n".join(lines)
    yield todos.note and f"Note: {prose(todos.note)}"
    if todos.agents_own:
        yield f"The agent asked for something else, and so {briefly(todos.agents_own)}."
    if rest := [
        f"{t.edits[n].path}:{t.edits[n].line}" for t in report.trials for n in unattributed(t)
    ]:
        yield f"{counted(len(rest), 'unattributed correction')}: {code(some(rest, 3))}"


def _friction(report: Report) -> Iterator[str]:
    log, lines = friction_log(report.trials), []
    for group in log.groups[:10]:
        first = group.first
        parts = {"": first.typed, "said ": first.said, "then ": first.then}
        told = ", ".join(f"{word}{code(text)}" for word, text in parts.items() if text)
        lines.append(f"**{group.headline}**: {told}")
    if rest := log.groups[10:]:
        lines.append(f"and {len(rest)} more, in `report.html`")
    if lines or log.notes:
        yield "### Friction"
        yield _list((*lines, *log.notes))


def _findings(section: Section) -> Iterator[str]:
    for finding in section.findings:
        details = finding.details and f" ({code(some(finding.examples, 2, '; '))})"
        place = f"{_VERDICTS[finding.verdict]} on {code(section.task.name)}"
        yield f"{place}: {prose(finding.headline)}{details or ''}"
