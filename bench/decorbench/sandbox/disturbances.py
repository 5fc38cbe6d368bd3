"""Records what reaches a sandbox from outside: a signal, a full disk or a pause."""

import threading
import time

from decorbench.faults import DisturbedError

#: The bench looks at the clock ten times a second, so a longer gap means that it did not run.
_GAP_SECONDS = 1.0
#: After a longer pause, a program's own timeouts may have fired.
_HARMFUL_GAP_SECONDS = 5.0


class Disturbances:
    """What has disturbed one sandbox. Any thread may use it."""

    def __init__(self) -> None:
        #: Whether a command is running, which a pause may disturb.
        self.is_busy = False
        self._cause: str | None = None
        self._lock = threading.Lock()
        self._last_look = _clocks()
        self._paused_seconds = 0.0

    def note(self, cause: str) -> None:
        """Only the first cause is kept."""
        self._cause = self._cause or cause

    def paused_seconds(self) -> float:
        """How long the bench has been kept from running. No time limit counts that."""
        with self._lock:
            (running, total), self._last_look = self._last_look, _clocks()
            if (gap := self._last_look[0] - running) > _GAP_SECONDS:
                self._paused_seconds += gap
            if (gap := self._last_look[1] - total) > _HARMFUL_GAP_SECONDS and self.is_busy:
                self.note(f"the bench or its machine was paused for {gap:.0f} s in a command.")
            return self._paused_seconds

    def require_none(self) -> None:
        if self._cause:
            raise DisturbedError(self._cause)


def _clocks() -> tuple[float, float]:
    """Only the second of these clocks runs while the machine is suspended."""
    return time.monotonic(), time.clock_gettime(time.CLOCK_BOOTTIME)
