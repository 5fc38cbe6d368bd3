"""Finds one call that works, and in it the places of the table's name and of the columns."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from decorbench.exploring.columns import COLUMN_NAMES, shape_of
from decorbench.exploring.experiments import Experiments, Outcome, SearchEndedError
from decorbench.exploring.findings import Obstacle
from decorbench.exploring.habits import HABITS
from decorbench.exploring.mentions import is_placeholder, read_mentions, split_outside_brackets
from decorbench.exploring.spelling import CLASS, COLUMNS, NAME, CallForm, Case, Spelling
from decorbench.plan.subject import Generator
from decorbench.schema.pairing import is_name_of

_BASH_WORD = re.compile(r"""\d?[;&|<>\n]+|(?:[^\s'"\\;&|<>]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+""")
_OPERATOR = re.compile(r"\d?[;&|<>\n]+")
_MOST_EXAMPLES = 6


@dataclass(frozen=True)
class Sources:
    """All that is known of a generator before it is called."""

    generator: Generator
    #: The bash words that start it, such as `python manage.py make`.
    command: str
    help: str
    guide: str = ""
    #: Texts that may hold its calls, in the order in which they are searched.
    examples: tuple[str, ...] = ()
    #: The good calls of a run's trials, which are the last resort.
    seen: tuple[str, ...] = ()

    def arguments_in(self, line: str) -> str | None:
        """What follows the generator's own words in a line, or None if it is no call of it."""
        words = " ".join(self.generator.args).split()
        program = re.escape(posixpath.basename(self.generator.program))
        choices = ("|".join(map(re.escape, word.split("|"))) for word in words)
        own = "".join(rf" +(?:{choice})" for choice in choices)
        # A word such as `make:model` is no prose, so it is a call whatever starts the program.
        program = r"\w+" if ":" in own.replace("?:", "") else program
        found = re.search(rf"(?<![\w-]){program}(?:-cli|\.\w+)?{own}(?=\s|$)(.*)", line)
        return found[1] if found else None

    def calls_it(self, line: str) -> bool:
        return self.arguments_in(line) is not None

    def example_calls(self) -> list[str]:
        lines = "\n".join(self.examples).replace("\r", "").replace("\\\n", " ").split("\n")
        found = (
            re.split(r"`| #| && |;\s|  +(?=[A-Z][a-z]+ )", self.arguments_in(line) or "")[0]
            for line in lines
        )
        typed = (a.strip() for a in found if a.strip() and not _is_grammar(a))
        return [f"{self.command} {arguments}" for arguments in dict.fromkeys(typed)]


@dataclass(frozen=True)
class Start:
    call: str
    #: None if the call makes no table from a name.
    form: CallForm | None = None
    #: A type that works. It is None if the generator takes no columns.
    type: str | None = None


def find_start(sources: Sources, experiments: Experiments) -> Start:
    """Raises SearchEndedError if no call works."""
    attempts: dict[str, Outcome] = {}
    for typed in _calls_to_try(sources, attempts, experiments):
        if typed not in attempts:
            call, outcome = _answered(typed, sources, experiments)
            attempts[call] = outcome
            if _column_words(call, outcome):
                return _verified_form(call, outcome, experiments)
    for call in sorted(_working(attempts), key=lambda call: not attempts[call].tables):
        words, table = _with_name_open(call, attempts[call], ())
        return Start(call, CallForm(tuple(words), len(words), table=table) if table else None)
    call, outcome = next(iter(attempts.items()))
    assert outcome.ending not in ("built", "written", "dropped")
    raise SearchEndedError(Obstacle(outcome.ending, call, outcome.output))


def _calls_to_try(
    sources: Sources, attempts: dict[str, Outcome], experiments: Experiments
) -> Iterator[str]:
    """The caller adds each call's outcome to `attempts` before it asks for the next."""
    if declared := sources.generator.example:
        yield declared.strip()
        if not _working(attempts):
            return
    for call in sources.example_calls()[:_MOST_EXAMPLES]:
        # Once a call works, another is only worth trying if it may name a column.
        if not _working(attempts) or re.search(r"\w[:=]\w", call.removeprefix(sources.command)):
            yield call
    heads = _working(attempts)[:1] or _habitual_heads(sources)
    for _ in range(2):  # the first errors may name the types
        errors = "\n".join(one.output for one in attempts.values() if one.ending == "refused")
        tails = ["", *_habitual_tails(sources, errors)]
        calls = [f"{head} {tail}".strip() for head, tail in product(heads, tails)]
        yield from _accepted(calls, attempts, experiments)
    yield from sources.seen


def _working(attempts: dict[str, Outcome]) -> list[str]:
    return [call for call, outcome in attempts.items() if outcome.ending == "built"]


def _is_grammar(arguments: str) -> bool:
    """Whether it is a usage line or a script's line, and cannot be typed as it stands."""
    unquoted = re.sub(r"'[^']*'", "", arguments)
    return bool(re.search(r"(?<!\S)[\[<]|\.\.\.|\$|\b[A-Z]{3,}\b(?!:)|^\W*--?h", unquoted))


def _answered(call: str, sources: Sources, experiments: Experiments) -> tuple[str, Outcome]:
    """Run a call. If it asks a question, try the help's flags that may turn questions off."""
    outcome = experiments.run(call)
    flags = (flag for flag in HABITS.flags_that_answer if flag in sources.help)
    for flag in flags if outcome.ending == "asked" else ():
        if (again := experiments.run(f"{call} {flag}")).ending == "built":
            return f"{call} {flag}", again
    return call, outcome


def _accepted(
    calls: Sequence[str], attempts: dict[str, Outcome], experiments: Experiments
) -> list[str]:
    """Those calls that write something, one for each set of files. The others are noted."""
    new = [call for call in dict.fromkeys(calls) if call not in attempts]
    outcomes = experiments.run_each(new, is_built=False)
    known, accepted = {outcome.written for outcome in attempts.values()}, []
    for call, outcome in zip(new, outcomes, strict=True):
        if outcome.ending in ("refused", "hung"):
            attempts[call] = outcome
        elif outcome.ending == "asked" or outcome.written not in known:
            known.add(outcome.written)
            accepted.append(call)
    return accepted


def _habitual_heads(sources: Sources) -> list[str]:
    flags = read_mentions(sources.help, ":", sources.arguments_in).flags
    before = ["", *(f"{flag} " for flag in flags if flag in ("--name", "--model", "--table"))]
    names = HABITS.table_names if "migration" in sources.command else HABITS.table_names[:2]
    return [f"{sources.command} {flag}{name}" for flag in before for name in names]


def _habitual_tails(sources: Sources, errors: str) -> list[str]:
    text = f"{sources.help}\n{errors}"
    link = "=" if re.search(r"(?i)\w>?=<?typ", text) and not re.search(r"\w>?:<?\w", text) else ":"
    found = read_mentions(
        text, link, lambda line: line if line in errors else sources.arguments_in(line)
    )
    listed = [words[0] for words in found.lists if len(words) > 2 and not is_placeholder(words[0])]
    known = [word for word in found.words if HABITS.is_type(word)]
    types = dict.fromkeys((*list(found.types)[:2], *(known[:1] or listed[:3]), "string", "text"))
    described = found.flags.values()
    about = [
        flag.name for flag in described if re.search(HABITS.flags_for_columns, flag.description)
    ]
    flags = ["", *about] if sources.help else ["", "--fields", "--columns", "--attributes"]
    items = [shlex.quote(f"{COLUMN_NAMES[0]}{link}{type}") for type in types]
    others = [COLUMN_NAMES[0], f"{COLUMN_NAMES[0]}=string"]
    return [f"{flag} {item}".strip() for flag in flags for item in items] + others


def _value(word: str) -> str:
    return word if _OPERATOR.fullmatch(word) else "".join(shlex.split(word))


def _column_name_in(text: str, outcome: Outcome) -> re.Match[str] | None:
    built = [column.name for table in outcome.tables.values() for column in table.columns]
    words = re.finditer(r"\w+", text)
    return next((w for w in words if any(is_name_of(w[0], name) for name in built)), None)


def _column_words(call: str, outcome: Outcome) -> list[int]:
    """The places of the words that name a column which the call made."""
    values = [re.sub(r"^-[\w-]+=?", "", _value(word)) for word in _BASH_WORD.findall(call)]
    return [
        place
        for place, value in enumerate(values)
        if place and _column_name_in(value, outcome) and not _table_name_in(value, outcome)
    ]


def _table_name_in(value: str, outcome: Outcome) -> str | None:
    """The longest part of a word that names a new table, such as Books in CreateBooks."""
    if not re.fullmatch(r"(--[\w-]+=)?[\w./-]+", value) or re.fullmatch(r"-[\w-]+", value):
        return None
    parts = list(re.finditer(r"[A-Z]?[a-z0-9]+|[A-Z]+", value))
    runs = [value[a.start() : b.end()] for a in parts for b in parts if a.start() <= b.start()]
    named = [run for run in runs if any(is_name_of(run, t, prefixed=True) for t in outcome.tables)]
    return max(named, key=len, default=None)


def _with_name_open(
    call: str, outcome: Outcome, columns: Sequence[int]
) -> tuple[list[str], str | None]:
    """The call's words with NAME for its table's name, and another name in the same letter case."""
    words, table = _BASH_WORD.findall(call), None
    places: dict[bool, list[int]] = {True: [], False: []}
    for place in (place for place in range(1, len(words)) if place not in columns):
        if name := _table_name_in(value := _value(words[place]), outcome):
            before, _, after = value.rpartition(name)
            words[place], table = before + NAME + after, "Probe" if name[0].isupper() else "probe"
            places[name[0].isupper()].append(place)
    for place in places[True] if places[False] else ():  # as in `Blog.Post posts`
        words[place], table = words[place].replace(NAME, CLASS), "probe"
    return words, table


def _verified_form(call: str, outcome: Outcome, experiments: Experiments) -> Start:
    """Try each reading of the call with new names, until one gives both of two columns."""
    for form, type in list(dict.fromkeys(_readings(call, outcome)))[:24]:
        names = [form.column_name(name) for name in COLUMN_NAMES[:2]]
        tried = experiments.run(form.call(form.table, dict.fromkeys(names, Spelling(type))))
        shapes = [shape_of(name, tried) for name in names]
        if all(shape and shape.name == "$name" for shape in shapes):
            return Start(call, form, type)
    raise SearchEndedError(Obstacle("unreadable", call))


def _readings(call: str, outcome: Outcome) -> Iterator[tuple[CallForm, str]]:
    """The forms that the call may have, the likeliest first, each with a type from it."""
    places = _column_words(call, outcome)
    words, table = _with_name_open(call, outcome, places)
    if table is None:
        return
    prefix, body = re.findall(r"(?s)^(-[\w-]+=)?(.*)", _value(words[places[0]]))[0]
    flag = words[places[0] - 1] if re.fullmatch(r"-[\w-]+", words[places[0] - 1]) else None
    joiners: list[str | None] = [None, ",", " ", ";"]
    items = [body, *(_value(words[place]).removeprefix(prefix) for place in places[1:])]
    for joiner in (";", " ", ",", ", "):
        pieces = [piece.strip() for piece in split_outside_brackets(body, joiner[0])]
        if joiner in body and len(pieces) > 1 and all(_column_name_in(p, outcome) for p in pieces):
            items, joiners = pieces, [joiner]
    layouts = [(joiner, None) for joiner in joiners] + [(None, flag)] * bool(flag)
    if flag and places[1:] and words[places[1] - 1] == flag:
        layouts = [(None, flag)]
    for (joiner, repeated), name, item in product(layouts, (table, f"{table}s"), items[:3]):
        dropped = {*places[1:], *(place - 1 for place in places if words[place - 1] == repeated)}
        kept = [prefix + COLUMNS if n == places[0] else w for n, w in enumerate(words)]
        kept = [word for place, word in enumerate(kept) if place not in dropped]
        rest = range(kept.index(prefix + COLUMNS), len(kept))
        end = next((place for place in rest if _OPERATOR.fullmatch(kept[place])), len(kept))
        form = CallForm(tuple(kept), end, joiner=joiner, column_flag=repeated, table=name)
        yield from _with_item(form, item, outcome)


def _with_item(form: CallForm, item: str, outcome: Outcome) -> Iterator[tuple[CallForm, str]]:
    if not (name := _column_name_in(item, outcome)):
        return
    case: Case = "upper" if name[0].isupper() else "title" if name[0][0].isupper() else "lower"
    before, after = item[: name.start()], item[name.end() :]
    if first := re.fullmatch(r"(\w.*?)(\W)", before):
        form, type = replace(form, link=first[2], is_type_first=True), first[1]
    elif last := re.fullmatch(r"\W*?(\W)(\w.*)", after):
        form, type = replace(form, link=last[1]), last[2]
    else:
        type = ""
    for each in dict.fromkeys((re.split(r"\W", type)[0], type)):
        yield from (
            (replace(form, column_case=one), each) for one in dict.fromkeys(("lower", case))
        )
