"""States how a workflow's stages went, and each breach of its rules."""

from collections import Counter
from collections.abc import Iterator, Sequence

from decorbench.ledger.stages import Round, WorkflowRecord
from decorbench.scoring.report import TrialReport
from decorbench.text import often


def workflow_lines(trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    """A label and a sentence for each."""
    courses = [trial.course for trial in trials if trial.course]
    lines = Counter(line for course in courses for line in dict.fromkeys(_lines(course)))
    by_label: dict[str, list[str]] = {}
    for (label, sentence), times in lines.most_common():
        by_label.setdefault(label, []).append(sentence + often(times, len(courses)))
    for label, sentences in by_label.items():
        yield from ((label, sentence) for sentence in sentences[:5])
        if sentences[5:]:
            yield label, f"and {len(sentences) - 5} more, in report.json"


def _lines(course: WorkflowRecord) -> Iterator[tuple[str, str]]:
    path = [_passage(name, rounds) for name, rounds in course.stages.items()]
    unreached = f"; not reached: {', '.join(course.unreached)}" if course.unreached else ""
    yield "Stages", (", ".join(path) or "none began") + unreached
    yield from (("Breach", breach) for breach in course.breaches)
    for round_ in course.rounds:
        if round_.refused:
            yield "Stopped", f"the sandbox refused {round_.stage} a write: {round_.refused[0]}"
        for weakening in round_.weakened:
            if weakening.justification is not None:
                reason = weakening.justification[:200]
                yield "Weakened", f'{weakening}. {round_.stage} says: "{reason}"'


def _passage(name: str, rounds: Sequence[Round]) -> str:
    return f"{name} ({len(rounds)} rounds)" if rounds[1:] else name
