"""Finds where a fault can be planted in Python, JavaScript and TypeScript, and chooses a few.

Each fault replaces one node of the syntax tree with another of its kind, so the code still parses.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from decorbench.syntax import Grammar, children, grammar_of, syntax_tree
from decorbench.trials.quality.records import FaultKind

if TYPE_CHECKING:
    from tree_sitter import Node


_TEXT = ("comment", "string", "template_string", "regex")
#: Finding a node's parent walks from the root, so very deep code would take quadratic time.
_MOST_DEPTH = 100
_BOUNDS = {"<": b"<=", "<=": b"<", ">": b">=", ">=": b">"}
_OPPOSITES = {
    "==": b"!=",
    "!=": b"==",
    "===": b"!==",
    "!==": b"===",
    "is": b"is not",
    "is not": b"is",
    "not in": b"in",
}
_SETTINGS = ("assignment", "keyword_argument", "variable_declarator", "pair")
#: A bound in a query: Django's `due__gte=`, and Sequelize's `Op.gte`.
_QUERY_BOUND = re.compile(rb"(\w+__[gl]t|Op\.[gl]t)(e?)")
#: Conditions on how a file was loaded. They are not behaviour that a test should check.
_LOADING = re.compile(rb"\b(__name__ *[=!]=|TYPE_CHECKING|require\.main|import\.meta)")

# No syntax marks a permission check or a limit, so they are recognised by their words.
_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_NAME = re.compile(rb"@?(?:Depends\()?([\w.]+)\s*(?:\(|$)")
_PERMISSION = (
    r"auth|authenticat\w+|authori[sz]\w+|perms?|permissions?|admin|staff|superuser|owner"
    r"|roles?|login|logged in|signed in|api key|jwt"
)
_GUARD = re.compile(
    rf"(requires?|ensure|check|verify|assert|must( be)?|is|has)( \w+)? ({_PERMISSION}|token|access)"
    rf"|({_PERMISSION}|token|access)( \w+)? (required|only|guard|middleware)( mixin)?"
    r"|authenticate|authori[sz]e|use guards|user passes test( mixin)?|permission classes"
)
_DENIAL = re.compile(
    r"\b(40[13]|forbidden|unauthori[sz]ed|unauthenticated|permission (denied|error))\b"
)
_RESPONDS = re.compile(r"\b(raise|throw|abort|return|status)\b")
_MENTIONS_PERMISSION = re.compile(rf"\b({_PERMISSION})\b")
_REFUSAL = re.compile(r"\b(raise|throw|abort|redirect|return (false|none|null))\b")
_NEGATIVE = re.compile(rb"\bnot\b|!|\bis None\b")
#: A refusal is short. A longer body is the work itself, with a refusal somewhere inside.
_MOST_REFUSAL_BYTES = 300

#: A fault's kind, the first and the last node that it replaces, and what takes their place.
_Change = tuple[FaultKind, "Node", "Node", bytes]


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    path: str
    line: int
    start: int
    end: int
    text: bytes

    def planted_in(self, source: bytes) -> bytes:
        return source[: self.start] + self.text + source[self.end :]


def possible_faults(path: str, source: bytes, lines: Container[int]) -> list[Fault] | None:
    """The faults that start on `lines`, counted from 1. Returns None if the file does not parse."""
    grammar, root = grammar_of(path), syntax_tree(path, source)
    if root.has_error:
        return None
    return [
        Fault(kind, path, line, first.start_byte, last.end_byte, text)
        for node in _code(root)
        for finder in (_conditions, _comparisons, _limits, _guards)
        for kind, first, last, text in finder(node, grammar)
        if (line := first.start_point[0] + 1) in lines
    ]


def choose(faults: Iterable[Fault], most: int) -> list[Fault]:
    """Choose the same faults each time, spread over kinds first, and then over lines and files."""
    # In the file's own order, they would all come from its top.
    left = sorted(faults, key=lambda fault: hashlib.sha256(repr(fault).encode()).digest())
    chosen: list[Fault] = []
    used = Counter[object]()
    kinds = get_args(FaultKind)
    while left and len(chosen) < most:
        fault = min(
            left,
            key=lambda f: (used[f.kind], kinds.index(f.kind), used[f.path, f.line], used[f.path]),
        )
        left.remove(fault)
        chosen.append(fault)
        used.update((fault.kind, (fault.path, fault.line), fault.path))
    return sorted(chosen, key=lambda fault: (fault.path, fault.start))


def _code(root: Node) -> Iterator[Node]:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if node.type not in _TEXT and depth < _MOST_DEPTH:
            yield node
            pending += ((child, depth + 1) for child in reversed(node.named_children))


def _condition_of(node: Node) -> Node | None:
    """The condition of a branch. A loop's is left out, because any test would catch its flip."""
    if node.type in ("if_statement", "elif_clause", "ternary_expression"):
        condition = node.child_by_field_name("condition")
        bracketed = condition and condition.type == "parenthesized_expression"
        return children(condition)[0] if condition and bracketed else condition
    position = {"conditional_expression": 1, "if_clause": 0}.get(node.type)
    return None if position is None else children(node)[position]


