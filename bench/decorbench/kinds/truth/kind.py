"""One exercise in a fresh app: type its commands under the ledger, probe the app, and seal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from msgspec import to_builtins

from decorbench.agents.agent import AgentInfo, AgentShell, AgentTask
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import DecorError
from decorbench.judging.evidence import Observation
from decorbench.kinds.truth.commands import MOST_LINES, require_few_lines, split_commands
from decorbench.kinds.truth.evidence import OBSERVATION, Exercise, Seen
from decorbench.kinds.truth.guide import read_guide
from decorbench.kinds.truth.probing import probe_steps
from decorbench.kinds.truth.typed import example_runs, read_typed
from decorbench.ledger.attribution import attribute
from decorbench.ledger.recognise import declared_by
from decorbench.plan.budget import Limits
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Subject
from decorbench.plan.task import Task
from decorbench.plan.truth import GUIDE
from decorbench.probes.catalog import Built
from decorbench.schema.prompt import Prompt
from decorbench.schema.shape import Schema
from decorbench.trials.budget import Spending
from decorbench.trials.control import require_generators_seen, untouched_app
from decorbench.trials.evidence import SealedTrial, TrialFolder, TrialRecord
from decorbench.trials.rebuilder import AppRebuilder
from decorbench.trials.spec import TrialSpec
from decorbench.trials.work import run_agent

_NO_SCHEMA = Built(None, "the truth check compares no schema")


@dataclass(frozen=True)
class ExampleAgent:
    """The agent: it types an exercise's commands, and answers no question."""

    exercise: Exercise

    @property
    def instrument(self) -> AgentInfo:
        return AgentInfo("truth", scripted=True)

    @contextmanager
    def ready(self) -> Iterator[None]:
        yield

    def work(self, brief: AgentTask, shell: AgentShell) -> None:
        for command in self.exercise.commands:
            # An example is one whole. A guide may be stale in several places.
            if command.is_run and not shell.run(command.text).result.ok and self.exercise.generator:
                return


def try_out(exercise: Exercise, plan: Plan, decor: Decor, folder: TrialFolder) -> None:
    began = time.monotonic()
    script = "".join(f"{command.text}\n" for command in exercise.commands if command.is_run)
    task = Task(exercise.name, (), Schema(plan.database, {}), Prompt(script))
    plan = replace(plan, budget=replace(plan.budget, commands=MOST_LINES))
    folder.begin(script)
    work = cause = None
    try:
        work = _work(
            exercise, TrialSpec(plan, task, 1, folder, lambda _: None, Spending(Limits())), decor
        )
    except DecorError as fault:
        cause = str(fault)
    folder.seal(SealedTrial(exercise.name, 1, 0, round(time.monotonic() - began, 2), work, cause))


def _work(exercise: Exercise, trial: TrialSpec, decor: Decor) -> TrialRecord:
    plan, store = trial.plan, trial.folder.store
    seen = Seen(exercise, plan.database)
    require_generators_seen(plan, decor)
    untouched = untouched_app(plan, decor) if exercise.asks("migrates") else _NO_SCHEMA
    with fresh_copy(decor) as copy:
        events, stopped_by = run_agent(trial, copy, ExampleAgent(exercise))
        account = attribute(events, store, plan.subject.inputs, declared_by(plan.subject))
        typed = list(read_typed(events, account))
        if exercise.generator is None or example_runs(exercise, typed).verdict == "pass":
            # Only the files are kept: the database that the commands may have filled is gone.
            with AppRebuilder(plan, trial.task, copy, store).open(account.final) as app:
                seconds = plan.budget.command_seconds
                seen = probe_steps(app, plan.subject, exercise, untouched, seconds)
    observed = {OBSERVATION: Observation(to_builtins(seen))}
    return TrialRecord(account, _NO_SCHEMA, _NO_SCHEMA, observed, stopped_by)


#: A guide promises an app that works. It declares no test and no route, and keeps no style.
_GUIDE_STEPS = ("compiles", "migrates", "boots")


def of_examples(subject: Subject) -> list[Exercise]:
    for example in subject.truth.examples:
        require_few_lines(example.run.count("\n"), f'the example "{example.title}"')
    return [
        Exercise(
            example.title,
            example.generator,
            tuple(split_commands(example.run)),
            exempt=subject.truth.exemptions(example),
            tables=example.tables,
            requests=example.requests,
        )
        for example in subject.truth.examples
    ]


def of_guide(text: str, subject: Subject) -> Exercise:
    truth, commands = subject.truth, read_guide(text, subject)
    steps = _GUIDE_STEPS if any(command.is_run for command in commands) else ()
    return Exercise(GUIDE, None, commands, steps, truth.exemptions(), truth.guide.tables)
