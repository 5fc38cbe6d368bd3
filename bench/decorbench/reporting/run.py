"""Turns one run's report into a document."""

from collections.abc import Iterator

from decorbench.kinds.registry import stored_kind
from decorbench.reporting import page, words
from decorbench.reporting.document import (
    Block,
    Code,
    Document,
    Drawing,
    Entries,
    Entry,
    Quote,
    Section,
    joined,
    phrase,
    toned,
    with_aside,
    with_commands,
)
from decorbench.reporting.headline import run_headline
from decorbench.reporting.location import Location
from decorbench.reporting.numbers import HeadlineNumber, headline_numbers
from decorbench.reporting.page import RunPage
from decorbench.reporting.steps import steps_section
from decorbench.reporting.suites import run_suites
from decorbench.reporting.task_summary import (
    VERDICTS,
    findings,
    outcome,
    renamed_tables,
    sample_note,
    tally,
    trials_of,
    warnings,
)
from decorbench.reporting.todo import todo_section
from decorbench.reporting.trial_notes import trial_notes
from decorbench.scoring.friction import FrictionGroup, friction_log
from decorbench.scoring.measures import MANUAL_LINES, RIGHT_TABLES, Trials
from decorbench.scoring.report import Gate, Report, TaskStatement
from decorbench.scoring.worst_first import worst_first
from decorbench.text import clip, first_line, some

_REFERENCE_OUTCOMES = {
    "finished": "finished",
    "only a check skipped": "passed every check that could run",
}


def run_document(report: Report, location: Location) -> Document:
    headline, tone = run_headline(report)
    run_page, cell = RunPage(report, location), location.cell
    name = clip(cell.title if cell else report.subject.name, 60)
    return Document(
        title=phrase("{} in the {} decor", name, report.decor.name),
        setting=list(_setting(report)),
        sections=_sections(report, run_page),
        exit=report.exit,
        exit_line=words.exit_line(report),
        headline=headline,
        headline_tone=tone,
        top=page.top(report, location),
        appendix=page.appendix(run_page),
        method=page.method(report),
        suites=run_suites(report),
    )


def _setting(report: Report) -> Iterator[Entry]:
    yield from words.decor_entries(report.decor)
    database = report.database_label and f"; on {report.database_label}"
    yield Entry("Subject", words.subject_line(report) + database)
    yield Entry("Agent", words.agent_line(report))
    if any(trial.models_tried is False for trial in report.trials):
        yield Entry("Models", "not tried, since the subject has no `write_and_read`")
    if unasked := [f"{t.name} also has {', '.join(t.unasked)}" for t in report.tasks if t.unasked]:
        yield Entry(
            "Not asked", f"{some(unasked, 2, '; ')}. Add them to `asks` to have them judged"
        )
    for proof in report.proofs:
        unnoticed = [Quote(f"Unnoticed, line {s.line}: {s.change}") for s in proof.survivors]
        yield Entry("Judge", words.proof_line(proof), body=unnoticed, is_minor=True)
    for task in report.task_proofs:
        line, tests = words.task_proof_line(task), Quote("\n".join(task.tests))
        yield Entry("Task", line, body=[tests], is_minor=task.passes_on_reference)
    yield words.run_entry(report)


def _sections(report: Report, run_page: RunPage) -> Iterator[Section]:
    if report.gate:
        yield _gate(report.gate)
    tasks = [task for task in report.tasks if trials_of(report, task)]
    if report.steps_left_out is not None:
        yield steps_section(run_page)
    for task in tasks if report.steps_left_out is None else ():
        title = phrase("The numbers of {}", task.name)
        yield Section(title, list(_numbers(report, task)), "Numbers" if task is tasks[0] else "")
    yield todo_section(run_page)
    log = friction_log(report.trials)
    stumbles = Entries([_stumble(group, run_page) for group in log.groups], "Friction", limit=3)
    notes = Entries([Entry("", note, tone="faint", is_minor=True) for note in log.notes])
    yield Section("Friction", [stumbles, notes], "Friction")
    failed, skipped = (
        [
            entry
            for task in tasks
            for entry in findings(trials_of(report, task), verdict, task.name if tasks[1:] else "")
        ]
        for verdict in ("fail", "skip")
    )
    checks = [Entries(failed, limit=5), Entries(skipped, limit=30), Entries(list(_logs(report)))]
    yield Section("Failed and skipped checks" if failed or skipped else "Logs", checks, "Checks")


