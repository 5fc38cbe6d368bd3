"""Runs the commands that build a decor: with the network, and at the paths that a trial sees."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from decorbench.errors import DecorError, last_lines
from decorbench.sandbox.programs import bubblewrap
from decorbench.sandbox.walls import APP, ROOT

SECONDS = 900

# What package managers need to reach their registries. The rest of the environment could end up
# in a scaffolded file, and from there in a sandbox.
_PASSED_ON = re.compile(
    r"HOME|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|NPM_TOKEN"
    r"|NODE_AUTH_TOKEN|(PIP|UV|NPM_CONFIG|YARN|COREPACK)_\w+",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"TOKEN|PASSWORD|AUTH|SECRET", re.IGNORECASE)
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
    # With a fixed date in it, an archive's hash changes only when its content does.
    "SOURCE_DATE_EPOCH": "315532800",
}


@dataclass(frozen=True)
class Builder:
    """Sees the whole machine, and `folder` as /decor. It is no sandbox: no agent runs here."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()

    def run(self, command: str | Sequence[str], *, fault: str, cwd: str = APP) -> str:
        """Run bash text or a program with no input, and return its output. `fault` blames."""
        text = command if isinstance(command, str) else shlex.join(command)
        passed = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
        path = ":".join((*self.path, os.environ.get("PATH", os.defpath)))
        with tempfile.TemporaryFile() as log:
            try:
                code = subprocess.run(
                    [*self._bubblewrap(), "--chdir", cwd, "bash", "-c", text],
                    env={**passed, **_ENVIRONMENT, "PATH": path, **self.env},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=SECONDS,
                    start_new_session=True,
                ).returncode
                ending = f"exited {code}" if code else None
            except subprocess.TimeoutExpired:
                ending = f"did not end in {SECONDS} s"
            log.seek(0)
            output = log.read().decode(errors="replace")
        if ending:
            message = f"{fault}\n  $ {text}\nIt {ending}:\n{last_lines(output)}"
            raise DecorError(_without_secrets(message, passed))
        return output

    def _bubblewrap(self) -> list[str]:
        line = [bubblewrap(), "--unshare-pid", "--die-with-parent", "--proc", "/proc"]
        for entry in Path("/").iterdir():
            if str(entry) not in ("/proc", ROOT):
                line += ["--dev-bind-try", str(entry), str(entry)]
        return [*line, "--bind", str(self.folder), ROOT]


def _without_secrets(message: str, environment: Mapping[str, str]) -> str:
    for name, value in environment.items():
        if _SECRET_NAME.search(name) and len(value) > 5:
            message = message.replace(value, "***")
    return re.sub(r"://[^/\s@]+@", "://***@", message)
