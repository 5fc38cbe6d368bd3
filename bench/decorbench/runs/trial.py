"""One agent on one task in a fresh app: work, then probe, then seal."""

import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from decorbench import records
from decorbench.agents.agent import Agent
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import DecorError, InstrumentError, last_lines
from decorbench.judging.evidence import Observation
from decorbench.judging.judges import Judge
from decorbench.judging.running import observe
from decorbench.kinds.feature.kind import probe_feature, tested
from decorbench.kinds.feature.starting_app import write_starting_app
from decorbench.kinds.schema.generators_only import building_generators_only
from decorbench.ledger.attribution import Attribution, attribute
from decorbench.ledger.events import Event, read_log
from decorbench.ledger.files import Tree
from decorbench.ledger.generator_steps import steps_alone
from decorbench.ledger.recognise import declared_by
from decorbench.ledger.sources import Sources
from decorbench.plan.task import EARLIER_TESTS, HIDDEN_TESTS
from decorbench.probes.catalog import Built
from decorbench.trials.control import Control, control_of, require_generators_seen
from decorbench.trials.evidence import GeneratorsOnlyDetail, SealedTrial, TrialRecord
from decorbench.trials.quality import probe_quality
from decorbench.trials.rebuilder import AppRebuilder
from decorbench.trials.spare_files import spare_files
from decorbench.trials.spec import TrialSpec
from decorbench.trials.trajectory import as_atif
from decorbench.trials.work import run_agent


def run_trial(trial: TrialSpec, decor: Decor, agent: Agent, judges: Sequence[Judge]) -> None:
    began = time.monotonic()
    trial.folder.begin(trial.task.prompt.text)
    work, fault = None, None
    try:
        require_generators_seen(trial.plan, decor)
        control = None if trial.task.feature else control_of(trial.plan, trial.task, decor)
        with fresh_copy(decor) as copy:
            write_starting_app(trial.plan, trial.task, copy)
            events, stopped_by = run_agent(trial, copy, agent)
            work = probe(trial, copy, events, judges, control)
            used = Sources(decor).use(events, work.account, trial.folder.store)
            work = replace(work, stopped_by=stopped_by, sources=used)
    except DecorError as raised:
        fault = raised
    seconds = round(time.monotonic() - began, 2)
    cause = str(fault) if fault else None
    _export(trial, agent)
    trial.folder.seal(SealedTrial(trial.task.name, trial.number, trial.seed, seconds, work, cause))
    if isinstance(fault, InstrumentError):
        raise fault


def _export(trial: TrialSpec, agent: Agent) -> None:
    events, session = read_log(trial.folder.log), f"{trial.folder.path.name}-{trial.seed}"
    trajectory = as_atif(events, agent.instrument, trial.task.prompt.text, session)
    records.save(trial.folder.path / "trajectory.json", trajectory)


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
    trial: TrialSpec,
    copy: Copy,
    events: list[Event],
    judges: Sequence[Judge],
    control: Control | None,
) -> TrialRecord:
    """A feature task has no `control`."""
    store, inputs = trial.folder.store, trial.plan.subject.inputs
    account = attribute(events, store, inputs, declared_by(trial.plan.subject))
    packaging_faults = _packaging_faults(account, copy.decor)
    rebuilder = AppRebuilder(trial.plan, trial.task, copy, store)

    def see(tree: Tree) -> _Seen:
        built = rebuilder.build(tree, control.tables, try_models=True) if control else Built(None)
        tests = {} if control else probe_feature(rebuilder, replace(account, final=dict(tree)))
        return _Seen(built, tests | observe(judges, trial.task.asks, partial(rebuilder.open, tree)))

    if control:
        steps = steps_alone(events, account, inputs, store)
        with building_generators_only(rebuilder, steps, account, control) as build_alone:
            seen = see(account.final)
            _require_buildable(seen.built, control, account)
            built_alone, alone = build_alone(seen.built)
    else:
        seen, built_alone, alone = see(account.final), Built(None), GeneratorsOnlyDetail()
    spare = spare_files(account, lambda tree: see(tree).behaviour == seen.behaviour)
    account = account.without_edits_in(spare)
    return TrialRecord(
        account,
        seen.built,
        built_alone,
        seen.observations,
        packaging_faults=packaging_faults,
        quality=probe_quality(rebuilder, account),
        control=control,
        alone=alone,
    )


def _require_buildable(final: Built, control: Control, account: Attribution) -> None:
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


def _packaging_faults(account: Attribution, decor: Decor) -> tuple[str, ...]:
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
