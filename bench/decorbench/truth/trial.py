"""One exercise in a fresh app: type its commands under the ledger, probe the app, and seal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from msgspec import to_builtins

from decorbench.agents.seat import Brief, Instrument, Seat
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import DecorError
from decorbench.judging.evidence import Observation
from decorbench.ledger.account import account_for
from decorbench.ledger.recognise import declared_by
from decorbench.plan.budget import Limits
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.probes.catalog import Built
from decorbench.schema.prompt import Prompt
from decorbench.schema.shape import Schema
from decorbench.trials.control import require_generators_seen, untouched_app
from decorbench.trials.meter import Purse
from decorbench.trials.order import Trial
from decorbench.trials.rig import Rig
from decorbench.trials.sealed import Sealed, TrialFolder, Work
from decorbench.trials.working import let_work
from decorbench.truth.commands import MOST_LINES
from decorbench.truth.evidence import OBSERVATION, Exercise, Seen
from decorbench.truth.probing import probe_steps
from decorbench.truth.typed import example_runs, read_typed

_NO_SCHEMA = Built(None, "the truth check compares no schema")


@dataclass(frozen=True)
class Typist:
    """The agent: it types an exercise's commands, and answers no question."""

    exercise: Exercise

    @property
    def instrument(self) -> Instrument:
        return Instrument("truth", scripted=True)

    @contextmanager
    def ready(self) -> Iterator[None]:
        yield

    def work(self, brief: Brief, seat: Seat) -> None:
        for command in self.exercise.commands:
            # An example is one whole. A guide may be stale in several places.
            if command.is_run and not seat.run(command.text).result.ok and self.exercise.generator:
                return


def try_out(exercise: Exercise, plan: Plan, decor: Decor, folder: TrialFolder) -> None:
    began = time.monotonic()
    script = "".join(f"{command.text}\n" for command in exercise.commands if command.is_run)
    task = Task(exercise.name, (), Schema(plan.database, {}), Prompt(script))
    plan = replace(plan, budget=replace(plan.budget, commands=MOST_LINES))
    folder.begin(script)
    work = cause = None
    try:
        work = _work(exercise, Trial(plan, task, 1, folder, lambda _: None, Purse(Limits())), decor)
    except DecorError as fault:
        cause = str(fault)
    folder.seal(Sealed(exercise.name, 1, 0, round(time.monotonic() - began, 2), work, cause))


def _work(exercise: Exercise, trial: Trial, decor: Decor) -> Work:
    plan, store = trial.plan, trial.folder.store
    seen = Seen(exercise, plan.database)
    require_generators_seen(plan, decor)
    untouched = untouched_app(plan, decor) if exercise.asks("migrates") else _NO_SCHEMA
    with fresh_copy(decor) as copy:
        events, stopped_by = let_work(trial, copy, Typist(exercise))
        account = account_for(events, store, plan.subject.inputs, declared_by(plan.subject))
        typed = list(read_typed(events, account))
        if exercise.generator is None or example_runs(exercise, typed).verdict == "pass":
            # Only the files are kept: the database that the commands may have filled is gone.
            with Rig(plan, trial.task, copy, store).open(account.final) as app:
                seconds = plan.budget.command_seconds
                seen = probe_steps(app, plan.subject, exercise, untouched, seconds)
    observed = {OBSERVATION: Observation(to_builtins(seen))}
    return Work(account, _NO_SCHEMA, _NO_SCHEMA, observed, stopped_by)
