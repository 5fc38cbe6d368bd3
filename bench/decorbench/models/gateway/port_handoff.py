"""Runs in the sandbox, before the CLI: opens a port on its loopback, and hands that outside.

The gateway then accepts on the port itself, so nothing in the sandbox relays a byte.
"""

import os
import signal
import socket
import sys

if __name__ == "__main__":
    socket_path, port = sys.argv[1:]
    line = socket.socket(socket.AF_UNIX)
    line.connect(socket_path)
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        socket.send_fds(line, [b"."], [listener.fileno()])
    # What stays behind ends the CLI when the gateway hangs up.
    if os.fork() == 0:
        line.recv(1)
        os.killpg(0, signal.SIGKILL)
