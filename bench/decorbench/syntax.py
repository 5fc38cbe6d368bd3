"""Parses Python, JavaScript and TypeScript with tree-sitter."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Grammar:
    module: str
    function: str = "language"
    negated: bytes = b"!(%s)"
    false: bytes = b"false"
    nothing: bytes = b"{}"


_GRAMMARS = {
    ".py": Grammar("tree_sitter_python", negated=b"not (%s)", false=b"False", nothing=b"pass"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx"), Grammar("tree_sitter_javascript")),
    **dict.fromkeys(
        (".ts", ".cts", ".mts"), Grammar("tree_sitter_typescript", "language_typescript")
    ),
    ".tsx": Grammar("tree_sitter_typescript", "language_tsx"),
}


def grammar_of(path: str) -> Grammar:
    return _GRAMMARS[PurePosixPath(path).suffix]


def can_parse(path: str) -> bool:
    return PurePosixPath(path).suffix in _GRAMMARS


def children(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def syntax_tree(path: str, source: bytes) -> Node:
    from tree_sitter import Language, Parser

    grammar = grammar_of(path)
    language = Language(getattr(import_module(grammar.module), grammar.function)())
    return Parser(language).parse(source).root_node
