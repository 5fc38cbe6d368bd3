"""One planted leak for each family of detector. An audit that cannot fail proves nothing."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from decorbench.decor.audit.leaks import Leak
from decorbench.decor.audit.protected import Content, ProtectedContent
from decorbench.decor.audit.shipped import file_identity
from decorbench.errors import RefusalError

_FAMILIES = {"link": "a link", "source": "a copy of a source file", "answer": "an answer"}


@dataclass(frozen=True)
class Canary:
    folder: Path

    @classmethod
    def within(cls, app: Path) -> "Canary":
        return cls(app / f"canary-{secrets.token_hex(8)}")

    def plant(self, guarded: ProtectedContent) -> ProtectedContent:
        """The inspector is told of these as of the real ones, and never where they are."""
        self.folder.mkdir()
        place = Path("/", self.folder.name)
        (self.folder / "link").symlink_to(place / "src")
        return replace(
            guarded,
            places=(*guarded.places, place),
            sources=guarded.sources | self._content("source"),
            answers=guarded.answers | self._content("answer"),
        )

    def require_found(self, leaks: Sequence[Leak]) -> list[Leak]:
        """The other leaks, if every planted one is among these."""
        found = {leak.kind for leak in leaks if leak.path.startswith(self.folder.name)}
        if missed := [words for kind, words in _FAMILIES.items() if kind not in found]:
            raise RefusalError(
                f"the audit missed its own canary ({' and '.join(missed)}), so it proves nothing "
                "and no trial was started. This is a fault in the bench: please report it."
            )
        return [leak for leak in leaks if not leak.path.startswith(self.folder.name)]

    def _content(self, name: str) -> dict[str, Content]:
        file = self.folder / name
        size = file.write_text(secrets.token_hex(101) + "\n")
        return {file_identity(file): Content(size, (name,))}
