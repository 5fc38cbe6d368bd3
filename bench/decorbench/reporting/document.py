"""The document model. Each kind of result is turned into it once, and each format writes it.

A plain `str` in a document is untrusted, and every writer escapes it. Only the wording of a
`Phrase` is the bench's own.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from decorbench.errors import Exit

Tone = Literal["plain", "strong", "faint", "good", "warning", "bad"]


@dataclass(frozen=True)
class Code:
    """Text that is quoted as it is, such as a path or a program's output."""

    text: str
    #: A terminal puts a command between backticks.
    is_command: bool = False


@dataclass(frozen=True)
class Phrase:
    """The bench's own wording, with a `{}` for each of its parts."""

    wording: str
    parts: tuple["Inline", ...] = ()
    tone: Tone = "plain"
    #: On a page, it is a link to this address.
    address: str = ""

    @property
    def pieces(self) -> Iterable[tuple[str, "Inline"]]:
        """Each stretch of the wording, with the part that follows it."""
        return zip_longest(self.wording.split("{}"), self.parts, fillvalue="")


Inline = str | Code | Phrase


def phrase(wording: str, *parts: Inline) -> Phrase:
    return Phrase(wording, parts)


def toned(text: Inline, tone: Tone) -> Phrase:
    return Phrase("{}", (text,), tone)


def link(text: Inline, address: str) -> Phrase:
    return Phrase("{}", (text,), address=address)


def joined(separator: str, parts: Iterable[Inline]) -> Inline:
    """The parts that are not empty, with the bench's own separator between them."""
    kept = tuple(filter(None, parts))
    return Phrase(separator.join(["{}"] * len(kept)), kept) if kept else ""


def with_aside(text: Inline, aside: Inline | None) -> Inline:
    """The text, followed by the aside in parentheses if there is one."""
    return phrase("{} {}", text, Phrase("({})", (aside,), "faint")) if aside else text


def with_commands(text: str) -> Inline:
    """Set what stands between backticks as code, so that it stays in one piece."""
    pieces = enumerate(re.split("`([^`]*)`", text))
    return joined("", (Code(piece, is_command=True) if n % 2 else piece for n, piece in pieces))


@dataclass(frozen=True)
class Quote:
    """Lines that are kept as they are, such as a program's output or TOML to paste."""

    text: str


@dataclass(frozen=True)
class Entry:
    #: This is the bench's own wording, and it may be empty.
    label: str
    text: Inline
    #: Every format shows these under the entry.
    details: Sequence[Inline | Quote] = ()
    #: Only a page shows this, when the reader opens the entry.
    body: Sequence["Block"] = ()
    tone: Tone = "plain"
    #: A terminal shows it only with --verbose.
    is_minor: bool = False
    #: The id by which a link on the page opens it.
    anchor: str = ""
    #: What a terminal that has no room for it calls it. Other formats never cut a named entry.
    name: str = ""


def warning(label: str, text: str) -> Entry:
    """The text's first line is a sentence, and any further lines are quoted under it."""
    sentence, _, rest = text.partition("\n")
    return Entry(label, with_commands(sentence), [Quote(rest)] if rest else (), tone="warning")


@dataclass(frozen=True)
class Entries:
    items: Sequence[Entry]
    #: A terminal shows no titles, so it puts this before the first entry.
    label: str = ""
    is_numbered: bool = False
    #: How a terminal sets them: in two columns, the same but indented, or as "label: text" lines.
    layout: Literal["columns", "indented", "lines"] = "columns"
    #: The most that a terminal shows. Without a limit, no format leaves an entry out.
    limit: int | None = None
    #: The fewest that a terminal shows, however short of room it is.
    least: int = 1

    def cut(self, most: int, where: str) -> list[Entry]:
        """The first entries, and a last one that says how many more there are, and where."""
        if self.limit is None or not self.items[most + 1 :] or self.items[0].name:
            return list(self.items)
        rest = phrase(f"and {len(self.items) - most} more, in {{}}", Code(where))
        return [*self.items[:most], Entry("", rest, tone="faint")]


@dataclass(frozen=True)
class Table:
    head: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    #: Its cells are sentences, so a terminal wraps them and draws a rule under the head.
    has_long_cells: bool = False
    #: Each row is a label and its numbers. Where they do not fit, they go under the label.
    has_numbers: bool = False


@dataclass(frozen=True)
class Drawing:
    """A figure, a diff or a timeline, which a template in reports/templates draws on a page."""

    template: str
    values: Mapping[str, object]
    #: What the other formats show in its place.
    instead: Sequence["Block"] = ()


#: Text that stands alone is a paragraph.
Block = Entries | Table | Quote | Drawing | Inline


@dataclass(frozen=True)
class Section:
    title: Inline
    blocks: Sequence[Block]
    #: Its name in the page's navigation. In lower case, that is also its id.
    anchor: str = ""

    @property
    def shown(self) -> list[Block]:
        """The blocks that are not empty. A section without any is left out."""
        return [b for b in self.blocks if (b.items if isinstance(b, Entries) else b)]

    @property
    def as_text(self) -> list[Block]:
        """Like `shown`, with each drawing replaced by its text, for a format that cannot draw."""
        groups = (b.instead if isinstance(b, Drawing) else [b] for b in self.blocks)
        return Section("", [block for group in groups for block in group]).shown


@dataclass(frozen=True)
class Case:
    name: str
    #: None means that it passed.
    result: Literal["failure", "error", "skipped"] | None
    message: str = ""
    details: str = ""


@dataclass(frozen=True)
class Suite:
    name: str
    cases: Sequence[Case]
    properties: Mapping[str, str] = field(default_factory=dict)
    seconds: float | None = None


def exit_case(name: str, code: Exit, exit_line: str, cause: str = "") -> Case:
    """A CI that reads only the tests must not see green when the command exits otherwise."""
    if code == Exit.COMPLETE:
        return Case(name, None)
    return Case(name, "failure" if code == Exit.GATE_FAILED else "error", exit_line, cause)


@dataclass(frozen=True, kw_only=True)
class Document:
    """A result, to be written once. A part that is a generator costs nothing until it is read."""

    title: Inline
    #: What was measured, and where. The decor comes first.
    setting: Sequence[Entry] = ()
    sections: Iterable[Section]
    exit: Exit = Exit.COMPLETE
    #: A sentence that gives the exit code and its cause.
    exit_line: str = ""
    #: One sentence that says what happened, with which a page or a comment begins.
    headline: str = ""
    headline_tone: Tone = "plain"
    #: Only a page shows these: the first under its headline, and the others at its end.
    top: Iterable[Block] = ()
    appendix: Iterable[Section] = ()
    method: Iterable[Entry] = ()
    #: The result as tests. At least one must fail or be an error unless the exit code is 0.
    suites: Iterable[Suite] = ()
    suites_name: str = "decorbench"
    #: Its files are named like `report.html`.
    file_stem: str = "report"

    @property
    def exit_tone(self) -> Tone:
        tones: dict[Exit, Tone] = {Exit.COMPLETE: "good", Exit.INCOMPLETE: "warning"}
        return tones.get(self.exit, "bad")
