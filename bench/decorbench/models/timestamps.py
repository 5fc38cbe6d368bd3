"""Keeps the clock out of what a seeded model reads, so that its seed reproduces a trial.

One changed digit in a migration's name changes every later reply's odds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from decorbench.models.model import Message

_STAMP = re.compile(r"(?<!\d)20\d{12}(?!\d)")
_FIRST_ALIAS = 20240101120000
#: How long something took, as tools end a line with it: "(0.057s)", "in 12ms".
_DURATION = re.compile(r"(?m)(?:(?<=\()|(?<=\bin ))\d+(?:\.\d+)?(?= ?m?s\)?[ =]*\r?$)")


@dataclass(frozen=True)
class TimestampMask:
    messages: tuple[Message, ...]
    #: The real timestamp behind each alias.
    stamps: dict[str, str]

    def restore(self, reply: str) -> str:
        return _STAMP.sub(lambda found: self.stamps.get(found[0], found[0]), reply)


def steady(messages: Sequence[Message]) -> TimestampMask:
    """Give each timestamp a fixed alias, but for those of the task, which are part of it."""
    opening = next((n for n, m in enumerate(messages) if m.role == "assistant"), len(messages))
    given = {stamp for message in messages[:opening] for stamp in _STAMP.findall(message.text)}
    aliases: dict[str, str] = {}

    def alias(found: re.Match[str]) -> str:
        if found[0] in given:
            return found[0]
        return aliases.setdefault(found[0], str(_FIRST_ALIAS + len(aliases)))

    later = [
        replace(message, text=_STAMP.sub(alias, _DURATION.sub("1", message.text)))
        for message in messages[opening:]
    ]
    return TimestampMask((*messages[:opening], *later), {a: stamp for stamp, a in aliases.items()})
