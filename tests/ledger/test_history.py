from hypothesis import given
from hypothesis import strategies as st

from decorbench.ledger.history import HAND, Author, FileHistory, hunks, origins

GENERATOR, FORMATTER = Author("generator", 1), Author("formatter", 2)
files = st.lists(st.sampled_from([b"a", b"b", b"c", b"}", b"", b"1a2", b"\r"]), max_size=12)


def history(generated, by_hand):
    found = FileHistory()
    found.rewrite(generated.split(), GENERATOR)
    found.current = by_hand.split()
    return found


def sizes(found):
    return [(len(edit.old), len(edit.new)) for edit in found.edits()]


@given(files, files)
def test_hunks_turn_the_old_file_into_the_new(old, new):
    patched = list(old)
    for hunk in reversed(changes := hunks(old, new)):
        patched[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert [line.strip() for line in patched] == [line.strip() for line in new]
    pairs = zip(origins(changes, len(new)), new, strict=True)
    assert all(o is None or old[o].strip() == line.strip() for o, line in pairs)


@given(st.lists(st.tuples(files, st.sampled_from([GENERATOR, FORMATTER])), max_size=4))
def test_programs_alone_never_leave_work_by_hand(steps):
    found = FileHistory()
    for lines, author in steps:
        found.rewrite(lines, author)
    assert found.edits() == []
    assert HAND not in found.authors()


def test_a_deletion_by_hand_survives_a_call_that_adds_elsewhere():
    found = history(b"a b c d", b"a c d")
    found.rewrite(b"x a c d y".split(), GENERATOR)
    assert sizes(found) == [(1, 0)]


def test_a_deletion_by_hand_that_a_call_writes_back_is_gone():
    found = history(b"a b c", b"a c")
    found.rewrite(b"a b c".split(), GENERATOR)
    assert sizes(found) == []


def test_a_brace_in_common_does_not_keep_an_overwritten_file_by_hand():
    found = FileHistory(current=b"mine { also }".split())
    found.rewrite(b"theirs { other }".split(), GENERATOR)
    assert sizes(found) == []


def test_a_formatter_that_sorts_lines_keeps_their_authors():
    found = history(b"b c", b"b c a")
    found.rewrite(b"a b c".split(), FORMATTER)
    assert found.authors() == [HAND, GENERATOR, GENERATOR]
