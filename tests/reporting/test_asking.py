import pytest

from decorbench.ledger.calls import Call
from decorbench.reporting.asking import Asking
from decorbench.schema.comparison import Difference

NOT_NULL = Difference("nullability", "Album", ("Name",), "NOT NULL", "nullable")
LENGTH = Difference("length", "Album", ("Name",), "VARCHAR(160)", "varchar(255)")
TYPE = Difference("type", "Album", ("Name",), "uuid", "text")
KEY = Difference("foreign_key", "Album", ("ArtistId",), "a foreign key to Artist(Id)", "nothing")
RENAMED = Difference("table_name", "Album", (), "table Album", "Albums")
EXTRA = Difference("extra_column", "Album", ("id",), "no column", "integer")
MISSING = Difference("table_name", "Track", (), "table Track", "nothing", absent=True)


def why(difference, *calls, inputs="", questioned=()):
    """A call is its arguments, after `!` if it failed."""
    made = [
        Call(n, "generator", "g", tuple(text.lstrip("!").split()), outcome, 0, "", False)
        for n, text in enumerate(calls, 1)
        for outcome in ["failed" if text.startswith("!") else "ok"]
    ]
    return Asking(made, {"Album": "Albums"}, inputs, questioned).why(difference)[0]


@pytest.mark.parametrize(
    ("difference", "calls", "expected"),
    [
        (NOT_NULL, ["--name Album --attributes Name:string,Id:integer"], "not asked"),
        (NOT_NULL, ["Album Name:string Other:string:notnull"], "not asked"),
        (NOT_NULL, ["Album Name:string", "Artist Name:string:notnull"], "not asked"),
        (NOT_NULL, ["--name=Album Name:Char(max=1,null=False)"], "not written"),
        (NOT_NULL, ["!Album Name:string:required", "Album Name:string"], "refused"),
        (NOT_NULL, ["Album Name:Char(null=True)"], "unclear"),
        (NOT_NULL, ["Album Name:string!"], "unclear"),
        (NOT_NULL, ["Album Name:string --not-null"], "unclear"),
        (NOT_NULL, ["create_all"], "unclear"),
        (LENGTH, ["!Album Name:string(160)", "Album Name:string"], "refused"),
        (LENGTH, ["Album Name:string(1600)"], "not asked"),
        (TYPE, ["Album Name:uuid"], "not written"),
        (TYPE, ["Album Name:guid"], "unclear"),
        (KEY, ["Album ArtistId:references:Artist"], "not written"),
        (RENAMED, ["Album"], "not written"),
        (RENAMED, ["Albums"], "left out"),
        (EXTRA, ["Album Name:string"], "unrequested"),
        (EXTRA, ["Album id:int"], "left out"),
        (MISSING, ["Album Track:references"], "left out"),
        (MISSING, ["!Track Name:varchar"], "refused"),
    ],
)
def test_a_call_shows_only_so_much(difference, calls, expected):
    assert why(difference, *calls) == expected


def test_what_was_answered_at_a_question_may_have_asked():
    assert why(NOT_NULL, "Album Name:string", questioned={1}) == "unclear"


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ("class Album:\n  Name = text()", "not declared"),
        ("class Album:\n  Name = text().notNull()", "not written"),
        ("class Album:\n  Name = text()\nclass Artist:\n  Name = text().notNull()", "unclear"),
    ],
)
def test_what_the_inputs_never_declared_is_not_the_generators(inputs, expected):
    assert why(NOT_NULL, "generate", inputs=inputs) == expected
