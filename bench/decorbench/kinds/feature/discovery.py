"""Tries a task's discoverability probes on their own samples, with the judge that will use them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from decorbench.judging.evidence import Call, Evidence
from decorbench.judging.judges import Judge
from decorbench.judging.running import run_judges
from decorbench.ledger.programs import programs_in
from decorbench.plan.discovery import Discovery
from decorbench.plan.document import Document
from decorbench.plan.task import DISCOVERY, FoundTask
from decorbench.probes.hidden import Test, Tested


def require_right_samples(found: FoundTask, judges: Sequence[Judge]) -> None:
    assert found.task.feature
    for index, probe in enumerate(found.task.feature.probes):
        for key, wanted in (("accept", "pass"), ("reject", "fail")):
            if fault := _fault(probe, getattr(probe, key), wanted, judges):
                document = Document.open(found.folder / "task.toml")
                raise document.error(("probes", index, key), fault)


def _fault(probe: Discovery, sample: str, wanted: str, judges: Sequence[Judge]) -> str | None:
    try:
        evidence = _as_evidence(probe, sample)
    except ValueError as error:
        return f"it is no command line: {error}."
    for check in run_judges(judges, evidence):
        if check.id == f"discover.{probe.name}" and check.verdict != wanted:
            reason = f" ({check.reason})" if check.reason else ""
            return f"{check.id} must {wanted} on this sample, and gave {check.verdict}{reason}."
    return None


def _as_evidence(probe: Discovery, sample: str) -> Evidence:
    """A trial that delivered the feature, and in which only the sample happened."""
    delivered = Tested((Test("sample", "passed"),))
    trial = Evidence(asks=(DISCOVERY,), hidden=delivered, discoveries=(probe,))
    if probe.generator:
        return replace(trial, calls=(Call(sample),))
    if probe.ran:
        return replace(trial, programs=programs_in([sample]))
    if probe.pattern is None:
        return replace(trial, files={sample.removeprefix("./"): ""})
    anywhere = replace(probe, exists=probe.exists and "*", absent=probe.absent and "*")
    # The ending says which language's comments to leave out.
    path = "sample" + PurePosixPath("".join(probe.globs[:1])).suffix
    return replace(trial, files={path: sample}, discoveries=(anywhere,))
