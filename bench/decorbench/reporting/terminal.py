"""Writes a document for a terminal, briefly enough to be read at a glance."""

import io
from collections.abc import Iterator

import rich.table
from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from decorbench.errors import Exit
from decorbench.reporting.document import (
    Block,
    Code,
    Document,
    Entries,
    Inline,
    Phrase,
    Table,
    Tone,
    toned,
)
from decorbench.text import escape_controls

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "faint": "dim",
    "good": "green",
    "warning": "yellow",
    "bad": "red",
}
#: A pipe has no width of its own at which to wrap a long cell.
_WIDEST_COLUMN = 32


def write(document: Document) -> str:
    return as_text(view(document))


def view(document: Document) -> RenderableType:
    """The document with its colours, for a console to fit to its own width."""
    parts = [view_block(Entries(list(document.setting(brief=True)))), Text()]
    for section in document.sections(brief=True):
        if blocks := section.shown:
            parts += [*map(view_block, blocks), Text()]
    tone: Tone = "plain" if document.exit == Exit.COMPLETE else document.exit_tone
    return Group(*parts, styled(toned(document.exit_line, tone)))


def view_block(block: Block) -> RenderableType:
    if isinstance(block, Entries):
        return Group(*_lines(block)) if block.layout == "lines" else _columns(block)
    return _table(block) if isinstance(block, Table) else styled(block)


def as_text(renderable: RenderableType) -> str:
    """Text for a pipe or a file: whole lines, with no padding at their ends."""
    console = Console(width=2000, file=io.StringIO())
    with console.capture() as captured:
        console.print(renderable)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def styled(text: Inline) -> Text:
    match text:
        case Phrase():
            pieces = (each for own, part in text.pieces for each in (own, styled(part)))
            # The style goes on a span, so that a table does not give it to the cell's padding.
            return Text.assemble(Text.assemble(*pieces, style=_STYLES[text.tone]))
        case Code():
            return styled(f"`{text.text}`" if text.is_command else text.text)
        case str():
            return Text(escape_controls(text))


def _columns(entries: Entries) -> RenderableType:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    indent = "  " if entries.layout == "indented" else ""
    for index, entry in enumerate(entries.items):
        label = entry.label or ("" if index else entries.label)
        grid.add_row(Text(indent + label), styled(entry.text))
        for detail in entry.details:
            grid.add_row("", styled(toned(detail, "faint")))
    return grid


def _lines(entries: Entries) -> Iterator[RenderableType]:
    for entry in entries.items:
        yield Text.assemble(entry.label and f"{entry.label}: ", styled(entry.text))
        yield from (Padding.indent(styled(toned(line, "faint")), 4) for line in entry.details)


def _table(table: Table) -> RenderableType:
    wraps = table.has_long_cells
    drawn = rich.table.Table(
        box=box.SIMPLE_HEAD if wraps else None, pad_edge=False, show_edge=False
    )
    for heading in table.head:
        width = _WIDEST_COLUMN if wraps else None
        drawn.add_column(styled(heading), overflow="fold", max_width=width)
    for row in table.rows:
        drawn.add_row(*map(styled, row))
    return drawn
