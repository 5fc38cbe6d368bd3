"""Chooses the spellings to try beside a column's type, alone and two at a time."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from decorbench.exploring.grammar import Modifier
from decorbench.exploring.habits import HABITS
from decorbench.exploring.spelling import Spelling
from decorbench.exploring.tried import TriedSpellings


def find_modifiers(tried: TriedSpellings) -> None:
    usual = tried.usual_types()
    # Where one type takes any word after it, guesses go on that one, many in a call.
    is_costly = tried.unknown_modifier(usual[0]) == "broken_app"
    for_guesses = usual[1:] if is_costly and tried.unknown_modifier(usual[-1]) == "built" else usual
    unknown, control = tried.unknown_modifier(for_guesses[0]), tried.columns.shape(usual[0])
    keywords = HABITS.keywords_against(is_nullable=bool(control and control.nullable))
    most = None if unknown in ("built", "dropped") else 2
    defaults = [Spelling(end=text) for text in tried.linked(HABITS.defaults)]
    for _ in range(2):  # the first round's errors may show more of the grammar
        guesses = [word for words in keywords.values() for word in words[:most]]
        every = tried.mentions()
        shown = [
            (modifier, on)
            for mentions in every
            for modifier, on in mentions.modifiers.items()
            if not (modifier.has_parent or tried.is_type(modifier.end[1:]))
        ]
        _try_shown(tried, {modifier: on for modifier, on in shown if on})
        words = (word for one in every for word in one.loose_words if not tried.is_type(word))
        guesses += (word for word in words if unknown != "broken_app" or HABITS.is_keyword(word))
        ends = [Spelling(end=tried.link + word) for word in guesses if word.isidentifier()]
        ends += (modifier for modifier, on in shown if not on)
        tried.try_modifiers([*ends, *defaults * (most is None)], for_guesses, are_guesses=True)
    # A key is NOT NULL too, which does not show how another column is made so.
    got = {c for m in tried.effects() for c in (["is_key"] if m.shape.is_key else m.changes)}
    lacking = (word for change, words in keywords.items() if change not in got for word in words)
    more = [Spelling(end=tried.link + word) for word in lacking]
    more += defaults * ("has_default" not in got)
    more += (Spelling(end=text) for text in HABITS.clauses if tried.link == " ")
    if any(re.search(r"\(\w+=", type.type) for type in tried.types):
        more += (Spelling(arguments=f",{text}") for text in HABITS.arguments)
    if {"nullable", "is_unique"} - got:
        more += [Spelling(after_name="?")]
        marks = HABITS.marks[:2] if tried.unknown_type == "broken_app" else HABITS.marks
        more += (Spelling(end=mark) for mark in marks)
    tried.try_modifiers(more, for_guesses, are_guesses=True)


def _try_shown(tried: TriedSpellings, shown: Mapping[Spelling, list[str]]) -> None:
    """Each is tried on the usual types, and then on one that it was shown with."""
    working, usual, by_type = tried.working_types(), tuple(tried.usual_types()), defaultdict(list)
    sizes = {type.type.removeprefix(type.first_word) for type in working if tried.is_sized(type)}
    for modifier, shown_on in shown.items():
        own = tuple(type for type in map(Spelling, shown_on) if type in working)
        # What follows a type that does not work alone is a part of it, as an enum's labels are.
        is_part = all(shown_on) and not (own or HABITS.is_keyword(modifier.first_word))
        if not is_part and modifier.end.replace("$value", "$size") not in sizes:
            by_type[usual if set(own) & set(usual) else usual + own[:1]].append(modifier)
    for types, modifiers in by_type.items():
        tried.try_modifiers(modifiers, types)


def find_pairs(tried: TriedSpellings, modifiers: Sequence[Modifier]) -> list[tuple[int, int]]:
    """Tries each two modifiers together, and in the other order if that does not give both."""

    def together(first: Modifier, second: Modifier) -> Spelling:
        return (second if second.shape.refers else first).type + first.spelling + second.spelling

    working: list[tuple[int, int]] = []
    pairs = list(combinations(range(len(modifiers)), 2))
    for _ in range(2):
        tried.columns.try_all(together(modifiers[a], modifiers[b]) for a, b in pairs)
        for a, b in pairs:
            shape = tried.columns.shape(together(modifiers[a], modifiers[b]))
            wanted = modifiers[a].changes | modifiers[b].changes
            if shape and all(getattr(shape, key) == value for key, value in wanted.items()):
                working.append((a, b))
        pairs = [(b, a) for a, b in pairs if (a, b) not in working]
    return working
