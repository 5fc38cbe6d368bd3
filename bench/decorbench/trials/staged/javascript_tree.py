"""Parses JavaScript and TypeScript, including valid code that tree-sitter's grammars refuse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from decorbench.probes.faults import can_plant_in, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

#: Each costs one more parse of the file.
_MOST_ESCAPES = 30


def parse(path: str, content: bytes) -> Node | None:
    """None if the file has errors and its brackets do not match."""
    source = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").encode()
    root = _with_ampersands_escaped(path if can_plant_in(path) else "any.tsx", source)
    if not root.has_error:
        return root
    # Babel allows types in a .js file.
    if not (typed := _with_ampersands_escaped("any.tsx", source)).has_error:
        return typed
    # Around an error such as `original<typeof import("a")>()`, the tree is still right.
    count = Counter(node.type for node in descendants(root) if not node.is_missing)
    count["{"] += count["${"]
    return root if all(count[pair[0]] == count[pair[1]] for pair in ("()", "[]", "{}")) else None


def descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _with_ampersands_escaped(path: str, source: bytes) -> Node:
    """The grammars refuse a bare & in JSX, and then misread the text after it as code."""
    root = syntax_tree(path, source)
    for _ in range(_MOST_ESCAPES):
        if not root.has_error or (at := next(_bare_ampersands(root, source), None)) is None:
            break
        source = source[:at] + b"&amp;" + source[at + 1 :]
        root = syntax_tree(path, source)
    return root


def _bare_ampersands(root: Node, source: bytes) -> Iterator[int]:
    before = ""
    for leaf in (node for node in descendants(root) if not node.children):
        may_be_jsx = before in ("string_fragment", "html_character_reference", ">", "}")
        is_refused = leaf.is_error or (leaf.parent and leaf.parent.is_error)
        is_text = before == "jsx_text" or (may_be_jsx and is_refused)
        is_entity = leaf.type == "html_character_reference"
        if is_text and not is_entity and source.startswith(b"&", leaf.start_byte):
            yield leaf.start_byte
        before = leaf.type
