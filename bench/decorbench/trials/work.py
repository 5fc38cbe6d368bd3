"""Lets the agent work on the app, under the ledger."""

from decorbench.agents.agent import GUIDE, Agent, AgentTask, SandboxedAgent
from decorbench.databases.database import new_database
from decorbench.decor.copies import Copy
from decorbench.ledger.events import Event, open_log
from decorbench.ledger.ledger import TrialLedger
from decorbench.paths import remove
from decorbench.plan.plan import Plan
from decorbench.trials.budget import BudgetTracker
from decorbench.trials.shell import SandboxShell
from decorbench.trials.spec import TrialSpec


def run_agent(trial: TrialSpec, copy: Copy, agent: Agent) -> tuple[list[Event], str | None]:
    _place_guide(trial.plan, copy, agent)
    plan, store = trial.plan, trial.folder.store
    meter = BudgetTracker(
        plan.budget, plan.prices.get(agent.instrument.model or ""), trial.spending
    )
    with open_log(trial.folder.log, trial.listener) as log, new_database(plan.database) as database:
        trial_ledger = TrialLedger(plan, copy, store, log)
        shell = SandboxShell(log, store, plan.budget, meter)
        if plan.workflow.stages:
            from decorbench.trials.staged.runner import WorkflowRunner

            WorkflowRunner(trial, copy, agent, trial_ledger, shell, database).follow()
        else:
            own = (agent.sandbox_spec,) if isinstance(agent, SandboxedAgent) else ()
            with trial_ledger.open(copy.sandbox_spec.plus(*own), database.open) as ledger:
                shell.sit(ledger.sandbox, ledger.recorder)
                agent.work(AgentTask(trial.task.name, trial.task.prompt, trial.seed), shell)
                shell.leave()
                ledger.observer.look_for_generators()
        trial_ledger.dependencies.put_back()
        meter.require_fair_end()
        trial_ledger.missing_generators.require_none()
    return log.events, shell.stopped_by


def _place_guide(plan: Plan, copy: Copy, agent: Agent) -> None:
    if isinstance(agent, SandboxedAgent) and not plan.with_guide:
        for name in agent.guides:
            remove(copy.app / name)
    if plan.guide is not None or not plan.with_guide:
        remove(copy.app / GUIDE)
    if plan.guide is not None and plan.with_guide:
        (copy.app / GUIDE).write_text(plan.guide)
