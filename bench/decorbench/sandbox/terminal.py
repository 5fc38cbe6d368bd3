"""The sandbox's terminal: what commands print, and whether one is waiting for an answer."""

import os
import select
import threading
from contextlib import suppress
from typing import BinaryIO

from decorbench.linux import termios
from decorbench.output_log import Excerpt


class Terminal:
    """A pseudo-terminal, read by the thread that runs commands and by the process watcher."""

    def __init__(self) -> None:
        self._master, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (50, 200))
        self._initial_modes = termios.tcgetattr(self.device)
        self._initial_modes[1] &= ~termios.OPOST
        self._initial_modes[3] &= ~termios.ECHO
        self._second_reader = os.open(
            os.ttyname(self.device), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
        )
        os.set_blocking(self._master, False)
        self._lock = threading.RLock()
        self._listeners: list[Excerpt] = []
        self._marker = b""
        self._unread = b""
        self.exit_status: int | None = None
        #: All output is copied here as it comes, for a person to watch.
        self.mirror: BinaryIO | None = None

    def fileno(self) -> int:
        return self._master

    def expect_end(self, marker: str) -> None:
        """Start a command, whose end the shell will print as `marker` and three digits."""
        with self._lock:
            self.reset()
            self._marker, self.exit_status = marker.encode(), None

    def reset(self) -> None:
        """Restore the terminal's modes, and discard the input that a killed program never read."""
        termios.tcsetattr(self.device, termios.TCSANOW, self._initial_modes)
        termios.tcflush(self.device, termios.TCIFLUSH)
        self.restart_output()

    def restart_output(self) -> None:
        """Undo Ctrl-S and tcflow(). The kernel restarts only what TCOOFF has stopped."""
        termios.tcflow(self.device, termios.TCOOFF)
        termios.tcflow(self.device, termios.TCOON)

    def listen(self, limit: int) -> Excerpt:
        """Collect what is printed from now until `leave`."""
        with self._lock:
            self._drain()
            self._listeners.append(excerpt := Excerpt(limit))
            return excerpt

    def leave(self, excerpt: Excerpt) -> str:
        with self._lock:
            self._drain()
            self._listeners.remove(excerpt)
            return excerpt.text()

    def read(self, seconds: float) -> bool:
        """Pass one chunk of output to the listeners. Returns False if none came in `seconds`."""
        waiting = select.poll()
        waiting.register(self._master, select.POLLIN)
        waiting.poll(seconds * 1000)
        with self._lock:
            try:
                chunk = os.read(self._master, 65536)
            except BlockingIOError:
                return False
            output = self._without_marker(self._unread + chunk)
            for excerpt in self._listeners:
                excerpt.add(output)
            if self.mirror:
                self.mirror.write(output)
                self.mirror.flush()
            return True

    def type(self, keys: str) -> None:
        with suppress(BlockingIOError):
            os.write(self._master, keys.encode(errors="surrogateescape"))

    def awaits_input(self) -> bool:
        """Whether a program has asked for single keys, or is blocked reading a line."""
        if not termios.tcgetattr(self.device)[3] & termios.ICANON:
            return True
        try:
            # A blocked reader holds the terminal's read lock, which even an empty read needs.
            os.read(self._second_reader, 0)
        except BlockingIOError:
            return True
        return False

    def foreground_group(self) -> int:
        return os.tcgetpgrp(self._master)

    def close(self) -> None:
        for descriptor in (self._second_reader, self.device, self._master):
            os.close(descriptor)

    def _drain(self) -> None:
        # A background job may print without end. The kernel buffers less than these reads take.
        for _ in range(32):
            if not self.read(0):
                return

    def _without_marker(self, data: bytes) -> bytes:
        """Take the end marker out, holding back what may be the first part of it."""
        self._unread = b""
        if not self._marker:
            return data
        before, _, after = data.partition(self._marker)
        if len(status := after[:3]) == 3 and status.isdigit():
            self.exit_status, self._marker = int(status), b""
            return before + after[3:]
        start = data.rfind(self._marker[:1], -len(self._marker) - 2)
        if start >= 0 and self._marker.startswith(data[start:][: len(self._marker)]):
            data, self._unread = data[:start], data[start:]
        return data
