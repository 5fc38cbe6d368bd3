"""Lets the agent work on the app, under the ledger."""

from decorbench.agents.seat import GUIDE, Agent, Brief, Equipped
from decorbench.decor.copies import Copy
from decorbench.ledger.events import Event, open_log
from decorbench.ledger.opening import Books
from decorbench.places import remove
from decorbench.plan.plan import Plan
from decorbench.sandbox.database import new_database
from decorbench.trials.desk import Desk
from decorbench.trials.meter import Meter
from decorbench.trials.order import Trial


def let_work(trial: Trial, copy: Copy, agent: Agent) -> tuple[list[Event], str | None]:
    _place_guide(trial.plan, copy, agent)
    plan, store = trial.plan, trial.folder.store
    meter = Meter(plan.budget, plan.prices.get(agent.instrument.model or ""), trial.purse)
    with open_log(trial.folder.log, trial.listener) as log, new_database(plan.database) as database:
        books = Books(plan, copy, store, log)
        desk = Desk(log, store, plan.budget, meter)
        if plan.workflow.stages:
            from decorbench.trials.staged.course import Staging

            Staging(trial, copy, agent, books, desk, database).follow()
        else:
            own = (agent.walls,) if isinstance(agent, Equipped) else ()
            with books.open(copy.walls.plus(*own), database.open) as ledger:
                desk.sit(ledger.sandbox, ledger.recorder)
                agent.work(Brief(trial.task.name, trial.task.prompt, trial.seed), desk)
                desk.leave()
                ledger.observer.look_for_generators()
        books.dependencies.put_back()
        meter.require_fair_end()
        books.unfound.require_none()
    return log.events, desk.stopped_by


def _place_guide(plan: Plan, copy: Copy, agent: Agent) -> None:
    if isinstance(agent, Equipped) and not plan.with_guide:
        for name in agent.guides:
            remove(copy.app / name)
    if plan.guide is not None or not plan.with_guide:
        remove(copy.app / GUIDE)
    if plan.guide is not None and plan.with_guide:
        (copy.app / GUIDE).write_text(plan.guide)
