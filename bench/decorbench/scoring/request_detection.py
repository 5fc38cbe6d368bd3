"""Finds whether the agent asked the generators for something that they did not give.

It reads the calls' arguments and the inputs, without knowing any generator's syntax. Where their
words leave it open, the answer is "unclear", and causes.py looks at what other trials built.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from decorbench.ledger.summaries import Call
from decorbench.schema.comparison import Comparison, Difference
from decorbench.schema.shape import Schema
from decorbench.scoring.detail import Why
from decorbench.scoring.spelling import fold, mentions, plain

#: An argument's parts: commas and spaces divide them, except inside brackets.
_PART = re.compile(r"(?:\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|[^,\s])+")
_OPTION = re.compile(r"\A--?[\w-]+=")
_NAME = re.compile(r"[^:=({\[]*")
_ONLY_A_TYPE = re.compile(r"[:=]\w+(\([\d, ]*\))?")
#: As in `src/models/Album`, `shop.Album` and `create_album_table`.
_AROUND_A_TABLE = re.compile(r"(?i)\A(.*[/.])?(create[_-]?)?|[_-]?table\Z")
_WORD = re.compile(r"\w+")
#: A refusal to overwrite says nothing of what the call asked for.
_EXISTS = re.compile(r"(?i)already|exists|--force|overwrit|conflict")


class Reason(NamedTuple):
    why: Why
    #: The id of the call that shows it.
    call: int | None = None
    #: For a name that was changed: as the generator was given it.
    given: str = ""


@dataclass(frozen=True)
class Request:
    """A generator call, in parts: each a name and what follows it, such as `title` `:string`."""

    call: Call
    parts: tuple[tuple[str, str], ...]
    #: The table's name, as it was typed.
    table: str

    @property
    def words(self) -> list[str]:
        names = (arg.partition(":")[0] for arg in self.call.args)
        return [*(name for name, _ in self.parts), *names, *_WORD.findall(" ".join(self.call.args))]

    def about(self, columns: Iterable[str]) -> list[tuple[str, str]]:
        names = set(map(fold, columns))
        return [part for part in self.parts if fold(part[0]) in names and part[0][:1] != "-"]

    def asks(self, difference: Difference) -> bool | None:
        """Whether the call asked for what was wanted. It is None if its words leave that open."""
        own = [rest for _, rest in self.about(difference.columns)]
        if difference.feature == "type":
            # A type has many names, and `string` may well be this tool's word for the wanted one.
            return any(plain(rest) == plain(difference.wanted) for rest in own) or None
        if len(own) >= len(difference.columns) > 0 and all(mentions(r, difference) for r in own):
            return True
        loose = " ".join(name for name, rest in self.parts if not rest)
        is_plain = all(_ONLY_A_TYPE.fullmatch(rest) for rest in own)
        return False if is_plain and not mentions(loose, difference) else None

    def was_refused_for(self, own: Sequence[tuple[str, str]]) -> bool:
        """Whether these parts made it fail: its error names them, or names no other part."""

        def words(parts: Iterable[tuple[str, str]]) -> set[str]:
            return {word for part in parts for word in _WORD.findall(" ".join(part))}

        said = set(_WORD.findall(self.call.output))
        others = words(part for part in self.parts if part[1] and part not in own)
        if _EXISTS.search(self.call.output):
            return False
        return bool(said & (words(own) - others)) or not said & (others - words(own))


class RequestDetector:
    def __init__(
        self,
        wanted: Schema,
        comparison: Comparison,
        calls: Sequence[Call],
        inputs: Mapping[str, str],
        *,
        tried: Mapping[str, str] | None = None,
        fed: Collection[int] = (),
        left_out: Mapping[int, Why] | None = None,
    ) -> None:
        """`inputs` are as the last good call saw them, and `tried` as the last of any outcome did.

        `fed` are the calls that read answers from their input. `left_out` are the calls that the
        app of the generators alone was built without.
        """
        self._wanted = wanted
        self._built = {pair.wanted: pair for pair in comparison.tables}
        self._calls = calls
        self._fed = fed
        self._left_out = left_out or {}
        tables = {fold(pair.built): pair.wanted for pair in comparison.tables}
        tables |= {fold(name): name for name in wanted.tables}
        self._declared = lines_by_table(inputs, tables)
        self._tried = self._declared if tried is None else lines_by_table(tried, tables)
        self._requests = defaultdict[str, list[Request]](list)
        for call in reversed(calls):
            parts = _parts(call)
            bare = [name for name, rest in parts if not rest and not name.startswith("-")]
            spellings = (s for name in bare for s in (name, _AROUND_A_TABLE.sub("", name)))
            if typed := next((s for s in spellings if fold(s) in tables), None):
                self._requests[tables[fold(typed)]].append(Request(call, parts, typed))

    def requests_for(self, table: str) -> list[Request]:
        """The calls that name the table, with the newest first."""
        return self._requests.get(table, [])

    def comes_from_inputs(self, table: str, requests: Iterable[Request]) -> bool:
        """Whether the inputs describe the table. A call that names no column only made a stub."""
        columns = [column.name for column in self._wanted.tables[table].columns]
        return table in self._declared and not any(request.about(columns) for request in requests)

    def why(self, difference: Difference) -> Reason:
        reason, table = self._from_what_was_read(difference), difference.table
        # The agent may have asked for it in inputs that only a failed or empty call saw.
        is_asked_again = self._tried.get(table) != self._declared.get(table)
        if is_asked_again and reason.why in ("left out", "not declared"):
            return Reason("unclear", reason.call)
        return reason

    def _from_what_was_read(self, difference: Difference) -> Reason:
        requests = self.requests_for(difference.table)
        good = [r for r in requests if r.call.outcome == "ok" and r.call.id not in self._left_out]
        if difference.built.startswith("nothing certain"):
            return Reason("unclear")
        if difference.table not in self._built:
            return self._of_missing_table(difference.table, requests)
        lines = self._declared.get(difference.table, [])
        if self.comes_from_inputs(difference.table, good):
            return self._from_inputs(difference, lines, good)
        if not good:
            return Reason("unclear")
        reason = self._from_calls(difference, good, requests)
        is_open = lines or good[0].call.id in self._fed or self._lacks_a_later_step(good[0].call)
        is_certain = reason.why in ("changed", "refused")
        return reason if is_certain or not is_open else Reason("unclear", reason.call)

    def _of_missing_table(self, table: str, requests: Sequence[Request]) -> Reason:
        for request in requests:
            if request.call.outcome == "ok":  # its table may need another call that never came
                return Reason(self._left_out.get(request.call.id, "unclear"), request.call.id)
        for request in requests:
            if request.was_refused_for([(request.table, "")]):
                return Reason("refused", request.call.id)
        if requests:
            return Reason("unclear", requests[0].call.id)
        # A call that was left out and names no table may have made any of them.
        named = {request.call.id for found in self._requests.values() for request in found}
        if unnamed := sorted(self._left_out.keys() - named):
            return Reason(self._left_out[unnamed[0]], unnamed[0])
        return Reason("unclear" if table in self._declared or self._fed else "left out")

    def _from_calls(
        self, difference: Difference, good: Sequence[Request], requests: Sequence[Request]
    ) -> Reason:
        newest, words = good[0], [word for request in good for word in request.words]
        if difference.feature == "table_name":
            return _of_name(difference.table, difference.built, [newest.table], newest.call.id)
        if difference.feature == "extra_column":
            is_given = fold(difference.columns[0]) in map(fold, words)
            return Reason("left out" if is_given else "unrequested", newest.call.id)
        is_name = difference.feature == "column_name"
        if is_name and difference.built != "nothing":
            return _of_name(difference.columns[0], difference.built, words, newest.call.id)

        def asks(request: Request) -> bool | None:
            if is_name:
                return plain(difference.columns[0]) in map(plain, request.words)
            return request.asks(difference)

        # An earlier call's output may have been replaced by the newest's.
        if asks(newest):
            return Reason("not written", newest.call.id)
        for request in requests:
            is_refusal = request.call.outcome != "ok" and asks(request)
            if is_refusal and request.was_refused_for(request.about(difference.columns)):
                return Reason("refused", request.call.id)
        if asks(newest) is None or (not is_name and any(asks(r) is not False for r in requests)):
            return Reason("unclear", newest.call.id)
        return Reason("left out" if is_name else "not asked", newest.call.id)

    def _from_inputs(self, difference: Difference, lines: list[str], good: list[Request]) -> Reason:
        words = [word for line in lines for word in _WORD.findall(line)]
        # A variable or another column may share the built name. One in quotes was given as such.
        quoted = re.findall(r"""["'`](\w+)["'`]""", "\n".join(lines))
        if difference.feature == "table_name":
            first = [word for word in words if fold(word) == fold(difference.table)][:1]
            given = [*quoted, *first, *(request.table for request in good[:1])]
            return _of_name(difference.table, difference.built, given, None)
        if difference.feature == "extra_column":
            stem = fold(difference.columns[0]).removesuffix("id")
            is_given = {fold(difference.columns[0]), stem} & set(map(fold, words))
            return Reason("left out" if is_given else "unrequested")
        if difference.feature == "column_name" and difference.built == "nothing":
            is_given = {plain(difference.columns[0])} & set(map(plain, words))
            return Reason("unclear" if is_given else "left out")
        if difference.feature == "column_name":
            return _of_name(difference.columns[0], difference.built, [*quoted, *words], None)
        pairs = self._built[difference.table].columns
        spellings = {p.wanted.name: {fold(p.wanted.name), fold(p.built.name)} for p in pairs}
        columns = self._wanted.tables[difference.table].columns
        every = {fold(column.name) for column in columns}.union(*spellings.values())
        said = [
            mentions(text, difference)
            for column in difference.columns
            for text in text_after_column(spellings[column], every - spellings[column], lines)
        ]
        if difference.feature == "type" or len(difference.columns) != 1:
            return Reason("unclear")
        return Reason(
            "not written" if said[:1] == [True] else "unclear" if any(said) else "not declared"
        )

    def _lacks_a_later_step(self, call: Call) -> bool:
        """Whether a second generator followed earlier calls of this one, and not this call."""
        good = [other for other in self._calls if other.outcome == "ok" and other.name != call.name]
        earlier = {other.name for other in good if other.id < call.id}
        first = min(c.id for c in self._calls if c.name == call.name and c.outcome == "ok")
        followed = {other.name for other in good if other.id > first}
        return bool((earlier & followed) - {other.name for other in good if other.id > call.id})


def _of_name(wanted: str, built: str, given: Sequence[str], call: int | None) -> Reason:
    """Why something was built under another name, from the words that the generator was given."""
    if built in given and wanted not in given[: given.index(built)]:
        return Reason("left out", call)
    if same := [word for word in given if plain(word) == plain(wanted)]:
        return Reason("changed", call, same[0])
    stems = {fold(wanted), fold(built), fold(built).removesuffix("id")}
    return Reason("left out" if stems & set(map(fold, given)) else "unrequested", call)


def _parts(call: Call) -> tuple[tuple[str, str], ...]:
    return tuple(part for arg in call.args for part in _parts_of_argument(arg))


def _parts_of_argument(argument: str) -> list[tuple[str, str]]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(_OPTION.sub("", argument)), dict | list):
            return list(_parts_of_json(value))
    parts = (_OPTION.sub("", part) for part in _PART.findall(argument))
    names = ((match[0], part) for part in parts if (match := _NAME.match(part)))
    return [(name, part.removeprefix(name)) for name, part in names]


