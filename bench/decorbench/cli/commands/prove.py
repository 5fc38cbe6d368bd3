"""`bench prove`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from decorbench.errors import Exit, RefusalError

if TYPE_CHECKING:
    from decorbench.judging.judges import Judge
    from decorbench.judging.proof import Proof


@click.command("prove")
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also prove the judges/ beside this file.  [default: bench.toml, if there is one]",
)
def command(config: Path | None) -> None:
    """Mutation-test the judges.

    Exits 4 where a sample or a planted fault gets the wrong verdict, and 1 where only changes
    to a judge's code go unnoticed.
    """
    from decorbench.judging.judges import load_judges
    from decorbench.judging.proof import require_proof
    from decorbench.plan.project import Project

    worst = Exit.COMPLETE
    for judge in load_judges(Project.open(config).folders("judges")):
        try:
            proof = require_proof(judge)
        except RefusalError as error:
            click.echo(f"Error: {error}", err=True)
            worst = Exit.REFUSED
        else:
            click.echo(_score(judge, proof))
            worst = max(worst, Exit.GATE_FAILED if proof.survivors else Exit.COMPLETE)
    sys.exit(worst)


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
