"""One agent on one task in a fresh app: work, then probe, then seal."""

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from decorbench import records
from decorbench.agents.seat import GUIDE, Agent, Brief, Equipped
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy, fresh_copy
from decorbench.errors import DecorError, InstrumentError, last_lines
from decorbench.judging.judges import Judge
from decorbench.judging.running import observe
from decorbench.ledger.account import Account, account_for
from decorbench.ledger.alone import generators_alone
from decorbench.ledger.events import Event, open_log, read_log
from decorbench.ledger.opening import open_ledger
from decorbench.ledger.sources import Sources
from decorbench.places import remove
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.trials.desk import Desk
from decorbench.trials.meter import Meter, Purse
from decorbench.trials.sealed import Sealed, TrialFolder, Work
from decorbench.trials.stage import Stage
from decorbench.trials.trajectory import as_atif


@dataclass(frozen=True)
class Trial:
    plan: Plan
    task: Task
    number: int
    folder: TrialFolder
    #: Told each event as it happens.
    listener: Callable[[Event], None]
    #: What the whole run may spend.
    purse: Purse

    @property
    def seed(self) -> int:
        return self.plan.seed + self.number - 1


def run_trial(trial: Trial, decor: Decor, agent: Agent, judges: Sequence[Judge]) -> None:
    began = time.monotonic()
    trial.folder.begin(trial.task.prompt.text)
    work, fault = None, None
    try:
        with fresh_copy(decor) as copy:
            _place_guide(trial.plan, copy, agent)
            events, stopped_by = _let_work(trial, copy, agent)
            work = _probe(trial, copy, events, judges)
            used = Sources(decor).use(events, work.account, trial.folder.store)
            work = replace(work, stopped_by=stopped_by, sources=used)
    except DecorError as raised:
        fault = raised
    seconds = round(time.monotonic() - began, 2)
    cause = str(fault) if fault else None
    trial.folder.seal(Sealed(trial.task.name, trial.number, trial.seed, seconds, work, cause))
    _export(trial, agent)
    if isinstance(fault, InstrumentError):
        raise fault


def _export(trial: Trial, agent: Agent) -> None:
    events, session = read_log(trial.folder.log), f"{trial.folder.path.name}-{trial.seed}"
    trajectory = as_atif(events, agent.instrument, trial.task.prompt.text, session)
    records.save(trial.folder.path / "trajectory.json", trajectory)


def _place_guide(plan: Plan, copy: Copy, agent: Agent) -> None:
    if isinstance(agent, Equipped) and not plan.with_guide:
        for name in agent.guides:
            remove(copy.app / name)
    if plan.guide is not None or not plan.with_guide:
        remove(copy.app / GUIDE)
    if plan.guide is not None and plan.with_guide:
        (copy.app / GUIDE).write_text(plan.guide)


def _let_work(trial: Trial, copy: Copy, agent: Agent) -> tuple[list[Event], str | None]:
    plan, store = trial.plan, trial.folder.store
    own = (agent.walls,) if isinstance(agent, Equipped) else ()
    meter = Meter(plan.budget, plan.prices.get(agent.instrument.model or ""), trial.purse)
    with (
        open_log(trial.folder.log, trial.listener) as log,
        open_ledger(plan, copy, store, log, *own) as ledger,
    ):
        desk = Desk(ledger.sandbox, ledger.recorder, log, store, plan.budget, meter)
        agent.work(Brief(trial.task.name, trial.task.prompt, trial.seed), desk)
        desk.leave()
        meter.require_fair_end()
        ledger.observer.require_generators_found()
    return log.events, desk.stopped_by


def _probe(trial: Trial, copy: Copy, events: list[Event], judges: Sequence[Judge]) -> Work:
    store, inputs = trial.folder.store, trial.plan.subject.inputs
    dependencies_changed = copy.dependencies_changed()
    account = account_for(events, store, inputs)
    packaging_faults = _packaging_faults(account, copy.decor)
    stage = Stage(trial.plan, trial.task, copy, store)
    built = stage.build_final(account)
    observations = observe(judges, trial.task.asks, partial(stage.open, account.final))
    built_alone = stage.build_alone(generators_alone(events, account, inputs), account, built)
    return Work(
        account, built, built_alone, observations, None, dependencies_changed, packaging_faults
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
