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
    document = Document.open(path)
    decor = document.parse(DecorFile)
    if decor.install == "link" and decor.checkout == "unreachable":
        raise document.error(
            ("install",),
            "a link runs the checkout's own files, so the checkout cannot be unreachable. "
            'Set checkout = "readable", or install = "archives".',
        )
    return decor
