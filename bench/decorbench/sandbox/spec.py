"""What a sandbox can see, and the bubblewrap command line that enforces it."""

import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from decorbench.paths import ENGINE, SHIPPED, cache_root
from decorbench.sandbox.limits import MB, ResourceLimits
from decorbench.sandbox.programs import PYTHON_PREFIX, bubblewrap, can_size_tmpfs

# The paths inside a sandbox are the same on every machine, and reveal nothing of the host.
ROOT = "/decor"
APP = f"{ROOT}/app"
HOME = f"{ROOT}/home"
#: Where an agent CLI is installed.
AGENT = f"{ROOT}/agent"
#: The file systems that hold all that is written outside a mount, /tmp and the home included.
IN_MEMORY = ("/", "/dev/shm")

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf", "/etc/mime.types")
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin")
_ENVIRONMENT = {
    "HOME": HOME,
    "USER": "agent",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    # Python compares a source's time in whole seconds, so cached bytecode could hide a quick edit.
    "PYTHONDONTWRITEBYTECODE": "1",
}


@dataclass(frozen=True)
class Mount:
    host: Path
    inside: str
    writable: bool = False


@dataclass(frozen=True)
class SandboxSpec:
    """What a sandbox gets beyond the system's programs and the bench's Python, both read-only."""

    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    cwd: str = HOME
    #: Host paths that are covered up, even if they are inside a mount.
    hidden: tuple[Path, ...] = ()
    #: None stands for the default limits.
    resource_limits: ResourceLimits | None = None
    #: Only a build has the network. It also sees the machine's Python packages, its tools. Its
    #: launcher passes `environment` to bubblewrap, so that no login is on a command line.
    has_network: bool = False
    #: False for the app of a subject that has no database. It is then never given one.
    has_database: bool = True

    def plus(self, *others: "SandboxSpec") -> "SandboxSpec":
        """Merge specs. A variable takes its last value, and the first limits that are set apply."""
        specs = (self, *others)
        return SandboxSpec(
            mounts=tuple(mount for spec in specs for mount in spec.mounts),
            env={name: value for spec in specs for name, value in spec.env.items()},
            path=tuple(folder for spec in specs for folder in spec.path),
            cwd=self.cwd,
            hidden=tuple(path for spec in specs for path in spec.hidden),
            resource_limits=next(filter(None, (spec.resource_limits for spec in specs)), None),
            has_network=self.has_network,
            has_database=self.has_database,
        )

    @property
    def search_path(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.path + SYSTEM_PATH))

    @property
    def environment(self) -> dict[str, str]:
        return {**_ENVIRONMENT, "PATH": ":".join(self.search_path), **self.env}

    def command_line(self) -> list[str]:
        """bubblewrap and its options. The caller appends the program to run."""
        line = [bubblewrap(), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        line += ["--uid", "1000", "--gid", "1000", "--hostname", "decor"]
        line += ["--share-net", "--new-session"] if self.has_network else ["--clearenv"]
        # This is a little more than the limit, so that the watchdog can see the limit exceeded.
        size = ((self.resource_limits or ResourceLimits()).disk_mb + 1) * MB
        line += [*_tmpfs("/", size), "--proc", "/proc", "--dir", "/tmp", "--dir", HOME]
        line += ["--dev", "/dev", *_tmpfs("/dev/shm", size), "--remount-ro", "/dev"]
        packages = () if self.has_network else _python_packages()
        hidden = {p.resolve() for p in (*packages, ENGINE, SHIPPED, cache_root(), *self.hidden)}
        for mount in (*_system_mounts(), *self.mounts):
            line += ["--bind" if mount.writable else "--ro-bind", str(mount.host), mount.inside]
            line += _masks(mount, hidden)
        for name, value in () if self.has_network else self.environment.items():
            line += ["--setenv", name, value]
        return [*line, "--chdir", self.cwd]


def _masks(mount: Mount, hidden: set[Path]) -> Iterator[str]:
    """Cover what is hidden under a mount, such as a checkout in /usr/src."""
    covered: list[Path] = []
    parts = mount.host.parts
    for path in sorted(p for p in hidden if p.parts[: len(parts)] == parts and p != mount.host):
        if path.exists() and not any(path.is_relative_to(folder) for folder in covered):
            covered.append(path)
            inside = f"{mount.inside}/{path.relative_to(mount.host)}"
            yield from _tmpfs(inside, MB) if path.is_dir() else ["--ro-bind", "/dev/null", inside]


def _tmpfs(inside: str, size: int) -> list[str]:
    return [*(["--size", str(size)] if can_size_tmpfs() else []), "--tmpfs", inside]


def same_place(folder: Path) -> Mount:
    """Mount a program's prefix read-only at its host path, which is compiled into the program."""
    return Mount(folder, str(folder))


@cache
def _system_mounts() -> tuple[Mount, ...]:
    found = (name for name in (*_SYSTEM, *_SETTINGS) if Path(name).exists())
    return *(Mount(Path(name).resolve(), name) for name in found), same_place(PYTHON_PREFIX)


@cache
def _python_packages() -> tuple[Path, ...]:
    # The machine's own site-packages may hold the subject, or the bench and its answers.
    prefixes = {"base": str(PYTHON_PREFIX), "platbase": str(PYTHON_PREFIX)}
    site_packages = Path(sysconfig.get_path("purelib", vars=prefixes))
    system = (
        p for lib in ("/usr/lib", "/usr/local/lib") for p in Path(lib).glob("python3*/*-packages")
    )
    return site_packages, *system
