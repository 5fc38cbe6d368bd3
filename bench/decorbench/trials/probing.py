"""Runs what the agent left, and records what it does."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy
from decorbench.errors import DecorError, last_lines
from decorbench.judging.evidence import Observation
from decorbench.judging.judges import Judge
from decorbench.judging.running import observe
from decorbench.ledger.account import Account, account_for
from decorbench.ledger.alone import steps_alone
from decorbench.ledger.events import Event
from decorbench.ledger.files import Tree
from decorbench.ledger.recognise import declared_by
from decorbench.plan.task import EARLIER_TESTS, HIDDEN_TESTS
from decorbench.probes.catalog import Built
from decorbench.trials.alone import Alone, building_alone
from decorbench.trials.control import Control
from decorbench.trials.feature import probe_feature, tested
from decorbench.trials.order import Trial
from decorbench.trials.quality import probe_quality
from decorbench.trials.rig import Rig
from decorbench.trials.sealed import Work
from decorbench.trials.spare import spare_files


@dataclass(frozen=True)
class _Seen:
    built: Built
    observations: dict[str, Observation]

    @property
    def behaviour(self) -> object:
        """What is the same each time that one app is probed."""
        tests = (tested(self.observations, name) for name in (HIDDEN_TESTS, EARLIER_TESTS))
        failing = [test.id for suite in tests for test in suite.failures]
        answered = [seen.error is None for seen in self.observations.values()]
        models = [(bool(t.error), t.unwritten, t.unread) for t in self.built.round_trips or ()]
        return self.built.schema, failing, answered, models


def probe(
    trial: Trial, copy: Copy, events: list[Event], judges: Sequence[Judge], control: Control | None
) -> Work:
    """A feature task has no `control`."""
    store, inputs = trial.folder.store, trial.plan.subject.inputs
    account = account_for(events, store, inputs, declared_by(trial.plan.subject))
    packaging_faults = _packaging_faults(account, copy.decor)
    rig = Rig(trial.plan, trial.task, copy, store)

    def see(tree: Tree) -> _Seen:
        built = rig.build(tree, control.tables, try_models=True) if control else Built(None)
        tests = {} if control else probe_feature(rig, replace(account, final=dict(tree)))
        return _Seen(built, tests | observe(judges, trial.task.asks, partial(rig.open, tree)))

    if control:
        steps = steps_alone(events, account, inputs, store)
        with building_alone(rig, steps, account, control) as build_alone:
            seen = see(account.final)
            _require_buildable(seen.built, control, account)
            built_alone, alone = build_alone(seen.built)
    else:
        seen, built_alone, alone = see(account.final), Built(None), Alone()
    spare = spare_files(account, lambda tree: see(tree).behaviour == seen.behaviour)
    account = account.without_edits_in(spare)
    return Work(
        account,
        seen.built,
        built_alone,
        seen.observations,
        packaging_faults=packaging_faults,
        quality=probe_quality(rig, account),
        control=control,
        alone=alone,
    )


def _require_buildable(final: Built, control: Control, account: Account) -> None:
    """Raises DecorError if no app at all could have been built."""
    if final.error is None or control.built.error is None:
        return
    not_found = "exited 127:" in final.error.partition("\n")[0]
    generated = any(call.outcome == "ok" for call in account.generator_calls)
    # The same, but for times, durations and process ids.
    is_alike = re.sub(r"\d+", "", final.error) == re.sub(r"\d+", "", control.built.error)
    if is_alike and (not_found or generated):
        raise DecorError(
            "`materialise` fails in the same way on the untouched app, so this is the "
            f"subject's configuration and not the agent's work.\n{final.error}"
        )


def _packaging_faults(account: Account, decor: Decor) -> tuple[str, ...]:
    """Raises DecorError where they left no good call: that zero would not be the generator's."""
    faults = {
        hint: f"`{shlex.join(call.args)}` failed through a fault in the subject's packaging. "
        f"{hint}\n{last_lines(call.output, 5)}"
        for call in account.generator_calls
        if call.outcome == "failed" and (hint := decor.hint(call.output))
    }
    if faults and all(call.outcome != "ok" for call in account.generator_calls):
        raise DecorError("\n".join(faults.values()))
    return tuple(faults.values())
