from dataclasses import replace

import pytest

from decorbench.errors import InputError
from decorbench.runs.executors.cluster.messages import (
    TrialFiles,
    pack_evidence,
    read,
    unpack_evidence,
    write,
)
from decorbench.runs.folder import RunFolder
from decorbench.trials.evidence import SealedTrial

ORDERED = ("shop", 1, 7)


@pytest.fixture
def delivery(tmp_path):
    folder = RunFolder.create(tmp_path / "worker").trial("shop", 1)
    folder.begin("Make a shop.")
    folder.store.put(b"\xff content")
    (folder.path / "odd \udcff name").write_bytes(b"\0")
    (folder.path / "link").symlink_to(tmp_path / "worker")
    folder.seal(SealedTrial(*ORDERED, seconds=1.0, record=None, cause="no database"))
    return read(write(pack_evidence(folder, None)), TrialFiles)


@pytest.fixture
def place(tmp_path):
    return RunFolder.create(tmp_path / "client" / "run").trial("shop", 1)


def test_evidence_arrives_whole_without_links_and_only_once(delivery, place):
    unpack_evidence(delivery, place, ORDERED)
    unpack_evidence(delivery, place, ORDERED)
    assert place.open()[0].cause == "no database"
    assert (place.path / "odd \udcff name").read_bytes() == b"\0"
    assert not (place.path / "link").exists()
    assert [file.read_bytes() for file in place.store.folder.iterdir()] == [b"\xff content"]
    assert list(place.path.parent.iterdir()) == [place.path]


@pytest.mark.parametrize(
    "name", ["../out", "a/../../../../out", "{tmp}/out", "", "a\0", "prompt.md/a"]
)
def test_no_file_is_written_outside_the_trial(delivery, place, tmp_path, name):
    files = {**delivery.files, name.format(tmp=tmp_path): b"x"}
    with pytest.raises(InputError, match="it sent"):
        unpack_evidence(replace(delivery, files=files), place, ORDERED)
    assert not list(tmp_path.rglob("out"))
    assert not list(place.path.parent.iterdir())


def test_a_broken_seal_or_another_trial_is_not_taken(delivery, place):
    changed = replace(delivery, files={**delivery.files, "prompt.md": b"Do nothing."})
    for sent, ordered, message in (
        (changed, ORDERED, "has changed since it was sealed"),
        (TrialFiles(), ORDERED, "no seal"),
        (delivery, ("shop", 1, 8), "another trial"),
    ):
        with pytest.raises(InputError, match=message):
            unpack_evidence(sent, place, ordered)
    assert not place.is_sealed
