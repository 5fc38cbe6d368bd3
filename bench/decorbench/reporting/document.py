"""The document model. Each kind of result is turned into it once, and each format writes it.

A plain `str` in a document is untrusted, and every writer escapes it. Only the wording of a
`Phrase` is the bench's own.
"""

from abc import ABC, abstractmethod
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

    @property
    def pieces(self) -> Iterable[tuple[str, "Inline"]]:
        """Each stretch of the wording, with the part that follows it."""
        return zip_longest(self.wording.split("{}"), self.parts, fillvalue="")


Inline = str | Code | Phrase


def phrase(wording: str, *parts: Inline) -> Phrase:
    return Phrase(wording, parts)


def toned(text: Inline, tone: Tone) -> Phrase:
    return Phrase("{}", (text,), tone)


def with_aside(text: Inline, aside: Inline | None) -> Inline:
    """The text, followed by the aside in parentheses if there is one."""
    return phrase("{} {}", text, Phrase("({})", (aside,), "faint")) if aside else text


@dataclass(frozen=True)
class Entry:
    #: This is the bench's own wording, and it may be empty.
    label: str
    text: Inline
    #: Lines that stand under the entry.
    details: Sequence[Inline] = ()


@dataclass(frozen=True)
class Entries:
    items: Sequence[Entry]
    #: A terminal shows no titles, so it puts this before the first entry.
    label: str = ""
    is_numbered: bool = False
    #: How a terminal sets them: in two columns, the same but indented, or as "label: text" lines.
    layout: Literal["columns", "indented", "lines"] = "columns"


@dataclass(frozen=True)
class Table:
    head: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    #: Its cells are sentences, so a terminal wraps them and draws a rule under the head.
    has_long_cells: bool = False
    #: Each row is a label and its numbers. Where they do not fit, they go under the label.
    has_numbers: bool = False


#: Text that stands alone is a paragraph.
Block = Entries | Table | Inline


@dataclass(frozen=True)
class Section:
    title: Inline
    blocks: Sequence[Block]

    @property
    def shown(self) -> list[Block]:
        """The blocks that are not empty. A section without any is left out."""
        return [b for b in self.blocks if (b.items if isinstance(b, Entries) else b)]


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


@dataclass(frozen=True)
class Page:
    """A template in reports/templates, and the values that it needs beside the document."""

    template: str = "document.html"
    values: Mapping[str, object] = field(default_factory=dict)


class Document(ABC):
    """A result, ready to be written. Each part is made only when a writer asks for it.

    Where `brief` is true, the reader wants one screen: long lists are cut, and text is clipped.
    """

    #: Its files are named like `report.html`.
    file_stem = "report"
    suites_name = "decorbench"

    title: Inline
    exit: Exit
    #: A sentence that gives the exit code and its cause.
    exit_line: str
    #: One sentence that says what happened, with which a page or a comment begins.
    headline = ""
    headline_tone: Tone = "plain"

    @abstractmethod
    def setting(self, *, brief: bool) -> Iterable[Entry]:
        """What was measured, and where. The decor comes first."""

    @abstractmethod
    def sections(self, *, brief: bool) -> Iterable[Section]: ...

    def suites(self) -> Iterable[Suite]:
        """The result as tests. At least one must fail or be an error unless the exit code is 0."""
        return [Suite(self.file_stem, [self.exit_case("result", "")])]

    def page(self) -> Page:
        """The default page shows the setting and the sections."""
        return Page()

    @property
    def exit_tone(self) -> Tone:
        tones: dict[Exit, Tone] = {Exit.COMPLETE: "good", Exit.INCOMPLETE: "warning"}
        return tones.get(self.exit, "bad")

    def exit_case(self, name: str, cause: str) -> Case:
        """A CI that reads only the tests must not see green when the command exits otherwise."""
        if self.exit == Exit.COMPLETE:
            return Case(name, None)
        failure = self.exit == Exit.GATE_FAILED
        return Case(name, "failure" if failure else "error", self.exit_line, cause)