def _parts_of_json(value: object) -> Iterator[tuple[str, str]]:
    """A name is a string, as in `"name": "Album"`, or the key of an object: `"Title": {...}`."""
    if isinstance(value, str):
        yield value, ""
    elif isinstance(value, list):
        for item in value:
            yield from _parts_of_json(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict):
                yield key, f":{json.dumps(item)}"
                item = {inner: held for inner, held in item.items() if isinstance(held, dict)}
            yield from _parts_of_json(item)


_NO_DECLARATION = re.compile(r"\s*(import|from|#|//|--|/?\*)(\W|$)")
_COMMENT = re.compile(r"\s(#|//|--)\s.*")


def lines_by_table(files: Mapping[str, str], tables: Mapping[str, str]) -> dict[str, list[str]]:
    """Each table's lines. `tables` has the wanted name for each folded spelling of one.

    A table's lines begin where it is named, unless that line lies inside another table's.
    """
    found = defaultdict(list)
    for path, text in files.items():
        stem = posixpath.basename(path).partition(".")[0]
        table = own = tables.get(fold(stem))
        depth = -1 if own else None
        if own:
            found[own].append(stem)
        for line in text.splitlines():
            if not line.strip() or _NO_DECLARATION.match(line):
                continue
            indent = len(line) - len(line.lstrip())
            words = _WORD.findall(line)
            # In `"Album", metadata,` the table's columns follow at the same depth.
            named = next(filter(None, (tables.get(fold(word)) for word in words[:3])), None)
            if depth is not None and indent < depth:
                table, depth = None, None
            if named and (depth is None or indent <= depth):
                table, depth = named, indent
            if table:
                found[table].append(_COMMENT.sub("", line))
    return found


def text_after_column(
    names: Collection[str], others: Collection[str], lines: list[str]
) -> Iterator[str]:
    """What follows each mention of a column, as far as the next column. Names are folded."""
    for line in lines:
        marks = [word for word in _WORD.finditer(line) if fold(word[0]) in (*names, *others)]
        if own := [mark for mark in marks if fold(mark[0]) in names]:
            later = (m.start() for m in marks if m.start() > own[0].start() and m not in own)
            rest = line[own[0].end() : next(later, None)]
            yield _WORD.sub(lambda word: "" if fold(word[0]) in names else word[0], rest)
