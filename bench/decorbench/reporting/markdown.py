"""Writes a document as Markdown for a pull request, in which nothing pings, links or loads."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import indent

from decorbench.reporting.document import (
    Block,
    Code,
    Document,
    Drawing,
    Entries,
    Entry,
    Inline,
    Phrase,
    Quote,
    Table,
)
from decorbench.text import clip, escape_controls

#: GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MOST_ENTRIES = 20
#: A word that no forge reads as markup, a mention, an address, an issue or a commit.
_PLAIN = re.compile(r"\(?(?![0-9a-f]{7})([A-Za-z']+(-[a-z]+)*|\d+(\.\d+)?%?|->|[,;])[,.:;)]*")
_WORD = re.compile(r"`[^`]+`(?!\S)|\S+")
_CLAUSE = re.compile(r"((?:`[^`]+`|.)+?)(?:(?<=[\w`)])([,.:;])(?: |$)|$)")


def write(document: Document) -> str:
    setting, page = list(document.setting), f"{document.file_stem}.html"
    if document.exit_line != document.headline:
        setting.append(Entry("Result", document.exit_line))
    blocks = [f"## {_inline(document.title)}", _inline(document.headline)]
    blocks.append(_block(Entries(setting), page))
    for section in document.sections:
        if shown := section.as_text:
            blocks.append(f"### {_inline(section.title)}" if section.title else "")
            blocks += (_block(block, page) for block in shown)
    text = "\n\n".join(filter(None, blocks)) + "\n"
    if len(text) <= _MOST_CHARACTERS:
        return text
    whole_lines = text[:_MOST_CHARACTERS].rpartition("\n")[0]
    return f"{whole_lines}\n\nCut here, to fit a comment. The rest is in `{page}`.\n"


def _block(block: Block, page: str) -> str:
    match block:
        case Entries():
            return "\n".join(_list_lines(block, page))
        case Table():
            return "\n".join(_table_lines(block))
        case Drawing():
            return "\n\n".join(_block(each, page) for each in block.instead)
        case Quote():
            text = escape_controls(clip(block.text, 3000))
            fence = max(["``", *re.findall("`+", text)]) + "`"
            return f"{fence}\n{text}\n{fence}"
    return _inline(block)


def _list_lines(entries: Entries, page: str) -> Iterator[str]:
    for number, entry in enumerate(entries.cut(_MOST_ENTRIES, page), 1):
        marker = f"{number}. " if entries.is_numbered else "- "
        yield f"{marker}{entry.label and f'**{entry.label}:** '}{_inline(entry.text)}"
        for detail in entry.details:
            bullet = "" if isinstance(detail, Quote) else "- "
            yield indent(bullet + _block(detail, page), " " * len(marker))


def _table_lines(table: Table) -> Iterator[str]:
    rule = [Phrase("---")] * len(table.head)
    for row in (table.head, rule, *table.rows):
        # A bar would end its column even inside code.
        yield f"| {' | '.join(_inline(cell).replace('|', '¦') for cell in row)} |"


def _inline(text: Inline) -> str:
    match text:
        case Phrase():
            joined = ""
            for own, part in text.pieces:
                joined += own
                written = _inline(part)
                # Two code spans that touch would be read as one, with another fence.
                is_apart = joined and not own and written[:1] not in ",;"
                joined += f" {written}" if is_apart else written
            return f"**{joined}**" if text.tone == "strong" else joined
        case Code():
            return _code(text.text)
        case str():
            return _prose(text)


def _code(text: str) -> str:
    text = " ".join(escape_controls(clip(text, 600)).split())
    fence = max(re.findall("`+", text), default="") + "`"
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _prose(text: str) -> str:
    """Set as code what stands between backticks, and words that could be read as markup."""
    pieces: list[str] = []
    # Each clause is apart, so that the mark which ends it stays outside the code.
    for clause, mark in _CLAUSE.findall(" ".join(escape_controls(clip(text, 1000)).split())):
        runs = groupby(_WORD.findall(clause), lambda word: bool(_PLAIN.fullmatch(word)))
        words = (" ".join(run) if plain else _code(_unquoted(run)) for plain, run in runs)
        pieces.append(" ".join(words) + mark)
    return " ".join(pieces)


def _unquoted(words: Iterable[str]) -> str:
    return " ".join(re.sub(r"^`([^`]+)`$", r"\1", word) for word in words)
