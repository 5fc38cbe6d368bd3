"""One run, from start to end: prove the judges, build and audit the decor, run the trials, report.

A run has one cell for each subject, model and workflow. Most runs have a single cell. The
`RunGroup` is those cells together with the folder that holds them.
"""

from collections.abc import Sequence
from contextlib import closing

from decorbench.errors import INTERRUPTED, BenchError, InputError, RefusalError
from decorbench.progress import Progress
from decorbench.runs.cell import Cell
from decorbench.runs.conclusion import RunResult
from decorbench.runs.executors.base import ExecutorFactory
from decorbench.runs.group import OutputOptions, RunGroup, open_group
from decorbench.runs.matrix import RunSpec
from decorbench.runs.queue import TrialQueue
from decorbench.trials.budget import SharedSpending


def run_all(
    spec: RunSpec, output: OutputOptions, make_executor: ExecutorFactory, progress: Progress
) -> RunResult:
    """Once its trials have begun, a run leaves a report however it ends."""
    with open_group(spec, output, progress) as group:
        try:
            for cell in group.cells:
                cell.prepare()  # proves the judges, builds and audits the decor, proves the tasks
            group.require_distinct_cells()
            group.begin()
            _run_trials(group.cells, make_executor, progress)
        except (BenchError, KeyboardInterrupt) as fault:
            return _end_early(group, fault)
        return group.save([cell.conclude(cause=None) for cell in group.cells])


def _run_trials(cells: Sequence[Cell], make_executor: ExecutorFactory, progress: Progress) -> None:
    """The executor (executors/local.py, by default) calls `Cell.run_one` for each trial."""
    # All the cells share one budget, and so does a run that is resumed.
    with closing(SharedSpending(cells[0].plan.budget.run)) as spending:
        for cell in cells:
            for cost in cell.paid_earlier():
                spending.add(cost)
        queue = TrialQueue(cells, spending, progress)
        if queue.left:
            with make_executor(cells, spending, len(queue.left)) as executor:
                queue.run_on(executor)


def _end_early(group: RunGroup, fault: BenchError | KeyboardInterrupt) -> RunResult:
    if group.is_resumed and not group.has_begun:
        raise fault  # the stored run is left as it was
    if isinstance(fault, InputError):
        if not group.has_evidence:
            group.folder.discard()  # so that the corrected command can have the same --out
        raise fault
    if isinstance(fault, RefusalError) and not group.is_resumed:
        return group.save([cell.refuse(str(fault)) for cell in group.cells])
    cause = INTERRUPTED if isinstance(fault, KeyboardInterrupt) else str(fault)
    return group.save([cell.conclude(cause) for cell in group.cells])
