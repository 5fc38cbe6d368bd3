"""One agent on one task in a fresh app: work, then probe, then seal."""

import time
from collections.abc import Sequence
from dataclasses import replace

from decorbench import records
from decorbench.agents.seat import Agent
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import DecorError, InstrumentError
from decorbench.judging.judges import Judge
from decorbench.ledger.events import read_log
from decorbench.ledger.sources import Sources
from decorbench.trials.control import control_of, require_generators_seen
from decorbench.trials.order import Trial
from decorbench.trials.probing import probe
from decorbench.trials.sealed import Sealed
from decorbench.trials.start import lay_start
from decorbench.trials.trajectory import as_atif
from decorbench.trials.working import let_work


def run_trial(trial: Trial, decor: Decor, agent: Agent, judges: Sequence[Judge]) -> None:
    began = time.monotonic()
    trial.folder.begin(trial.task.prompt.text)
    work, fault = None, None
    try:
        require_generators_seen(trial.plan, decor)
        control = None if trial.task.feature else control_of(trial.plan, trial.task, decor)
        with fresh_copy(decor) as copy:
            lay_start(trial.plan, trial.task, copy)
            events, stopped_by = let_work(trial, copy, agent)
            work = probe(trial, copy, events, judges, control)
            used = Sources(decor).use(events, work.account, trial.folder.store)
            work = replace(work, stopped_by=stopped_by, sources=used)
    except DecorError as raised:
        fault = raised
    seconds = round(time.monotonic() - began, 2)
    cause = str(fault) if fault else None
    _export(trial, agent)
    trial.folder.seal(Sealed(trial.task.name, trial.number, trial.seed, seconds, work, cause))
    if isinstance(fault, InstrumentError):
        raise fault


def _export(trial: Trial, agent: Agent) -> None:
    events, session = read_log(trial.folder.log), f"{trial.folder.path.name}-{trial.seed}"
    trajectory = as_atif(events, agent.instrument, trial.task.prompt.text, session)
    records.save(trial.folder.path / "trajectory.json", trajectory)
