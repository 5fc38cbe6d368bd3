"""Writes a document as Markdown for a pull request, in which nothing pings, links or loads."""

import re
from collections.abc import Iterator
from itertools import groupby

from decorbench.reporting.document import (
    Block,
    Code,
    Document,
    Entries,
    Entry,
    Inline,
    Phrase,
    Table,
)
from decorbench.text import clip, escape_controls

#: GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
#: A word that no forge reads as markup, a mention, an address, an issue or a commit.
_PLAIN = re.compile(r"\(?(?![0-9a-f]{7})([A-Za-z']+(-[a-z]+)*|\d+(\.\d+)?%?|->)[,.:;)]*")


def write(document: Document) -> str:
    setting = list(document.setting(brief=False))
    if document.exit_line != document.headline:
        setting.append(Entry("Result", document.exit_line))
    blocks = [f"## {_inline(document.title)}", _inline(document.headline), _block(Entries(setting))]
    for section in document.sections(brief=False):
        if shown := section.shown:
            blocks += [
                f"### {_inline(section.title)}" if section.title else "",
                *map(_block, shown),
            ]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    if len(text) <= _MOST_CHARACTERS:
        return text
    whole_lines = text[:_MOST_CHARACTERS].rpartition("\n")[0]
    rest = f"The rest is in `{document.file_stem}.html`."
    return f"{whole_lines}\n\nCut here, to fit a comment. {rest}\n"


def _block(block: Block) -> str:
    if isinstance(block, Entries):
        return "\n".join(_list_lines(block))
    return "\n".join(_table_lines(block)) if isinstance(block, Table) else _inline(block)


def _list_lines(entries: Entries) -> Iterator[str]:
    for number, entry in enumerate(entries.items, 1):
        marker = f"{number}. " if entries.is_numbered else "- "
        yield f"{marker}{entry.label and f'**{entry.label}:** '}{_inline(entry.text)}"
        yield from (f"{' ' * len(marker)}- {_inline(detail)}" for detail in entry.details)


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
                joined += f" {written}" if written and joined and not own else written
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
    """Set as code each run of words that could be read as anything but text."""
    runs = groupby(escape_controls(clip(text, 1000)).split(), lambda w: bool(_PLAIN.fullmatch(w)))
    return " ".join(" ".join(run) if plain else _code(" ".join(run)) for plain, run in runs)
