"""Writes a document for a terminal, briefly enough to be read at a glance."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import rich.table
from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.text import Text

from decorbench.errors import Exit
from decorbench.log import is_verbose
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
#: With the two lines that a command prints after it, a report fits 30 lines of 100 columns.
_LINES, _COLUMNS = 28, 100


def write(document: Document) -> str:
    return as_text(view(document))


def view(document: Document) -> RenderableType:
    """The document with its colours, for a console to fit to its own width."""
    tone: Tone = "plain" if document.exit == Exit.COMPLETE else document.exit_tone
    if document.exit_line == document.headline:
        tone = document.headline_tone
    blocks: list[Block] = [Entries(document.setting)]
    for own in filter(None, (section.as_text for section in document.sections)):
        # A list has its labels to set it apart, and so needs no empty line.
        is_list = isinstance(own[0], Entries) and blocks[1:]
        blocks += own if is_list else ["", *own]
    return _Fitted(blocks, toned(document.exit_line, tone), f"{document.file_stem}.html")


@dataclass(frozen=True)
class _Fitted:
    """Lowers the limits of the lists until the blocks fit the screen. --verbose shows all."""

    blocks: list[Block]
    ending: Inline
    page: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        screen = options.update_width(max(options.max_width, _COLUMNS))

        def height(block: Block) -> int:
            return len(console.render_lines(view_block(block), screen, pad=False))

        if is_verbose():
            yield _group([*self.blocks, "", self.ending])
            return
        parts = [_split(block, 0) for block in self.blocks]
        heights = [height(shown) for shown, _ in parts]
        ending = self._ending(parts)
        # In each round, every list's limit falls by one. The last list's is the first to fall.
        for fewer, n in product(range(1, _LINES + 2), reversed(range(len(parts)))):
            if (shorter := _split(self.blocks[n], fewer)) != parts[n]:
                if sum(heights) + sum(map(height, ending)) <= _LINES:
                    break
                parts[n], heights[n] = shorter, height(shorter[0])
                ending = self._ending(parts)
        yield _group([*(shown for shown, _ in parts), *ending])

    def _ending(self, parts: Sequence[tuple[Block, list[str]]]) -> list[Block]:
        """One line names all that was cut, so that no list needs a line of its own for that."""
        cut = Counter(name for _, names in parts for name in names)
        names = ", ".join(f"{name} ({count})" for name, count in cut.items())
        more = [toned(f"More in {self.page}: {names}", "faint")] if cut else []
        return [*more, "", self.ending]


def _split(block: Block, fewer: int) -> tuple[Block, list[str]]:
    """What is shown of a block when its limit is so much lower, and a name for each entry cut."""
    if not isinstance(block, Entries):
        return block, []
    major = [entry for entry in block.items if not entry.is_minor]
    most = len(major) if block.limit is None else max(block.least, block.limit - fewer)
    names = [entry.name or entry.label or block.label for entry in major[most:]]
    return replace(block, items=major[:most]), names


def _group(blocks: Sequence[Block]) -> Group:
    return Group(*map(view_block, blocks))


def view_block(block: Block) -> RenderableType:
    match block:
        case Entries():
            return Group(*_lines(block)) if block.layout == "lines" else _columns(block)
        case Table():
            return _NumbersTable(block) if block.has_numbers else _table(block)
        case Drawing():
            return _group(block.instead)
    return styled(block)


def as_text(renderable: RenderableType, width: int | None = None) -> str:
    """Text for a pipe or a file: whole lines unless a width is given, with no padding."""
    console = Console(width=width or 2000, file=io.StringIO())
    with console.capture() as captured:
        console.print(renderable)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def styled(text: Inline | Quote) -> Text:
    match text:
        case Phrase():
            pieces = (each for own, part in text.pieces for each in (own, styled(part)))
            # The style goes on a span, so that a table does not give it to the cell's padding.
            return Text.assemble(Text.assemble(*pieces, style=_STYLES[text.tone]))
        case Code():
            return styled(f"`{text.text}`" if text.is_command else text.text)
        case Quote():
            return styled(text.text)
        case str():
            return Text(escape_controls(text))


def _columns(entries: Entries) -> RenderableType:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    indent = "  " if entries.layout == "indented" else ""
    for index, entry in enumerate(entries.items):
        label = entry.label or ("" if index else entries.label)
        grid.add_row(Text(indent + label), _with_details(entry))
    return grid


def _with_details(entry: Entry) -> Text:
    details = (Text.assemble(styled(detail), style="dim") for detail in entry.details)
    return Text("\n").join([styled(toned(entry.text, entry.tone)), *details])


def _lines(entries: Entries) -> Iterator[RenderableType]:
    for entry in entries.items:
        yield Text.assemble(
            entry.label and f"{entry.label}: ", styled(toned(entry.text, entry.tone))
        )
        yield from (
            Padding(styled(d), (0, 0, 0, 4), style="dim", expand=False) for d in entry.details
        )


@dataclass(frozen=True)
class _NumbersTable:
    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        head, *rows = (list(map(styled, row)) for row in (self.table.head, *self.table.rows))
        widths = [max(cell.cell_len for cell in column) for column in zip(head, *rows, strict=True)]
        columns = [index for index, width in enumerate(widths) if width]

        def fits(gap: int) -> bool:
            return sum(widths[index] + gap for index in columns) <= options.max_width

        # The last two columns are words. What does not fit goes under its row, they first.
        gap, words = 2 if fits(2) else 1, len(head) - 2
        for index in (words, words + 1, *range(words - 1, 0, -1)):
            columns = columns if fits(gap) else [other for other in columns if other != index]
        for row in (head, *rows):
            line = Text(style="dim" if row is head else "")
            for index in columns:
                padding = " " * (widths[index] - row[index].cell_len)
                cell = (padding, row[index]) if 0 < index < words else (row[index], padding)
                line.append_text(Text.assemble(" " * gap, *cell))
            line.rstrip()
            yield line
            under = [n for n, cell in enumerate(row) if cell and n not in columns]
            if under and row is not head:
                cells = (Text.assemble(f"{head[n]} ".lstrip(), row[n]) for n in under)
                yield Padding.indent(Text("  ", style="dim").join(cells), 6)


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
