"""Chooses the spellings to try as a column's type: words, sizes and references."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain

from decorbench.exploring.columns import PARENT
from decorbench.exploring.habits import HABITS
from decorbench.exploring.mentions import Mentions, is_placeholder
from decorbench.exploring.spelling import Spelling
from decorbench.exploring.tried import LINKS, TriedSpellings
from decorbench.schema.types import read_type


def find_types(tried: TriedSpellings) -> None:
    first_call, documented, _ = tried.mentions()
    _try_mentioned(tried, documented)
    _try_mentioned(tried, first_call)
    _try_mentioned(tried, tried.mentions()[-1])  # those spellings have caused more errors
    _try_habits(tried)
    find_sizes(tried)
    _try_enums(tried)


def _try_mentioned(tried: TriedSpellings, mentions: Mentions) -> None:
    def is_known(word: str) -> bool:
        return HABITS.is_type(word) or tried.is_type(word) or word in mentions.types

    lists = [words for words in mentions.lists if len(words) > 2 and any(map(is_known, words))]
    usual = [w for w in mentions.words if HABITS.is_type(w) and w in _cased(tried, w)]
    words = (*mentions.types, *(word for words in lists for word in words), *usual)
    types = [Spelling(word) for word in words if not HABITS.is_reference(word)]
    # Where an unknown word breaks the app, one in a group would spoil the build of all the others.
    is_costly = tried.unknown_type == "broken_app"
    tried.try_types(t for t in types if HABITS.is_type(t.first_word) or not is_costly)
    tried.try_types(types, are_guesses=True)
    failed = (word for word in mentions.tails if not tried.is_type(word))
    longer = (word + tail for word in failed for tail in mentions.tails[word])
    tried.try_types(Spelling(type) for type in longer if not HABITS.is_reference(type))
    if not (is_costly or lists):
        tried.try_types(map(Spelling, mentions.loose_words), are_guesses=True)


def _cased(tried: TriedSpellings, word: str) -> list[str]:
    """A word such as DateTime, in the letter cases that suit the generator's types."""
    sample = tried.base.first_word
    if sample.isupper():
        return [word.upper()]
    if sample[:1].isupper():
        return list(dict.fromkeys((word[0].upper() + word[1:], word.title())))
    camel = word.lower() if word.isupper() else word[0].lower() + word[1:]
    return list(dict.fromkeys((word.lower(), camel)))


def _ending(tried: TriedSpellings) -> str:
    """What most types have after their usual word, as charfield and datefield have."""
    words = {type.first_word for type in tried.working_types()}
    endings = Counter(
        word[max(starts) :]
        for word in sorted(words)
        if (starts := [size for size in range(len(word) + 1) if HABITS.is_type(word[:size])])
    )
    ending = max(endings, key=endings.__getitem__, default="")
    return ending if ending[2:] and 2 * sum(w.endswith(ending) for w in words) > len(words) else ""


def _try_habits(tried: TriedSpellings) -> None:
    def guess(words: list[str]) -> None:
        cased = (one for word in words for one in _cased(tried, word)[: 1 if is_costly else None])
        tried.try_types((Spelling(word + ending + brackets) for word in cased), are_guesses=True)

    def lacking() -> list[list[str]]:
        """SQLite stores a date as text, so another family is no sign that a type was found."""
        built = {(t.family, t.rank) for t in map(tried.type_of, tried.working_types().values())}
        wanted = ((read_type(name, "postgres"), words) for name, words in HABITS.types.items())
        return [words for type, words in wanted if (type.family, type.rank) not in built]

    ending, is_costly = _ending(tried), tried.unknown_type == "broken_app"
    brackets = "()" * any(type.type.endswith("()") for type in tried.working_types())
    if ending and not is_costly:
        guess([*chain(*HABITS.types.values()), *HABITS.family_types])
    guess([words[0] for words in lacking()] + HABITS.usual_types * (not ending))
    if not is_costly:
        guess(list(chain(*lacking())))
        tried.try_types(map(Spelling, HABITS.other_types), are_guesses=True)


def find_sizes(tried: TriedSpellings) -> None:
    def sized(types: list[Spelling], sizes: list[str]) -> list[str]:
        """Tries each size on each type, and returns the sizes that worked."""
        spellings = {
            Spelling(t.type.removesuffix("()") + size): size for t in types for size in sizes
        }
        tried.try_types(spellings, are_guesses=True)
        return [size for spelling, size in spellings.items() if tried.is_sized(spelling)]

    def failed_alone(*meanings: str) -> list[Spelling]:
        """Types that may need a size: the help names them, or they fail unlike an unknown one."""
        return [
            type
            for type in tried.types
            if HABITS.meaning(type.type.removesuffix("()").removesuffix(ending)) in meanings
            and (result := tried.columns.results[type]).ending != "built"
            and (result.ending != tried.unknown_type or type.type in named)
        ]

    ending = _ending(tried)
    named = tried.documented.words if tried.unknown_type != "broken_app" else []
    shown = [size for mentions in tried.mentions() for size in mentions.sizes]
    texts = tried.of_family("text") + failed_alone("varchar", "char(1)")
    single = [size for size in shown if "$scale" not in size]
    # The size may belong to any text type, and the one that is tried first may take none.
    for types, sizes in (texts[:1], single + HABITS.usual_sizes), (texts[1:], single):
        if works := sized(types, sizes):
            break
    single = (works or sized(texts[:1], tried.linked(HABITS.other_sizes)))[:1]
    if tried.unknown_type != "broken_app":
        sized([*texts, *tried.of_family("timestamp")], single)
    guesses = [s.replace("$size", f"$size{mark}$scale") for s in single for mark in ",.:"]
    # A length that has a name, as in `(size=5)` or `,size:5`, suggests names for a precision.
    if named_size := re.fullmatch(rf"([({LINKS}])\w+([=:])\$size(\)?)", "".join(single)):
        start, sign, end = named_size.groups()
        between = "," if end else start
        pairs = (text.replace("=", sign).replace(",", between) for text in HABITS.precisions)
        guesses = [start + pair + end for pair in pairs] + guesses * (start == ":")
    decimals = (failed_alone("numeric") + tried.of_family("decimal"))[:1]
    for sizes in [s for s in shown if "$scale" in s], *([s] for s in guesses or ["($size,$scale)"]):
        if sized(decimals, sizes):
            return


