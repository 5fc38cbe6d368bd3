"""What a build gets of this machine and of its user, and the builder that has just that."""

import os
import re
import site
import sys
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from decorbench.cache import Entry
from decorbench.ecosystems.base import DOWNLOADS, Ecosystem
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.credentials import LOGIN, Credentials
from decorbench.ecosystems.registry import with_shipped
from decorbench.ecosystems.settings import UserSettings
from decorbench.listing import Listing
from decorbench.paths import ENGINE, SHIPPED, scratch
from decorbench.plan.plan import Plan
from decorbench.records import digest, file_digest
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import ACCOUNTS
from decorbench.sandbox.spec import HOME, ROOT, Mount, SandboxSpec, same_place
from decorbench.sandbox.toolchain import find_program, programs_on_path

#: The names of the files in which projects keep their credentials.
CREDENTIAL_FILES = (
    *(".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".envrc"),
    *(
        f".env{use}{own}"
        for use in ("", ".development", ".test", ".production")
        for own in ("", ".local")
    ),
)
_EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", ".env.dist")
_MACHINE = ("/etc", "/opt", "/nix", "/snap", "/sys", "/home/linuxbrew")
_MACHINE_SECRETS = ("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private")
_ENV = {
    # With a fixed date in it, an archive's hash changes only when its content does.
    "SOURCE_DATE_EPOCH": "315532800",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONUSERBASE": site.getuserbase(),
    # Many scaffolders make a first commit.
    **{f"GIT_{who}_NAME": "agent" for who in ("AUTHOR", "COMMITTER")},
    "EMAIL": "agent@example.org",
}


@cache
def build_code_digest() -> str:
    """A hash of the part of the bench's code that builds."""
    parts = (ENGINE / name for name in ("decor", "ecosystems", "sandbox"))
    return digest([file_digest(file) for part in parts for file in sorted(part.rglob("*.py"))])


@dataclass(frozen=True)
class BuildSetting:
    ecosystem: Ecosystem
    #: The values of the subject's `pass_env`.
    passed: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: The subject's `requires` and `packages`.
    requests: tuple[str, ...] = field(default=(), repr=False)
    checkouts: tuple[Path, ...] = ()

    @classmethod
    def of(cls, plan: Plan) -> "BuildSetting":
        subject = plan.subject
        passed = {name: os.environ[name] for name in subject.pass_env if name in os.environ}
        return cls(plan.ecosystem, passed, (*subject.requires, *subject.packages), plan.checkouts)

    @cached_property
    def user(self) -> UserSettings:
        """The settings of every package manager, since one scaffold may run several."""
        files = with_shipped(self.ecosystem)
        variables = [pattern for file in files for pattern in file.user_variables]
        return UserSettings.read(variables, [name for file in files for name in file.user_files])

    @cached_property
    def credentials(self) -> Credentials:
        def texts(names: Sequence[str]) -> dict[str, str]:
            files = (checkout / name for checkout in self.checkouts for name in names)
            readable = (f for f in files if f.is_file() and os.access(f, os.R_OK))
            return {str(file): file.read_text(errors="replace") for file in readable}

        variables = {**self.user.env, **self.passed}
        own = {**self.user.files, "a package's URL": "\n".join(self.requests)}
        own |= {name: f"{name}={value}" for name, value in variables.items()}
        examples = "".join(texts(_EXAMPLE_FILES).values())
        return Credentials.find(variables, own, texts(CREDENTIAL_FILES), examples)

    @cached_property
    def key(self) -> object:
        """All that any build can depend on. A new login or proxy builds nothing again."""
        ecosystem, mask = self.ecosystem, self.credentials.mask
        # The path of an agent's socket, such as SSH_AUTH_SOCK, differs in each session.
        passed = {n: mask(v) for n, v in self.passed.items() if not n.endswith("_SOCK")}
        registries = [mask(line) for line in self.user.lines if "_proxy" not in line.lower()]
        programs = filter(None, map(find_program, ecosystem.file.toolchain))
        tools = ecosystem.runtime(), str(PYTHON), [(str(p), p.stat().st_mtime) for p in programs]
        code = build_code_digest(), with_shipped(ecosystem)
        return code, tools, registries, passed, self.state_of(passed.values())

    def mounts_for(self, texts: Iterable[str]) -> list[Mount]:
        """Read-only mounts of each checkout that a text names, and of a path that is a request."""
        texts = list(texts)
        named = [root for root in self.checkouts if any(str(root) in text for text in texts)]
        paths = (re.fullmatch(r"(?:\S*\s?@?\s?file:(?://)?)?(/.*)", text) for text in texts)
        return self._read_only([*named, *(Path(match[1]) for match in paths if match)])

    def state_of(self, texts: Iterable[str]) -> object:
        """It changes with any file that `mounts_for` shows. Folders of runs are left out."""
        hosts = (mount.host for mount in self.mounts_for(texts))
        return [
            file_digest(host)
            if host.is_file()
            else sorted(
                i for i in Listing.of(host, stop_at="run.json").entries.items() if i[1].size
            )
            for host in hosts
        ]

    def without_login(self, request: str) -> str:
        """pip and npm would write a URL's login into the app, so it goes in the home folder."""
        return LOGIN.sub("", request) if self.ecosystem.file.builtin and _url(request) else request

    @contextmanager
    def open_builder(self, folder: Path) -> Iterator[Builder]:
        """Its commands can write only in `folder`, the downloads, and a new home and /tmp."""
        user, programs, downloads = self.user, programs_on_path(), Entry("downloads", "", "")
        toolchain = self.ecosystem.toolchain()
        # The bench's own Python has the programs that build a wheel.
        python = Path(sys.prefix), Path(site.getusersitepackages())
        shown = [*map(Path, _MACHINE), Path("/etc/resolv.conf").resolve(), *python, *user.paths]
        shown += (m.host for m in programs.mounts if m.host.parent not in self.checkouts)
        shown += (m.host for m in self.ecosystem.sandbox_spec().plus(toolchain).mounts)
        with scratch() as private:
            places = {private / "tmp": "/tmp", private / "home": HOME, downloads.folder: DOWNLOADS}
            for place in places:
                place.mkdir(exist_ok=True)
            downloads.folder.with_suffix(".use").touch()
            tmp, *own = (Mount(host, inside, writable=True) for host, inside in places.items())
            mounts = [tmp, *self._read_only(shown), *self.mounts_for(self.passed.values())]
            mounts += [*self._write_settings(private), Mount(folder, ROOT, writable=True), *own]
            quiet = {n: v for f in with_shipped(self.ecosystem) for n, v in f.build_env.items()}
            env = {**user.env, **programs.env, **quiet, **_ENV, **self.passed, "HOME": HOME}
            hidden = (
                Path.home(),
                *self.checkouts,
                *(Path("/etc", name) for name in _MACHINE_SECRETS),
            )
            path = toolchain.path + programs.path
            machine = SandboxSpec(tuple(mounts), env, path, ROOT, hidden, has_network=True)
            yield Builder(folder, self.credentials, machine, SandboxSpec())

    def _read_only(self, paths: Iterable[Path]) -> list[Mount]:
        """A folder that contains the user's home or /tmp is never mounted, even if it is named."""
        private = Path.home().resolve(), Path("/tmp")
        found = {
            Path(os.path.normpath(p)) for p in filter(os.path.exists, paths) if p.is_absolute()
        }
        shown = {p for p in found if not any(f.is_relative_to(p.resolve()) for f in private)}
        # A path under another mount is there already, unless a folder between them is hidden.
        is_visible = dict.fromkeys((Path.home(), *self.checkouts, SHIPPED), False)
        is_visible |= dict.fromkeys((*shown, *map(Path, ("/usr", "/bin", "/sbin", "/dev"))), True)
        return [
            same_place(path)
            for path in sorted(shown)
            if not next((is_visible[p] for p in path.parents if p in is_visible), False)
        ]

    def _write_settings(self, private: Path) -> Iterator[Mount]:
        """A file that is not in the home folder is mounted over its original."""
        files = {**self.user.files, **{f"/etc/{name}": text for name, text in ACCOUNTS.items()}}
        for url in map(urlsplit, filter(None, map(_url, self.requests))):
            name, password = unquote(url.username or ""), unquote(url.password or "")
            basic = b64encode(f"{name}:{password}".encode()).decode()
            logins = {
                ".netrc": f"machine {url.hostname} login {name} password {password or 'x'}\n",
                ".npmrc": f"//{url.netloc.rpartition('@')[2]}/:_auth={basic}\n",
            }
            files |= {file: line + files.get(file, "") for file, line in logins.items()}
        for name, text in files.items():
            file = private / ("outside" if name.startswith("/") else "home") / name.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            if name.startswith("/"):
                yield Mount(file, os.path.realpath(name) if name.startswith("/etc/") else name)


def _url(request: str) -> str | None:
    """The web address in a request, if it has a login."""
    found = re.search(r"https?://[^/\s]+@\S+", request)
    return found[0] if found else None
