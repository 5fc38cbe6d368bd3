"""Package managers get the user's registry credentials. No message and no decor does."""

import os
import re
from contextlib import suppress
from pathlib import Path

# What package managers need to reach their registries. The rest of the environment could end up
# in a scaffolded file, and from there in a sandbox.
_PASSED_ON = re.compile(
    r"HOME|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|NPM_TOKEN"
    r"|NODE_AUTH_TOKEN|(PIP|UV|P?NPM_CONFIG|YARN|COREPACK|SETUPTOOLS_SCM)_.+",
    re.IGNORECASE,
)
_SETTINGS = (".npmrc", ".yarnrc.yml", ".config/pip/pip.conf", ".pip/pip.conf")
_TOKEN = re.compile(r"(?:token|password|secret|_auth|ident)\s*[=:]\s*[\"']?([^\s\"'$]{8,})", re.I)
_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")


def passed_on() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}


def without_credentials(message: str) -> str:
    for secret in _secrets():
        message = message.replace(secret, "***@" if secret.endswith("@") else "***")
    return _LOGIN.sub("***@", message)


def remove_credentials(app: Path) -> None:
    """Lock files record the addresses that were fetched, and scaffolders copy settings."""
    secrets = [os.fsencode(secret) for secret in _secrets()]
    if not secrets:
        return
    files = [app / "node_modules" / ".package-lock.json", app / "node_modules" / ".modules.yaml"]
    for parent, folders, names in os.walk(app):
        folders[:] = [name for name in folders if name != "node_modules"]
        files += [Path(parent, name) for name in names]
    for file in files:
        if file.is_file() and not file.is_symlink():
            content = cleaned = file.read_bytes()
            for secret in secrets:
                cleaned = cleaned.replace(secret, b"")
            if cleaned != content:
                file.chmod(file.stat().st_mode | 0o200)
                file.write_bytes(cleaned)


def _secrets() -> list[str]:
    passed = passed_on()
    named = [v for k, v in passed.items() if k.upper().endswith(("USERCONFIG", "CONFIG_FILE"))]
    text = "\n".join(f"{name}={value}" for name, value in passed.items())
    for file in (*(Path.home() / name for name in _SETTINGS), *map(Path, named)):
        with suppress(OSError):
            text += "\n" + file.read_text(errors="replace")
    logins = [login for login in _LOGIN.findall(text) if len(login) > 8]
    return sorted({*_TOKEN.findall(text), *logins}, key=len, reverse=True)
