"""The ecosystems, by name."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from decorbench.ecosystems.base import Ecosystem
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.node.ecosystem import Node
from decorbench.ecosystems.python.ecosystem import Python
from decorbench.ecosystems.settings import PackageManagerSettings

_REGISTERED = (
    Python(),
    Node(),
)
ECOSYSTEMS: dict[str, Ecosystem] = {ecosystem.name: ecosystem for ecosystem in _REGISTERED}

# A TOML key of this type accepts only the registered names, which mypy cannot know.
if TYPE_CHECKING:
    EcosystemName = str
else:
    EcosystemName = Literal[tuple(ECOSYSTEMS)]

#: The manifests of every ecosystem. A folder that holds one of them is a project.
PROJECT_FILES = tuple(name for ecosystem in ECOSYSTEMS.values() for name in ecosystem.manifests)
#: The settings of every package manager, since one scaffold may run several.
SETTINGS = PackageManagerSettings.combined([each.settings for each in ECOSYSTEMS.values()])


def new_builder(folder: Path) -> Builder:
    return Builder(folder, SETTINGS)
