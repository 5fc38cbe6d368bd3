"""Notes what it takes to make a call again: its folder, variables, input and home folder."""

import base64
import shlex
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISREG

from decorbench.ledger.files import FileEntry, Store
from decorbench.ledger.recognition import ProcessMatch
from decorbench.listing import Listing, read_listed
from decorbench.sandbox.process import Process
from decorbench.sandbox.spec import APP, HOME

_SHELL_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL")
_TEMPORARY_FOLDERS = ("/tmp/", f"{HOME}/", "/dev/fd/")
#: The shell's own state, and the caches. Settings are few, small and near the top.
_NO_SETTINGS = (".state", ".cache", ".npm")
_MOST_SETTINGS, _MOST_SETTING_BYTES = 50, 2**15


def repeat_command(process: Process, match: ProcessMatch, usual: Mapping[str, str]) -> str | None:
    """`usual` has the variables that every command in the sandbox starts with.

    Returns None if a new sandbox would lack what the call reads: a temporary file, or an input
    that another process is still writing.
    """
    source, sink, variables = process.descriptor(0), process.descriptor(1), process.environ
    is_terminal = source.startswith(("/dev/pts/", "/dev/tty", "/dev/console"))
    given = b"" if is_terminal or match.role == "build" else process.unread_input()
    arguments = (process.resolve(arg.rpartition("=")[2]) or arg for arg in match.args[:50])
    is_temporary = any(f.startswith(_TEMPORARY_FOLDERS) for f in (f"{process.cwd}/", *arguments))
    if given is None or (is_temporary and match.role != "build"):
        return None
    changes = [f"--unset={name}" for name in usual if name not in (*variables, *_SHELL_VARIABLES)]
    changes += (
        f"{name}={value}"
        for name, value in variables.items()
        if value != usual.get(name) and name not in _SHELL_VARIABLES
    )
    call = shlex.join(["env", *changes, *process.argv] if changes else process.argv)
    if given:
        call = f"base64 -d <<<{base64.b64encode(given).decode()} | {call}"
    elif not is_terminal:
        call += " </dev/null"
    if sink.startswith(f"{APP}/"):
        call += f" >>{shlex.quote(sink)}"
    return f"cd {shlex.quote(process.cwd)} && {call}"


def home_settings(first_pid: int, store: Store) -> dict[str, FileEntry]:
    """The small files in the sandbox's home folder, by their paths from the app."""
    home = Path(f"/proc/{first_pid}/root{HOME}")
    listed = Listing.of(home, lambda path, _: path in _NO_SETTINGS).entries
    small = [p for p, s in listed.items() if S_ISREG(s.mode) and s.size <= _MOST_SETTING_BYTES]
    return {
        f"../home/{p}": FileEntry("file", store.put(read_listed(home, p, listed[p]) or b""))
        for p in sorted(small, key=lambda path: (path.count("/"), path))[:_MOST_SETTINGS]
    }
