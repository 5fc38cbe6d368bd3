"""Reads the tests of a JavaScript or TypeScript file from its syntax tree, without running it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from decorbench.probes.test_source.parsed_test import ParsedTest
from decorbench.syntax import can_parse, children, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = re.compile(r"(?P<prefix>[xf]?)(?:(?P<test>it|test|specify)|describe|suite|context)")
_DISABLING = {"skip", "todo", "skipIf", "runIf", "failing", "fails", "fail", "fixme"}
_MODIFIERS = _DISABLING | {"only", "each", "for", "concurrent", "sequential", "serial", "parallel"}
_ASSERTION = re.compile(
    r"(assert|expect)([A-Z_]\w*)?|should|(deep|not|notDeep)?[sS]trictEqual|deepEqual"
)
#: AVA, tap and tape assert with methods of a test's argument.
_ASSERTION_OF_T = re.compile(
    r"is|not|true|false|truthy|falsy|like|regex|ok|has|type|error|snapshot|rejects|resolves"
    r"|(not|doesNot)[A-Z]\w*|(throw|equal|same|match|strict|deep)\w*"
)
_ASSERTION_MODULE = re.compile(r"(node:)?assert(/strict)?|uvu/assert")
_NO_ASSERTION = {"assertions", "extend", "addSnapshotSerializer"}
_CALLBACKS = {"then", "catch", "finally", "end"}
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "function_declaration")
#: For each step of a chain such as `a.b(c).d`, the field that holds the steps before it.
_STEPS = {"call_expression": "function", "member_expression": "object"}
_BRANCHING = ("if_statement", "ternary_expression", "while_statement")

#: The grammars refuse a bare & in JSX, and then misread the text after it as code. While such a
#: file is parsed, a private character stands in for it.
_BARE_AMPERSAND, _STAND_IN = re.compile(r"(?<!&)&(?!&|#?\w+;)"), "\ue000"
#: Around these, brackets can decide what an expression means.
_OPERATIONS = {
    *("binary_expression", "ternary_expression", "sequence_expression", "assignment_expression"),
    *("await_expression", "unary_expression", "as_expression", "arrow_function"),
}
_WORD = re.compile(r"[\w$]+")


@dataclass
class _Scope:
    name: str
    is_test: bool
    skips: set[str] = field(default_factory=set)
    assertions: list[str] = field(default_factory=list)
    only: bool = False


def read_javascript(path: str, content: bytes) -> dict[str, ParsedTest] | None:
    """The file's tests by their full titles, or None if its brackets do not match."""
    if (root := _parse(path, content)) is None:
        return None
    reader = _TestReader(root)
    try:
        reader.walk(root, reader.scopes[0], "")
    except RecursionError:
        return None
    focused = any(scope.only for scope in reader.scopes)
    tests: dict[str, ParsedTest] = {}
    for scope in reader.scopes:
        same = tests.get(scope.name, ParsedTest())
        skips = scope.skips | same.skips | ({".only"} if focused and not scope.only else set())
        tests[scope.name] = ParsedTest(
            (*same.assertions, *scope.assertions),
            frozenset(skips if scope.is_test else ()),
            scope.is_test,
        )
    return tests


