"""Runs the commands that build a decor: with the network, and at the paths that a trial sees."""

import os
import select
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from decorbench.ecosystems.credentials import passed_on, without_credentials
from decorbench.ecosystems.prompt_detection import PromptDetector, plain
from decorbench.errors import DecorError, last_lines
from decorbench.sandbox.programs import bubblewrap
from decorbench.sandbox.spec import APP, ROOT, Mount

SECONDS = 1800
WAITED = "waited for an answer, and nobody is there to give one. Pass the answers as flags"
_KEPT_BYTES = 2**16
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "PIP_NO_INPUT": "1",
    "PIP_USER": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "npm_config_yes": "true",
    # With a fixed date in it, an archive's hash changes only when its content does.
    "SOURCE_DATE_EPOCH": "315532800",
}


class CommandError(DecorError):
    """A command of the build went wrong. `fault` says whose fault that is."""

    def __init__(self, fault: str, command: str, ending: str, output: str) -> None:
        self.output = without_credentials(output)
        self.account = f"  $ {without_credentials(command)}\nIt {ending}:\n"
        self.account += last_lines(self.output, 20)
        super().__init__(f"{fault}\n{self.account}")


@dataclass(frozen=True)
class Builder:
    """Sees the whole machine, and `folder` as /decor. It is no sandbox: no agent runs here."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    mounts: tuple[Mount, ...] = ()
    #: Whether a command that stands still is taken to be waiting for an answer, and stopped.
    impatient: bool = False

    def plus(
        self,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
        mounts: Sequence[Mount] = (),
    ) -> "Builder":
        env = {**self.env, **(env or {})}
        return replace(self, env=env, path=(*self.path, *path), mounts=(*self.mounts, *mounts))

    def outside(self, inside: str) -> Path:
        """The host's path for one that commands see."""
        for mount in (Mount(self.folder, ROOT), *self.mounts):
            if Path(inside).is_relative_to(mount.inside):
                return mount.host / Path(inside).relative_to(mount.inside)
        return Path(inside)

    def run(self, command: str | Sequence[str], *, fault: str, cwd: str = APP) -> str:
        """Run bash text or a program with no input, and return the end of its output."""
        text = command if isinstance(command, str) else shlex.join(command)
        path = ":".join((*self.path, os.environ.get("PATH", os.defpath)))
        with subprocess.Popen(
            [*self._bubblewrap(), "--chdir", cwd, "bash", "-c", text],
            env={**passed_on(), **_ENVIRONMENT, "PATH": path, **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                ending, output = self._follow(process)
            finally:
                process.kill()
        if ending:
            raise CommandError(fault, text, ending, output)
        return output

    def _follow(self, process: "subprocess.Popen[bytes]") -> tuple[str | None, str]:
        """What went wrong, if anything, and the output."""
        assert process.stdout
        standstill, kept = PromptDetector(process.pid), b""
        began = looked = time.monotonic()
        ending = None
        while not ending:
            if select.select([process.stdout], [], [], 0.5)[0]:
                if not (heard := os.read(process.stdout.fileno(), _KEPT_BYTES)):
                    ending = f"exited {process.returncode}" if process.wait() else None
                    break
                kept = (kept + heard)[-_KEPT_BYTES:]
                standstill.hear(heard)
            if time.monotonic() - looked > 0.5:
                looked = time.monotonic()
                if looked - began > SECONDS:
                    ending = f"did not end in {SECONDS} s"
                elif self.impatient and standstill.is_waiting(kept.decode(errors="replace")):
                    ending = WAITED
        return ending, plain(kept.decode(errors="replace"))

    def _bubblewrap(self) -> list[str]:
        line = [bubblewrap(), "--unshare-pid", "--die-with-parent", "--proc", "/proc"]
        for entry in Path("/").iterdir():
            if str(entry) not in ("/proc", ROOT):
                line += ["--dev-bind-try", str(entry), str(entry)]
        for mount in (Mount(self.folder, ROOT, writable=True), *self.mounts):
            line += ["--bind" if mount.writable else "--ro-bind", str(mount.host), mount.inside]
        return line
