"""Reads and edits the app's files in one edit format.

An edit is a command in the sandbox like any other, so it counts as manual work and can be replayed.
"""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from decorbench.agents.agent import AgentShell
from decorbench.agents.tools import EDITS
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import ToolCall
from decorbench.records import digest
from decorbench.sandbox.spec import APP

_LARGEST_FILE = 100_000
_BOM = "\ufeff"
_WRITE = """\
# edit {path}
if [[ $(realpath -m {target}) != {app}/* ]]; then echo "it leads out of the app"; exit 1; fi
mkdir -p {folder} && printf %s {content} >{target}"""


@dataclass(frozen=True)
class EditResult:
    #: What the model is told.
    message: str
    changed: tuple[str, ...] = ()


class _RefusedError(Exception):
    pass


class Editor:
    def __init__(self, shell: AgentShell, edit_format: str) -> None:
        self.action = EDITS[edit_format]
        self._shell = shell
        self._format = edit_format
        self._tagged = defaultdict[str, TaggedFile](TaggedFile)

    def read(self, given: str) -> str:
        try:
            path = _path_in_app(given)
            return self.shown(path, self._text(path).removeprefix(_BOM)) or "(empty)"
        except _RefusedError as refusal:
            return f"Not read: {refusal}."

    def shown(self, path: str, text: str) -> str:
        """A file's text as the model is shown it in this edit format."""
        return self._tagged[path].show(text) if self._format == "hashline" else text

    def next_turn(self) -> None:
        for file in self._tagged.values():
            file.mark_read()

    def edit(self, call: ToolCall) -> EditResult:
        try:
            arguments = self.action.tool.arguments_of(call)
            if arguments is None:
                raise _RefusedError(self._malformed(call))
            path = _path_in_app(arguments["path"])
            edited = self._write(path, self._edited_text(path, arguments))
        except _RefusedError as refusal:
            edited = EditResult(f"Not edited: {refusal}")
        self._shell.record(HarnessActed("edit", failed=not edited.changed))
        return edited

    def _malformed(self, call: ToolCall) -> str:
        if call.id:
            return self.action.tool.complaint(call)
        return f"the block must have this form.\n{self.action.usage}"

    def _edited_text(self, path: str, arguments: Mapping[str, str]) -> str:
        if self._format == "whole":
            return arguments["content"]
        whole = self._text(path)
        text = whole.removeprefix(_BOM)
        bom, new = whole.removesuffix(text), _with_endings_of(text, arguments["new"])
        if self._format == "replace":
            old = _with_endings_of(text, arguments["old"])
            if not old or old not in text:
                raise _RefusedError(f"the old text is not in {path}.")
            if text.find(old) != text.rfind(old):
                raise _RefusedError(f"the old text is in {path} more than once. Give more of it.")
            return bom + text.replace(old, new)
        first, last = arguments["first"], arguments["last"]
        try:
            return bom + self._tagged[path].edited(text, first, last or first, new)
        except StaleTagError as stale:
            raise _RefusedError(f"{stale}. {path} holds:\n{self.shown(path, text)}") from None

    def _text(self, path: str) -> str:
        content = self._shell.read_bytes(path)
        if content is None:
            raise _RefusedError(f"{path} is not one of the app's own files")
        if len(content) > _LARGEST_FILE:
            raise _RefusedError(f"{path} is over {_LARGEST_FILE} bytes, so use the shell")
        try:
            return content.decode()
        except UnicodeDecodeError:
            raise _RefusedError(f"{path} is not UTF-8 text, so use the shell") from None

    def _write(self, path: str, text: str) -> EditResult:
        if "\0" in text:
            raise _RefusedError("a text cannot hold a NUL character.")
        target = f"{APP}/{path}"
        quoted = {"target": target, "folder": posixpath.dirname(target), "content": text}
        words = {name: shlex.quote(word) for name, word in quoted.items()}
        outcome = self._shell.run(_WRITE.format(path=path, app=APP, **words))
        if not outcome.result.ok:
            raise _RefusedError(outcome.result.output.strip())
        return EditResult(
            f"{path} was {'edited' if outcome.changed else 'not changed'}.", outcome.changed
        )


def _path_in_app(given: str) -> str:
    path = posixpath.normpath(posixpath.join(APP, given.strip()))
    if not path.startswith(f"{APP}/") or not path.isprintable():
        raise _RefusedError(f"{given!r} is not a path inside the app")
    return path.removeprefix(f"{APP}/")


def _with_endings_of(text: str, part: str) -> str:
    """`part`, with CRLF line endings if `text` has them."""
    return part.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else part


class StaleTagError(Exception):
    pass


@dataclass(frozen=True)
class _Line:
    #: A line that an edit wrote has no tag until it is shown.
    tag: str | None
    text: str


class TaggedFile:
    """A file whose lines are named by tags, such as 12:a3f, and edited only if still as shown.

    A short hash alone would collide, and could not tell two equal lines apart once they have
    moved. So a tag is only a name, and the line that was shown under it is remembered.
    """

    def __init__(self) -> None:
        self._issued: dict[str, str] = {}
        #: The file as the model last read it, with the model's own edits since then.
        self._known: list[_Line] = []
        #: The lines in a message that the model has yet to read.
        self._unread: list[_Line] | None = None

    def show(self, text: str) -> str:
        lines = [_Line(self._tag(n, line), line) for n, line in enumerate(_lines(text), 1)]
        self._unread = lines
        return "".join(f"{line.tag}|{line.text}" for line in lines)

    def mark_read(self) -> None:
        """Note that the model has read what was last shown, and so will use those tags."""
        if self._unread is not None:
            self._known, self._unread = self._unread, None

    def edited(self, text: str, first: str, last: str, new: str) -> str:
        lines, start, end = _lines(text), self._find(first), self._find(last) + 1
        known = self._known
        if start >= end:
            raise StaleTagError(f"{first} comes after {last}")
        # Compare from the top, since a change above could have moved an equal line to this place.
        if lines[:end] != [line.text for line in known[:end]]:
            raise StaleTagError("the file has changed since you read it")
        if not all(line.tag for line in known[start:end]):
            raise StaleTagError("you have already edited lines between these tags")
        if new and not new.endswith("\n"):
            new += lines[end - 1].removeprefix(lines[end - 1].rstrip("\r\n"))
        known[start:end] = [_Line(None, line) for line in _lines(new)]
        return "".join((*lines[:start], new, *lines[end:]))

    def _find(self, tag: str) -> int:
        for index, line in enumerate(self._known):
            if line.tag == tag.strip():
                return index
        raise StaleTagError(f"no line has the tag {tag} now")

    def _tag(self, number: int, line: str) -> str:
        tags = (f"{number}:{digest(line, salt)[: 3 + salt]}" for salt in count())
        return next(tag for tag in tags if self._issued.setdefault(tag, line) == line)


def _lines(text: str) -> list[str]:
    # str.splitlines also splits at form feeds and the like, which no editor counts.
    return re.findall(r"[^\n]*\n|[^\n]+", text)
