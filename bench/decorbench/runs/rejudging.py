"""`bench rejudge`: judges each cell of a stored run again, from its evidence."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from decorbench.comparing.gate import Baseline, check_baseline
from decorbench.errors import InputError
from decorbench.judging.judges import Judge
from decorbench.judging.proof import require_proofs
from decorbench.kinds.judges import judges_for
from decorbench.runs.conclusion import RunResult, conclude
from decorbench.runs.folder import RunFolder, Schedule
from decorbench.scoring.report import Report
from decorbench.scoring.revision import judges_fingerprint
from decorbench.scoring.stored import load_report


def rejudge(
    whole: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> tuple[dict[RunFolder, Report], RunResult]:
    """Each cell's earlier report, and the result that takes their place."""
    cells = whole.cells()
    if baseline and whole not in cells:
        raise InputError(f"--baseline takes one run. Name a cell, such as {cells[0].path}.")
    with ExitStack() as stack:
        for folder in dict.fromkeys((whole, *cells)):
            stack.enter_context(folder.held())
        # All are judged before any is written, so that damage to one leaves every report as it is.
        judged = {folder: _judged(folder, judges, baseline) for folder in cells}
        for folder, (_, report, schedule) in judged.items():
            folder.set_report_aside()
            folder.save_schedule(schedule)
            folder.save_report(report)
        result = RunResult.like(whole, whole, {cell: found[1] for cell, found in judged.items()})
        result.save_matrix()
    return {cell: found[0] for cell, found in judged.items()}, result


def _judged(
    folder: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> tuple[Report, Report, Schedule]:
    earlier = load_report(folder.path)
    if earlier.status == "refused" or earlier.fingerprint is None:
        raise InputError(f"no agent ran in {folder.path}, so there is nothing to judge.")
    schedule = folder.schedule()
    judges = judges_for(judges, schedule.tasks)
    fingerprint = replace(earlier.fingerprint, judges=judges_fingerprint(judges))
    proven = replace(earlier, proofs=require_proofs(judges), fingerprint=fingerprint)
    terms = replace(schedule.terms, baseline=baseline or schedule.terms.baseline)
    if baseline:
        check_baseline(terms, proven, schedule.trials)
    report = conclude(proven, folder, judges, terms)
    for trial in folder.begun():
        if trial.is_sealed:
            trial.verify_objects()
    return earlier, report, replace(schedule, terms=terms, fingerprint=fingerprint)
