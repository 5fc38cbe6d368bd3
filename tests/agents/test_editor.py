"""The `hashline` edit format: an edit lands only on the lines that the model was shown."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decorbench.agents.editor import StaleTagError, TaggedFile
from decorbench.records import digest

# Few kinds of line, so that equal ones keep moving into each other's places.
files = st.lists(st.sampled_from(["}\n", "a\n", "\n", "a\r\n", "\f|\n"]), min_size=1, max_size=7)


def read(file, lines):
    shown = file.show("".join(lines))
    file.mark_read()
    return [line.partition("|")[0] for line in shown.split("\n")[:-1]]


def span(data, lines):
    first = data.draw(st.integers(0, len(lines) - 1))
    return first, data.draw(st.integers(first, len(lines) - 1))


@given(files, st.data())
def test_no_edit_lands_on_a_line_that_changed_or_moved(before, data):
    file = TaggedFile()
    tags, (first, last), (start, end) = read(file, before), span(data, before), span(data, before)
    now = before[:start] + data.draw(files)[1:] + before[end + data.draw(st.integers(0, 1)) :]
    if now[: last + 1] == before[: last + 1]:
        edited = file.edited("".join(now), tags[first], tags[last], "NEW\n")
        assert edited == "".join([*now[:first], "NEW\n", *now[last + 1 :]])
    else:
        with pytest.raises(StaleTagError):
            file.edited("".join(now), tags[first], tags[last], "NEW\n")


@given(files, st.data())
def test_edits_in_one_reply_land_where_they_were_aimed_unless_they_overlap(lines, data):
    file = TaggedFile()
    tags, text, slots, touched = read(file, lines), "".join(lines), list(lines), set()
    for _ in range(3):
        (first, last), new = span(data, lines), "".join(data.draw(files))
        aimed = set(range(first, last + 1))
        if aimed & touched:
            with pytest.raises(StaleTagError):
                file.edited(text, tags[first], tags[last], new)
            file.show(text)  # as a refusal does, which the model has yet to read
            continue
        text = file.edited(text, tags[first], tags[last], new)
        slots[first : last + 1], touched = [new, *[""] * (last - first)], touched | aimed
        assert text == "".join(slots)


def test_an_old_tag_does_not_name_a_new_line_whose_hash_is_the_same():
    [old] = read(file := TaggedFile(), ["old\n"])
    twin = next(f"{n}\n" for n in count() if digest(f"{n}\n", 0)[:3] == old[2:])
    assert read(file, [twin]) != [old]
    with pytest.raises(StaleTagError):
        file.edited(twin, old, old, "NEW")
