"""A decor's definition: decors/NAME.toml."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from decorbench.plan.document import Document


@dataclass(frozen=True)
class DecorFile:
    version: int = 1
    description: str = ""
    install: Literal["archives", "link"] = "archives"
    checkout: Literal["unreachable", "readable"] = "unreachable"


def load_decor(path: Path) -> DecorFile:
    return Document.open(path).parse(DecorFile)
