"""The spellings in habits.toml."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec


@dataclass(frozen=True)
class Habits:
    placeholders: str
    flags_never_tried: str
    flags_for_columns: str
    flags_about_tables: str
    flags_that_answer: list[str]
    table_names: list[str]
    usual_types: list[str]
    other_types: list[str]
    family_types: list[str]
    reference_types: list[str]
    references: list[str]
    enums: list[str]
    action_starts: list[str]
    actions: list[str]
    usual_sizes: list[str]
    other_sizes: list[str]
    marks: list[str]
    defaults: list[str]
    clauses: list[str]
    precisions: list[str]
    arguments: list[str]
    flags: list[tuple[str, ...]]
    keywords: dict[str, list[str]]
    types: dict[str, list[str]]

    def meaning(self, word: str) -> str | None:
        """The PostgreSQL type that people mean by a word."""
        meant = (
            type for type, words in self.types.items() if word.lower() in map(str.lower, words)
        )
        return next(meant, None)

    def is_type(self, word: str) -> bool:
        return self.meaning(word) is not None

    def is_reference(self, type: str) -> bool:
        first = re.split(r"\W", type.lower().replace("-", "_"))[0]
        names_a_table = "$table" in type or "$parent" in type
        return names_a_table or first in (*self.reference_types, *self.references)

    def keywords_against(self, *, is_nullable: bool) -> dict[str, list[str]]:
        """The words that may change a plain column, by the field of `ColumnShape` that they set."""
        words = dict(self.keywords)
        not_null, nullable = words.pop("not_null"), words.pop("nullable")
        return {"nullable": not_null if is_nullable else nullable, **words}

    def is_keyword(self, word: str) -> bool:
        return any(word in words for words in self.keywords.values())


HABITS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Habits)
