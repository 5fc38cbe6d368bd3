"""How one column is written in a call, and how a whole call is written."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import Literal

#: What experiments put for $size, $scale and $value. The size also suits a time's precision.
SAMPLE_VALUES = {"size": "5", "scale": "2", "value": "7"}
#: These mark the places of the table's name, of the same as a class's name, and of the columns.
NAME, CLASS, COLUMNS = "\x01", "\x03", "\x02"
Case = Literal["lower", "title", "upper"]


@dataclass(frozen=True)
class Spelling:
    """The parts of a column, such as `name` `!` `:` `string(5)` `:unique`. Any may be empty.

    A modifier is a spelling with no type. Adding it to a type gives a whole column.
    """

    type: str = ""
    before_name: str = ""
    after_name: str = ""
    end: str = ""
    #: Named arguments for the type's brackets, each with a comma before it.
    arguments: str = ""
    #: Flags for the end of the call, each with its value, in which $name is this column.
    flags: tuple[str, ...] = ()
    #: Set where the spelling works only with this name, as when the name says which table it means.
    name: str = ""

    def __add__(self, other: "Spelling") -> "Spelling":
        return Spelling(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __str__(self) -> str:
        """The spelling as a report names it."""
        marked = self.before_name or self.after_name
        name = f"{self.before_name}NAME{self.after_name}" if marked else ""
        text = " ".join((name + self.type + self.arguments.lstrip(",") + self.end, *self.flags))
        names = {"name": "NAME", "parent": "PARENT", "table": "TABLE"}
        return Template(text.strip()).safe_substitute(SAMPLE_VALUES | names)

    @property
    def first_word(self) -> str:
        """`string` for the type `string(5)`, and `default` for the modifier `:default=7`."""
        return next(iter(re.findall(r"(?<![$\w])\w+", self.type + self.end + self.arguments)), "")

    @property
    def has_parent(self) -> bool:
        return bool(re.search(r"\$(parent|table)", repr(self)))


@dataclass(frozen=True)
class CallForm:
    """A generator's call, with its table's name and its columns left open."""

    #: Bash words. Those that hold one of the marks are not quoted yet.
    words: tuple[str, ...]
    #: Where more flags go among the words.
    flags_at: int
    #: What stands between a column's name and its type.
    link: str = ":"
    is_type_first: bool = False
    #: What stands between two columns of one word. With None, each column is a word of its own.
    joiner: str | None = None
    #: The flag that comes before each column.
    column_flag: str | None = None
    #: The flags that take the names of all their columns at once, with commas between them.
    list_flags: tuple[str, ...] = ()
    #: A name that the generator takes for a table, and the letter case that it takes for columns.
    table: str = "Probe"
    column_case: Case = "lower"

    def column_name(self, word: str) -> str:
        return {"lower": word.lower(), "title": word.title(), "upper": word.upper()}[
            self.column_case
        ]

    def item(self, name: str, spelling: Spelling) -> str:
        type, name = spelling.type, f"{spelling.before_name}{name}{spelling.after_name}"
        if spelling.arguments:
            opened = type.removesuffix(")") if type.endswith(")") else f"{type}("
            type = f"{opened}{spelling.arguments})".replace("(,", "(")
        parts = (type, name) if self.is_type_first else (name, type)
        return self.link.join(filter(None, parts)) + spelling.end

    def call(
        self,
        table: str,
        columns: Mapping[str, Spelling],
        flags: Sequence[str] = (),
        values: Mapping[str, Mapping[str, str]] | None = None,
    ) -> str:
        """Bash text. `values` fills each column's $size and the like, in place of the samples."""
        items, more = [], [flag.replace("$name", table) for flag in flags]
        for name, spelling in columns.items():
            filling = {**SAMPLE_VALUES, **(values or {}).get(name, {}), "name": name}
            item, *own = (
                Template(text).safe_substitute(filling)
                for text in (self.item("${name}", spelling), *spelling.flags)
            )
            items.append(item)
            for flag, value in zip(own[::2], own[1::2], strict=True):
                if flag in self.list_flags and flag in more:
                    more[more.index(flag) + 1] += f",{value}"
                else:
                    more += (flag, value)
        words = [self._filled(word, table, items) for word in self.words]
        words.insert(self.flags_at, shlex.join(more))
        return " ".join(filter(None, words))

    def _filled(self, word: str, table: str, items: Sequence[str]) -> str:
        if COLUMNS not in word:
            as_class = "".join(part[:1].upper() + part[1:] for part in table.split("_"))
            filled = word.replace(NAME, table).replace(CLASS, as_class)
            return word if filled == word else shlex.quote(filled)
        if self.joiner is not None:
            items = [self.joiner.join(items)]
        flag = [self.column_flag] if self.column_flag else []
        return shlex.join(part for item in items for part in (*flag, word.replace(COLUMNS, item)))
