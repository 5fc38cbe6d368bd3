"""Runs in a sandbox, and prints the catalog rows of the SQLite file that it is given.

It starts for every build of an app, so it does without pathlib, which is slow to import.
"""

import json
import os
import re
import sqlite3
import sys
from collections.abc import Collection, Iterator

Row = tuple[object, ...]


def rows(database: sqlite3.Connection, only: Collection[str] | None = None) -> Iterator[Row]:
    tables = database.execute(
        "SELECT name FROM pragma_table_list"
        r" WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
    )
    for (table,) in tables.fetchall():
        if only is not None and table not in only:
            continue
        yield "table", table
        yield from _columns(database, table)
        yield from _indexes(database, table)
        yield from _foreign_keys(database, table)


def _columns(database: sqlite3.Connection, table: str) -> Iterator[Row]:
    # Every primary key has an index, unless the key is the rowid.
    indexed = "SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'"
    key_is_rowid = not database.execute(indexed, [table]).fetchall()
    for place, name, kind, not_null, default, key, generated in database.execute(
        "SELECT * FROM pragma_table_xinfo(?)", [table]
    ):
        rowid = key and key_is_rowid
        filled = rowid or generated or not re.fullmatch(r"(?i)[(\s]*null[)\s]*", default or "null")
        yield "column", table, place, name, kind, not (not_null or rowid), filled
        if key:
            yield "primary", table, "", key, name


def _indexes(database: sqlite3.Connection, table: str) -> Iterator[Row]:
    yield from database.execute(
        """SELECT iif(i.partial, 'partial', iif(i."unique", 'unique', 'index')),
                  ?1, i.name, c.seqno, c.name
           FROM pragma_index_list(?1) i, pragma_index_info(i.name) c WHERE i.origin <> 'pk'""",
        [table],
    )


def _foreign_keys(database: sqlite3.Connection, table: str) -> Iterator[Row]:
    yield from database.execute(
        """SELECT 'foreign', ?1, k.id, k.seq, k."from", k."table", coalesce(
               k."to", (SELECT name FROM pragma_table_xinfo(k."table") WHERE pk = k.seq + 1))
           FROM pragma_foreign_key_list(?1) k""",
        [table],
    )


if __name__ == "__main__" and os.path.exists(sys.argv[1]):  # noqa: PTH110
    for row in rows(sqlite3.connect(sys.argv[1])):
        print(json.dumps(row))
