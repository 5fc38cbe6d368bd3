import pytest

from decorbench.ledger.summaries import Call
from decorbench.schema.comparison import compare
from decorbench.schema.shape import Column, ForeignKey, Schema, Table
from decorbench.scoring.request_detection import RequestDetector

NAME = Column("Name", "varchar(160)", nullable=False)
KEY = ForeignKey(("ArtistId",), "Artist", ("Id",))
ARTIST = Table((Column("Id", "int"), Column("Name", "text")))
WANTED = Schema(
    "postgres",
    {
        "Artist": ARTIST,
        "Album": Table((NAME, Column("ArtistId", "uuid"), Column("Year", "int")), (), (KEY,)),
        "Track": Table((Column("Length", "int"),)),
    },
)
BUILT = Table((Column("Name", "varchar(255)"), Column("artistid", "text"), Column("id", "int")))
ALONE = compare(WANTED, Schema("postgres", {"Artist": ARTIST, "Albums": BUILT}))
NOT_NULL, LENGTH = ("nullability", "Album", "Name"), ("length", "Album", "Name")
TYPE, FOREIGN = ("type", "Album", "ArtistId"), ("foreign_key", "Album", "ArtistId")
RENAMED, MISSING = ("table_name", "Album"), ("table_name", "Track")
LOWERED, ABSENT = ("column_name", "Album", "ArtistId"), ("column_name", "Album", "Year")
EXTRA = ("extra_column", "Album", "id")


def why(place, *calls, inputs="", fed=()):
    """A call is its arguments, and then ` ! ` and its error if it failed."""
    made = [
        Call(n, "generator", "g", tuple(args.split()), "failed" if said else "ok", 0, said, False)
        for n, (args, _, said) in enumerate((text.partition(" ! ") for text in calls), 1)
    ]
    [found] = (d for d in ALONE.differences if (d.feature, d.table, *d.columns) == place)
    return RequestDetector(WANTED, ALONE, made, {"models": inputs}, fed=fed).why(found).why


@pytest.mark.parametrize(
    ("place", "calls", "expected"),
    [
        (NOT_NULL, ["--name Album --attributes Name:string,Id:integer"], "not asked"),
        (NOT_NULL, ["Album Name:string Other:string:notnull"], "not asked"),
        (NOT_NULL, ["Album Name:string", "Artist Name:string:notnull"], "not asked"),
        (NOT_NULL, ["--name=Album Name:Char(max=1,null=False)"], "not written"),
        (NOT_NULL, ["create_albums Name:string:required"], "not written"),
        (NOT_NULL, ["Album Name:string:required", "Album Name:string"], "unclear"),
        (NOT_NULL, ["Album Name:string:required ! no", "Album Name:string"], "refused"),
        (NOT_NULL, ["Album Name:s:required Year:itn ! bad type itn", "Album Name:s"], "unclear"),
        (NOT_NULL, ["Album Name:string", "Album Name:string:required ! it exists"], "unclear"),
        (NOT_NULL, ["Album Name:Char(null=True)"], "unclear"),
        (NOT_NULL, ["Album Name:Char(required=False)"], "unclear"),
        (NOT_NULL, ["Album Name:string!"], "unclear"),
        (NOT_NULL, ["Album Name:string --not-null"], "unclear"),
        (NOT_NULL, ["create_all"], "unclear"),
        (LENGTH, ["Album Name:string(160) ! bad string(160)", "Album Name:string"], "refused"),
        (LENGTH, ["Album Name:string(1600)"], "not asked"),
        (TYPE, ["Album ArtistId:uuid"], "not written"),
        (TYPE, ["Album ArtistId:guid"], "unclear"),
        (FOREIGN, ["Album ArtistId:references:Artist"], "not written"),
        (RENAMED, ["Album"], "changed"),
        (RENAMED, ["album"], "changed"),
        (RENAMED, ["Albums"], "left out"),
        (RENAMED, ["albums"], "left out"),
        (LOWERED, ["Album ArtistId:int"], "changed"),
        (LOWERED, ['{"name":"Album","fields":{"ArtistId":{"type":"int"}}}', "Album"], "changed"),
        (LOWERED, ['--config={"name":"Album","fields":[{"name":"artistid"}]}'], "left out"),
        (NOT_NULL, ['{"name":"Album","fields":{"Name":{"required":true}}}'], "not written"),
        (LOWERED, ["Album artistid:int"], "left out"),
        (LOWERED, ["Album artist:references"], "left out"),
        (LOWERED, ["Album Name:text"], "unrequested"),
        (ABSENT, ["Album Name:text"], "left out"),
        (ABSENT, ["Album Year:int"], "not written"),
        (ABSENT, ["Album Year:int", "Album Name:text"], "left out"),
        (EXTRA, ["Album Name:string"], "unrequested"),
        (EXTRA, ["Album id:int"], "left out"),
        (MISSING, ["Album Track:references"], "left out"),
        (MISSING, ["Track Length:int ! Track is a reserved word"], "refused"),
        (MISSING, ["Track Length:itn ! unknown type itn"], "unclear"),
        (MISSING, ["Track Length:int"], "unclear"),
    ],
)
def test_a_call_shows_only_so_much(place, calls, expected):
    assert why(place, *calls) == expected


def test_what_was_answered_at_a_question_may_have_asked():
    assert why(NOT_NULL, "Album Name:string", fed={1}) == "unclear"
    assert why(EXTRA, "Album", fed={1}) == "unclear"


@pytest.mark.parametrize(
    ("place", "inputs", "expected"),
    [
        (NOT_NULL, "class Album:\n  Name = text()", "not declared"),
        (NOT_NULL, "class Album:\n  Name = text()  # not null", "not declared"),
        (NOT_NULL, "class Album:\r\n  Name = text().notNull()\r\n", "not written"),
        (
            NOT_NULL,
            "class Album:\n  Name = t()\nclass Artist:\n  Name = t().notNull()",
            "not declared",
        ),
        (NOT_NULL, "Table(\n  'Album', m,\n  Column('Name', nullable=False),\n)", "not written"),
        (NOT_NULL, "Album Name:text Year:int:required", "not declared"),
        (RENAMED, "class Album:\n  table = 'Albums'", "left out"),
        (RENAMED, "class Album:\n  Name = text()", "changed"),
        (LOWERED, "class Album:\n  ArtistId = int()", "changed"),
        (LOWERED, "class Album:\n  ArtistId = int('artistid')", "left out"),
        (EXTRA, "class Artist:\n  id = int()\nclass Album:\n  Name = text()", "unrequested"),
        (EXTRA, "class Album:\n  id = int()", "left out"),
        (MISSING, "from models import Track\nclass Album:", "left out"),
    ],
)
def test_the_inputs_show_only_so_much(place, inputs, expected):
    assert why(place, "generate", inputs=inputs) == expected
