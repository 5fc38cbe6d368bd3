"""Runs one command under bubblewrap and the watcher, with no terminal and no resource limits."""

import math
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from decorbench.faults import DisturbedError
from decorbench.sandbox.disturbances import Disturbances, signal_filter
from decorbench.sandbox.process import Process
from decorbench.sandbox.process_group import group_that_ends_with_bench
from decorbench.sandbox.watcher import Watcher

# It says that it has started, and waits until it is watched. Its own notices ("Killed") are not
# the command's output. Without `exit`, bash would make the command the first process.
_FIRST_PROCESS = 'exec 2>/dev/null; echo >&0; read -r _; bash -c "$0" </dev/null 2>&1; exit'
_START_SECONDS = 60


@contextmanager
def watched_process(
    bubblewrap: Sequence[str], command: str, env: Mapping[str, str]
) -> Iterator[tuple["subprocess.Popen[bytes]", Disturbances]]:
    """Start bash text, with all its output in one pipe. It ends with the block.

    Raises DisturbedError if one of its processes was signalled from outside.
    """
    disturbances = Disturbances()
    disturbances.is_busy = True
    ours, theirs = socket.socketpair()
    with ExitStack() as stack:
        with ours:
            with theirs, signal_filter() as seccomp:
                options = ["--as-pid-1", "--seccomp", str(seccomp)]
                # With a socket for its input, bash would otherwise read the user's ~/.bashrc.
                first_process = ["bash", "--norc", "-c", _FIRST_PROCESS, command]
                process = subprocess.Popen(
                    [*bubblewrap, *options, *first_process],
                    env=env,
                    stdin=theirs.fileno(),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=(seccomp,),
                    process_group=group_that_ends_with_bench(),
                )
            stack.enter_context(process)
            watchers = stack.enter_context(ExitStack())
            stack.callback(process.kill)
            stack.callback(disturbances.expect_kills, math.inf)
            ours.settimeout(_START_SECONDS)
            # If bubblewrap fails, nothing comes, and the output says why.
            for first in Process(process.pid).children() if ours.recv(1) else ():
                watcher = Watcher(first.pid, disturbances)
                watchers.callback(watcher.join)
                watcher.start()
        yield process, disturbances
        if (process.returncode or 0) < 0:
            raise DisturbedError(f"bubblewrap was killed by signal {-process.returncode}.")
    disturbances.require_none()
