from typing import get_args

from decorbench.ledger.events import Event

STORED_TAGS = """
    Began CommandStarted CommandEnded Asked Answered CallStarted CallEnded FilesChanged
    DependenciesChanged DependenciesEdited SourceNamed ProgramRan ModelTurn ToolUsed HarnessActed
    Waited LimitReached StageBegan StageEnded TestsRan TestWeakened WorkflowEnded
"""


def test_every_tag_in_a_stored_log_still_names_an_event():
    assert {event.__struct_config__.tag for event in get_args(Event)} >= set(STORED_TAGS.split())
