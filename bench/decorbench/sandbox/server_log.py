"""Follows the log of a database server inside a sandbox, and picks out its errors."""

import re
from dataclasses import dataclass

from decorbench.sandbox.process import Process

_MOST_BYTES = 4 * 2**20


@dataclass
class ServerLog:
    server: str
    #: In the sandbox.
    path: str
    #: Matches one error, with the lines that belong to it.
    error_pattern: str
    _read: int = 0

    def new_errors(self, inside: Process) -> list[str]:
        """The errors that were logged since the last call."""
        resolved = inside.resolve(self.path)
        whole = inside.head(resolved, _MOST_BYTES) if resolved else b""
        new, self._read = whole[self._read :], len(whole)
        errors = re.findall(self.error_pattern, new.decode(errors="replace"), re.MULTILINE)
        is_cut = new and len(whole) == _MOST_BYTES
        return errors + [f"[The server's log is not read past {_MOST_BYTES >> 20} MB.]"] * bool(
            is_cut
        )
