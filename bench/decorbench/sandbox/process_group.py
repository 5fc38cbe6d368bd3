"""A process group for one sandbox, which is killed even if the bench itself is.

bubblewrap's --die-with-parent has a gap: killed as it starts, it leaves a child asleep for ever.
"""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from decorbench.faults import DisturbedError
from decorbench.sandbox.disturbances import DIED_AT_START

# Its input closes when the bench ends, however that happens.
_KILL_GROUP_AT_END_OF_INPUT = "trap '' HUP INT TERM; read -r _; kill -KILL 0"


@contextmanager
def temporary_process_group() -> Iterator[int]:
    """The id of a new group. Its processes are killed when the block or the bench ends."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _KILL_GROUP_AT_END_OF_INPUT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        process_group=0,
    ) as leader:
        if os.getpgid(leader.pid) != leader.pid:  # it was killed before it made the group
            raise DisturbedError(DIED_AT_START)
        try:
            yield leader.pid
        finally:
            os.killpg(leader.pid, signal.SIGKILL)  # the leader itself may have been killed
