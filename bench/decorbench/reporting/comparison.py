"""Turns a comparison of two runs into a document."""

from collections.abc import Iterator

from decorbench.comparing import facts
from decorbench.comparing.comparison import Estimate, RunComparison, TaskComparison
from decorbench.comparing.summary import Summary
from decorbench.errors import Exit
from decorbench.reporting.document import (
    Block,
    Code,
    Document,
    Entries,
    Entry,
    Inline,
    Phrase,
    Section,
    Table,
    Tone,
    link,
    phrase,
    toned,
)
from decorbench.reporting.location import Location
from decorbench.reporting.numbers import doubts, mean_of
from decorbench.reporting.verdict import verdict_of
from decorbench.scoring.measures import FROM_GENERATORS, MANUAL_LINES
from decorbench.scoring.sample import figure
from decorbench.text import counted

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("better", "closed", "helped"), "good"),
    **dict.fromkeys(("worse", "opened"), "bad"),
    **dict.fromkeys(("mixed", "chance"), "warning"),
}


def comparison_document(comparison: RunComparison, location: Location) -> Document:
    a, b, verdict = comparison.a, comparison.b, verdict_of(comparison)
    subjects = " and ".join(dict.fromkeys(run.names.get("subject", "") for run in (a, b)))
    sentence = " ".join((verdict.sentence, *_caveats(comparison)))
    return Document(
        title=phrase("Two runs of {}", subjects),
        setting=list(_setting(comparison, location)),
        sections=map(_task_section, comparison.tasks),
        exit=Exit.COMPLETE if a.complete and b.complete else Exit.INCOMPLETE,
        exit_line=sentence,
        headline=sentence,
        headline_tone=_TONES.get(verdict.kind, "plain"),
        file_stem="comparison",
    )


def _setting(comparison: RunComparison, location: Location) -> Iterator[Entry]:
    a, b = comparison.a, comparison.b
    yield Entry("Decor", f"{a.names.get('decor')}, in both")
    yield from _lines("Agent", list(dict.fromkeys((_agent(a), _agent(b)))))
    if a.database_version and a.database_version == b.database_version:
        yield Entry("Database", f"{a.database_version}, in both")
    for label, name, run in zip("AB", comparison.names, (a, b), strict=True):
        note = " (INCOMPLETE: a check was skipped, or a trial not judged)" * (not run.complete)
        yield Entry(label, phrase(f"{{}}{note}", link(Code(name), location.page_of(name))))
    yield from _lines("Changed", [str(change) for change in comparison.changes] or ["nothing"])
    yield from _lines("Drift", list(comparison.drift))


def _task_section(task: TaskComparison) -> Section:
    trials = f"{counted(task.a.trials, 'trial')} against {task.b.trials}, as means."
    is_exact = _is_exact(task)
    trials += " The repeats agree, so each difference is exact." * is_exact
    head = [
        "Measure",
        "Run A",
        "Run B",
        "Difference",
        "" if task.scripted else "95% interval",
        "Verdict",
    ]
    spending = "" if task.scripted else ", turns, tokens and money"
    blocks: list[Block] = [
        phrase("{} {}", toned(f"{task.name}:", "strong"), trials),
        Table(list(map(phrase, head)), list(_rows(task, is_exact)), has_numbers=True),
        Entries(
            list(_gaps(task)) if FROM_GENERATORS in task.a.applicable else [], layout="indented"
        ),
        toned(f"Lines{spending} are counted in finished trials alone.", "faint"),
        *(toned(note, "warning") for note in _notes(task)),
    ]
    return Section(phrase("Task {}", Code(task.name)), blocks)


def _lines(label: str, lines: list[str]) -> Iterator[Entry]:
    return (Entry("" if index else label, line) for index, line in enumerate(lines))


def _is_exact(task: TaskComparison) -> bool:
    compared = [each for each in (*task.differences, *task.features) if each.size is not None]
    return bool(compared) and all(_interval(each) == "exact" for each in compared)


def _agent(summary: Summary) -> str:
    agent, model = summary.names.get("agent"), summary.names.get("model")
    return f"{agent} (scripted: no model)" if summary.scripted else f"{agent}, {model}"


def _rows(task: TaskComparison, is_exact: bool) -> Iterator[list[Inline]]:
    for difference in task.differences:
        if difference.measure is FROM_GENERATORS:
            yield from (_row(task, each, is_exact) for each in (difference, *task.features))
        elif difference.a.values or difference.b.values or difference.measure is MANUAL_LINES:
            yield _row(task, difference, is_exact)


def _row(task: TaskComparison, difference: Estimate, is_exact: bool) -> list[Inline]:
    verdict = task.verdict(difference)
    numbers = (
        mean_of(difference.a) or "-",
        mean_of(difference.b) or "-",
        "-" if difference.size is None else figure(difference.size, signed=True),
        "" if is_exact and difference.size is not None else _interval(difference),
    )
    return [
        difference.measure.label,
        *map(phrase, numbers),
        Phrase(verdict, tone=_TONES.get(verdict, "plain")),
    ]


def _notes(task: TaskComparison) -> Iterator[str]:
    for name, scores in (("A", task.a), ("B", task.b)):
        yield from (f"The {what} of {name} {doubt}." for what, doubt in doubts(scores))
    if task.a.of_facts and task.b.of_facts and not facts.comparable(task.a, task.b):
        a, b = (scores[FROM_GENERATORS].total_text for scores in (task.a, task.b))
        totals = f"{a} facts in A, and {b} in B"
        yield f"The task has {totals}, so they are not compared."


def _caveats(comparison: RunComparison) -> Iterator[str]:
    """Yield a sentence for each thing that could overturn the verdict."""
    if not (comparison.a.complete and comparison.b.complete):
        yield "A run is incomplete, so only what was judged is compared."
    if any(
        t.scripted and t.has_change and min(t.a.trials, t.b.trials) == 1 for t in comparison.tasks
    ):
        yield "A script that ran once is taken to be steady. If it can vary, add --trials 3."


def _interval(difference: Estimate) -> str:
    if difference.size is None:
        return "none finished" if difference.measure.only_finished else "not compared"
    if difference.a.at_least or difference.b.at_least:
        return "uncertain"
    is_repeated = min(len(difference.a.values), len(difference.b.values)) > 1
    if difference.level is None:
        return "exact" if is_repeated else ""
    if difference.interval:
        return " to ".join(figure(end, signed=True) for end in difference.interval)
    return "no trial varied" if is_repeated else "one trial: none"


def _gaps(task: TaskComparison) -> Iterator[Entry]:
    for gap in sorted(task.gaps, key=lambda gap: gap.movement not in _TONES):
        text = toned(f"{gap.feature} {gap.detail}", _TONES.get(gap.movement, "plain"))
        yield Entry(f"Gap {gap.movement}", text)
    if not task.gaps and all(scores.gaps_known == scores.trials for scores in (task.a, task.b)):
        yield Entry("Gaps", "none in either")