def _try_enums(tried: TriedSpellings) -> None:
    words = [word for word in tried.documented.words if word.lower() == "enum"][:1]
    found = [type.type for type, shape in tried.working_types().items() if shape.labels[1:]]
    # An example that names its enum cannot be used twice, so that name is taken from the column's.
    named = [re.sub(r"(?<=enum:)\w+(?=:)", "${name}_kind", type) for type in found[:1]]
    guesses = [word + labels for word in words for labels in HABITS.enums]
    tried.try_types(map(Spelling, named or guesses), are_guesses=True)


def find_actions(tried: TriedSpellings) -> None:
    """Adds words for ON DELETE and ON UPDATE to the first spelling that gives a foreign key."""
    keys = [type for type, shape in tried.working_types().items() if shape.refers]
    keys += (effect.type + effect.spelling for effect in tried.effects() if effect.shape.refers)
    if not keys:
        return

    def working(ends: list[str]) -> dict[str, str]:
        """Tries these ends, and returns the actions of those that changed the key's."""
        types = {end: keys[0] + Spelling(end=end) for end in ends}
        tried.try_types(types.values(), keys[0], are_guesses=True)
        shapes = {end: tried.columns.shape(type) for end, type in types.items()}
        plain = tried.columns.shape(keys[0])
        return {
            e: s.actions for e, s in shapes.items() if s and plain and s.actions != plain.actions
        }

    text = f"{tried.sources.help}\n{tried.sources.guide}"
    shown = re.findall(r"(?i)\b[\w-]*(?:delete|update)[=:]", text)
    words = [word.upper() for word in HABITS.actions] if "=CASCADE" in text else HABITS.actions
    firsts = working([tried.link + start + words[0] for start in (*shown, *HABITS.action_starts)])
    starts = {actions: end.removesuffix(words[0]) for end, actions in reversed(firsts.items())}
    mentioned = (m.end for m in tried.documented.modifiers if re.search("null|casc", m.end))
    others = [start + word for start in starts.values() for word in words]
    ends = {actions: end for end, actions in reversed(working([*others, *mentioned]).items())}
    on_delete, on_update = ([ends[a] for a in ends if a.startswith(on)] for on in ("ON D", "ON U"))
    working([first + second for first in on_delete for second in on_update])


def find_references(tried: TriedSpellings) -> None:
    """The parent table must have been made."""
    integer = tried.usual_types()[-1]

    def try_with_parent(types: list[str], modifiers: list[Spelling]) -> None:
        """A spelling that does not name its table is tried on a column that is named after it."""
        spellings = (s if s.has_parent else replace(s, name=PARENT) for s in map(Spelling, types))
        tried.try_types(spellings, are_guesses=True)
        named = [m if m.has_parent else replace(m, name=f"{PARENT}_id") for m in modifiers]
        tried.try_modifiers(named, on=[integer], are_guesses=True)

    tried.try_types(tried.references)
    mentions = tried.mentions()
    words = [word for m in mentions for word in (*m.types, *m.words)]
    # A listed word that failed may mean a reference in the framework's own language.
    strange = [t.type for t in tried.types if t.type in words and not tried.columns.shape(t)]
    strange = [
        w for w in strange if w.isidentifier() and not (HABITS.is_type(w) or HABITS.is_keyword(w))
    ]
    strange = [w for w in strange if tried.columns.results[Spelling(w)].ending == "broken_app"]
    modifiers = [modifier for m in mentions for modifier in m.modifiers if modifier.has_parent]
    try_with_parent([*filter(HABITS.is_reference, words), *strange], modifiers)
    failed = (
        (word, m.tails[word]) for m in mentions for word in m.tails if not tried.is_type(word)
    )
    longer = (word + tail for word, tails in failed for tail in tails)
    try_with_parent(list(filter(HABITS.is_reference, longer)), [])
    # A type may also take its meaning from its column's name, as in `password:digest`.
    tried.try_types(
        Spelling(word, name=name.lower())
        for word, name in tried.documented.types.items()
        if word.isidentifier() and not (tried.is_type(word) or is_placeholder(name))
    )
    if not any(result.shape and result.shape.refers for result in tried.columns.results.values()):
        habits = [Spelling(end=f":{text}".replace(":", tried.link)) for text in HABITS.references]
        is_lower = tried.base.type.islower()
        types = [type.lower() if is_lower else type for type in HABITS.reference_types]
        try_with_parent(types, habits)
