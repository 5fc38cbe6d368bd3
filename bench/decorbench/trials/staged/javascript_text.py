"""Writes a node of a JavaScript syntax tree as text that no formatter's choice moves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

#: Around these, brackets can decide what an expression means.
_OPERATIONS = {
    *("binary_expression", "ternary_expression", "sequence_expression", "assignment_expression"),
    *("await_expression", "unary_expression", "as_expression", "arrow_function"),
}
_WORD = re.compile(r"[\w$]+")


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def text_of(node: Node) -> str:
    text: list[str] = []
    for token in filter(None, _tokens(node)):
        last = text[-1] if text else "("
        if last == "," and token in (")", "]", "}"):
            text.pop()
        elif last in (",", ":") or (_WORD.match(last[-1]) and _WORD.match(token)):
            text.append(" ")
        text.append(token)
    return "".join(text)


def string_in(node: Node) -> str | None:
    """What stands between the quotes, if it is a string or a template."""
    if node.type not in ("string", "template_string"):
        return None
    pieces = (
        text_of(part) if part.type == "template_substitution" else source_of(part)
        for part in node.named_children
    )
    return re.sub(r"(\\\\)|\\(['\"`])", r"\1\2", "".join(pieces))


def _tokens(node: Node) -> Iterator[str]:
    inner = parts(node)
    if (string := string_in(node)) is not None:
        is_key = node.parent and node.parent.child_by_field_name("key") == node
        yield string if is_key and _WORD.fullmatch(string) else f'"{string}"'
    elif node.type == "jsx_text":
        yield " ".join(source_of(node).split())
    elif node.type == "number":
        yield source_of(node).lower()
    elif node.type == "regex" or not node.children:
        yield "" if node.type in ("comment", ";") else source_of(node)
    elif len(inner) == 1 and _has_idle_brackets(node, inner[0]):
        yield from _tokens(inner[0])
    else:
        # A long union may be written with a | before its first member too.
        for child in node.children[node.children[0].type == "|" :]:
            yield from _tokens(child)


def _has_idle_brackets(node: Node, inner: Node) -> bool:
    around = node.parent.type if node.parent else ""
    if node.type == "formal_parameters":
        return around == "arrow_function"
    is_whole = around in ("arrow_function", "arguments", "array", "pair", "return_statement")
    return node.type == "parenthesized_expression" and (is_whole or inner.type not in _OPERATIONS)
