"""Draws spellings to try from a help text, a guide or an error.

Nothing here is believed: a spelling counts only once an experiment has shown what it does. The
reading rests on punctuation and not on words, so that a text can be in any language.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from decorbench.exploring.habits import HABITS
from decorbench.exploring.spelling import Spelling

_MOST_EXPANSIONS = 300
_BRACKETS = r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>"
_WORD = r"[^\W\d]\w*"
_MARK = r"[!?^*+#@~%&]"
_OPTIONAL = re.compile(r"\[([^\[\]]+)\](?!\w)")
_CHOICE = re.compile(r"[({<]([^(){}<>\[\]]*\|[^(){}<>\[\]]*)[)}>]|(\w+(?:\|\w+)+)")
_MODIFIER = re.compile(
    rf"(?:{_MARK}|->|[:=/.])(?:\d+,\d+|[\w$<][\w$.>]*(?:=[\w$<>.]+)?)?(?:{_BRACKETS})?"
    rf"|{_BRACKETS}"
)
#: A stack frame, a path, a flag's default, or a word that is too long for a spelling.
_NOISE = re.compile(
    r"(?m)\r|^ +at .*|^ *\^+ *$|"
    r"(?<![^\s\"'`(])(\w+:/)?/\S+|\b\w+/[\w/]*\.\w+|default: \"\w+\"|\S{300,}"
)
_QUOTE = "[`'\"]?"
_LISTED = rf"{_QUOTE}:?(?<!\w){_WORD}+(?![:=]\w)(?:{_BRACKETS})?{_QUOTE}"
_LIST = re.compile(rf"{_LISTED}(?:(?: *[,|/]\s*(?:or |and )?|\s+or\s+|\s+and\s+){_LISTED})+")
#: A line such as "Types: text int date", whose words have only spaces between them.
_SPACED_LIST = re.compile(rf"(?m):[ \t]+((?:{_LISTED}[ \t]++)+{_LISTED})[ \t]*$")
#: The first word of a line in a list of definitions, in a list of bullets or in a table.
_DEFINED = re.compile(r"([ \t]*[-*|] +|[ \t]+)([^\s|]+)(?:$| {2}|\t| +[-|#=] |(?<=:) )")
_FLAG = re.compile(
    r"(?<![\w-])(--[a-zA-Z][\w-]*)(\[?=[^\s,\]]+| <[^>]*>| \{[^}]*\}| \[?[A-Z][A-Z_]+\b| string\b)?"
)


@dataclass(frozen=True)
class Flag:
    name: str
    takes_value: bool = False
    choices: tuple[str, ...] = ()
    #: Its name, and the lines that describe it.
    description: str = ""

    @property
    def is_about_tables(self) -> bool:
        return bool(re.search(HABITS.flags_about_tables, self.description))


@dataclass
class Mentions:
    """Each dict is an ordered set, or maps a spelling to the column's name that it stood with."""

    #: The types of the generator's own examples and usage lines.
    types: dict[str, str] = field(default_factory=dict)
    #: What followed each of those types. It may be part of the type, as an enum's values are.
    tails: dict[str, dict[str, None]] = field(default_factory=dict)
    #: The spellings of whole example commands, which a user may type just as they are.
    literal: set[Spelling] = field(default_factory=set)
    sizes: dict[str, None] = field(default_factory=dict)
    #: Each with the types that it was shown on, where "" is any type. A `:word` that only stands
    #: in prose or in code has none, since it may be something else.
    modifiers: dict[Spelling, list[str]] = field(default_factory=dict)
    #: Words that stand in a list, or alone. Any of them may be a type or a modifier.
    lists: list[tuple[str, ...]] = field(default_factory=list)
    flags: dict[str, Flag] = field(default_factory=dict)

    def add_modifier(self, modifier: Spelling, on: str | None) -> None:
        self.modifiers.setdefault(modifier, []).extend([] if on is None else [on])

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for words in self.lists for word in words))

    @property
    def loose_words(self) -> list[str]:
        """Some words that may be anything, from the longest lists first. Each may cost a call."""
        words = (word for words in sorted(self.lists, key=len, reverse=True) for word in words)
        plain = (w for w in dict.fromkeys(words) if w.islower() or HABITS.is_keyword(w))
        plain = (w for w in plain if not (is_placeholder(w) or HABITS.is_reference(w)))
        return list(plain)[:30]


