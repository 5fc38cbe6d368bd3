"""A process group that is killed when the bench ends, however it ends.

bubblewrap's --die-with-parent has a gap: killed as it starts, it leaves a child asleep for ever.
"""

import subprocess
from functools import cache

# Its input closes only when the bench and all of the bench's forks have ended.
_KILL_GROUP_AT_END_OF_INPUT = "trap '' HUP INT TERM; read -r _; kill -KILL 0"


@cache
def _leader() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", _KILL_GROUP_AT_END_OF_INPUT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        process_group=0,
    )


def group_that_ends_with_bench() -> int:
    return _leader().pid
