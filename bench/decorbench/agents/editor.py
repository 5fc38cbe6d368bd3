"""Reads and edits the app's files in one edit format.

An edit is a command in the sandbox like any other, so it is work by hand, and it replays.
"""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from decorbench.agents.agent import AgentShell
from decorbench.agents.hashline import StaleTagError, TaggedFile
from decorbench.agents.tools import EDITS
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import ToolCall
from decorbench.sandbox.spec import APP

_LARGEST = 100_000
_BOM = "\ufeff"
_WRITE = """\
# edit {path}
if [[ $(realpath -m {target}) != {app}/* ]]; then echo "it leads out of the app"; exit 1; fi
mkdir -p {folder} && printf %s {content} >{target}"""


@dataclass(frozen=True)
class Edited:
    #: What the model is told.
    account: str
    changed: tuple[str, ...] = ()


class _RefusedError(Exception):
    pass


class Editor:
    def __init__(self, shell: AgentShell, edit_format: str) -> None:
        self.action = EDITS[edit_format]
        self._shell = shell
        self._format = edit_format
        self._tagged = defaultdict[str, TaggedFile](TaggedFile)

    def read(self, typed: str) -> str:
        try:
            path = _inside(typed)
            return self.shown(path, self._text(path).removeprefix(_BOM)) or "(empty)"
        except _RefusedError as refusal:
            return f"Not read: {refusal}."

    def shown(self, path: str, text: str) -> str:
        return self._tagged[path].show(text) if self._format == "hashline" else text

    def next_turn(self) -> None:
        for file in self._tagged.values():
            file.seen()

    def edit(self, call: ToolCall) -> Edited:
        try:
            arguments = self.action.tool.arguments_of(call)
            if arguments is None:
                raise _RefusedError(self._malformed(call))
            path = _inside(arguments["path"])
            edited = self._write(path, self._after(path, arguments))
        except _RefusedError as refusal:
            edited = Edited(f"Not edited: {refusal}")
        self._shell.record(HarnessActed("edit", failed=not edited.changed))
        return edited

    def _malformed(self, call: ToolCall) -> str:
        if call.id:
            return self.action.tool.complaint(call)
        return f"the block must have this form.\n{self.action.usage}"

    def _after(self, path: str, arguments: Mapping[str, str]) -> str:
        if self._format == "whole":
            return arguments["content"]
        whole = self._text(path)
        text = whole.removeprefix(_BOM)
        mark, new = whole.removesuffix(text), _with_endings_of(text, arguments["new"])
        if self._format == "replace":
            old = _with_endings_of(text, arguments["old"])
            if not old or old not in text:
                raise _RefusedError(f"the old text is not in {path}.")
            if text.find(old) != text.rfind(old):
                raise _RefusedError(f"the old text is in {path} more than once. Give more of it.")
            return mark + text.replace(old, new)
        first, last = arguments["first"], arguments["last"]
        try:
            return mark + self._tagged[path].edited(text, first, last or first, new)
        except StaleTagError as stale:
            raise _RefusedError(f"{stale}. {path} holds:\n{self.shown(path, text)}") from None

    def _text(self, path: str) -> str:
        content = self._shell.read_bytes(path)
        if content is None:
            raise _RefusedError(f"{path} is not one of the app's own files")
        if len(content) > _LARGEST:
            raise _RefusedError(f"{path} is over {_LARGEST} bytes, so use the shell")
        try:
            return content.decode()
        except UnicodeDecodeError:
            raise _RefusedError(f"{path} is not UTF-8 text, so use the shell") from None

    def _write(self, path: str, text: str) -> Edited:
        if "\0" in text:
            raise _RefusedError("a text cannot hold a NUL character.")
        target = f"{APP}/{path}"
        quoted = {"target": target, "folder": posixpath.dirname(target), "content": text}
        words = {name: shlex.quote(word) for name, word in quoted.items()}
        outcome = self._shell.run(_WRITE.format(path=path, app=APP, **words))
        if not outcome.result.ok:
            raise _RefusedError(outcome.result.output.strip())
        return Edited(
            f"{path} was {'edited' if outcome.changed else 'not changed'}.", outcome.changed
        )


def _inside(typed: str) -> str:
    path = posixpath.normpath(posixpath.join(APP, typed.strip()))
    if not path.startswith(f"{APP}/") or not path.isprintable():
        raise _RefusedError(f"{typed!r} is not a path inside the app")
    return path.removeprefix(f"{APP}/")


def _with_endings_of(text: str, part: str) -> str:
    return part.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else part
