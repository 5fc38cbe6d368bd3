"""What a local model reads does not depend on the clock."""

from decorbench.models.local import mask_timestamps
from decorbench.models.model import Message


def messages_at(stamp, took):
    return (
        Message("user", "Keep 20200101000000-first.js, and answer in 5 s"),
        Message("assistant", "generate"),
        Message("user", f"== {stamp}-a: migrated ({took}s)\n20200101000000-first.js\nfade: 0.3s"),
        Message("assistant", f"cat {stamp}-a.js"),
    )


def test_two_trials_that_differ_only_by_the_clock_read_the_same():
    now, later = (
        mask_timestamps(messages_at(20261225190215, 0.057)),
        mask_timestamps(messages_at(20270301080000, 1.2)),
    )
    assert now.messages == later.messages
    assert now.messages[0] == messages_at(0, 0)[0]
    assert now.messages[2].text.endswith("20200101000000-first.js\nfade: 0.3s")


def test_a_reply_names_the_real_file():
    masked = mask_timestamps(messages_at(20261225190215, 0.057))
    assert "20261225190215" not in masked.messages[3].text
    assert masked.restore(masked.messages[3].text) == "cat 20261225190215-a.js"
