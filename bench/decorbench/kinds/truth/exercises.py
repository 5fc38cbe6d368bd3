"""Turns a subject's examples and its guide into what the truth check's trials will do."""

from decorbench.kinds.truth.commands import require_few_lines, split_commands
from decorbench.kinds.truth.evidence import Exercise
from decorbench.kinds.truth.guide import read_guide
from decorbench.plan.subject import Subject
from decorbench.plan.truth import GUIDE

#: A guide promises an app that works. It declares no test and no route, and keeps no style.
_GUIDE_STEPS = ("compiles", "migrates", "boots")


def of_examples(subject: Subject) -> list[Exercise]:
    for example in subject.truth.examples:
        require_few_lines(example.run.count("\n"), f'the example "{example.title}"')
    return [
        Exercise(
            example.title,
            example.generator,
            tuple(split_commands(example.run)),
            exempt=subject.truth.exemptions(example),
            tables=example.tables,
            requests=example.requests,
        )
        for example in subject.truth.examples
    ]


def of_guide(text: str, subject: Subject) -> Exercise:
    truth, commands = subject.truth, read_guide(text, subject)
    steps = _GUIDE_STEPS if any(command.is_run for command in commands) else ()
    return Exercise(GUIDE, None, commands, steps, truth.exemptions(), truth.guide.tables)
