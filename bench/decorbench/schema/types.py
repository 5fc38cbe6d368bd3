"""Says how a built column's type stands to the wanted one, whatever dialect each is written in."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from decorbench.schema.shape import Dialect

#: "unknown": nothing but its name is known of one of the types, such as an enum or a domain.
Relation = Literal["same", "wider", "narrower", "different", "unknown"]

# Each family's spellings, from its narrowest rank to its widest.
_FAMILIES = {
    "integer": (
        "tinyint",
        "smallint, int2, smallserial",
        "mediumint",
        "integer, int, int4, serial",
        "bigint, int8, bigserial, big int",
    ),
    "decimal": ("numeric, decimal, dec, number",),
    "float": ("real, float4", "double precision, double, float8, float"),
    "boolean": ("boolean, bool",),
    "text": (
        "character, char, nchar, bpchar",
        "character varying, varchar, nvarchar, text, tinytext, mediumtext, longtext, clob, citext",
    ),
    "binary": ("bytea, blob, tinyblob, mediumblob, longblob, binary, varbinary",),
    "date": ("date",),
    "time": ("time, time without time zone", "time with time zone, timetz"),
    "timestamp": (
        "timestamp, datetime, timestamp without time zone",
        "timestamp with time zone, timestamptz",
    ),
    "bit": ("bit", "bit varying, varbit"),
    "uuid": ("uuid",),
    "json": ("json, jsonb",),
    "enum": ("enum, set",),
}
_SPELLINGS = {
    spelling: (family, rank)
    for family, ranks in _FAMILIES.items()
    for rank, spellings in enumerate(ranks)
    for spelling in spellings.split(", ")
}
_MYSQL_SPELLINGS = {"float": "real", "year": "smallint"}
# SQLite takes any words for a type, and reads them by these rules, in this order.
_AFFINITIES = {"int": "integer", "char|clob|text": "text", "blob": "blob", "real|floa|doub": "real"}
_OTHER_POSTGRES_TYPES = re.compile(
    r"interval( .*)?|money|xml|inet|cidr|macaddr8?|tsvector|tsquery|oid"
    r"|(int4|int8|num|ts|tstz|date)(multi)?range|point|line|lseg|box|path|polygon|circle"
)
_WITH_SECONDS = ("time", "timestamp", "interval")
_SIZED = ("text", "decimal", "bit", "custom", *_WITH_SECONDS)
#: The digits after the second that an engine keeps where a type names none.
_USUAL_DIGITS = {"postgres": (6,), "mysql": (0,)}
_SIGN = r"\b(unsigned|signed|zerofill)\b"
# What frameworks write on SQLite for the types that it lacks.
_SQLITE_STAND_INS = {
    "boolean": ("integer",),
    "uuid": ("text", "binary"),
    "json": ("text",),
    "array": ("text", "json"),
}


@dataclass(frozen=True)
class Type:
    dialect: Dialect
    family: str
    rank: int = 0
    #: A length, a decimal's precision and scale, or a time's digits after the second, as written.
    size: tuple[int, ...] = ()
    name: str = ""
    element: "Type | None" = None
    #: The length of an enum's longest label.
    longest_label: int = 0


@cache
def read_type(text: str, dialect: Dialect) -> Type:
    """The meaning of a type as a catalog spells it."""
    text = text.strip().lower()
    if text.endswith("[]"):
        element = read_type(text[:-2], dialect)
        return Type(dialect, "array", size=element.size, element=element)
    name = " ".join(re.sub(rf"\(.*\)|{_SIGN}", " ", text, flags=re.S).split())
    if dialect != "postgres" and text.startswith(("tinyint(1)", "bit(1)")):
        return Type(dialect, "boolean", name=name)
    family, rank = _family(name, dialect)
    size = tuple(map(int, re.findall(r"-?\d+", text.partition("(")[2]))) if family in _SIZED else ()
    if family == "decimal" and len(size) == 1:
        size = (*size, 0)
    labels = re.findall(r"'((?:[^']|'')*)'", text) if family == "enum" else []
    longest = max((len(label.replace("''", "'")) for label in labels), default=0)
    # The words in a custom type's brackets, as in geometry(Point), are part of its name.
    return Type(dialect, family, rank, size, text if family == "custom" else name, None, longest)


def stated_type(text: str, dialect: Dialect) -> str:
    """A type as a prompt states it: without the parts that no comparison looks at."""
    if text.endswith("[]"):
        return stated_type(text[:-2], dialect) + "[]"
    type = read_type(text, dialect)
    if type.family == "enum" or type.name == "citext":
        return "text"
    # In MySQL, the brackets of tinyint(1) are what makes it a boolean.
    brackets = "" if type.family in (*_SIZED, "boolean") else r"|\s*\(.*\)"
    return re.sub(rf"\s*{_SIGN}{brackets}", "", text, flags=re.S | re.I).strip()


def sizes_differ(wanted: Type, built: Type) -> bool:
    """Whether a length, a precision or a scale was lost, added or changed."""
    if wanted.element and built.element:
        return sizes_differ(wanted.element, built.element)
    if (wanted.family, built.family) == ("enum", "text"):
        return any(length < wanted.longest_label for length in built.size)
    if wanted.family != built.family:
        return bool(wanted.size)
    if wanted.family not in _WITH_SECONDS:
        return wanted.size != built.size
    # SQLite's DATETIME names no precision, and whatever is built holds MySQL's whole seconds.
    if not wanted.size and wanted.dialect != "postgres":
        return False
    return _digits(wanted) != _digits(built)


def _digits(type: Type) -> tuple[int, ...]:
    return type.size or _USUAL_DIGITS.get(type.dialect, ())


def _family(name: str, dialect: Dialect) -> tuple[str, int]:
    if dialect == "mysql":
        name = _MYSQL_SPELLINGS.get(name, name)
    if name in _SPELLINGS:
        return _SPELLINGS[name]
    if _OTHER_POSTGRES_TYPES.fullmatch(name):
        return name.split()[0], 0
    if dialect == "postgres":
        return "custom", 0
    if dialect == "sqlite":
        for pattern, spelling in _AFFINITIES.items():
            if re.search(pattern, name):
                return _SPELLINGS[spelling]
    return "unlisted" if name else "any", 0


def relate(wanted: Type, built: Type) -> Relation:
    """Sizes play no part here: a length that differs is a fault of its own."""
    if wanted.element and built.element:
        return relate(wanted.element, built.element)
    if wanted.family == "any":
        return "same"
    if wanted.family in ("custom", "unlisted") or built.family == "custom":
        return "same" if wanted.name == built.name else "unknown"
    if wanted.family != built.family:
        return _across_families(wanted, built)
    if wanted.family == "interval" and wanted.name != built.name:
        return "wider" if built.name == "interval" else "narrower"
    if wanted.rank == built.rank or _ranks_mean_nothing(wanted, built):
        return "same"
    return "wider" if built.rank > wanted.rank else "narrower"


def _ranks_mean_nothing(wanted: Type, built: Type) -> bool:
    if built.dialect == "sqlite":
        # It keeps every integer and float in up to 8 bytes, pads no text and knows no time zone.
        return True
    # Only PostgreSQL can say that it wants no time zone.
    return wanted.family in ("time", "timestamp") and wanted.dialect != "postgres"


def _across_families(wanted: Type, built: Type) -> Relation:
    if (wanted.family, built.family) == ("enum", "text"):
        return "wider"
    if (wanted.name, built.family) == ("tinyint", "integer"):
        return "wider"
    # MariaDB's catalog says longtext where the script said JSON.
    if (wanted.dialect, wanted.name, built.family) == ("mysql", "longtext", "json"):
        return "same"
    if built.dialect == "sqlite" and built.family in _SQLITE_STAND_INS.get(wanted.family, ()):
        return "same"
    return "different"
