"""Turns the results of one generator's experiments into findings and traps."""

import re
from collections.abc import Iterator

from decorbench.errors import error_line
from decorbench.exploring.columns import ColumnShape
from decorbench.exploring.findings import Found, Trap, TrapKind
from decorbench.exploring.flags import FlagSearch, opposite
from decorbench.exploring.habits import HABITS
from decorbench.exploring.spelling import Spelling
from decorbench.exploring.tried import LINKS, NONSENSE, TriedSpellings
from decorbench.schema.comparison import Feature

Shows = dict[Feature, str]


class Conclusions:
    def __init__(self, tried: TriedSpellings, flags: FlagSearch) -> None:
        self.tried, self._columns, self.flags = tried, tried.columns, flags
        self._name = tried.sources.generator.name
        self._text = f"{tried.sources.help}\n{tried.sources.guide}"

    @property
    def spellings(self) -> int:
        return len(self.tried.types) + len(self.tried.modifiers) + self.flags.tried

    def found(self) -> Iterator[Found]:
        for spelling, call, shows in (*self._on_columns(), *self._on_tables()):
            is_shown = self._is_documented(spelling)
            for feature, text in shows.items():
                yield Found(self._name, feature, call, is_shown, str(spelling), text)

    def traps(self) -> Iterator[Trap]:
        """Only a spelling that somebody might type is a trap: a habit, or one that is shown."""
        suspects = {**self._idle_types(), **self._idle_modifiers()}
        controls = {}
        for whole, (spelling, control) in suspects.items():
            result, call = self._columns.results[whole], self._columns.call_for(whole)
            if result.ending == "broken_app":
                yield self._trap("broken_app", spelling, call, result.output)
            elif result.ending == "dropped" and (spelling.end or HABITS.is_type(whole.first_word)):
                yield self._trap("dropped", spelling, call)
            elif result.ending == "refused" and self._is_meant_to_be_typed(spelling):
                yield self._trap("refused", spelling, call, result.output)
            elif result.shape and result.shape == self._columns.shape(control):
                controls[whole] = control
        for whole in self._columns.write_the_same(controls):
            yield self._trap("ignored", suspects[whole][0], self._columns.call_for(whole))
        yield from self._traps_of_flags()

    def _on_columns(self) -> Iterator[tuple[Spelling, str, Shows]]:
        tried, distinct = self.tried, dict[object, Spelling]()
        for type, shape in tried.working_types().items():
            # A generator may ignore the letter case of its types.
            if distinct.setdefault((str(type).lower(), shape), type) != type:
                continue
            control = tried.base if tried.types[type] == NONSENSE else tried.types[type]
            if tried.is_sized(type) or "$size" not in type.type or shape.labels:
                own: Feature = "length" if tried.is_sized(type) else "type"
                shows: Shows = {own: shape.type} if control == tried.base else {}
                shows |= _differences(self._columns.shape(control) or shape, shape)
                yield type, self._columns.call_for(type), shows
        for effect in tried.effects():
            shows = {"type": effect.shape.type} if "type" in effect.changes else {}
            shows |= _differences(effect.control, effect.shape)
            yield effect.spelling, self._columns.call_for(effect.type + effect.spelling), shows

    def _on_tables(self) -> Iterator[tuple[Spelling, str, Shows]]:
        flags = self.flags
        had = {column.name: column.type for column in flags.table(flags.control)[1].columns}
        for words, outcome in flags.built():
            name, own = flags.table(outcome)
            has = {column.name: column.type for column in own.columns}
            shows: Shows = {"table_name": name} if words in flags.naming() else {}
            if len(has) < len(had):
                shows["extra_column"] = f"no {', '.join(name for name in had if name not in has)}"
            elif had.keys() - has.keys():
                shows["column_name"] = ", ".join(name for name in has if name not in had)
            if retyped := [f"{n} {type}" for n, type in has.items() if had.get(n, type) != type]:
                shows["type"] = ", ".join(retyped)
            yield Spelling(flags=words), flags.call(words), shows

    def _idle_types(self) -> dict[Spelling, tuple[Spelling, Spelling]]:
        """Each type that gave nothing of its own, with the control that it may be the same as."""
        tried, working = self.tried, self.tried.working_types()
        found: dict[Spelling, tuple[Spelling, Spelling]] = {}
        sizes = {
            type.type.removeprefix(type.first_word) for type in tried.types if tried.is_sized(type)
        }
        for type in (type for type in tried.types if not (type.has_parent or type.name)):
            word, size = type.first_word, type.type.removeprefix(type.first_word)
            # A size is of no use on most types, so it is a trap only if no type takes it.
            if re.match(r"[({[]\$size", size) and tried.is_type(word):
                found |= {} if size in sizes else {type: (type, Spelling(word))}
            elif size == "[]":  # an array says nothing if its element does not work either
                is_idle = type not in working and Spelling(word) in working
                found |= {type: (type, NONSENSE)} if is_idle else {}
            elif not (size or tried.is_type(word)) and (
                HABITS.is_type(word) or self._is_meant_to_be_typed(type)
            ):
                found[type] = type, NONSENSE
        return found

    def _idle_modifiers(self) -> dict[Spelling, tuple[Spelling, Spelling]]:
        tried, found, shown = self.tried, {}, self.tried.documented.modifiers
        control = self._columns.shape(tried.base)
        # To ask for what a column has anyway is no mistake.
        needless = HABITS.keywords["nullable" if control and control.nullable else "not_null"]
        working = {_without_values(effect.spelling) for effect in tried.effects()}
        on_keys = " ".join(
            type.end for type, shape in tried.working_types().items() if shape.actions
        )
        # With a mark that the generator does not use, every word fails alike.
        unused = tuple(set(LINKS) - {tried.link})
        for modifier, types in tried.modifiers.items():
            if modifier.end.startswith(unused):
                continue
            is_habit = HABITS.is_keyword(modifier.end[1:]) or modifier.end in HABITS.defaults
            is_meant = is_habit or modifier.after_name == "?" or self._is_offered(modifier)
            is_meant = is_meant or self._is_meant_to_be_typed(modifier)
            is_idle = _without_values(modifier) not in working and not modifier.has_parent
            is_idle = is_idle and not (modifier.first_word and modifier.first_word in on_keys)
            # One that some type takes quietly, and another refuses, only does not suit that type.
            endings = {self._columns.results[type + modifier].ending for type in types}
            if (
                is_meant
                and is_idle
                and len(endings) == 1
                and not (endings == {"built"} and modifier.end[1:] in needless)
            ):
                # One that is shown on a type of its own may do something only there.
                type = types[-1] if types[-1].type in shown.get(modifier, ()) else types[0]
                found[type + modifier] = modifier, type
        return found

    def _traps_of_flags(self) -> Iterator[Trap]:
        """A value was a guess, so it is no trap if a flag fails with it."""
        flags, shown = self.flags, self.tried.documented.flags
        own_lines = "\n".join(filter(self.tried.sources.calls_it, self._text.split("\n")))
        for words, outcome in flags.outcomes.items():
            name, spelling, call = words[0], Spelling(flags=words), flags.call(words)
            if name not in shown or words[1:] not in ((), ("$name",)):
                continue
            should_matter = shown[name].is_about_tables and opposite(name) not in shown
            is_typed_alone = re.search(rf"{name}\]?(\s+[-\[]|$)", own_lines, re.MULTILINE)
            if outcome.written == flags.control.written and should_matter:
                yield self._trap("ignored", spelling, call)
            elif outcome.ending == "broken_app" and not words[1:]:
                yield self._trap("broken_app", spelling, call, outcome.output)
            elif outcome.ending == "refused" and is_typed_alone and not words[1:]:
                yield self._trap("refused", spelling, call, outcome.output)

    def _trap(self, kind: TrapKind, spelling: Spelling, call: str, output: str = "") -> Trap:
        # A word that only occurs in a text's prose was never promised to work.
        is_shown = self._is_meant_to_be_typed(spelling) or self._is_offered(spelling)
        if spelling.flags or "$size" in spelling.type:
            is_shown = self._is_documented(spelling)
        return Trap(self._name, kind, str(spelling), call, is_shown, error_line(output)[:400])

    def _is_offered(self, modifier: Spelling) -> bool:
        """A `:word` in prose or in code may be anything, unless its line has one that works."""
        shown = self.tried.documented.modifiers
        if modifier not in shown or shown[modifier] or not modifier.first_word:
            return bool(shown.get(modifier))
        own, *working = (
            rf"{re.escape(one.end[0] + one.first_word)}\b"
            for one in (modifier, *(effect.spelling for effect in self.tried.effects()))
            if one.end and one.first_word
        )
        lines = re.findall(f".*{own}.*", self._text)
        is_beside_one = any(re.search(one, line) for one in working for line in lines)
        return is_beside_one or HABITS.is_keyword(modifier.first_word)

    def _is_documented(self, spelling: Spelling) -> bool:
        shown, word = self.tried.documented, re.escape(spelling.first_word)
        if spelling.flags:
            return spelling.flags[0] in shown.flags
        if spelling.type:
            size = spelling.type.removeprefix(spelling.first_word)
            is_named = re.search(rf"(?<![\w-]){word}(?![\w-])", self._text)
            return bool(is_named) and ("$size" not in size or size in shown.sizes)
        is_spelled = word and re.search(rf":{word}\b|\b{word}=", self._text)
        return bool(is_spelled or spelling in shown.modifiers or spelling.first_word in shown.words)

    def _is_meant_to_be_typed(self, spelling: Spelling) -> bool:
        """Whether the help or the guide surely offers it, and it is no placeholder or prose."""
        tried, word = self.tried, spelling.first_word
        is_in_guide = any(map(tried.sources.calls_it, tried.sources.guide.split("\n")))
        shown = tried.documented if is_in_guide else tried.read(tried.sources.help)
        modifiers = [effect.spelling for effect in tried.effects()]
        if spelling in shown.literal or (
            spelling.type[-2:] == "[]" and spelling.type in shown.words
        ):
            return True
        if spelling in shown.modifiers and self._is_offered(spelling) and spelling.end[1:] == word:
            return HABITS.is_keyword(word) or any(other in shown.modifiers for other in modifiers)
        # It stands in a list, and most of that list's words work in the same place.
        types, keywords = (
            {s.first_word for s in own} for own in (tried.working_types(), modifiers)
        )
        working = types if spelling.type else keywords
        lists = (words for words in shown.lists if word in words and word not in types | keywords)
        is_listed = any(2 * len(working.intersection(words)) >= len(words) for words in lists)
        return is_listed and "$value" not in spelling.end  # a value's form was only a guess


def _without_values(modifier: Spelling) -> str:
    """The same for the ways in which one spelling of a help text may be read."""
    return re.sub(r"\$\w+", "", modifier.before_name + modifier.after_name + modifier.end) or str(
        modifier
    )


def _differences(control: ColumnShape, shape: ColumnShape) -> Shows:
    if shape.is_key and not control.is_key:  # a key is NOT NULL and may be numbered, unasked
        return {"primary_key": "a primary key"}
    nullability = "nullable" if shape.nullable else "NOT NULL"
    candidates: list[tuple[Feature, bool, str]] = [
        ("nullability", shape.nullable != control.nullable, nullability),
        ("default", shape.has_default > control.has_default, "a default"),
        ("unique", shape.is_unique > control.is_unique, "a unique constraint"),
        ("index", shape.is_indexed > control.is_indexed, "an index"),
        ("foreign_key", shape.refers > control.refers, "a foreign key"),
        ("enum", shape.labels > control.labels, f"the labels {', '.join(shape.labels)}"),
        ("action", shape.actions != control.actions, shape.actions),
        ("check", shape.is_checked > control.is_checked, "a check"),
    ]
    return {feature: shows for feature, differs, shows in candidates if differs}
