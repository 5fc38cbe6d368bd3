"""Runs in the sandbox, before the CLI: opens a loopback port, and passes it to the gateway.

The gateway then accepts on the port itself, so nothing in the sandbox relays a byte.
"""

import os
import signal
import socket
import sys

if __name__ == "__main__":
    socket_path, port = sys.argv[1:]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(socket_path)
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        socket.send_fds(connection, [b"."], [listener.fileno()])
    # The child stays behind, and kills the CLI when the gateway closes the connection.
    if os.fork() == 0:
        connection.recv(1)
        os.killpg(0, signal.SIGKILL)
