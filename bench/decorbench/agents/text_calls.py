"""Finds the tool calls that an endpoint did not parse, and left in the text of a reply."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from decorbench.agents.tools import BASH, without_blocks
from decorbench.models.model import ToolCall

#: How the chat templates of open models begin a call.
_MARKER = re.compile(
    r"(?<!`)(?:<\W?(?:tool.?call|function.?call|function=|invoke |python_tag)|\[TOOL_CALLS\])"
    r"|\bto=functions\."
)
_JSON_CALL = re.compile(r'\{\s*(?:"type":\s*"function",\s*)?"(?:name|arguments)"\s*:')
_XML_CALL = re.compile(r"(?s)<function=(\w+)>(\s*<parameter=.*?)</function>")
_XML_ARGUMENT = re.compile(r"(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>")
_BARE_ARGUMENTS = re.compile(r'(?s)\s*\{\s*"command"\s*:.*')


def text_calls(text: str, tools: Collection[str], *, may_be_quoted: bool) -> tuple[ToolCall, ...]:
    """A call that cannot be read, or that may only be quoted, is returned as a malformed one."""
    # What a fenced command or edit holds is its own content, such as a file to write.
    outside = without_blocks(text, tools)
    if not _XML_CALL.search(outside):
        text = outside
    marker = _MARKER.search(text)
    calls = (*_json_calls(text), *_xml_calls(text))
    if marker and calls:
        return calls
    if _BARE_ARGUMENTS.fullmatch(text):
        return (ToolCall("", BASH.tool.name, text.strip()),)
    calls = tuple(call for call in calls if call.name in tools)
    if calls and (not may_be_quoted or text.lstrip().startswith(("{", "["))):
        return calls
    names = "|".join(map(re.escape, tools))
    begun = re.search(rf'"name"\s*:\s*"({names})"\s*,\s*"(arguments|parameters)"', text)
    if found := marker or begun:
        return (ToolCall("", BASH.tool.name, text[found.start() :]),)
    return ()


def _json_calls(text: str) -> Iterator[ToolCall]:
    end = 0
    while found := _JSON_CALL.search(text, end):
        end = found.end()
        with suppress(ValueError, RecursionError):
            call, end = json.JSONDecoder(strict=False).raw_decode(text, found.start())
            given = call.get("arguments", call.get("parameters"))
            if isinstance(call.get("name"), str) and given is not None:
                arguments = given if isinstance(given, str) else json.dumps(given)
                yield ToolCall("", ascii(call["name"])[1:-1], arguments)


def _xml_calls(text: str) -> Iterator[ToolCall]:
    for name, arguments in _XML_CALL.findall(text):
        yield ToolCall("", name, json.dumps(dict(_XML_ARGUMENT.findall(arguments))))
