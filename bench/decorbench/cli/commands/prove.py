"""`bench prove`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from decorbench.cli import options
from decorbench.cli.streams import echo
from decorbench.errors import Exit, InputError, RefusalError

if TYPE_CHECKING:
    from decorbench.judging.judges import Judge
    from decorbench.judging.proof import Proof
    from decorbench.plan.plan import RunOptions
    from decorbench.plan.project import Project


@click.command("prove")
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also prove the judges/ and tasks/ beside it.  [default: bench.toml, if there is one]",
)
@options.subject
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME|DIR",
    help="A feature task to prove; repeat it for more.  [default: the project's, or --subject's]",
)
@options.database
def command(
    config: Path | None,
    subject: str | None,
    tasks: tuple[str, ...],
    database: str | None,
) -> None:
    """Mutation-test the judges, and prove the feature tasks.

    Exits 4 where a sample or a planted fault gets the wrong verdict, 2 where a task fails its
    proof, and 1 where only changes to a judge's code go unnoticed.
    """
    from decorbench.judging.proof import require_proof
    from decorbench.kinds.judges import load_judges
    from decorbench.plan.plan import RunOptions
    from decorbench.plan.project import Project
    from decorbench.runs.planning import tasks_to_prove

    worst, project = Exit.COMPLETE, Project.open(config)
    judges = load_judges(project.folders("judges"))
    for judge in judges:
        try:
            proof = require_proof(judge)
        except RefusalError as error:
            echo(f"Error: {error}", err=True)
            worst = Exit.REFUSED
        else:
            echo(_score(judge, proof))
            worst = max(worst, Exit.GATE_FAILED if proof.survivors else Exit.COMPLETE)
    for task in tasks or tasks_to_prove(project, subject):
        worst = max(
            worst, _prove_task(project, RunOptions(None, subject, (task,), database), judges)
        )
    sys.exit(worst)


def _prove_task(project: "Project", chosen: "RunOptions", judges: tuple["Judge", ...]) -> Exit:
    from decorbench.cli.screen import LiveProgress
    from decorbench.decor.build import build_decor
    from decorbench.judging.judges import known_asks
    from decorbench.kinds.registry import kind_of
    from decorbench.reporting.words import task_proof_line
    from decorbench.runs.planning import make_plan

    try:
        plan, progress = make_plan(project, chosen, known_asks(judges)), LiveProgress()
        [found] = plan.tasks
        if not (kind := kind_of(found.task)).has_proof:
            line = f"task {chosen.tasks[0]}: a {kind.name} task needs no proof of its own"
            echo(line)
            return Exit.COMPLETE
        decor = build_decor(plan, progress)
        with progress.task(f"Proving the task {found.task.name}", None):
            proof = kind.prove(plan, found, decor, judges)
    except InputError as error:  # one broken task should not hide the others
        echo(f"Error: {error}", err=True)
        return error.exit
    echo(f"task {task_proof_line(proof)}")
    return Exit.COMPLETE


def _score(judge: "Judge", proof: "Proof") -> str:
    equivalent = f", {proof.equivalent_mutants} equivalent" if proof.equivalent_mutants else ""
    lines = [
        f"{judge.name}: {'has survivors' if proof.survivors else 'proven'}",
        f"  samples           {proof.samples} judged right",
        f"  harmless changes  {proof.harmless_changes} accepted",
        f"  planted faults    {proof.faults_killed} of {proof.faults} killed",
        f"  code mutants      {proof.mutants_killed} of {proof.mutants} killed{equivalent}",
    ]
    lines += [f"  {judge.path}:{mutant.line}: {mutant.change}" for mutant in proof.survivors]
    if proof.survivors:
        listing = judge.samples / "equivalent.toml"
        lines.append(f"Add a sample that notices each, or list it with a reason in {listing}.")
    return "\n".join(lines)