def read_mentions(text: str, link: str, arguments_in: Callable[[str], str | None]) -> Mentions:
    """`arguments_in` gives the arguments of a line that calls the generator, or else None."""
    found, text = Mentions(), _NOISE.sub("", text)
    for line in text.replace("\\\n", " ").split("\n"):
        is_own = (arguments := arguments_in(line)) is not None
        is_example = is_own and not re.search(r"(?i:usage)|[\[<|]|\.\.\.|\b[A-Z]{3,}\b", line)
        for token in _tokens(
            re.sub(r"(?<=\S) *\| *(?=\S)", "|", arguments) if arguments is not None else line
        ):
            for expansion in dict.fromkeys(islice(_expansions(token), _MOST_EXPANSIONS)):
                _read_column(expansion, link, found, is_own=is_own, is_example=is_example)
        _read_flags(line, found)
    for words in _definition_lists(text):
        _read_list(words, found, on="")
    for listed in (*_LIST.findall(text), *_SPACED_LIST.findall(text)):
        words = re.findall(rf":?{_WORD}(?:{_BRACKETS})?", listed)
        words = [word for word in words if word not in ("or", "and")]
        # Two plain words in a sentence are seldom a list.
        is_known = any(HABITS.is_type(word) or HABITS.is_keyword(word) for word in words)
        if words[2:] or is_known or re.search("[:|`]", listed) or f": {listed}" in text:
            _read_list(words, found, on=None)
    for quoted in re.findall(r"(?<!\w)[`'\"]([^\s`'\"]+)[`'\"]", text):
        _read_list([quoted], found, on="")
    return found


def split_outside_brackets(text: str, separator: str) -> list[str]:
    return re.findall(rf"(?:{_BRACKETS}|[^{re.escape(separator)}])+", text)


def is_placeholder(word: str) -> bool:
    if HABITS.is_keyword(word) or HABITS.is_type(word):
        return False
    return word.isupper() or word[:1] == "<" or bool(re.fullmatch(HABITS.placeholders, word, re.I))


def _definition_lists(text: str) -> list[list[str]]:
    """The first words of lines with the same margin. A line that is indented more describes one."""
    lists: list[list[str]] = []
    current: dict[str, list[str]] = {}
    for line in filter(str.strip, text.split("\n")):
        entry, indent = _DEFINED.match(line), len(line) - len(line.lstrip())
        current = {
            margin: words
            for margin, words in current.items()
            if len(margin) - len(margin.lstrip()) < indent or (entry and entry[1] == margin)
        }
        if entry and entry[1] not in current:
            lists.append(current.setdefault(entry[1], []))
        if entry:
            current[entry[1]].append(entry[2].strip("`'\"").removesuffix(":"))
    return lists


def _tokens(line: str) -> Iterator[str]:
    for word in re.findall(r"[^\s`'\"]+", line):
        word = re.sub(r"^--[\w-]+=|\.\.\.|…|[.,;]+$", "", word)
        if word.count("[") != word.count("]"):  # as in `[name:type name:type]`
            word = word.removeprefix("[") if word[:1] == "[" else word.removesuffix("]")
        if not re.search(r"//|\w/\w+/|\w\.\w+:\d|::", word):  # a path, or a line of a traceback
            # A comma before a number or a bare word goes on with a size or an enum's labels.
            pieces = split_outside_brackets(word, ",")
            is_one = all(re.fullmatch(r"\w+", piece) for piece in pieces[1:])
            yield from [word] if is_one else pieces


def _expansions(grammar: str, depth: int = 0) -> Iterator[str]:
    """Each optional part alone, and each alternative: `a[:b|c][!]` gives a, a:b, a:c and a!."""
    if depth > 6:
        return
    if choice := _CHOICE.search(grammar):
        for option in (choice[1] or choice[2]).split("|"):
            text = grammar[: choice.start()] + option + grammar[choice.end() :]
            yield from _expansions(text, depth + 1)
    elif parts := [part for part in _OPTIONAL.finditer(grammar) if not part[1].isdigit()]:
        yield from _expansions(_OPTIONAL.sub("", grammar), depth + 1)
        for part in parts:
            before = grammar[: part.start()]
            # The first optional part may be the type, which the later ones need.
            before = _OPTIONAL.sub(lambda m: m[1] if _is_type_slot(m[1]) else "", before)
            for option in part[1].split("|"):
                text = before + option + _OPTIONAL.sub("", grammar[part.end() :])
                yield from _expansions(text, depth + 1)
    else:
        yield grammar


def _is_type_slot(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)\W<?typ\w*>?", text))


def _read_column(text: str, link: str, found: Mentions, *, is_own: bool, is_example: bool) -> None:
    marks, slot = f"({_MARK}*)", rf"(<{_WORD}>|{_WORD}(?:-{_WORD})?)"
    column = re.fullmatch(rf"{marks}{slot}{marks}{re.escape(link)}{slot}(.*)", text)
    if not column:
        if re.match(rf":{_WORD}", text):
            _read_modifiers(text, found, on="" if is_own else None)
        return
    before, name, after, type, rest = column.groups()
    spellings = [Spelling(before_name=mark) for mark in before]
    spellings += [Spelling(after_name=mark) for mark in after]
    for spelling in spellings:
        found.add_modifier(spelling, "")
    spellings += _read_modifiers(rest, found, on="" if is_placeholder(type) else type)
    if not is_placeholder(type) and is_own and not HABITS.is_keyword(type):
        found.types.setdefault(type, name)
        if rest and not any(HABITS.is_keyword(word) for word in re.findall(_WORD, rest)):
            # In `:users:nonull`, only the first piece may belong to the type.
            pieces = (rest, *re.findall(rf"^:{_WORD}(?=:)", rest))
            tails = [rest] if "enum" in type.lower() else [t for p in pieces for t in _templates(p)]
            found.tails.setdefault(type, {}).update(dict.fromkeys(tails))
        else:
            spellings.append(Spelling(type))
    elif not is_placeholder(type):
        found.lists.append((type,))
    if is_example:
        found.literal.update(spellings)


