"""Where each dialect's strings, quoted names and comments begin and end."""

import re
from functools import cache

from decorbench.schema.shape import Dialect


def _plain(quote: str) -> str:
    return f"{quote}[^{quote}]*{quote}"


def _escaped(quote: str) -> str:
    return rf"{quote}[^{quote}\\]*+(?:(?:\\.|{quote}{quote})[^{quote}\\]*+)*{quote}"


def _nested_comment(depth: int) -> str:
    inner = f"|{_nested_comment(depth - 1)}" if depth else ""
    return rf"/\*(?:[^*/]++|\*(?!/)|/(?!\*){inner})*\*/"


DOLLAR_QUOTE = r"(?<![\w$])\$(?P<tag>[^\W\d]\w*|)\$"
QUOTED: dict[Dialect, str] = {
    "sqlite": "|".join([_plain("'"), _plain('"'), _plain("`"), r"\[[^\]]*\]"]),
    "postgres": "|".join(
        [
            r"(?<=\b[eE])" + _escaped("'"),
            _plain("'"),
            _plain('"'),
            DOLLAR_QUOTE + r".*?\$(?P=tag)\$",
        ]
    ),
    "mysql": "|".join([_escaped("'"), _escaped('"'), _plain("`")]),
}
# MySQL runs what a /*!40101 versioned comment */ holds. No server is of version 999999.
COMMENT: dict[Dialect, str] = {
    "sqlite": r"--[^\n]*|/\*.*?\*/",
    "postgres": rf"--[^\n]*|{_nested_comment(8)}",
    "mysql": r"(?:\#|--(?=[\s-]|\Z)|(?<![^\n])--)[^\n]*|/\*(?!M?!(?!999999)).*?\*/",
}


@cache
def _pieces(dialect: Dialect) -> re.Pattern[str]:
    versioned = r"|/\*M?!\d*|\*/(?!\*)" if dialect == "mysql" else ""
    return re.compile(rf"(?P<quoted>{QUOTED[dialect]})|{COMMENT[dialect]}{versioned}", re.DOTALL)


def without_comments(text: str, dialect: Dialect) -> str:
    return _pieces(dialect).sub(lambda piece: piece["quoted"] or " ", text).strip()


def masked(sql: str, dialect: Dialect) -> str:
    """The same text with what is between quotes blotted out, so that only keywords match."""
    return _pieces(dialect).sub(
        lambda piece: piece[0][0] + "_" * (len(piece[0]) - 2) + piece[0][-1], sql
    )


def unquoted(name: str) -> str:
    return name.strip("\"'`[]")