def _numbers(report: Report, task: TaskStatement) -> Iterator[Block]:
    trials, measures = trials_of(report, task), stored_kind(task).measures
    references = [trial for trial in report.scripted_reference if trial.task == task.name]
    numbers, scripted = headline_numbers(measures, trials), headline_numbers(measures, references)
    lines = [_number_entry(number, trials) for number in numbers]
    notes = warnings(report, task, trials) + [
        Entry(label, with_commands(text), is_minor=label == "Edits")
        for label, text in trial_notes(report, trials)
    ]
    # The numbers of several tasks fill the screen by themselves, so cutting notes would not help.
    least = 30 if report.tasks[1:] else len(lines) + 1
    blocks: list[Block] = [Entries([*lines, *notes], layout="indented", limit=30, least=least)]
    if references:
        state = _REFERENCE_OUTCOMES.get(outcome(references[0]), "did not finish")
        lines = [
            _number_entry(
                n, references, is_minor=n is not scripted[0] and n.measure != MANUAL_LINES
            )
            for n in scripted
        ]
        blocks += [
            f"For scale, the subject's reference script (scripted, no model) {state}:",
            Entries(lines, layout="indented"),
        ]
    judged = tally(trials) + sample_note(trials, scripted=report.agent.scripted)
    yield phrase("{} {}", toned(f"{task.name}:", "strong"), phrase(judged))
    values = {"figures": page.figures(numbers, scripted), "renamed": renamed_tables(trials)}
    yield Drawing("numbers.html", values | {"notes": Entries(notes, limit=30)}, blocks)


def _number_entry(number: HeadlineNumber, trials: Trials, *, is_minor: bool = False) -> Entry:
    text = toned(phrase(number.sentence), "warning" if number.sample.is_unfinished else "plain")
    renamed = renamed_tables(trials) if number.measure is RIGHT_TABLES else ()
    aside = f"built {some(renamed, 3)}" if renamed else None
    return Entry(number.measure.headline, with_aside(text, aside), is_minor=is_minor)


def _stumble(group: FrictionGroup, run_page: RunPage) -> Entry:
    cases = []
    for trial, event in group.cases[:10]:
        output = "".join(call.output for call in trial.calls if call.id == event.call).strip()
        then = phrase("Next: {}", Code(event.then) if event.then else "nothing")
        text = phrase("{}: {}", run_page.link(trial), Code(event.typed))
        cases.append(Entry("", text, [Quote(clip(output, 800)), then] if output else [then]))
    first = group.first
    call = Code(first_line(first.typed, 60), is_command=True) if first.call else ""
    example = joined(": ", (call, first.said and Code(clip(first.said, 200))))
    return Entry("", with_aside(group.headline, example), body=[Entries(cases)])


def _logs(report: Report) -> Iterator[Entry]:
    """Where a program failed, the report has only its error, and a log has all that it printed."""
    trials = [trial for trial in worst_first(report.trials) if trial.log]
    if logs := [t.log for t in trials if t.cause or t.broken or any(c.error for c in t.checks)]:
        yield Entry("Log", Code(some(list(map(str, logs)), 1)))


def _gate(gate: Gate) -> Section:
    entries: dict[bool, list[Entry]] = {True: [], False: []}
    for finding in gate.worst_first:
        label, tone = VERDICTS[finding.verdict]
        entry = Entry(label, f"{finding.measure}: {finding.detail}", tone=tone)
        entries[finding.verdict == "pass"].append(entry)
    against = phrase(" against {}", Code(gate.baseline)) if gate.baseline else ""
    passed = phrase(f"{len(entries[True])} of {len(gate.findings)} passed{{}}", against)
    notes = (Entry("Note", note, tone="warning") for note in gate.notes)
    rows = [*entries[False], Entry("Gate", passed, body=[Entries(entries[True])]), *notes]
    return Section("Gate", [Entries(rows)], "Gate")
