"""Removes the thinking that some models write into the text of a reply."""

import re

#: Some chat templates open the thought themselves, so that the reply only closes it.
_ALREADY_OPEN = re.compile(r"(?ms)\A(?:(?!<think>).)*?(?:^[ \t]*</think>|</think>[ \t\r]*$)")
#: A code block is matched too, so that a tag in a file which the model writes is left alone.
_BLOCK_OR_THOUGHT = re.compile(
    r"(?ms)(?P<block>^[ \t]*(?P<fence>`{3,})[^`\n]*\n.*?^[ \t]*(?P=fence))"
    r"|^[ \t]*<(?P<tag>think|thinking|thought)>.*?(?:</(?P=tag)>|\Z)"
    r"|^[ \t]*\[THINK\].*?(?:\[/THINK\]|\Z)"
)


def without_thoughts(text: str) -> str:
    return _BLOCK_OR_THOUGHT.sub(r"\g<block>", _ALREADY_OPEN.sub("", text))
