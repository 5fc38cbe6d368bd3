"""What the subject's archives give to every user. The audit calls nothing else legitimate."""

from dataclasses import dataclass
from pathlib import Path

from decorbench import records
from decorbench.decor.audit.inspector.contents import members
from decorbench.decor.audit.inspector.orders import identity
from decorbench.decor.audit.inspector.packages import MANIFESTS, package_name
from decorbench.paths import cached


@dataclass(frozen=True)
class ShippedFiles:
    """One archive."""

    file: str
    identity: str
    package: str
    #: The identity of each file in it, by name.
    files: dict[str, str]
    version: int = 1

    @property
    def is_source_distribution(self) -> bool:
        return any(name.partition("/")[2] == "PKG-INFO" for name in self.files)


def read_shipment(archive: Path) -> ShippedFiles:
    own = file_identity(archive)

    def index(folder: Path) -> None:
        files, package = {}, ""
        for name, size, content in members(archive):
            files[name] = identity(content, size)
            if not package and name.partition("/")[2] in MANIFESTS:
                content.seek(0)
                package = package_name(content.read())
        records.save(folder / "files.json", ShippedFiles(archive.name, own, package, files))

    key = records.digest(archive.name, own)[:24]
    return records.load(cached("contents", key, index) / "files.json", ShippedFiles)


def file_identity(file: Path) -> str:
    with file.open("rb") as content:
        return identity(content, file.stat().st_size)
