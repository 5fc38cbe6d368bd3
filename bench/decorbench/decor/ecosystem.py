"""What the decor needs to know about a language's packages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from decorbench.decor.builder import Builder
from decorbench.sandbox.walls import ROOT, Walls

#: Where a builder and a trial find the subject's archives.
ARCHIVES = f"{ROOT}/archives"
#: Where a builder finds its copy of the checkout.
CHECKOUT = f"{ROOT}/checkout"

PACKAGING_FAULT = "the subject could not be packed. This is a fault in its packaging."
FETCH_FAULT = "the subject could not be downloaded. This is the decor's fault, not a result."
INSTALL_FAULT = "the subject could not be installed. This is the decor's fault, not a result."


class Ecosystem(Protocol):
    #: The ending of an archive that installs as it is.
    suffix: str
    #: Where packages are installed, under a decor's folder.
    dependencies: str

    def runtime(self) -> str:
        """The language's name and version."""

    def walls(self) -> Walls:
        """The programs and variables that the app runs with, with no network."""

    def fetch(self, builder: Builder, packages: Sequence[str]) -> None:
        """Put an installable archive of each package into ARCHIVES."""

    def pack(self, builder: Builder) -> None:
        """Pack CHECKOUT into ARCHIVES."""

    def install(self, builder: Builder, packages: Sequence[str]) -> None:
        """Make the empty app, with these archives and packages."""

    def pins(self, folder: Path) -> list[str]:
        """Every package installed under a decor's folder, at its version."""
