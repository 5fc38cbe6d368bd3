"""Turns a request to stop into a KeyboardInterrupt, so that every cleanup runs."""

import os
import signal
import sys
import threading
from typing import NoReturn


def interrupt_on_sigterm() -> None:
    """The first SIGTERM raises KeyboardInterrupt. Later ones must not cut the cleanup short."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    repeat_lost_interrupts()


def repeat_lost_interrupts() -> None:
    """Python prints and drops an interrupt that comes while a finalizer runs. Send it again."""
    sys.unraisablehook = _repeat_if_interrupt


def _repeat_if_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    interrupt_on_sigterm()
    # Sent at once, it would be raised in this hook, and be dropped again.
    again = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGTERM))
    again.daemon = True
    again.start()
