"""Each count is (corrections, corrected lines, handwritten lines, input lines)."""

from dataclasses import astuple

import pytest

ITEM = "acme make entity item a:int b:int c:int d:int e:int"
STORIES = {
    "an edit chained to a call": (
        f"{ITEM} && sed -i '2s/INTEGER/TEXT/' tables/item.sql",
        (1, 1, 0, 0),
    ),
    "two hunks, the larger side of each": (
        f"{ITEM}; sed -i -e 2,3d -e '5s/$/\\n--\\n--/' -e '5s/INT/BIGINT/' tables/item.sql",
        (2, 5, 0, 0),
    ),
    "a new file, a deleted one and a scaffolded line": (
        f"{ITEM}; rm tables/item.sql; seq 3 > notes; sed -i s/no/yes/ settings.ini",
        (3, 7, 4, 0),
    ),
    "an edit undone": (
        f"{ITEM}; sed -i s/INTEGER/X/ tables/item.sql; acme make e z\n"
        "sed -i s/X/INTEGER/ tables/item.sql",
        (0, 0, 0, 0),
    ),
    "an edit overwritten": (
        f"{ITEM}; sed -i '2d;5s/INTEGER/X/' tables/item.sql; {ITEM}",
        (0, 0, 0, 0),
    ),
    "a line that survives a rewrite": (
        f"{ITEM}; echo mine >> index.txt; acme make e z",
        (1, 1, 0, 0),
    ),
    "a rename": (f"{ITEM}; mv tables/item.sql tables/thing.sql", (0, 0, 0, 0)),
    "a rename and an edit": (
        f"{ITEM}; mv tables/item.sql tables/x.sql; sed -i 1s/item/x/ tables/x.sql",
        (1, 1, 0, 0),
    ),
    "inputs": (
        "mkdir models; printf 'a:int\\nb:int\\n' > models/item; acme make all",
        (0, 0, 0, 2),
    ),
    "a tool's file": ("acme lock", (0, 0, 0, 0)),
    "a formatter after an edit": (
        f"{ITEM}; sed -i '3,4s/INTEGER/INTEGER NOT NULL/' tables/item.sql; acme-format",
        (1, 2, 0, 0),
    ),
    "any other program's write": (
        "python -c \"open('x.py', 'w').write('1\\n2\\n')\"",
        (1, 0, 2, 0),
    ),
    "locks, caches, logs and databases": (
        "mkdir __pycache__; for f in uv.lock __pycache__/a x.log app.db; do echo 1 > $f; done\n"
        "python -c \"import sqlite3; sqlite3.connect('data').execute('create table t (a)')\"",
        (0, 0, 0, 0),
    ),
    "odd files": (
        "mkfifo pipe; ln -s /etc/passwd link; printf 'a\\0b' > $'\\xff\\n'; touch empty",
        (3, 0, 2, 0),
    ),
}


@pytest.mark.parametrize(("script", "counts"), STORIES.values(), ids=STORIES)
def test_manual_work_is_counted(bench, script, counts):
    assert astuple(bench.trial(script).manual) == counts


def test_an_edit_names_its_line_and_the_call_that_wrote_the_original(bench):
    [edit] = bench.trial(bench.RIGHT).edits
    assert (edit.path, edit.line, edit.original.call) == ("tables/item.sql", 3, 1)
    assert edit.removed == ('  "title" VARCHAR(255),',)
    assert edit.added == ('  "title" VARCHAR(80) NOT NULL,',)
