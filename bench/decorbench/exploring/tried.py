"""The spellings that have been tried on one generator, and what is known from them so far."""

import re
from collections.abc import Iterable, Sequence

from decorbench.databases.registry import Dialect
from decorbench.errors import error_line
from decorbench.exploring.columns import ColumnSearch, ColumnShape
from decorbench.exploring.experiments import Ending
from decorbench.exploring.grammar import Modifier
from decorbench.exploring.habits import HABITS
from decorbench.exploring.mentions import Mentions, is_placeholder, read_mentions
from decorbench.exploring.spelling import Spelling
from decorbench.exploring.start import Sources
from decorbench.schema.types import Type, read_type

#: What a generator does with this shows what it does with any word that it does not know.
NONSENSE = Spelling("zzyzx")
#: The marks that may come before a modifier's word.
LINKS = ":,;|+/"


class TriedSpellings:
    def __init__(
        self, sources: Sources, columns: ColumnSearch, start: str, engine: Dialect
    ) -> None:
        """`start` is the call that exploring started from."""
        self.sources, self.columns, self.base, self._engine = sources, columns, columns.base, engine
        self._in_start = read_mentions(start, columns.form.link, lambda line: line)
        self.documented = self.read(f"{sources.help}\n{sources.guide}")
        #: Each type, with its control: the spelling that it must differ from to have an effect.
        self.types = {self.base: NONSENSE}
        #: Each modifier, with the types that it was tried on.
        self.modifiers: dict[Spelling, list[Spelling]] = {}
        ends = [m.end[0] for m in self.documented.modifiers if re.fullmatch(r"\W\w+", m.end)]
        #: What comes before a modifier's word.
        self.link = next(iter(ends), " " if columns.form.link == " " else ":")
        self._in_vain: set[Spelling] = set()
        #: The types with which another generator gave a foreign key.
        self.references: list[Spelling] = []
        columns.try_all([self.base, NONSENSE, self.base + self._nonsense], expected="broken_app")

    def follow(self, other: "TriedSpellings") -> None:
        """Generators of one subject are often alike. So try in a few calls what another one took,
        and do not repeat the guesses that cost it a build each and gave nothing.
        """
        working = other.working_types()
        self._in_vain = {
            s for s, one in other.columns.results.items() if one.ending == "broken_app"
        }
        self._in_vain |= {type for type in other.types if type.name and type not in working}
        self.references = [t for t, shape in working.items() if shape.refers and not t.end]
        taken = (*working, *(effect.type + effect.spelling for effect in other.effects()))
        self.columns.try_all(s for s in taken if not (s.name or s.has_parent or s.flags))
        self.try_types(type for type in working if self.columns.shape(type))

    @property
    def _nonsense(self) -> Spelling:
        return Spelling(end=self.link + NONSENSE.type)

    def other_links(self) -> list[str]:
        """The marks that an example or a usage line has after a type, as in `title:text,unique`."""
        form = self.columns.form
        text = "\n".join(
            (self.sources.generator.example or "", self.sources.help, self.sources.guide)
        )
        marks = re.findall(rf"\w\[?{re.escape(form.link)}\w+\]?\[?([{LINKS}])[a-z]", text)
        return [
            mark for mark in dict.fromkeys(marks) if mark not in (self.link, form.link, form.joiner)
        ]

    def linked(self, habits: Sequence[str]) -> list[str]:
        """Habits such as `:size=5`, as they are written with this generator's link."""
        own = [re.sub("^:", self.link, habit) for habit in habits]
        is_usual = self.link in ": "
        return [*habits] if is_usual else [*own, *(h.replace("=", ":") for h in own)]

    @property
    def unknown_type(self) -> Ending:
        return self.columns.results[NONSENSE].ending

    def unknown_modifier(self, type: Spelling) -> Ending:
        self.columns.try_all([type + self._nonsense])
        return self.columns.results[type + self._nonsense].ending

    def try_types(
        self, types: Iterable[Spelling], control: Spelling = NONSENSE, *, are_guesses: bool = False
    ) -> None:
        new = [t for t in types if t not in self.types and not is_placeholder(t.type)]
        new = [type for type in new if not (are_guesses and type in self._in_vain)]
        self.types |= dict.fromkeys(new, control)
        self.columns.try_all(new, self.unknown_type if are_guesses else "built")

    def try_modifiers(
        self, modifiers: Iterable[Spelling], on: Sequence[Spelling], *, are_guesses: bool = False
    ) -> None:
        """A modifier may suit only some types, so one that did nothing is tried on the next."""
        new = [modifier for modifier in dict.fromkeys(modifiers) if modifier not in self.modifiers]
        for type in on:
            new = [m for m in new if not (are_guesses and type + m in self._in_vain)]
            for modifier in new:
                self.modifiers.setdefault(modifier, []).append(type)
            expected: Ending = "built"
            if are_guesses and new:
                # What is not a word may run into the type, and so be taken for an unknown one.
                risky = [type + m for m in new if m.after_name or m.end[:1] not in self.link]
                self.columns.try_all(risky, self.unknown_type)
                expected = self.unknown_modifier(on[0])
            self.columns.try_all((type + m for m in new), expected)
            shapes = {m: self.columns.shape(type + m) for m in new}
            control, shown = self.columns.shape(type), self.documented.modifiers
            new = [m for m in new if shapes[m] == control or (not shapes[m] and m in shown)]

    def working_types(self) -> dict[Spelling, ColumnShape]:
        shapes = ((type, self.columns.shape(type)) for type in self.types if self._works(type))
        return {type: shape for type, shape in shapes if shape}

    def effects(self) -> list[Modifier]:
        """Each modifier that changed a column, other than into what an unknown type gives."""
        found, unknown = {}, self.columns.shape(NONSENSE)
        for modifier, types in self.modifiers.items():
            for type in reversed(types):
                control, shape = self.columns.shape(type), self.columns.shape(type + modifier)
                if control and shape and shape not in (control, unknown) and shape.keeps_its_name:
                    found[modifier] = Modifier(modifier, type, control, shape)
        return list(found.values())

    def type_of(self, shape: ColumnShape) -> Type:
        return read_type(shape.type, self._engine)

    def of_family(self, family: str) -> list[Spelling]:
        """One plain spelling for each type of a family, with the most usual type first."""
        found: dict[str, Spelling] = {}
        for type, shape in self.working_types().items():
            is_plain = not (type.name or shape.is_key or shape.refers or shape.beside)
            is_plain &= "$size" not in type.type or type == self.base
            if is_plain and not shape.labels and self.type_of(shape).family == family:
                found.setdefault(shape.type, type)
        usual = re.compile(r"(?i)var|^int")
        return [found[name] for name in sorted(found, key=lambda name: not usual.search(name))]

    def usual_types(self) -> list[Spelling]:
        return [*self.of_family("text")[:1], *self.of_family("integer")[:1]] or [self.base]

    def is_type(self, word: str) -> bool:
        alike = (
            type for type in self.types if type.type.startswith(word) and type.first_word == word
        )
        return any(map(self._works, alike))

    def is_sized(self, type: Spelling) -> bool:
        shape = self.columns.shape(type)
        return bool(shape and "$size" in type.type and self.type_of(shape).size[:1] == (5,))

    def read(self, text: str) -> Mentions:
        return read_mentions(text, self.columns.form.link, self.sources.arguments_in)

    def mentions(self) -> tuple[Mentions, ...]:
        """What the first call, the help and the guide, and the refusals so far have shown."""
        errors = []
        for spelling, result in self.columns.results.items():
            if result.ending == "refused":  # an error often repeats what it was given
                given = self.columns.item(spelling), *re.findall(r"\w+", str(spelling))[-1:]
                pattern = "|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in given)
                # The frames of a crash hold many words, and none of the grammar.
                crashed = "Traceback (most recent call last)" in result.output
                output = error_line(result.output) if crashed else result.output
                errors += re.sub(pattern, "", output).split("\n")
        text = "\n".join(dict.fromkeys(errors))
        refusals = read_mentions(text, self.columns.form.link, lambda line: line)
        return self._in_start, self.documented, refusals

    def _works(self, type: Spelling) -> bool:
        """A word that got what any unknown word gets works only if that is its usual meaning."""
        shape, control = self.columns.shape(type), self.columns.shape(self.types[type])
        if shape is None or type == self.base:
            return shape is not None
        if self.types[type] != NONSENSE:
            return shape != control
        family, meant = self.type_of(shape).family, HABITS.meaning(type.type)
        # SQLite takes any word for a type, and a generator may pass on whatever it is given.
        is_passed_on = control and control.type == NONSENSE.type and shape.type == type.type
        if shape == control or is_passed_on or (meant and family == "unlisted"):
            return read_type(meant or type.first_word, "postgres").family == family != "custom"
        return True
