"""Tells a command that waits for an answer from one that is only slow.

A builder's input is empty. Some programs take that as an answer, some give up, and some go on
asking or sleep for ever. Those last say nothing new and read nothing, which real work never does.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

#: How long a command may stand still after what looks like a question, and after anything else.
QUESTION_SECONDS = 6.0
SILENCE_SECONDS = 90.0
#: More than a loop around `sleep` reads by starting programs, and less than any install.
_WORK_BYTES = 2**19
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_QUESTION = re.compile(r"\?(\s|$)|\[y/n\]|\(y/n\)|\u25c6|[:>\u203a)\]] *\Z", re.IGNORECASE)


def plain(output: str) -> str:
    return _ESCAPE.sub("", output)


def ends_in_question(output: str) -> bool:
    return bool(_QUESTION.search("".join(plain(output[-4000:]).splitlines(keepends=True)[-8:])))


class PromptDetector:
    """Watches the processes of one session."""

    def __init__(self, session: int) -> None:
        self._session = session
        self._words: set[bytes] = set()
        self._read = 0
        self._since = time.monotonic()

    def hear(self, output: bytes) -> None:
        # A count of attempts is no news, and a read may cut the first and last words in two.
        words = set(output.translate(None, b"0123456789").split()[1:-1])
        if not words <= self._words:
            self._words |= words
            self._since = time.monotonic()

    def is_waiting(self, output: str) -> bool:
        read = self._bytes_read()
        if abs(read - self._read) > _WORK_BYTES:
            self._read, self._since = read, time.monotonic()
        patience = QUESTION_SECONDS if ends_in_question(output) else SILENCE_SECONDS
        return time.monotonic() - self._since > patience

    def _bytes_read(self) -> int:
        total = 0
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getsid(int(process.name)) == self._session:
                    total += int((process / "io").read_text().split()[1])
        return total
