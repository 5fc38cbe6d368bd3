"""Judges a stored run again, or each of several that stand side by side."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from decorbench.comparing.gate import Baseline, check_baseline
from decorbench.errors import InputError
from decorbench.judging.judges import Judge, judges_for
from decorbench.judging.proof import require_proofs
from decorbench.reporting.matrix_formats import save_matrix
from decorbench.runs.conclusion import conclude
from decorbench.runs.folder import RunFolder, Schedule
from decorbench.scoring.matrix import Matrix, find_matrix, gather
from decorbench.scoring.report import Report, load_report
from decorbench.scoring.revision import judges_fingerprint


def rejudge(
    whole: RunFolder, judges: Sequence[Judge], baseline: Baseline | None
) -> tuple[dict[RunFolder, tuple[Report, Report]], Matrix | None]:
    """Each run's earlier report and the one that takes its place, and the matrix of several."""
    arms = whole.stored_arms()
    if arms and baseline:
        raise InputError(f"--baseline takes one run. Name a cell, such as {arms[0].path}.")
    with ExitStack() as stack:
        for folder in (whole, *arms):
            stack.enter_context(folder.held())
        # All are judged before any is written, so that damage to one leaves every report as it is.
        judged = {folder: _judged(folder, judges, baseline) for folder in arms or [whole]}
        for folder, (_, report, schedule) in judged.items():
            folder.set_report_aside()
            folder.save_schedule(schedule)
            folder.save_report(report)
        matrix = _gather_again(whole) if arms else None
        if not arms:
            refresh_matrix_above(whole)
    return {folder: found[:2] for folder, found in judged.items()}, matrix


def refresh_matrix_above(cell: RunFolder) -> None:
    """A cell that changed by itself must not leave its old numbers in the matrix."""
    above = cell.path.resolve().parent
    if (matrix := find_matrix(above)) and cell.path.resolve().name in (
        c.name for c in matrix.cells
    ):
        _gather_again(RunFolder(above))


def _gather_again(whole: RunFolder) -> Matrix:
    before = find_matrix(whole.path)
    reports = {arm.path.name: load_report(arm.path) for arm in whole.stored_arms()}
    matrix = gather(reports, before.left_out if before else ())
    save_matrix(matrix, whole.path)
    return matrix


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
