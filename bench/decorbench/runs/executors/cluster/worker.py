"""What Dask calls on a worker. Its threads only pass messages to a host process.

Trials fork and trace processes, which is not safe in a worker: it is threaded, and a daemon.
Only bytes and text cross the cluster, so the scheduler needs no decorbench.
"""

import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from distributed import Worker, get_worker

from decorbench.runs.executors.cluster.bundle import release

_LEASE_SECONDS = 0.5
_hosts: dict[str, "_Host"] = {}


def open_host(client_release: str, packed: bytes) -> bytes | str | None:
    """Returns the host's first message, or this worker's release if it is not the client's.

    Every release keeps this signature, so that any two can tell that they differ.
    """
    if (own := release()) != client_release:
        return own
    worker = get_worker()
    lease = str(worker.get_current_task())
    host = _hosts[lease] = _Host(worker.local_directory)
    threading.Thread(target=_close_with_lease, args=(worker, lease), daemon=True).start()
    return host.ask(packed)


def run_request(lease: str, request: bytes) -> bytes | None:
    """The trial's files. They are empty if its process died, and None if the host is gone."""
    host = _hosts.get(lease)
    return host.ask(request) if host else None


def _close_with_lease(worker: Worker, lease: str) -> None:
    """Dask forgets the task that opened a host when its client leaves, even by kill -9."""
    while (task := worker.state.tasks.get(lease)) and task.state in ("executing", "memory"):
        time.sleep(_LEASE_SECONDS)
    _hosts.pop(lease).close()


class _Host:
    def __init__(self, dask_folder: str) -> None:
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        program = [sys.executable, "-P", "-m", "decorbench.runs.executors.cluster.host"]
        with theirs:
            self._process = subprocess.Popen(
                [*program, str(theirs.fileno()), dask_folder],
                stdin=subprocess.PIPE,  # it closes however this worker ends, and the host follows
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def ask(self, message: bytes) -> bytes | None:
        """Each message has a connection of its own, so that several threads can wait at once."""
        ours, theirs = socket.socketpair()
        with suppress(OSError, EOFError), Connection(ours.detach()) as connection:
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            connection.send_bytes(message)
            return connection.recv_bytes()
        return b"" if self._process.poll() is None else None

    def close(self) -> None:
        self._process.communicate()
        self._control.close()
