"""A feature task, and the rules for its discovery checks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from decorbench.document import Document
from decorbench.globs import matcher
from decorbench.plan.task import Discovery, Start, Task

#: What a feature task asks of the judges. The first always, and the others where they apply.
HIDDEN_TESTS, EARLIER_TESTS, DISCOVERY = "hidden-tests", "earlier-tests", "discoverability"
#: The observation of how the hidden tests that fail at the start end in the generators-only app.
GENERATORS_ONLY = "generators-only"
_KINDS = ("generator", "ran", "exists", "absent")


@dataclass(frozen=True)
class Feature:
    """What a run stores of a feature task. The hidden files are left out, since runs get shared."""

    #: The tests that pytest is sure to collect. It is empty if the task has `hidden_test`.
    tests: tuple[str, ...]
    hidden_digest: str
    start_digest: str
    setup: tuple[str, ...] = ()
    #: The limit on the hidden tests. None leaves it to the budget's limit on a command.
    seconds: float | None = None
    probes: tuple[Discovery, ...] = ()
    #: The command that runs the hidden tests. Without it, the bench's own pytest does.
    hidden_test: str | None = None
    starts_empty: bool = False


class FeatureTask(Task, frozen=True, kw_only=True, tag="feature"):
    feature: Feature

    is_stored_whole: ClassVar[bool] = False
    idle_asks: ClassVar[tuple[str, ...]] = (EARLIER_TESTS,)

    @property
    def start(self) -> Start:
        return Start(
            self.feature.start_digest, self.feature.setup, is_empty=self.feature.starts_empty
        )

    @property
    def watched_programs(self) -> list[str]:
        return [probe.ran for probe in self.feature.probes if probe.ran]


def check_discoveries(probes: Sequence[Discovery], document: Document) -> None:
    """Refuse values that have the right types and still cannot work."""
    for index, probe in enumerate(probes):
        if fault := _discovery_fault(probe, [earlier.name for earlier in probes[:index]]):
            key, message = fault
            raise document.error(("probes", index, key), message)


def _discovery_fault(probe: Discovery, taken: Sequence[str]) -> tuple[str, str] | None:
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
