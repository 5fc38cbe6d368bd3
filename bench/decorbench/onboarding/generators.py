"""Asks each generator for its help, to see that it is counted and knows its declared words."""

import re
from collections.abc import Sequence
from itertools import islice, product

from decorbench.errors import InputError
from decorbench.ledger.ledger import GeneratorCheck
from decorbench.plan.subject import Generator
from decorbench.sandbox.sandbox import Result

_NONSENSE = "zzyzx"
_MOST_SPELLINGS = 4


def try_generator(generator_check: GeneratorCheck, entries: Sequence[Generator]) -> str:
    """Entries of one name, and aliases, are spellings of one generator: one must work."""
    faults = []
    for generator in entries:
        aliases = (word.split("|") for word in " ".join(generator.args).split())
        for words in islice(product(*aliases), _MOST_SPELLINGS):
            command = generator_check.help_command(generator, words)
            if (fault := _fault(generator_check, generator, words)) is None:
                return f"`{command}` ran, and the ledger counted it"
            faults.append(f"`{command}` {fault}")
    raise InputError(faults[0])


def _fault(
    generator_check: GeneratorCheck, generator: Generator, words: Sequence[str]
) -> str | None:
    def ask_for_help(words: Sequence[str]) -> Result:
        command = generator_check.help_command(generator, words)
        return generator_check.sandbox.run(command, seconds=generator_check.seconds)

    mark = len(generator_check.log.events)
    result = ask_for_help(words)
    if not (counted := generator_check.counted_since(mark)):
        return (
            f"started no program that the ledger knows. It {result.describe()}\n"
            "Correct `program`: a console script, an npm bin, or a file of the app."
        )
    if generator.name not in counted:
        return f'was counted for the generator "{counted[0]}". Put the more precise one first.'
    if not result.ok and "usage" not in result.output.lower():
        return f"{result.describe()}\nCorrect `args`, or add what it lacks to `requires`."
    for index, word in enumerate(words):
        # Many programs print one help whatever precedes --help, so nonsense is the control.
        control = ask_for_help((*words[:index], _NONSENSE, *words[index + 1 :]))
        if not _knows(word, result, control):
            return f'answers as it does to nonsense, and never mentions "{word}". Correct `args`.'
    return None


def _knows(word: str, result: Result, control: Result) -> bool:
    if re.search(rf"(?<![\w:-]){re.escape(word)}(?![\w-]|:\w)", control.output):
        return True
    same = result.output.replace(word, _NONSENSE) == control.output.replace(word, _NONSENSE)
    return result.ok and not (control.ok and same)
