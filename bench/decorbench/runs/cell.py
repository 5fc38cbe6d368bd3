"""One cell of a run: a subject, a model and a workflow, with its trials and its report."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from decorbench.agents.agent import Agent
from decorbench.agents.script import ScriptAgent
from decorbench.comparing.gate import GateConfig, check_baseline
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import BuildInputs, Decor, build_decor
from decorbench.errors import BenchError, InputError, RefusalError
from decorbench.faults import as_bench_error, undisturbed
from decorbench.judging.judges import Judge
from decorbench.judging.proof import require_proofs
from decorbench.kinds.registry import kind_of
from decorbench.ledger.events import CommandStarted, Event, StageBegan, StepChecked
from decorbench.ledger.summaries import Cost, cost_of
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.plan.workflow import Workflow
from decorbench.progress import Progress
from decorbench.runs.conclusion import attempts_set_aside, conclude, unjudged
from decorbench.runs.folder import Origin, RunFolder, Schedule, Shard
from decorbench.runs.result_store import TrialResultStore
from decorbench.runs.resuming import StoredRun
from decorbench.runs.statement import (
    blank_report,
    describe_decor,
    describe_subject,
    take_fingerprint,
)
from decorbench.runs.trial import run_trial
from decorbench.scoring.report import Report, TaskProof, TrialReport
from decorbench.scoring.revision import judges_fingerprint
from decorbench.scoring.timeline import check_outcome
from decorbench.trials.budget import Spending
from decorbench.trials.evidence import TrialFolder
from decorbench.trials.spec import TrialSpec


@dataclass(frozen=True)
class TrialId:
    """One trial's place in a run."""

    #: The cell's place among those of its run, from 0.
    cell_index: int
    task: str
    number: int
    #: The subject's own script takes the agent's place.
    reference: bool = False


@dataclass(frozen=True)
class TrialOutcome:
    trial_id: TrialId
    #: Where it is None, the cell judges whatever the trial's folder holds.
    trial: TrialReport | None = None
    #: A fault that later trials would meet too. Those under way end, and no other starts.
    fault: BenchError | None = None

    @classmethod
    def lost(cls, trial_id: TrialId, cause: str) -> "TrialOutcome":
        """For a trial whose process or worker died."""
        task, number = trial_id.task, trial_id.number
        return cls(
            trial_id, TrialReport(task=task, number=number, status="not_judgeable", cause=cause)
        )


@dataclass(frozen=True)
class CellSpec:
    """One cell, as the flags and the project ask for it."""

    plan: Plan
    agent: Agent
    judges: Sequence[Judge]
    gate: GateConfig = field(default_factory=GateConfig)
    #: As --agent and --model gave them.
    agent_and_model: tuple[str, str | None] = ("", None)
    shard: Shard | None = None


