"""Gives package managers the user's registry settings, and keeps the credentials in them secret."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

#: The user's variables that any package manager may need to reach its registry.
_NETWORK_VARIABLES = r"HOME|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)"
_TOKEN = re.compile(
    r"(?:token|password|secret|_key|_auth|ident)\s*[=:]\s*[\"']?([^\s\"'$]{8,})", re.I
)
_REGISTRY_TOKEN = re.compile(r"(?i)((?:_auth|authToken|_password)\s*[=:]\s*[\"']?)[^\s\"'$]{8,}")
#: The `user:password@` of a URL. The password may itself hold an `@`.
_LOGIN = re.compile(r"(?<=://)[^/\s@]+@(?:[^/\s@\",]+@)*")
#: A passed variable holds a secret if its name says so, or if its value looks random.
_SECRET_NAME = re.compile(r"(?i)token|pass|secret|key|auth|cred|licen[cs]e|dsn|(^|_)pat($|_)")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-][\w+/=-]{19,}")
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class PackageManagerSettings:
    #: Variables that keep the package manager quiet and stop it from asking questions.
    env: Mapping[str, str]
    #: Regular expressions for the names of the user's variables that it is given.
    user_variables: tuple[str, ...]
    #: Its configuration files that may hold credentials, relative to the home folder.
    user_files: tuple[str, ...]
    #: Other text that may hold credentials, such as the URLs of packages.
    private_text: str = field(default="", repr=False)
    #: The variables that the subject names in `pass_env`.
    passed: tuple[str, ...] = ()

    @property
    def passed_secrets(self) -> dict[str, str]:
        return {
            name: value
            for name in self.passed
            if len(value := os.environ.get(name, "")) >= _SHORTEST_SECRET
            and (_SECRET_NAME.search(name) or _RANDOM.fullmatch(value))
        }

    @property
    def passed_settings(self) -> dict[str, str | None]:
        """The passed variables that can change a build. A new token builds nothing again."""
        return {n: os.environ.get(n) for n in self.passed if n not in self.passed_secrets}

    def knowing(self, texts: Iterable[str]) -> "PackageManagerSettings":
        """The same settings, which also keep secret the credentials in these texts."""
        return replace(self, private_text="\n".join((self.private_text, *texts)))

    def user_env(self) -> dict[str, str]:
        """The user's variables that builders get. Any other could end up in a scaffolded file."""
        wanted = re.compile("|".join((_NETWORK_VARIABLES, *self.user_variables)), re.IGNORECASE)
        return {n: v for n, v in os.environ.items() if wanted.fullmatch(n) or n in self.passed}

    def without_credentials(self, text: str) -> str:
        text = _LOGIN.sub("***@", text)
        text = _REGISTRY_TOKEN.sub(r"\1***", text)
        for secret in self._credentials():
            text = text.replace(secret, "***@" if secret.endswith("@") else "***")
        return text

    def remove_credentials(self, app: Path) -> None:
        """Delete the credentials that lock files recorded, or that a scaffolder copied."""
        secrets = [os.fsencode(secret) for secret in self._credentials()]
        if not secrets:
            return
        files = [app / "node_modules" / name for name in (".package-lock.json", ".modules.yaml")]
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

    def _credentials(self) -> list[str]:
        """The tokens and logins in the user's settings, longest first, as one may hold another."""
        env = self.user_env()
        named = [v for k, v in env.items() if k.upper().endswith(("USERCONFIG", "CONFIG_FILE"))]
        text = "\n".join((self.private_text, *(f"{name}={value}" for name, value in env.items())))
        for file in (*(Path.home() / name for name in self.user_files), *map(Path, named)):
            with suppress(OSError):
                text += "\n" + file.read_text(errors="replace")
        logins = [login for login in _LOGIN.findall(text) if len(login) > 8]
        found = {*_TOKEN.findall(text), *logins, *self.passed_secrets.values()}
        return sorted(found, key=len, reverse=True)