class _TestReader:
    def __init__(self, root: Node) -> None:
        self.scopes = [_Scope("(outside any test)", is_test=False)]
        #: The file's own names for `test`, `assert` and the like.
        self._aliases: dict[str, list[str]] = {}
        self._arrays: dict[str, Node] = {}
        for node in _descendants(root):
            self._record_definition(node)

    def walk(self, node: Node, scope: _Scope, conditions: str) -> None:
        """`conditions` is the text of the conditions under which the node runs."""
        if node.type in _STEPS and self._read_chain(node, scope, conditions):
            return
        for child in children(node):
            self.walk(child, scope, conditions + _condition(node, child))
            if node.type == "statement_block" and _returns(child):
                conditions += "after a return: "

    def _record_definition(self, node: Node) -> None:
        """Remember an import, an alias or an array that a test may refer to."""
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if node.type == "import_statement":
            module = _module(node.child_by_field_name("source"))
            for names in (children(n) for n in _descendants(node) if n.type == "import_specifier"):
                self._aliases[_source(names[-1])] = [*module, _source(names[0])]
        elif node.type == "variable_declarator" and name and value:
            words, calls = self._chain(value)
            if (array := _without_type_cast(value)).type == "array":
                self._arrays[_source(name)] = array
            elif words[1:] == ["extend"] and _BLOCK.fullmatch(words[0]):
                self._aliases[_source(name)] = words[:1]
            elif words[0] == "require" and calls and name.type == "object_pattern":
                module = _module(next(iter(children(calls[0])), None))
                for names in (children(part) or [part] for part in children(name)):
                    self._aliases[_source(names[-1])] = [*module, _source(names[0])]

    def _chain(self, node: Node) -> tuple[list[str], list[Node]]:
        """The names in a chain, and the arguments of each of its calls."""
        words: list[str] = []
        calls: list[Node] = []
        while node.type in _STEPS and (inner := node.child_by_field_name(_STEPS[node.type])):
            if member := node.child_by_field_name("property"):
                words.append(_source(member))
            elif arguments := node.child_by_field_name("arguments"):
                calls.append(arguments)
            node = inner
        first = _source(node) if node.type in ("identifier", "this") else ""
        return [*self._aliases.get(first, [first]), *reversed(words)], calls[::-1]

    def _read_chain(self, node: Node, scope: _Scope, conditions: str) -> bool:
        """Read a block or an assertion. Returns whether the node was one."""
        words, calls = self._chain(node)
        if calls and self._read_block(words, calls, scope, conditions):
            return True
        if calls and _skips_from_inside(words):
            scope.skips.add(".".join(words))
        # `value.should.be.true` asserts with no call.
        if not (calls or "should" in words[1:-1]) or not _asserts(words):
            return False
        scope.assertions.append(conditions + _normalised(node))
        return True

    def _read_block(
        self, words: list[str], calls: list[Node], outer: _Scope, conditions: str
    ) -> bool:
        """Read a call such as `it.skip("title", ...)`. Returns whether the call was one."""
        names = [word for word in words if word not in _MODIFIERS]
        found, arguments = _BLOCK.fullmatch(names[-1] if names else ""), children(calls[-1])
        if not found or not arguments or calls[-1].type != "arguments":
            return False
        title, has_body = (
            _string_content(arguments[0]),
            any(a.type in _FUNCTIONS for a in arguments),
        )
        # `pattern.test("text")` is no block, and `t.test("title", () => {})` is one.
        is_plain = not names[1:] and (title is not None or words[-1] not in _DISABLING)
        if not has_body and not is_plain:
            return False
        if title is None:
            title = "(no title)" if arguments[0].type in _FUNCTIONS else _normalised(arguments[0])
        options = set(_options(arguments))
        scope = _Scope(
            title if outer is self.scopes[0] else f"{outer.name} > {title}",
            is_test=bool(found["test"]),
            skips=outer.skips
            | {f".{word}" for word in _DISABLING.intersection(words)}
            | options & _DISABLING,
            only=outer.only or "only" in (*words, *options) or found["prefix"] == "f",
        )
        scope.skips |= {found[0]} if found["prefix"] == "x" else set()
        scope.skips |= {conditions.strip()} if conditions else set()
        if calls[1:] and {"each", "for"}.intersection(words):
            scope.assertions += (f"the case {row}" for row in self._rows(calls[-2]))
        self.scopes.append(scope)
        for argument in arguments:
            self.walk(argument, scope, "")
        return True

    def _rows(self, table: Node) -> list[str]:
        if (text := _string_content(table)) is not None:
            return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        arrays = (
            self._arrays.get(_source(given), _without_type_cast(given)) for given in children(table)
        )
        return [
            _normalised(row) for array in arrays if array.type == "array" for row in children(array)
        ]


def _asserts(words: list[str]) -> bool:
    # A callback's assertions are read one by one, so that adding another changes none of them.
    if _CALLBACKS.intersection(words) or words[-1] in _NO_ASSERTION:
        return False
    if words[0] == "t" and words[1:] and _ASSERTION_OF_T.fullmatch(words[1]):
        return True
    return any(map(_ASSERTION.fullmatch, words))


def _skips_from_inside(words: list[str]) -> bool:
    owner, *rest = words
    if not rest:
        return owner in ("skip", "pending")
    return owner in ("t", "this", "ctx", "context", "test") and rest[0] in ("skip", "todo", "fixme")


def _options(arguments: list[Node]) -> Iterator[str]:
    """The options that are switched on, as in `{ skip: true }`."""
    for option in (
        part for given in arguments if given.type == "object" for part in children(given)
    ):
        name, _, value = _normalised(option).partition(": ")
        if value != "false":
            yield name


