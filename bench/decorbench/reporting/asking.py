"""Reads from a trial's calls and inputs whether a missing thing was ever asked for.

No generator's syntax is known here, only the words that SQL and most tools share. Where a call
says something that these words do not cover, the answer is "unclear".
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from decorbench.ledger.account import Call
from decorbench.reporting.detail import Why
from decorbench.schema.comparison import Difference

_NOT_NULL = r"no[tn]?[\W_]?null|null(able)?\W+(false|no|0)|required(?!\W+false)"
_NULLABLE = r"null(able)?\W+(true|yes|1)|(?<!no[tn].)\bnullable\b(?!\W+false)|optional"
_WORDS = {
    "primary_key": r"primary|\bpk\b",
    "foreign_key": r"foreign|referenc|belongs|\bfk\b",
    "unique": r"uniq",
    "index": r"index",
    "default": r"default",
}
#: An argument's parts: commas and spaces divide them, except inside brackets.
_PART = re.compile(r"(?:\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|[^,\s])+")
_OPTION = re.compile(r"\A--?[\w-]+=")
_NAME = re.compile(r"[^:=({\[]*")
_ONLY_A_TYPE = re.compile(r"[:=]\w+(\([\d, ]*\))?")
_NAMES = ("table_name", "column_name", "extra_column")


def fold(name: str) -> str:
    """A name without the case, separators and plural in which a tool may respell it."""
    return re.sub(r"(ies|es|s|y|e)$", "", re.sub(r"[\W_]", "", name.casefold())) or name


def words_of(text: str) -> set[str]:
    return {fold(word) for word in set(re.findall(r"\w+", text))}


def says(text: str, difference: Difference) -> bool:
    """Whether the text has words for what was wanted."""
    wanted = difference.wanted
    match difference.feature:
        case "nullability":
            pattern = _NOT_NULL if wanted == "NOT NULL" else _NULLABLE
        case "length" if sizes := re.findall(r"\d+", wanted.partition("(")[2]):
            pattern = r"\D+".join(rf"(?<!\d){size}(?!\d)" for size in sizes)
        case "type" | "length":
            pattern = rf"(?<![a-z]){re.escape(wanted.partition('(')[0].strip())}"
        case feature if feature in _WORDS and not wanted.startswith("no "):
            pattern = _WORDS[feature]
        case _:
            return False
    return re.search(pattern, text, re.IGNORECASE) is not None


@dataclass(frozen=True)
class Request:
    """A generator call, in parts: each a name and what follows it, such as `title` `:string`."""

    call: Call
    parts: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, call: Call) -> "Request":
        parts = (_OPTION.sub("", part) for arg in call.args for part in _PART.findall(arg))
        names = ((match[0], part) for part in parts if (match := _NAME.match(part)))
        return cls(call, tuple((name, part.removeprefix(name)) for name, part in names))

    @property
    def bare_names(self) -> set[str]:
        return {fold(name) for name, rest in self.parts if not rest and not name.startswith("-")}

    def asks(self, difference: Difference) -> bool | None:
        """None where its words leave that open."""
        if difference.feature in _NAMES:
            exact = (difference.table, *difference.columns)[-1]
            spelled = re.compile(rf"{re.escape(exact)}($|[:=({{\[])")
            return any(spelled.match(name + rest) for name, rest in self.parts)
        columns = set(map(fold, difference.columns))
        own = [rest for name, rest in self.parts if fold(name) in columns and name[:1] != "-"]
        if own and len(own) >= len(columns) and all(says(rest, difference) for rest in own):
            return True
        loose = " ".join(name for name, rest in self.parts if not rest)
        plain = all(_ONLY_A_TYPE.fullmatch(rest) for rest in own)
        # A type has many names, and `string` may well be this tool's word for the wanted one.
        if not plain or says(loose, difference) or difference.feature == "type":
            return None
        return False


class Asking:
    def __init__(
        self,
        calls: Sequence[Call],
        built_names: Mapping[str, str],
        inputs: str,
        questioned: Collection[int],
    ) -> None:
        self._built_names = built_names
        self._questioned = questioned
        self._declared = defaultdict[str, list[str]](list)
        for line in inputs.splitlines():
            for word in words_of(line):
                self._declared[word].append(line)
        self._requests = defaultdict[str, list[Request]](list)
        for request in map(Request.of, calls):
            for name in request.bare_names:
                self._requests[name].append(request)

    def requests_for(self, table: str) -> list[Request]:
        names = {fold(table), fold(self._built_names.get(table, table))}
        found = {r.call.id: r for name in names for r in self._requests.get(name, ())}
        return [found[id] for id in sorted(found, reverse=True)]

    def why(self, difference: Difference) -> tuple[Why, int | None]:
        """The reason, and the call that shows it."""
        if difference.built.startswith("nothing certain"):
            return "unclear", None
        requests = self.requests_for(difference.table)
        good = [request for request in requests if request.call.outcome == "ok"]
        if good or (requests and difference.table not in self._built_names):
            return self._from_calls(difference, requests, (good or requests)[0].call.id)
        if fold(difference.table) in self._declared:
            return self._from_inputs(difference), None
        return "unclear" if difference.table in self._built_names else "left out", None

    def _from_calls(
        self, difference: Difference, requests: list[Request], last: int
    ) -> tuple[Why, int]:
        answers = [(request.call, request.asks(difference)) for request in requests]
        asked = {call.outcome: call.id for call, answer in reversed(answers) if answer}
        # What was typed at a question, or written in an input, is not in the arguments.
        elsewhere = last in self._questioned or fold(difference.table) in self._declared
        if difference.feature == "extra_column":
            if "ok" in asked:
                return "left out", asked["ok"]
            return "unclear" if elsewhere else "unrequested", last
        if "ok" in asked:
            return "not written", asked["ok"]
        if "empty" in asked:
            return "not written", asked["empty"]
        if "failed" in asked:
            return "refused", asked["failed"]
        if elsewhere or any(answer is None for _, answer in answers):
            return "unclear", last
        return "left out" if difference.feature in _NAMES else "not asked", last

    def _from_inputs(self, difference: Difference) -> Why:
        lines = [line for c in difference.columns for line in self._declared.get(fold(c), ())]
        if difference.feature == "extra_column":
            return "unclear" if lines else "unrequested"
        if difference.feature in _NAMES:
            exact = (difference.table, *difference.columns)[-1]
            spelled = any(exact in line for line in self._declared.get(fold(exact), ()))
            return "unclear" if spelled else "not declared"
        # Two tables may have a column of this name, so only agreement among its lines counts.
        said = {says(line, difference) for line in lines}
        if said == {True}:
            return "not written"
        return "unclear" if True in said or difference.feature == "type" else "not declared"
