"""What the decor needs to know about a language's packages."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.packages import Package
from decorbench.sandbox.spec import ROOT, SandboxSpec

#: Where a builder and a trial find the subject's archives.
ARCHIVES = f"{ROOT}/archives"
#: And those of `requires` that were given by path.
REQUIRES = f"{ROOT}/requires"
#: Where a builder finds its copy of the checkout's repository.
CHECKOUT = f"{ROOT}/checkout"
#: What a package manager needs to install a declared package in a trial, with no network.
OFFLINE = f"{ROOT}/offline"

_PACKAGING = "This is a fault in the subject's packaging, not a result."
PACKAGING_FAULT = f"the subject could not be packed. {_PACKAGING}"
SCAFFOLD_FAULT = f"the scaffold failed. {_PACKAGING}"
SIBLING_FAULT = f"one of the subject's packages did not come from its archive. {_PACKAGING}"
FETCH_FAULT = "the subject could not be downloaded. This is the decor's fault, not a result."
INSTALL_FAULT = "the subject could not be installed. This is the decor's fault, not a result."


@dataclass(frozen=True)
class Declared:
    """What the app is to have. The packages' files are under the builder's folder."""

    own: tuple[Package, ...]
    by_path: tuple[Package, ...]
    by_name: tuple[str, ...]
    #: What follows the archive of a Python package, such as `[postgres]`, by the package's name.
    extras: Mapping[str, str]

    @property
    def packages(self) -> tuple[Package, ...]:
        return self.own + self.by_path

    @property
    def specs(self) -> list[str]:
        archives = (inside(p) + self.extras.get(p.name, "") for p in self.packages)
        return [*archives, *self.by_name]


def inside(package: Package) -> str:
    return f"{ROOT}/{package.file.parent.name}/{package.file.name}"


class Ecosystem(Protocol):
    #: The ending of an archive that installs as it is.
    suffix: str
    #: The endings of all that counts as an archive.
    suffixes: tuple[str, ...]
    #: Where packages are installed, under a decor's folder.
    dependencies: str

    def runtime(self) -> str:
        """The language's name and version."""

    def sandbox_spec(self) -> SandboxSpec:
        """The programs and variables that the app runs with, with no network."""

    def is_pinned(self, package: str) -> bool:
        """Whether the registry will always answer this with the same version."""

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        """Put an installable archive of each package, or source distribution, into ARCHIVES."""

    def pack(self, builder: Builder, checkout: str) -> None:
        """Pack a copy of the checkout into ARCHIVES."""

    def equip(self, builder: Builder, checkout: str, commands: Sequence[str]) -> Builder:
        """A builder with what the author's own `pack` commands may expect."""

    def released(self, packages: Sequence[Package]) -> Sequence[Package]:
        """Of what was packed, those that a release would publish."""

    def install(self, builder: Builder, declared: Declared) -> None:
        """Make the empty app, with these packages."""

    def link(self, builder: Builder, declared: Declared, checkout: str) -> None:
        """Replace the subject's installed packages with links into the checkout."""

    def scaffolding(self, builder: Builder, declared: Declared) -> AbstractContextManager[Builder]:
        """A builder whose package managers take the declared packages from their archives."""

    def vacate(self, builder: Builder) -> bool:
        """Empty the app and keep its programs on PATH. False if it began empty anyway."""

    def complete(self, builder: Builder) -> None:
        """Install what the scaffold dropped or only listed."""

    def prepare_offline(self, folder: Path, declared: Declared) -> None:
        """Fill OFFLINE, under a decor's folder."""

    def registry_copies(self, folder: Path, own: Sequence[Package]) -> list[str]:
        """Installed packages with one of the subject's names, that came from a registry."""

    def pins(self, folder: Path) -> list[str]:
        """Every package installed under a decor's folder, at its version."""
