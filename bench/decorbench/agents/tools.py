"""What a model can ask for, as a native tool call or as a fenced block."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from decorbench.models.model import Tool, ToolCall

# This is not CommonMark, which would run an unclosed or quoted block, and would miss one that is
# deeply indented or follows a line such as </think>.
_FENCE = re.compile(r"^([ \t]*)(`{3,})([^`\n]*)\n(.*?)^[ \t]*\2[ \t]*$", re.DOTALL | re.MULTILINE)
_SHELLS = ("", "sh", "shell", "zsh")
_PATH = "The file's path from the app's root."


@dataclass(frozen=True)
class Action:
    """A tool, together with the fenced block by which a model with no native calls uses it."""

    tool: Tool
    #: The block's content, as the model is taught it.
    example: str
    #: A regular expression for the block's content, with a group for each argument.
    pattern: str

    @property
    def usage(self) -> str:
        return f"{self.tool.purpose}\n```{self.tool.name}\n{self.example}\n```"

    def call(self, block: str) -> ToolCall:
        """A block of the wrong shape gives a call with no arguments."""
        found = re.fullmatch(self.pattern, block.replace("\r\n", "\n"), re.DOTALL)
        return ToolCall("", self.tool.name, json.dumps(found.groupdict("") if found else {}))


BASH = Action(
    Tool(
        "bash", "Run a bash command. The folder and variables persist.", {"command": "Bash text."}
    ),
    "COMMAND",
    r"\s*(?P<command>.*?)\s*",
)
ANSWER = Action(
    Tool(
        "answer",
        "Type a line at a command that is waiting for input.",
        {"keys": "What to type before Enter. In a menu, <up> and <down> move and <space> marks."},
    ),
    "what to type before Enter",
    r"(?P<keys>.*?)\n?",
)
READ = Action(Tool("read", "Read a file.", {"path": _PATH}), "PATH", r"\s*(?P<path>[^\n]+?)\s*")
#: The editing action for each value of the harness option `edit`.
EDITS = {
    "whole": Action(
        Tool("write", "Write a whole file.", {"path": _PATH, "content": "All that it must hold."}),
        "PATH\nevery line of the file",
        r"\s*(?P<path>[^\n]+)\n(?P<content>.*)",
    ),
    "replace": Action(
        Tool(
            "replace",
            "Replace a text that occurs exactly once in a file.",
            {"path": _PATH, "old": "The exact text to find.", "new": "What takes its place."},
        ),
        "PATH\n<<<<<<<\nthe exact old text\n=======\nthe new text\n>>>>>>>",
        r"\s*(?P<path>[^\n]+)\n<{3,}[^\n]*\n(?P<old>.*?)\n={3,}\n(?:(?P<new>.*?)\n)?>{3,}[^\n]*\s*",
    ),
    "hashline": Action(
        Tool(
            "edit",
            "Replace lines of a file that you have read. Each line is shown after its tag, as in "
            "12:a3f|text. Name the first and last line to replace by their tags.",
            {
                "path": _PATH,
                "first": "The tag of the first line to replace.",
                "last": "The tag of the last one, which may be the same.",
                "new": "The lines that take their place, with no tags. Empty to delete them.",
            },
        ),
        "PATH\nFIRST_TAG LAST_TAG\nthe new lines, with no tags",
        r"\s*(?P<path>[^\n]+)\n(?P<first>\d+:\w+)(?:[ -]+(?P<last>\d+:\w+))? *(?:\n(?P<new>.*))?",
    ),
}


def fenced_calls(text: str, actions: Sequence[Action]) -> Iterator[ToolCall]:
    """A call for each block that names an action. Other blocks, such as ```sql, are ignored."""
    known = {action.tool.name: action for action in actions} | dict.fromkeys(_SHELLS, BASH)
    for indent, _, label, block in _FENCE.findall(text.replace("\r\n", "\n")):
        name, _, first_line = label.strip().partition(" ")
        if action := known.get(name.lower()):
            block = re.sub(rf"(?m)^{indent}", "", block)
            takes_path = first_line and "path" in action.tool.arguments
            yield action.call(f"{first_line}\n{block}" if takes_path else block)


def without_blocks(text: str, tools: Collection[str]) -> str:
    """The text without the blocks whose label names one of these tools, or a shell."""
    labels = {*tools, *filter(None, _SHELLS)}
    return _FENCE.sub(
        lambda block: "" if block[3].strip().partition(" ")[0].lower() in labels else block[0],
        text.replace("\r\n", "\n"),
    )


def keystrokes(line: str) -> str:
    """What the terminal is sent for a line that may name keys, such as <down>."""
    for name, key in {"<up>": "\x1b[A", "<down>": "\x1b[B", "<space>": " ", "\n": "\r"}.items():
        line = line.replace(name, key)
    return line + "\r"
