"""Finds the parts of a migration file that its tool applies going forward."""

import re
from collections.abc import Iterator

#: These marks are a tool's own. An Atlas archive names its sections as files, and applies one.
_MARK = re.compile(
    r"""^(?:[ \t]*(?=--[ \t]*(?:\+|migrate:)))?(?:--|\#\ ---)[ \t]*(?:
        (?P<up> (?:\+goose|\+migrate)[ \t]+up\b.* | migrate:up\b.* | !ups | up\ migration
          | migration\.sql\ -- )
      | (?P<down> (?:\+goose|\+migrate)[ \t]+down\b.* | migrate:down\b.* | !downs
          | down\ migration | //[ ]?@undo | --\ create\ above\ /\ drop\ below\ ----
          | [\w/-]+\.sql\ -- )
    )[ \t]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
#: A comment that is only a heading, such as `-- === Down ===` or `/* migration:rollback */`.
_HEADING = re.compile(
    r"""^[ \t]*(?:--|\#|/\*)[^\w\n]*(?:(?:migrat\w+|begin|start|name|section)[^\w\n]+)?
    (?: (?P<up> up | upgrade | forward ) | (?P<down> down | downgrade | rollback | revert | undo ) )
    (?:[^\w\n]+(?:migration|script|section|sql|step))?[^\w\n]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
#: A statement ends at each of these, whether or not it has a semicolon.
_BREAK = re.compile(
    r"--(?:> statement-breakpoint| \+(?:goose|migrate) StatementEnd)[ \t]*$"
    r"|^[ \t]*--[ \t]*changeset[ \t]+\S.*:.*$",
    re.MULTILINE,
)


def up_sections(text: str) -> str:
    """The text with its other parts blanked, so that line numbers are kept."""

    def sections() -> Iterator[str]:
        start, is_applied = 0, True
        for mark in _marks(text):
            blank = "\n" * text.count("\n", start, mark.start())
            yield text[start : mark.start()] if is_applied else blank
            start, is_applied = mark.end(), bool(mark["up"])
        yield text[start:] if is_applied else ""

    return _BREAK.sub(";", "".join(sections()))


def doubtful_line(applied: str) -> int | None:
    """The line of a heading such as `-- Down` that has no `-- Up` to show that it is a mark."""
    found = next((heading for heading in _HEADING.finditer(applied) if heading["down"]), None)
    return applied.count("\n", 0, found.start()) + 1 if found else None


def _marks(text: str) -> list[re.Match[str]]:
    """A tool's marks, and the headings too if the file has one that says `up`."""
    marks = {mark.start(): mark for mark in _MARK.finditer(text)}
    headings = {heading.start(): heading for heading in _HEADING.finditer(text)}
    if any(heading["up"] for heading in headings.values()):
        marks = headings | marks
    return [marks[start] for start in sorted(marks)]
