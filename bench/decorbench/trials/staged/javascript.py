"""Reads the tests of a JavaScript or TypeScript file from its syntax tree, without running it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from decorbench.probes.faults import can_plant_in, syntax_tree
from decorbench.trials.staged.parsed_test import ParsedTest

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = re.compile(r"(?P<prefix>[xf]?)(?:(?P<test>it|test|specify)|describe|suite|context)")
_OFF = {"skip", "todo", "skipIf", "runIf", "failing", "fails", "fail", "fixme"}
_MODIFIERS = _OFF | {"only", "each", "for", "concurrent", "sequential", "serial", "parallel"}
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


@dataclass
class _Scope:
    name: str
    is_test: bool
    skips: set[str] = field(default_factory=set)
    assertions: list[str] = field(default_factory=list)
    only: bool = False


def read_javascript(path: str, content: bytes) -> dict[str, ParsedTest] | None:
    """By title, after those of the blocks around it. None if its brackets do not match."""
    if (root := parse(path, content)) is None:
        return None
    reader = _Reader(root)
    try:
        reader.walk(root, reader.scopes[0], "")
    except RecursionError:
        return None
    focused = any(scope.only for scope in reader.scopes)
    readings: dict[str, ParsedTest] = {}
    for scope in reader.scopes:
        same = readings.get(scope.name, ParsedTest())
        skips = scope.skips | same.skips | ({".only"} if focused and not scope.only else set())
        readings[scope.name] = ParsedTest(
            (*same.assertions, *scope.assertions),
            frozenset(skips if scope.is_test else ()),
            scope.is_test,
        )
    return readings


class _Reader:
    def __init__(self, root: Node) -> None:
        self.scopes = [_Scope("(outside any test)", is_test=False)]
        #: The file's own names for `test`, `assert` and the like.
        self._aliases: dict[str, list[str]] = {}
        self._arrays: dict[str, Node] = {}
        for node in descendants(root):
            self._learn(node)

    def walk(self, node: Node, scope: _Scope, under: str) -> None:
        """`under` is the conditions that the node stands under."""
        if node.type in _STEPS and self._read_chain(node, scope, under):
            return
        for child in parts(node):
            self.walk(child, scope, under + _condition(node, child))
            if node.type == "statement_block" and _returns(child):
                under += "after a return: "

    def _learn(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if node.type == "import_statement":
            module = _module(node.child_by_field_name("source"))
            for names in (parts(n) for n in descendants(node) if n.type == "import_specifier"):
                self._aliases[source_of(names[-1])] = [*module, source_of(names[0])]
        elif node.type == "variable_declarator" and name and value:
            words, calls = self._chain(value)
            if (array := _bare(value)).type == "array":
                self._arrays[source_of(name)] = array
            elif words[1:] == ["extend"] and _BLOCK.fullmatch(words[0]):
                self._aliases[source_of(name)] = words[:1]
            elif words[0] == "require" and calls and name.type == "object_pattern":
                module = _module(next(iter(parts(calls[0])), None))
                for names in (parts(part) or [part] for part in parts(name)):
                    self._aliases[source_of(names[-1])] = [*module, source_of(names[0])]

    def _chain(self, node: Node) -> tuple[list[str], list[Node]]:
        """The names in a chain, and the arguments of each of its calls."""
        words: list[str] = []
        calls: list[Node] = []
        while node.type in _STEPS and (inner := node.child_by_field_name(_STEPS[node.type])):
            if member := node.child_by_field_name("property"):
                words.append(source_of(member))
            elif arguments := node.child_by_field_name("arguments"):
                calls.append(arguments)
            node = inner
        first = source_of(node) if node.type in ("identifier", "this") else ""
        return [*self._aliases.get(first, [first]), *reversed(words)], calls[::-1]

    def _read_chain(self, node: Node, scope: _Scope, under: str) -> bool:
        """Whether it is a block or an assertion, and so has been read."""
        words, calls = self._chain(node)
        if calls and self._read_block(words, calls, scope, under):
            return True
        if calls and _skips_from_inside(words):
            scope.skips.add(".".join(words))
        # `value.should.be.true` asserts with no call.
        if not (calls or "should" in words[1:-1]) or not _asserts(words):
            return False
        scope.assertions.append(under + text_of(node))
        return True

    def _read_block(self, words: list[str], calls: list[Node], outer: _Scope, under: str) -> bool:
        """Reads a call such as `it.skip("title", ...)`, if this is one."""
        names = [word for word in words if word not in _MODIFIERS]
        found, arguments = _BLOCK.fullmatch(names[-1] if names else ""), parts(calls[-1])
        if not found or not arguments or calls[-1].type != "arguments":
            return False
        title, has_body = string_in(arguments[0]), any(a.type in _FUNCTIONS for a in arguments)
        # `pattern.test("text")` is no block, and `t.test("title", () => {})` is one.
        is_plain = not names[1:] and (title is not None or words[-1] not in _OFF)
        if not has_body and not is_plain:
            return False
        if title is None:
            title = "(no title)" if arguments[0].type in _FUNCTIONS else text_of(arguments[0])
        options = set(_options(arguments))
        scope = _Scope(
            title if outer is self.scopes[0] else f"{outer.name} > {title}",
            is_test=bool(found["test"]),
            skips=outer.skips | {f".{word}" for word in _OFF.intersection(words)} | options & _OFF,
            only=outer.only or "only" in (*words, *options) or found["prefix"] == "f",
        )
        scope.skips |= {found[0]} if found["prefix"] == "x" else set()
        scope.skips |= {under.strip()} if under else set()
        if calls[1:] and {"each", "for"}.intersection(words):
            scope.assertions += (f"the case {row}" for row in self._rows(calls[-2]))
        self.scopes.append(scope)
        for argument in arguments:
            self.walk(argument, scope, "")
        return True

    def _rows(self, table: Node) -> list[str]:
        if (text := string_in(table)) is not None:
            return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        arrays = (self._arrays.get(source_of(given), _bare(given)) for given in parts(table))
        return [text_of(row) for array in arrays if array.type == "array" for row in parts(array)]


def _asserts(words: list[str]) -> bool:
    # What a chain's callback asserts is read by itself, so that adding to it changes nothing.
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
    """Those that are switched on, as in `{ skip: true }`."""
    for option in (part for given in arguments if given.type == "object" for part in parts(given)):
        name, _, value = text_of(option).partition(": ")
        if value != "false":
            yield name


def _condition(node: Node, child: Node) -> str:
    """What must hold for this child of a node to run, or for its failure to count."""
    field_of = node.child_by_field_name
    if node.type in _BRANCHING and (test := field_of("condition")) and child != test:
        inner = parts(test)[0] if test.type == "parenthesized_expression" and parts(test) else test
        return f"{'unless' if child == field_of('alternative') else 'if'} ({text_of(inner)}) "
    if node.type == "binary_expression" and child == field_of("right"):
        left, operator = field_of("left"), field_of("operator")
        if left and operator and operator.type in ("&&", "||", "??"):
            return f"{text_of(left)} {operator.type} "
    if node.type == "try_statement" and field_of("handler") and child != field_of("finalizer"):
        return "try " if child == field_of("body") else "catch "
    return "in a switch: " if node.type == "switch_body" else ""


def _returns(node: Node) -> bool:
    if node.type in ("if_statement", "else_clause", "statement_block"):
        return any(map(_returns, parts(node)))
    return node.type == "return_statement"


def _module(name: Node | None) -> list[str]:
    """Whatever a module of assertions exports is an assertion."""
    return ["assert"] if name and _ASSERTION_MODULE.fullmatch(string_in(name) or "") else []


def _bare(node: Node) -> Node:
    """Without `as const` and the like."""
    return parts(node)[0] if node.type in ("as_expression", "satisfies_expression") else node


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