def _condition(node: Node, child: Node) -> str:
    """What must hold for this child of a node to run, or for its failure to count."""
    field_of = node.child_by_field_name
    if node.type in _BRANCHING and (test := field_of("condition")) and child != test:
        inner = (
            children(test)[0]
            if test.type == "parenthesized_expression" and children(test)
            else test
        )
        return f"{'unless' if child == field_of('alternative') else 'if'} ({_normalised(inner)}) "
    if node.type == "binary_expression" and child == field_of("right"):
        left, operator = field_of("left"), field_of("operator")
        if left and operator and operator.type in ("&&", "||", "??"):
            return f"{_normalised(left)} {operator.type} "
    if node.type == "try_statement" and field_of("handler") and child != field_of("finalizer"):
        return "try " if child == field_of("body") else "catch "
    return "in a switch: " if node.type == "switch_body" else ""


def _returns(node: Node) -> bool:
    if node.type in ("if_statement", "else_clause", "statement_block"):
        return any(map(_returns, children(node)))
    return node.type == "return_statement"


def _module(name: Node | None) -> list[str]:
    """Whatever a module of assertions exports is an assertion."""
    return ["assert"] if name and _ASSERTION_MODULE.fullmatch(_string_content(name) or "") else []


def _without_type_cast(node: Node) -> Node:
    """The expression without `as const` and the like."""
    return children(node)[0] if node.type in ("as_expression", "satisfies_expression") else node


def _parse(path: str, content: bytes) -> Node | None:
    """Parses even valid code that tree-sitter refuses. Returns None if brackets do not match."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    # Babel allows types in a .js file, so the grammar of TSX is tried too.
    grammars = (path if can_parse(path) else "any.tsx", "any.tsx")
    sources = (text, _BARE_AMPERSAND.sub(_STAND_IN, text))
    for grammar, source in product(grammars, sources):
        if not (root := syntax_tree(grammar, source.encode())).has_error:
            return root
    root = syntax_tree(grammars[0], text.encode())
    # Around an error such as `original<typeof import("a")>()`, the tree is still right.
    count = Counter(node.type for node in _descendants(root) if not node.is_missing)
    count["{"] += count["${"]
    return root if all(count[pair[0]] == count[pair[1]] for pair in ("()", "[]", "{}")) else None


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace").replace(_STAND_IN, "&")


def _normalised(node: Node) -> str:
    """The node as text that stays the same however the code is formatted."""
    text: list[str] = []
    for token in filter(None, _tokens(node)):
        last = text[-1] if text else "("
        if last == "," and token in (")", "]", "}"):
            text.pop()
        elif last in (",", ":") or (_WORD.match(last[-1]) and _WORD.match(token)):
            text.append(" ")
        text.append(token)
    return "".join(text)


def _string_content(node: Node) -> str | None:
    """The text between the quotes, if the node is a string or a template."""
    if node.type not in ("string", "template_string"):
        return None
    pieces = (
        _normalised(part) if part.type == "template_substitution" else _source(part)
        for part in node.named_children
    )
    return re.sub(r"(\\\\)|\\(['\"`])", r"\1\2", "".join(pieces))


def _tokens(node: Node) -> Iterator[str]:
    inner = children(node)
    if (string := _string_content(node)) is not None:
        is_key = node.parent and node.parent.child_by_field_name("key") == node
        yield string if is_key and _WORD.fullmatch(string) else f'"{string}"'
    elif node.type == "jsx_text":
        yield " ".join(_source(node).split())
    elif node.type == "number":
        yield _source(node).lower()
    elif node.type == "regex" or not node.children:
        yield "" if node.type in ("comment", ";") else _source(node)
    elif len(inner) == 1 and _has_redundant_brackets(node, inner[0]):
        yield from _tokens(inner[0])
    else:
        # A long union may be written with a | before its first member too.
        for child in node.children[node.children[0].type == "|" :]:
            yield from _tokens(child)


def _has_redundant_brackets(node: Node, inner: Node) -> bool:
    around = node.parent.type if node.parent else ""
    if node.type == "formal_parameters":
        return around == "arrow_function"
    is_whole = around in ("arrow_function", "arguments", "array", "pair", "return_statement")
    return node.type == "parenthesized_expression" and (is_whole or inner.type not in _OPERATIONS)
