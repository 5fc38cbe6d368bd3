"""Asks each generator for its help, to learn whether it runs, is counted and accepts its `args`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product

from decorbench.ledger.ledger import GeneratorCheck
from decorbench.plan.subject import Generator
from decorbench.sandbox.sandbox import Result

_NONSENSE = "zzyzx"
_MOST_SPELLINGS = 4


@dataclass(frozen=True)
class HelpAnswer:
    command: str
    #: It completes a sentence that begins with the command.
    fault: str | None = None
    #: The program itself failed. Any other fault is in how the generator is declared.
    has_crashed: bool = False


def ask_each_for_help(
    check: GeneratorCheck, generators: Sequence[Generator]
) -> dict[str, HelpAnswer]:
    """Aliases, and entries with the same name, are spellings of one generator. One must work."""
    answers: dict[str, HelpAnswer] = {}
    for generator in generators:
        aliases = (word.split("|") for word in " ".join(generator.args).split())
        for words in islice(product(*aliases), _MOST_SPELLINGS):
            if generator.name in answers and not answers[generator.name].fault:
                break
            answer = _ask(check, generator, words)
            if generator.name not in answers or not answer.fault:
                answers[generator.name] = answer
    return answers


def _ask(check: GeneratorCheck, generator: Generator, words: Sequence[str]) -> HelpAnswer:
    command, first_event = check.help_command(generator, words), len(check.log.events)
    result = check.sandbox.run(command, seconds=check.seconds, step=command)
    if not (counted := check.counted_since(first_event)):
        return HelpAnswer(
            command,
            f"started no program that the ledger knows. It {result.describe()}\n"
            "Correct `program`: a program on the app's PATH, or a file of the app.",
            has_crashed=result.exit_code in (126, 127),
        )
    if generator.name not in counted:
        fault = f'was counted for the generator "{counted[0]}". Put the more precise one first.'
        return HelpAnswer(command, fault)
    if not result.ok and "usage" not in result.output.lower():
        fault = f"{result.describe()}\nCorrect `args`, or add what it lacks to `requires`."
        return HelpAnswer(command, fault, has_crashed=True)
    for index, word in enumerate(words):
        # Many programs print the same help after any word, so a nonsense word is the control.
        nonsense = check.help_command(generator, (*words[:index], _NONSENSE, *words[index + 1 :]))
        if not _recognises(word, result, check.sandbox.run(nonsense, seconds=check.seconds)):
            fault = f'answers as it does to nonsense, and never mentions "{word}". Correct `args`.'
            return HelpAnswer(command, fault)
    return HelpAnswer(command)


def _recognises(word: str, result: Result, control: Result) -> bool:
    if re.search(rf"(?<![\w:-]){re.escape(word)}(?![\w-]|:\w)", control.output):
        return True
    same = result.output.replace(word, _NONSENSE) == control.output.replace(word, _NONSENSE)
    return result.ok and not (control.ok and same)
