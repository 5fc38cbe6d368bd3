"""Turns `--agent` and `--model` into an agent."""

from pathlib import Path

from decorbench.agents.script import ScriptAgent
from decorbench.agents.seat import Agent
from decorbench.errors import InputError, suggestion
from decorbench.plan.plan import Plan
from decorbench.progress import Progress


def choose_agent(name: str, model: str | None, plan: Plan, progress: Progress) -> Agent:
    if name == "builtin":
        from decorbench.agents.builtin import BuiltinAgent
        from decorbench.models.choose import choose_model

        return BuiltinAgent(choose_model(model or "embedded", progress))
    agent = _scripted(name, plan)
    if model is not None:
        raise InputError(f"--agent {name} is scripted, so --model would do nothing. Leave one out.")
    return agent


def _scripted(name: str, plan: Plan) -> ScriptAgent:
    tasks = [found.task.name for found in plan.tasks]
    if name.startswith("script:"):
        return ScriptAgent.from_file(Path(name.removeprefix("script:")).expanduser(), tasks)
    if name != "reference":
        known = ("builtin", "reference", "script:FILE")
        hint = f'Did you mean "script:{name}"?' if Path(name).is_file() else suggestion(name, known)
        raise InputError(f'there is no agent "{name}". {hint}')
    agent = ScriptAgent.reference(plan.references, tasks)
    for task in tasks:
        if task not in agent.scripts:
            script = plan.references / f"{task}.sh"
            raise InputError(f"{plan.subject.name} has no reference script for {task}: {script}.")
    return agent
