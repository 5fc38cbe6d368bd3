"""Runs the hidden tests on the app as the generators alone leave it."""

import msgspec

from decorbench.judging.evidence import Observation
from decorbench.kinds.feature.proof import hidden_tests
from decorbench.kinds.generator_work import GeneratorWork, files_of, fits_own_copy
from decorbench.kinds.repeating import UnknownAppError
from decorbench.ledger.files import Tree
from decorbench.probes.hidden import Test, Tested
from decorbench.replay.generator_steps import without_late_inputs
from decorbench.scoring.report import TaskProof
from decorbench.trials.evidence import GeneratorsOnlyDetail
from decorbench.trials.work import AgentWork


def generators_only(
    work: AgentWork, proof: TaskProof, final: Tested
) -> tuple[Observation, GeneratorsOnlyDetail]:
    """The outcome of each test that fails at the start. If this is the final app, none reruns."""

    def gives_more(*trees: Tree) -> bool:
        has, had = (hidden_tests(work.rebuilder, tree, proof.tests).passing for tree in trees)
        return bool(has - had)

    alone = GeneratorWork(work.rebuilder, work.events, work.attribution, gives_more)
    steps, tested, failed = without_late_inputs(alone.steps), Tested(), []
    if any(step.is_generator_call and step.writes for step in steps):
        try:
            with alone.taking(steps) as (rebuilder, take):
                versions = take(steps)
                tree, failed = versions.trees[-1], versions.failed
                is_final = files_of(tree) == files_of(work.attribution.final)
                is_known = is_final and fits_own_copy(steps)
                tested = final if is_known else hidden_tests(rebuilder, tree, proof.tests)
        except UnknownAppError as unknown:
            return Observation(error=str(unknown)), GeneratorsOnlyDetail()
    # Without a reference, some tests get their names only once the feature lets them load.
    ids = proof.tests if proof.passes_on_reference else [test.id for test in final.tests]
    ran = {test.id: test for test in tested.tests}
    needed = (ran.get(id, Test(id, "missing")) for id in ids if id not in proof.passing_untouched)
    detail = GeneratorsOnlyDetail(failed=tuple(failed), settings=tuple(sorted(alone.settings)))
    return Observation(msgspec.to_builtins(Tested(tuple(needed)))), detail