def _conditions(node: Node, grammar: Grammar) -> Iterator[_Change]:
    condition = _condition_of(node)
    if condition is None or _LOADING.search(text := condition.text or b""):
        return
    # The space keeps `if"x" in y` from becoming `ifnot`.
    gap = b"" if text[:1].isalpha() or grammar.negated[:1] == b"!" else b" "
    yield "flipped condition", condition, condition, gap + grammar.negated % text
    body = node.child_by_field_name("consequence")
    if body and _is_guard(text, body.text or b""):
        yield "dropped permission check", condition, condition, gap + grammar.false


def _comparisons(node: Node, grammar: Grammar) -> Iterator[_Change]:
    if node.type not in ("comparison_operator", "binary_expression"):
        return
    parent = node.parent
    if parent and parent.type == "parenthesized_expression":
        parent = parent.parent
    # Flipping the whole condition is the same fault.
    flipped = parent is not None and _condition_of(parent) == node
    for operator in node.children:
        if operator.type in _BOUNDS:
            yield "moved bound", operator, operator, _BOUNDS[operator.type]
        elif operator.type in _OPPOSITES and not flipped and not _LOADING.match(node.text or b""):
            yield "flipped condition", operator, operator, _OPPOSITES[operator.type]


def _limits(node: Node, grammar: Grammar) -> Iterator[_Change]:
    if node.type not in _SETTINGS:
        return
    name, value = children(node)[0], children(node)[-1]
    if name.type == "computed_property_name":
        name = children(name)[0]
    if node.type in ("keyword_argument", "pair") and (
        bound := _QUERY_BOUND.fullmatch(name.text or b"")
    ):
        yield "moved bound", name, name, bound[1] + (b"" if bound[2] else b"e")
    elif (number := value.text or b"").isdigit() and _names_a_limit(name.text or b""):
        yield "moved bound", value, value, b"%d" % (int(number[:100]) + 1)


def _guards(node: Node, grammar: Grammar) -> Iterator[_Change]:
    """Drop a permission check that is a decorator, a statement, a middleware or a mixin."""
    kind: FaultKind = "dropped permission check"
    if node.type == "decorator" and _names_a_guard(node.text or b""):
        yield kind, node, node, b""
    elif node.type == "expression_statement":
        call = children(node)[0]
        call = children(call)[0] if call.type in ("await", "await_expression") else call
        if call.type in ("call", "call_expression") and _names_a_guard(call.text or b""):
            yield kind, node, node, grammar.nothing
    elif _lists_guards(node):
        for item in (item for item in children(node) if _names_a_guard(item.text or b"")):
            if item.next_sibling and item.next_sibling.type == ",":
                yield kind, item, item.next_sibling, b""
            elif node.type != "arguments":
                yield kind, item, item, b""
            elif _method(node) == b"use":
                yield kind, item, item, b"(req, res, next) => next()"


def _lists_guards(node: Node) -> bool:
    """Whether a node can list guards. In most calls, dropping an argument would shift the rest."""
    if node.type == "arguments":
        return _method(node) in (b"get", b"post", b"put", b"patch", b"delete", b"all", b"use")
    if node.type == "argument_list":
        return node.parent is not None and node.parent.type == "class_definition"
    return node.type in ("list", "array")


def _method(arguments: Node) -> bytes | None:
    callee = arguments.parent and arguments.parent.child_by_field_name("function")
    method = callee and callee.child_by_field_name("property")
    return method.text if method else None


def _names_a_limit(name: bytes) -> bool:
    return not {"max", "maximum", "min", "minimum", "limit"}.isdisjoint(_words(name).split())


def _names_a_guard(code: bytes) -> bool:
    """Whether a name, or the function in a call, reads like `login_required` or `requireAuth`."""
    # With no argument, `.authenticate()` only tests the connection to a database.
    name = None if code.endswith(b".authenticate()") else _NAME.match(code)
    last = name[1].rpartition(b".")[2] if name else b""
    return last == b"auth" or bool(_GUARD.fullmatch(_words(last)))


def _is_guard(condition: bytes, body: bytes) -> bool:
    """Whether an `if` refuses a caller who lacks a permission."""
    if len(body) > _MOST_REFUSAL_BYTES or re.search(r"\bif\b", words := _words(body)):
        return False
    lacks_permission = _NEGATIVE.search(condition) and _MENTIONS_PERMISSION.search(
        _words(condition)
    )
    denies = _DENIAL.search(words) and _RESPONDS.search(words)
    return bool(denies or (lacks_permission and _REFUSAL.search(words)))


def _words(code: bytes) -> str:
    return b" ".join(_WORD.findall(code)).decode().lower()
