"""A discoverability probe: a `[[probes]]` table of a feature task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.globs import matcher
from decorbench.plan.document import Document

_KINDS = ("generator", "ran", "exists", "absent")


@dataclass(frozen=True)
class Discovery:
    name: str
    generator: str | None = None
    ran: str | None = None
    exists: str | None = None
    absent: str | None = None
    pattern: str | None = None
    #: Samples: a generator's name, a command line, a path, or with `pattern` a file's text.
    accept: str | None = None
    reject: str | None = None

    @property
    def globs(self) -> list[str]:
        """Those of `exists` or `absent`, which has one on each line."""
        lines = (self.exists or self.absent or "").splitlines()
        return [line.strip() for line in lines if line.strip()]

    def covers(self, paths: Sequence[str]) -> list[str]:
        """Those of the paths that its globs name."""
        return list(filter(matcher(self.globs), paths))


def check_discoveries(probes: Sequence[Discovery], document: Document) -> None:
    """Refuse what is well typed and still cannot work."""
    for index, probe in enumerate(probes):
        if fault := _fault(probe, [earlier.name for earlier in probes[:index]]):
            key, message = fault
            raise document.error(("probes", index, key), message)


def _fault(probe: Discovery, taken: Sequence[str]) -> tuple[str, str] | None:
    if not re.fullmatch(r"[\w-]+", probe.name):
        return "name", "use letters, digits, - and _ alone: it names the check discover.NAME."
    if probe.name in taken:
        return "name", f'two probes are named "{probe.name}".'
    kinds = [kind for kind in _KINDS if getattr(probe, kind)]
    if len(kinds) != 1:
        found = " and ".join(kinds) or "none"
        return "name", f"give exactly one of generator, ran, exists and absent; found {found}."
    if probe.pattern is not None and not (probe.exists or probe.absent):
        return "pattern", "it goes with exists or absent alone."
    if probe.accept is None or probe.reject is None:
        return "name", "give it a sample to `accept` and one to `reject`."
    for key in ("ran", "pattern", "exists", "absent"):
        try:
            text = getattr(probe, key) or ""
            re.compile(text) if key in ("ran", "pattern") else matcher(probe.globs if text else ())
        except (re.error, ValueError) as error:
            return key, f"it cannot be read: {error}."
    return None