def _read_modifiers(text: str, found: Mentions, on: str | None) -> list[Spelling]:
    """Returns those that are spelled out, with nothing to fill in."""
    whole = []
    pieces = _MODIFIER.findall(text)
    # In `:size:5`, the last piece is the value of the one before it.
    pieces += [a + b for a, b in pairwise(pieces) if _takes_value(a, b)]
    for piece in (piece for piece in pieces if piece not in (":", "=", "/", ".")):
        if piece[0] == ":" and re.fullmatch(rf"<?{_WORD}>?", piece[1:]):
            if not is_placeholder(piece[1:]):
                whole.append(Spelling(end=piece))
            continue
        for template in _templates(piece) if "enum" not in (on or "").lower() else ():
            if "$size" in template:
                found.sizes[template] = None
            if template[0] not in "({[<" and "$scale" not in template:  # else it is a size
                found.add_modifier(Spelling(end=template.replace("$size", "$value")), on)
    for spelling in whole:
        found.add_modifier(spelling, on)
    return whole


def _takes_value(piece: str, following: str) -> bool:
    is_keyword = re.fullmatch(rf":{_WORD}", piece) and not is_placeholder(piece[1:])
    return bool(is_keyword and re.fullmatch(r":(\d+|[A-Z]\w*|<\w+>)", following))


def _templates(text: str) -> list[str]:
    """The text with its last value left open, in each way in which that value may be meant."""
    in_brackets = r"(?<=[(\[,])[a-z]\w*(?=[)}\],])|(?<=\{)(?:[a-z]|len|lim|size|prec)\w*(?=[},])"
    slots = rf"\d+|<\w+>|\b[A-Z]\w*\b|{in_brackets}|(?<=[=>])[a-z]\w*"
    values = list(re.finditer(slots, text))
    if not values:
        table = re.sub(r"(?<=:)\w+$", "$table", text)
        return list(dict.fromkeys((text, table)))
    start, end = values[-1].span()
    if len(values) == 2 and len(between := text[values[0].end() : start]) == 1 and between != "=":
        head = text[: values[0].start()]
        if between == "." and not values[0][0].isdigit():  # TABLE.COLUMN
            return [f"{head}${parent}.id{text[end:]}" for parent in ("table", "parent")]
        return [f"{head}$size{between}$scale{text[end:]}"]
    meanings = ["$size"] if values[-1][0].isdigit() else ["$size", "$table", "$parent"]
    as_it_is = [text] if values[-1][0] in ("True", "False", "true", "false") else []
    return as_it_is or [text[:start] + meaning + text[end:] for meaning in meanings]


def _read_list(items: list[str], found: Mentions, on: str | None) -> None:
    words = []
    for item in items:
        if re.fullmatch(_MARK, item):
            found.add_modifier(Spelling(end=item), on)
            found.add_modifier(Spelling(after_name=item), None)
        elif word := re.fullmatch(rf"({_WORD})({_BRACKETS}|=\S+)?", item):
            words.append(item if word[2] == "[]" else word[1])
            if word[2] and re.match(r".[\w<]", word[2]):
                _read_modifiers(word[2] if HABITS.is_type(word[1]) else f":{item}", found, on)
        elif re.match(rf"(?:[:=({{]|->|{_MARK})[\w<]", item):
            _read_modifiers(item, found, on)
    if words:
        found.lists.append(tuple(words))


def _read_flags(line: str, found: Mentions) -> None:
    for name, value in _FLAG.findall(line):
        if re.fullmatch(HABITS.flags_never_tried, name):
            continue
        listed = re.search(r"[\w\"']+( ?[|,] ?[\w\"']+)+", value)
        listed = listed or re.search(r"(?<=choices: )[^\])]+", line)
        choices = tuple(re.findall(r"\w+", listed[0]))[:4] if listed else ()
        takes_value = bool(value or choices or re.search(r"\[(string|array|number)\]", line))
        known = found.flags.get(name, Flag(name))
        text = line if re.match(r"\W*-", line) and line.count("--") < 3 else name + value
        found.flags[name] = Flag(
            name,
            takes_value or known.takes_value,
            choices or known.choices,
            f"{known.description} {text}",
        )
