from typing import get_args

from decorbench.ledger.events import Event, FilesChanged, StageBegan, StageEnded
from decorbench.ledger.files import FileEntry
from decorbench.ledger.undone import without_undone

STORED_TAGS = """
    Began CommandStarted CommandEnded Asked Answered CallStarted CallEnded FilesChanged
    DependenciesChanged DependenciesEdited SourceNamed ProgramRan ModelTurn ToolUsed HarnessActed
    Waited LimitReached StageBegan StageEnded TestsRan TestWeakened WorkflowEnded
"""


def test_every_tag_in_a_stored_log_still_names_an_event():
    assert {event.__struct_config__.tag for event in get_args(Event)} >= set(STORED_TAGS.split())


def test_undoing_one_write_leaves_a_builds_output_to_the_build():
    files = {"dist/app.js": FileEntry("file"), "tests/test_a.js": FileEntry("file")}
    events = [
        StageBegan("green", 1, "code", False, ""),
        FilesChanged(None, files, build="npm run build"),
        StageEnded(None, "", 1, ("tests/test_a.js",)),
    ]
    [kept] = [event for event in without_undone(events) if isinstance(event, FilesChanged)]
    assert (list(kept.files), kept.build) == (["dist/app.js"], "npm run build")
