"""Probes what an agent left of a feature task: the hidden tests, and the app's earlier tests."""

from collections.abc import Mapping
from functools import partial

import msgspec

from decorbench.judging.evidence import Observation
from decorbench.kinds.feature.earlier_tests import earlier_tests
from decorbench.kinds.feature.proof import hidden_tests, passes_fewer, proof_of
from decorbench.ledger.attribution import Attribution
from decorbench.plan.task import EARLIER_TESTS, HIDDEN_TESTS
from decorbench.probes.hidden import Tested
from decorbench.trials.rebuilder import AppRebuilder


def probe_feature(rebuilder: AppRebuilder, account: Attribution) -> dict[str, Observation]:
    proof = proof_of(rebuilder.plan, rebuilder.task, rebuilder.copy.decor)
    seen = {HIDDEN_TESTS: hidden_tests(rebuilder, account.final, proof.tests)}
    if proof.earlier_tests is not None:
        is_worse = partial(passes_fewer, rebuilder, seen[HIDDEN_TESTS])
        seen[EARLIER_TESTS] = earlier_tests(
            rebuilder, account.scaffold, account.final, proof.earlier_tests, is_worse
        )
    return {name: Observation(msgspec.to_builtins(value)) for name, value in seen.items()}


def tested(observations: Mapping[str, Observation], name: str) -> Tested:
    return msgspec.convert(observations[name].value, Tested) if name in observations else Tested()
