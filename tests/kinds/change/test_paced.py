"""A change task in the paced loop. The model is a scripted endpoint."""

import pytest

START = "CREATE TABLE boat (id INTEGER PRIMARY KEY, name TEXT, mast TEXT);"
DROP = "ALTER TABLE boat DROP mast;"


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_declared_input_is_offered_before_the_command_and_no_other_file(
    is_declared, tide, endpoint
):
    tide.write_task(START, DROP, setup=f'{START}" && echo id name mast >"boat.columns')
    with (tide.root / "bench.toml").open("a") as config:
        config.write('inputs = ["*.columns"]\n' * is_declared)
    replies = ["id name"] * is_declared + [f"tide new drop '{DROP}'"]
    endpoint.replies = [f"```\n{reply}\n```" for reply in replies]
    trial = tide.run("--task", "boat", "--model", "openai:m", "--harness", "pacing").trial
    assert (trial.finished, trial.manual.corrections, endpoint.replies) == (True, 0, [])
    assert ("boat.columns now holds" in endpoint.last_message(0)) == is_declared
    assert "migrations/" not in endpoint.last_message(0)
    assert trial.manual.input_lines == is_declared


def test_an_edit_outlasts_a_command_that_did_nothing_and_is_asked_for_again_once_undone(
    tide, endpoint
):
    tide.write_task(START, DROP, setup=f'{START}" && echo id name mast >"boat.columns')
    with (tide.root / "bench.toml").open("a") as config:
        config.write('inputs = ["*.columns"]\n')
    good = f"tide new drop '{DROP}'"
    for replies in (["id name", "true", good], ["id", "tide new bad NO", "id name", good]):
        endpoint.replies = [f"```\n{reply}\n```" for reply in replies]
        ran = tide.run("--task", "boat", "--model", "openai:m", "--harness", "pacing")
        assert (ran.trial.finished, endpoint.replies) == (True, [])
        assert (ran.folder / "trials/boat-1/app/boat.columns").read_text() == "id name\n"
