"""Joins the user's terminal to the sandbox's, for as long as a command runs."""

import os
import select
import sys
import termios
import tty

from decorbench.sandbox.sandbox import Sandbox


def relay(sandbox: Sandbox, command: str) -> None:
    keyboard, terminal = sys.stdin.fileno(), sandbox.terminal
    modes = termios.tcgetattr(keyboard)
    terminal.mirror = sys.stdout.buffer
    try:
        tty.setraw(keyboard, termios.TCSANOW)
        sandbox.start(f"stty sane; {command}")
        while terminal.exit_status is None and sandbox.is_alive:
            termios.tcsetwinsize(terminal.device, termios.tcgetwinsize(keyboard))
            if keyboard in select.select([keyboard, terminal], [], [], 0.2)[0]:
                if not (keys := os.read(keyboard, 1024)):
                    break
                terminal.type(os.fsdecode(keys))
            terminal.read(0)
        sandbox.kill("exited")
    finally:
        terminal.mirror = None
        termios.tcsetattr(keyboard, termios.TCSADRAIN, modes)
