"""Turns a schema's files into text, within the size limit."""

import re
from collections.abc import Iterator
from pathlib import Path

from decorbench.errors import InputError

SIZE_LIMIT = 256 * 10**6


class Files:
    """Reads the files of one schema, whose sizes add up."""

    def __init__(self, root: Path) -> None:
        self._folder = (root if root.is_dir() else root.parent).resolve()
        self._size = 0

    def admit(self, path: Path) -> None:
        """Count a file against the limit before anything is read."""
        if not path.is_file():
            cause = "is not a file or a folder" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}.")
        self._size += path.stat().st_size
        if self._size > SIZE_LIMIT:
            raise InputError(
                f"{path} takes the schema past the size limit of {SIZE_LIMIT // 10**6} MB. "
                "Dump it without its rows (pg_dump --schema-only, mysqldump --no-data)."
            )

    def is_near(self, path: Path) -> bool:
        """Whether a schema, which may be a stranger's, can have this file read."""
        return path.is_file() and path.resolve().is_relative_to(self._folder)

    def text(self, path: Path) -> str:
        # Rows may hold raw bytes, so those are refused only where they reach a table's shape.
        text = path.read_text("utf-8-sig", errors="surrogateescape")
        if "\0" in text[:64]:
            raise InputError(
                f"{path}:1: this is not UTF-8 text. Save UTF-16 as UTF-8, unpack an archive, or "
                "dump a database as plain SQL (pg_restore -f, sqlite3 FILE .schema)."
            )
        return text


_MARK = re.compile(
    r"""^(?:[ \t]*(?=--[ \t]*(?:\+|migrate:)))?(?:--|\#\ ---)[ \t]*(?:
        (?P<up> (?:\+goose|\+migrate)[ \t]+up\b.* | migrate:up\b.* | !ups | up\ migration | up )
      | (?P<down> (?:\+goose|\+migrate)[ \t]+down\b.* | migrate:down\b.* | !downs
          | down\ migration | //[ ]?@undo | --\ create\ above\ /\ drop\ below\ ---- )
      | (?P<plain_down> down )
    )[ \t]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BREAK = re.compile(r"--(?:> statement-breakpoint| \+(?:goose|migrate) StatementEnd)[ \t]*$", re.M)


def up_sections(text: str) -> str:
    """The text that a migration tool applies going forward, with every line in its place."""

    def sections() -> Iterator[str]:
        start, applied, marked = 0, True, False
        for mark in _MARK.finditer(text):
            # A bare "-- Down" is an ordinary comment, unless an Up mark came first.
            if mark["plain_down"] and not marked:
                continue
            yield text[start : mark.start()] if applied else blank(start, mark.start())
            start, applied, marked = mark.end(), bool(mark["up"]), True
        yield text[start:] if applied else ""

    def blank(start: int, end: int) -> str:
        return "\n" * text.count("\n", start, end)

    return _BREAK.sub(";", "".join(sections()))
