"""The words that SQL and most tools share, and the ways in which tools respell a name."""

import re

from decorbench.schema.comparison import Difference

_OFF = r"(?!\w*\W+(false|no|0|none|null)\b)"
_NOT_NULL = rf"no[tn]?[\W_]?null{_OFF}|null(able)?\W+(false|no|0)|required{_OFF}"
_NULLABLE = rf"null(able)?\W+(true|yes|1)|(?<!no[tn].)\bnullable\b{_OFF}|optional{_OFF}"
_WORDS = {
    "primary_key": rf"(primary|\bpk\b){_OFF}",
    "foreign_key": r"foreign|referenc|belongs|\bfk\b",
    "unique": rf"uniq{_OFF}",
    "index": rf"index{_OFF}",
    "default": rf"default{_OFF}",
}


def plain(name: str) -> str:
    """A name without its case and separators, as a class's name stands for a table's."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def fold(name: str) -> str:
    """A name without the case, separators and plural in which a tool may respell it."""
    return re.sub(r"(ies|es|s|y|e)$", "", plain(name)) or name


def words_of(text: str) -> set[str]:
    return {fold(word) for word in set(re.findall(r"\w+", text))}


def mentions(text: str, difference: Difference) -> bool:
    """Whether the text has words for what was wanted."""
    wanted = difference.wanted
    match difference.feature:
        case "nullability":
            pattern = _NOT_NULL if wanted == "NOT NULL" else _NULLABLE
        case "length" if sizes := re.findall(r"\d+", wanted.partition("(")[2]):
            pattern = r"\D+".join(rf"(?<!\d){size}(?!\d)" for size in sizes)
        case "type" | "length":
            pattern = rf"(?<![a-z]){re.escape(wanted.partition('(')[0].strip())}"
        # A unique index where a plain one was wanted is what these words ask for.
        case "index" if re.search(_WORDS["unique"], text, re.IGNORECASE):
            return False
        case feature if feature in _WORDS and not wanted.startswith("no "):
            pattern = _WORDS[feature]
        case _:
            return False
    return re.search(pattern, text, re.IGNORECASE) is not None
