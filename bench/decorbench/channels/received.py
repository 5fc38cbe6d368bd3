"""Tells which texts reached a model, from all that it was sent.

Agents add line numbers, cut long files and escape text as JSON. So texts are compared by their
phrases, which are the runs of three words within a line.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from decorbench.ledger.events import Event, ModelTurn, ToolUsed

Phrase = tuple[str, ...]

#: How many characters of its description show that a skill or a tool was listed.
SHORTEST_ENTRY = 50
_PHRASE_WORDS = 3
#: A text reached the model if half of its phrases did, or this many: about a dozen lines of prose.
_ENOUGH_PHRASES = 100
_LINE_BREAK = re.compile(r"\n|\\[nrt]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_WORD = re.compile(r"[^\W_]+")


class Received:
    def __init__(self, texts: Iterable[str]) -> None:
        lines = {line for text in texts for line in _lines(text)}
        sizes = range(1, _PHRASE_WORDS + 1)
        self._phrases = {run for line in lines for size in sizes for run in _runs(line, size)}

    def has_text(self, text: str) -> bool:
        return self._has_enough(_phrases(text))

    def has_name(self, name: str) -> bool:
        return _phrases(name) <= self._phrases

    def has_entry(self, name: str, description: str) -> bool:
        """Whether a skill or a tool was listed. An agent may shorten its description."""
        opening = (word[0] for word in _WORD.finditer(description) if word.end() < SHORTEST_ENTRY)
        return self.has_name(name) and self.has_text(" ".join(opening))

    def among(self, texts: Mapping[str, str], known: str) -> tuple[str, ...]:
        """The names of the texts that were received.

        Where possible, only the phrases that are in no other text and not in `known` count.
        """
        phrases = {name: _phrases(text) for name, text in texts.items()}
        counts = Counter(p for each in (*phrases.values(), _phrases(known)) for p in each)
        own = {name: {p for p in each if counts[p] == 1} or each for name, each in phrases.items()}
        return tuple(name for name, each in own.items() if each and self._has_enough(each))

    def _has_enough(self, phrases: set[Phrase]) -> bool:
        return len(phrases & self._phrases) >= min(len(phrases) / 2, _ENOUGH_PHRASES)


def told_to_model(events: Sequence[Event]) -> Iterator[str]:
    """A tool's result counts only once the model has had a turn after it."""
    results: list[str] = []
    for event in events:
        if isinstance(event, ToolUsed):
            results.append(event.result)
        elif isinstance(event, ModelTurn):
            yield from (*results, event.told)
            results = []


def _lines(text: str) -> Iterator[Phrase]:
    unescaped = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return filter(None, (tuple(_WORD.findall(line)) for line in _LINE_BREAK.split(unescaped)))


def _phrases(text: str) -> set[Phrase]:
    return {run for line in _lines(text) for run in _runs(line, min(len(line), _PHRASE_WORDS))}


def _runs(words: Phrase, size: int) -> Iterator[Phrase]:
    return (words[start : start + size] for start in range(len(words) - size + 1))
