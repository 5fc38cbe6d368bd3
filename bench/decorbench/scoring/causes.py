"""Decides whether a gap is the generator's or the agent's, from what all trials really built."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from decorbench.schema.comparison import Fact
from decorbench.scoring.detail import Got, MissingObject, Why
from decorbench.scoring.report import Cause, Report, TrialReport

#: The evidence that decided, in the order in which it is tried.
Basis = Literal["got elsewhere", "asked otherwise", "shown by a call", "reference lacks it", "none"]
CAUSES: dict[Basis, Cause] = {
    "got elsewhere": "usage",
    "asked otherwise": "usage",
    "shown by a call": "generator",
    "reference lacks it": "generator",
    "none": "unknown",
}
_SHOWN: tuple[Why, ...] = ("changed", "not written", "refused", "unrequested")
#: A generator that gave one of these somewhere can give it anywhere. Types and names differ.
_ALL_ALIKE = ("nullability", "default", "foreign_key", "unique", "index")


@dataclass(frozen=True)
class CauseDecision:
    basis: Basis
    #: The call that got it from the generators, as typed.
    call: str = ""
    reference_lacks_it: bool = False


class Causes:
    def __init__(self, report: Report) -> None:
        own = report.trials if report.agent.agent == "reference" else ()
        references = (t for t in (*report.scripted_reference, *own) if t.gaps is not None)
        self._references = {trial.task: trial for trial in references}
        self._calls: dict[tuple[str, str, str], str] = {}
        self._able: dict[str, str] = {}
        self._declares_keys: Got | None = None
        self._lacks = {
            (task, *_fact(found))
            for task, reference in self._references.items()
            for found in reference.shortfalls
        }
        for trial in (*report.scripted_reference, *report.trials):
            for table, got in trial.got.items():
                for fact in got.facts:
                    self._calls.setdefault((trial.task, table, fact), got.call)
            for feature, call in trial.given_by.items():
                self._able.setdefault(feature, call)
            # A key that points at the wrong column still shows how a key is declared.
            for found in trial.shortfalls:
                if found.feature == "foreign_key" and found.built != "nothing":
                    self._declares_keys = trial.got.get(found.table, self._declares_keys)

    def can_give(self, feature: str) -> bool:
        return feature in self._able

    def of(self, trial: TrialReport, found: MissingObject) -> CauseDecision:
        task = trial.task
        fact, reference = _fact(found), self._references.get(task)
        if (call := self._calls.get((task, fact.table, fact.label))) is not None:
            return CauseDecision("got elsewhere", call)
        lacks_it_too = (task, *fact) in self._lacks
        # Having no default, or no key, is not counted as a fact, so it is looked up by its table.
        is_absence = found.wanted.startswith("no ") and found.feature != "extra_column"
        if is_absence and reference and found.table in reference.got and not lacks_it_too:
            return CauseDecision("got elsewhere", reference.got[found.table].call)
        if found.why == "left out":
            return CauseDecision("asked otherwise")
        if found.why in _SHOWN:
            return CauseDecision("shown by a call", reference_lacks_it=lacks_it_too)
        call = self._call_that_gives_the_like(found)
        # The agent never found the capability, whichever objects the reference uses it for.
        if call is not None and found.feature not in trial.given:
            return CauseDecision("got elsewhere", call, reference_lacks_it=lacks_it_too)
        if reference and _lacks(reference.shortfalls, found, lacks_it_too=lacks_it_too):
            return CauseDecision("reference lacks it", reference_lacks_it=True)
        if call is not None and found.why in ("not asked", "not declared"):
            return CauseDecision("got elsewhere", call)
        return CauseDecision("none")

    def _call_that_gives_the_like(self, found: MissingObject) -> str | None:
        # What a generator gives a new table says nothing of what it can do to an existing one.
        if found.action:
            return None
        if found.feature not in _ALL_ALIKE or found.wanted.startswith(("no ", "nullable")):
            return None
        if found.feature == "foreign_key" and found.built == "nothing" and self._declares_keys:
            return self._able.get(found.feature, self._declares_keys.call)
        return self._able.get(found.feature)


def _lacks(reference: Sequence[MissingObject], found: MissingObject, *, lacks_it_too: bool) -> bool:
    """Whether the reference lacks it too. Having it under another name does not count."""
    if lacks_it_too and not found.is_missing:
        return True
    return any(
        other.is_missing and other.table == found.table and {*other.columns} <= {*found.columns}
        for other in reference
    )


def _fact(found: MissingObject) -> Fact:
    return Fact.of(found.feature, found.table, found.columns)
