"""The author's checkout, which is read and never written."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CheckoutState:
    #: None outside git.
    commit: str | None
    #: Whether uncommitted edits were packed too.
    dirty: bool


def checkout_state(source: Path) -> CheckoutState:
    git = ["git", "--no-optional-locks", "-C", str(source)]
    head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True)
    if head.returncode != 0:
        return CheckoutState(None, dirty=False)
    status = subprocess.run([*git, "status", "--porcelain", "."], capture_output=True)
    return CheckoutState(head.stdout.strip(), dirty=bool(status.stdout))