class Cell:
    #: Set by `prepare`.
    decor: Decor

    def __init__(
        self,
        spec: CellSpec,
        folder: RunFolder,
        progress: Progress,
        name: str = "",
        stored: StoredRun | None = None,
    ) -> None:
        self.plan, self.agent, self.judges, self.agent_and_model = (
            spec.plan,
            spec.agent,
            spec.judges,
            spec.agent_and_model,
        )
        self.folder = folder
        self.stored = stored
        #: What ended this cell early, while the run's other cells went on.
        self.fault: BenchError | None = None
        self.tasks = tuple(found.task for found in self.plan.tasks)
        self.report = blank_report(self.plan, self.agent.instrument)
        baseline = spec.gate.baseline or (stored.schedule.terms.baseline if stored else None)
        terms = replace(spec.gate, baseline=baseline)
        self.schedule = Schedule(
            self.tasks,
            self.plan.trials,
            terms=terms,
            seed=self.plan.seed,
            shard=spec.shard,
            origin=Origin.of(self.plan),
        )
        self.report = replace(self.report, shard=str(spec.shard) if spec.shard else None)
        self._progress = progress
        self._prefix = name and f"{name}: "
        self._results = TrialResultStore(folder)
        self._references_kept: set[str] = set()
        self._to_try_again: list[TrialFolder] = []
        if not stored:
            folder.save_schedule(self.schedule)

    def prepare(self, build_inputs: BuildInputs | None = None) -> None:
        """All that comes before the first trial. It raises if a trial could not be trusted."""
        plan = self.plan
        with self._progress.task("Proving the judges", None):
            self.report = replace(self.report, proofs=require_proofs(self.judges))
        with self.folder.logging_decor():
            self.decor = decor = build_decor(plan, self._progress, build_inputs)
        with self._progress.task("Auditing the decor", None):
            audit = audit_decor(plan, decor)
        judges = judges_fingerprint(self.judges)
        self.report = replace(
            self.report,
            decor=describe_decor(plan, decor, audit),
            subject=describe_subject(plan, decor),
            fingerprint=take_fingerprint(plan, decor, self.agent.instrument, judges),
        )
        audit.require_sources_unreachable()
        if self.stored:
            self._resume(self.stored)
        self.report = replace(self.report, task_proofs=tuple(self._prove_tasks()))
        for warning in check_baseline(self.schedule.terms, self.report, plan.trials):
            self._progress.say(warning)

    def begin(self) -> None:
        """Make the folder ready for trials. Cut short at any line, it can still be resumed."""
        self.folder.keep_archives(self.decor.folder / "archives")
        self.schedule = replace(self.schedule, fingerprint=self.report.fingerprint)
        self.folder.save_schedule(self.schedule)
        self.folder.save_draft(self.report)
        self.folder.set_aside(self._to_try_again)

    @property
    def references(self) -> tuple[str, ...]:
        """The tasks on which the subject's own script runs too.

        Beside a model, it is shown for scale. Beside another script, only the to-do list needs it.
        """
        agent, scripts = self.agent.instrument, set(self._reference.scripts)
        if agent.agent == "reference":
            return ()
        if agent.scripted:
            scripts &= {task.name for task in self.tasks if kind_of(task).has_todo_list}
        return tuple(task for task in self.schedule.referenced() if task in scripts)

    def note_drift(self, lines: Iterable[str]) -> None:
        """Keep, for the report, how another machine's third-party packages differ."""
        if new := [line for line in lines if line not in self.schedule.drift]:
            self.schedule = replace(self.schedule, drift=(*self.schedule.drift, *new))
            self.folder.save_schedule(self.schedule)

    def folder_of(self, trial_id: TrialId) -> TrialFolder:
        if trial_id.reference:
            return self.folder.reference(trial_id.task)
        return self.folder.trial(trial_id.task, trial_id.number)

    def label(self, trial_id: TrialId) -> str:
        which = f"trial {trial_id.number} of {self.plan.trials}"
        return (
            f"{self._prefix}{trial_id.task}, {'reference script' if trial_id.reference else which}"
        )

    def run_one(
        self, trial_id: TrialId, spending: Spending, *, narrated: bool = False
    ) -> TrialOutcome:
        """Run, seal and judge one trial. It does not mutate the cell, so any process may do it."""
        gc.collect(1)  # otherwise the reference cycles of hundreds of trials pile up
        task, folder = self._task(trial_id.task), self.folder_of(trial_id)
        trial = TrialSpec(
            self.plan, task, trial_id.number, self.decor, self.agent, folder, self.judges
        )
        if trial_id.reference:  # it has no stages, and costs nothing
            trial = replace(
                trial, plan=replace(self.plan, workflow=Workflow()), agent=self._reference
            )
        else:
            trial = replace(trial, spending=spending)
        if narrated:
            trial = replace(trial, listener=self._narrate)
        try:
            return TrialOutcome(trial_id, run_trial(kind_of(task), trial))
        except (BenchError, OSError, MemoryError) as fault:
            return TrialOutcome(trial_id, fault=as_bench_error(fault))

    def receive(self, outcome: TrialOutcome) -> TrialReport | None:
        """Keep a trial's result and return it. None means a reference script, or no evidence."""
        folder, trial = self.folder_of(outcome.trial_id), outcome.trial
        if outcome.trial_id.reference:
            return None
        # A cluster's worker sends only evidence, and a process may die after sealing it.
        if folder.is_sealed and not (trial and trial.status == "judged"):
            trial = self._judge(outcome.trial_id.task, folder)
        elif trial and trial.cause:  # its process was lost
            trial = unjudged(folder, trial.cause)
        if trial:
            self._results.add(trial)
        return trial

    def has_ended(self, trial_id: TrialId) -> bool:
        if trial_id.reference:
            return trial_id.task in self._references_kept
        return (trial_id.task, trial_id.number) in self._results.summaries

    def paid_earlier(self) -> list[Cost]:
        """The cost of every earlier attempt. It is asked for before `begin` sets more aside."""
        attempts = (*self._results.summaries.values(), *attempts_set_aside(self.folder))
        unfinished = (cost_of(folder.readable_events()) for folder in self._to_try_again)
        return [*(attempt.cost for attempt in attempts if attempt.cost), *unfinished]

    def refuse(self, cause: str) -> Report:
        return self._save(replace(self.report, status="refused", cause=cause))

    def conclude(self, cause: str | None) -> Report:
        if isinstance(self.fault, RefusalError) and not self.stored:
            return self.refuse(str(self.fault))
        cause = str(self.fault) if self.fault else cause
        report, known = replace(self.report, cause=cause), self._results.summaries
        return self._save(conclude(report, self.folder, self.judges, self.schedule.terms, known))

    def close(self) -> None:
        self._results.close()

    def _resume(self, stored: StoredRun) -> None:
        """Judge what is stored, and change none of it."""
        stored.require_same_setting(self.report, self.folder)
        self.schedule = replace(self.schedule, drift=stored.drift_until(self.report))
        self.report = replace(self.report, started=(stored.report or self.report).started)
        places = self.schedule.places()
        with self._progress.task(f"{self._prefix}Checking the stored trials", None):
            for place in places:
                if trial := self._kept_result(place[0], self.folder.trial(*place)):
                    self._results.add(trial)
            kept = (
                task
                for task in self.references
                if self._kept_result(task, self.folder.reference(task))
            )
            self._references_kept = set(kept)
        count = len(self._results.summaries)
        self._progress.say(f"{self._prefix}Resuming: {count} of {len(places)} trials are kept.")

    def _kept_result(self, task: str, folder: TrialFolder) -> TrialReport | None:
        """The result of a stored trial, or None if the trial still has to be run."""
        try:
            if folder.is_sealed and not folder.is_torn:
                trial = self._judge(task, folder)
                if trial.status == "judged":
                    folder.verify_objects()
                    return trial
        except InputError as error:
            advice = f"Nothing was changed. Restore it, or move {folder.path} away to run it again."
            raise InputError(f"{error}\n{advice}") from None
        if folder.path.exists():
            self._to_try_again.append(folder)
        return None

    @cached_property
    def _reference(self) -> ScriptAgent:
        return ScriptAgent.reference(self.plan.references, [task.name for task in self.tasks])

    def _prove_tasks(self) -> Iterator[TaskProof]:
        for found in self.plan.tasks:
            if (kind := kind_of(found.task)).has_proof:
                with self._progress.task(f"Proving the task {found.task.name}", None):
                    proof = kind.prove(self.plan, found, self.decor, self.judges)
                yield proof

    def _task(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    def _judge(self, name: str, folder: TrialFolder) -> TrialReport:
        task = self._task(name)
        judge = kind_of(task).judge
        return undisturbed(lambda: judge(folder, task, self.plan.database, self.judges))

    def _narrate(self, event: Event) -> None:
        if isinstance(event, StageBegan):
            self._progress.say(f"  {event.stage}, round {event.round}:")
        elif isinstance(event, StepChecked):
            self._progress.say(f"    {check_outcome(event)}")
        elif isinstance(event, CommandStarted) and not event.is_script:
            first, _, more = event.text.strip().partition("\n")
            self._progress.say(f"  $ {first[:150]}{' ...' if more or first[150:] else ''}")

    def _save(self, report: Report) -> Report:
        report = replace(report, trials=self._results.for_page(report.trials))
        self.folder.save_report(report, self._results.whole(report.trials))
        return report
