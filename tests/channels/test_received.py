import json

import pytest

from decorbench.channels.received import Received, told_to_model
from decorbench.channels.sections import sections_of
from decorbench.ledger.events import ModelTurn, ToolUsed

HEAD = "This page is part of the manual of the framework.\n"
PAGES = {
    "keys": HEAD + 'A "key" names one row.\nÉcrivez la clé après le type.\nIt is never empty.',
    "seeds": HEAD + "Seeds fill a new table.\nThey run once, in the order of their names.",
}


@pytest.mark.parametrize(
    "show",
    [
        str,
        json.dumps,
        lambda text: "\n".join(f"{n}\t{line}" for n, line in enumerate(text.splitlines(), 1)),
        lambda text: text.replace("\n", "\r\n"),
    ],
)
def test_a_file_is_read_however_an_agent_shows_it(show):
    assert Received([show(PAGES["keys"])]).among(PAGES, "") == ("keys",)


def test_a_listing_a_shared_line_or_one_hit_of_a_search_is_no_reading():
    assert Received(["keys seeds", HEAD, "keys:4:It is never empty."]).among(PAGES, "") == ()


def test_what_the_guide_says_too_does_not_show_that_a_file_was_read():
    guide = "Seeds fill a new table.\nThey run once, in the order of their names."
    pages = PAGES | {"seeds": PAGES["seeds"] + "\nKeep them short."}
    assert Received([guide]).among(pages, guide) == ()


def test_the_start_of_a_long_file_is_enough():
    lines = [f"Rule {n} is about column {n} of table {n}." for n in range(1000)]
    assert Received(lines[:40]).has_text("\n".join(lines))
    assert not Received(lines[:3]).has_text("\n".join(lines))


def test_a_name_in_the_prompt_does_not_show_that_a_skill_was_listed():
    about = "Adds a table to the app, with its columns and its keys, in one step."
    assert not Received(["Use add-table here."]).has_entry("add-table", about)
    assert Received([f"- add-table: {about[:50]}"]).has_entry("add-table", about)


def test_a_result_that_no_turn_followed_never_reached_the_model():
    turn = ModelTurn("task", "", 1, 1, 0)
    events = [turn, ToolUsed("bash", "", "seen"), turn, ToolUsed("bash", "", "unseen")]
    assert list(told_to_model(events)) == ["task", "seen", "task"]


def test_a_guide_is_divided_at_its_headings_and_not_at_comments_in_code():
    sections = sections_of("Hello.\n\n# Tables\n```sh\n# a comment\n```\n\nKeys\n----\nText.")
    assert [s.name for s in sections] == [
        "Hello. (lines 1-2)",
        "Tables (lines 3-7)",
        "Keys (lines 8-10)",
    ]


def test_the_later_parts_of_a_long_section_keep_its_heading():
    titles = [section.title for section in sections_of("# Tables\n" + "commit()\n" * 300)]
    assert titles == ["Tables", "Tables, continued"]


@pytest.mark.parametrize("line", ["Rule {}: look for a generator first.", "# Rule {}\nObey it."])
@pytest.mark.parametrize("count", [700, 20_000])
def test_a_guide_of_any_length_has_few_sections_that_lose_no_line(line, count):
    guide = "\n".join(map(line.format, range(count)))
    sections = sections_of(guide)
    assert 10 < len(sections) <= 81
    assert "\n".join(section.text for section in sections) == guide
