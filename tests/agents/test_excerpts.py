"""Which lines of a file a paced model is asked to rewrite."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decorbench.agents.excerpts import Excerpt, excerpt_for
from decorbench.schema.comparison import Difference

MIGRATION = """\
export async function up(db) {
  await db.create('quays', {
    name: { type: 'text' },
  });
  await db.create('boats', {
    id: {
      type: 'serial',
    },
    name: {
      type: 'text',
    },
    draught: {
      type: 'decimal',
    },
  });
}
"""
NAME = Difference("nullability", "Boat", ("name",), False, True)
TABLE = Difference("table_name", "Boat", (), "Boat", "boats")


def test_a_column_comes_with_its_block_from_its_own_table():
    excerpt = excerpt_for(MIGRATION, NAME, room=30)
    assert excerpt.shown == "name: {\n  type: 'text',\n},"
    assert "'boats'" in excerpt.before


def test_the_blocks_beside_it_come_too_if_they_fit_and_their_differences_are_told():
    excerpt = excerpt_for(MIGRATION, NAME, room=60)
    assert [line for line in excerpt.shown.splitlines() if "{" in line] == ["name: {", "draught: {"]
    draught, key = (Difference("type", "Boat", (name,), "real") for name in ("draught", "id"))
    assert (excerpt.concerns(draught), excerpt.concerns(key)) == (True, False)


def test_a_line_that_opens_a_long_block_comes_alone():
    assert excerpt_for(MIGRATION, TABLE, room=60).shown == "await db.create('boats', {"


@pytest.mark.parametrize(
    ("found", "room"), [(Difference("column_name", "Boat", ("mast",), "mast"), 30), (NAME, 200)]
)
def test_a_name_that_no_line_has_or_a_short_file_gives_the_whole_file(found, room):
    assert excerpt_for(MIGRATION, found, room) == Excerpt("", MIGRATION, "")


def test_a_rewrite_gets_its_margin_and_its_last_comma_back():
    rewritten = excerpt_for(MIGRATION, NAME, room=30).file_with("name: {\n  type: 'clob',\n}\n")
    assert rewritten == MIGRATION.replace("      type: 'text'", "      type: 'clob'")


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["name: {", "},", "boat", "end"]))))
def test_lines_that_are_given_back_as_shown_leave_the_file_as_it_was(lines):
    text = "".join(f"{'  ' * depth}{words}\n" for depth, words in [(0, "top"), *lines])
    excerpt = excerpt_for(text, NAME, room=12)
    assert excerpt.file_with(excerpt.shown) == text


def test_a_reply_is_begun_up_to_the_first_name_that_differs():
    def begun(text):
        return Excerpt("", text, "").start_of_reply([TABLE])

    assert begun("// lifeboat\ncreate('boats')\n") == "// lifeboat\ncreate('"
    assert begun("import x\n\nclass Boat:\n") == "import x\n\nclass"
    assert begun("first\nsecond\n") == "first"
