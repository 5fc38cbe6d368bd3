"""One cell of a run: a subject, a model and a workflow, with its trials."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from decorbench.agents.agent import Agent
from decorbench.agents.script import ExplorerAgent, ScriptAgent
from decorbench.comparing.gate import GateConfig, check_baseline
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import BuildInputs, Decor, build_decor
from decorbench.errors import INTERRUPTED, BenchError, RefusalError
from decorbench.exploring.explorer import Explorer
from decorbench.faults import as_bench_error
from decorbench.judging.judges import Judge
from decorbench.judging.proof import require_proofs
from decorbench.kinds.registry import StoredTask, kind_of
from decorbench.ledger.events import AssignmentBegan, CommandStarted, Event, StepChecked
from decorbench.plan.plan import Plan
from decorbench.plan.workflow import Workflow
from decorbench.progress import Progress
from decorbench.runs.exploring import with_best_calls
from decorbench.runs.folder import RunFolder
from decorbench.runs.results import Results, judged_but_not_among, unjudged
from decorbench.runs.resuming import resumed, trials_to_keep
from decorbench.runs.setting import Origin, Setting, Shard
from decorbench.runs.statement import (
    blank_report,
    describe_decor,
    describe_subject,
    take_fingerprint,
)
from decorbench.runs.trial import run_trial
from decorbench.scoring.report import TaskProof, TrialReport
from decorbench.scoring.revision import judges_fingerprint
from decorbench.scoring.timeline import check_outcome
from decorbench.text import first_line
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
    """Says that a trial has ended. What it did is in its folder."""

    trial_id: TrialId
    #: A fault that later trials would meet too. Those under way end, and no other starts.
    fault: BenchError | None = None
    #: How its process or worker died, if it did.
    lost: str | None = None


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
    #: It replays a run or is a worker for one, so its tasks were accepted already.
    repeats_a_run: bool = False
    versus: str | None = None


class Cell:
    #: Set by `prepare`.
    decor: Decor

    def __init__(
        self,
        spec: CellSpec,
        folder: RunFolder,
        progress: Progress,
        name: str = "",
        stored: Setting | None = None,
    ) -> None:
        self.plan, self.agent, self.judges = spec.plan, spec.agent, spec.judges
        self.agent_and_model = spec.agent_and_model
        self.folder = folder
        #: The setting of the run that this one resumes.
        self.stored = stored
        #: What ended this cell early, while the run's other cells went on.
        self.fault: BenchError | None = None
        #: The trials that a resumed run does not repeat.
        self.kept: set[TrialFolder] = set()
        baseline = spec.gate.baseline or (stored.terms.baseline if stored else None)
        self.setting = Setting(
            heading=blank_report(self.plan, self.agent.instrument),
            tasks=tuple(cast(StoredTask, found.task) for found in self.plan.tasks),
            trials=self.plan.trials,
            seed=self.plan.seed,
            terms=replace(spec.gate, baseline=baseline),
            shard=spec.shard,
            origin=Origin.of(self.plan),
        ).stating(shard=spec.shard and str(spec.shard), versus=spec.versus)
        self._repeats_a_run = spec.repeats_a_run
        self._progress = progress
        self._prefix = name and f"{name}: "
        if not stored:
            folder.save_setting(self.setting)

    @property
    def results(self) -> Results:
        return Results(self.folder, self.setting, self.judges)

    @property
    def explorer(self) -> Explorer:
        return Explorer(self.plan, self.decor, self._progress)

    def prepare(self, build_inputs: BuildInputs | None = None) -> None:
        """Do all that comes before the first trial. Raise if a trial could not be trusted."""
        plan = self.plan
        with self._progress.task("Proving the judges", None):
            self.setting = self.setting.stating(proofs=require_proofs(self.judges))
        with self.folder.logging_decor():
            self.decor = decor = build_decor(plan, self._progress, build_inputs)
        with self._progress.task("Auditing the decor", None):
            audit = audit_decor(plan, decor)
        judges = judges_fingerprint(self.judges)
        self.setting = self.setting.stating(
            decor=describe_decor(plan, decor, audit),
            subject=describe_subject(plan, decor),
            fingerprint=take_fingerprint(plan, decor, self.agent.instrument, judges),
        )
        audit.require_sources_unreachable()
        if isinstance(self.agent, ExplorerAgent) and not self.agent.scripts:
            self.agent = with_best_calls(self.agent, self.explorer)
        if self.stored:
            self._resume(self.stored)
        for warning in check_baseline(self.setting.terms, self.setting.heading, plan.trials):
            self._progress.say(warning)
        self.setting = self.setting.stating(task_proofs=tuple(self._prove_tasks()))

    def begin(self) -> None:
        """Make the folder ready for trials. A run that is killed meanwhile can be resumed."""
        folder, trials = self.folder, self.folder.trials(self.setting)
        if self.stored and judged_but_not_among(self.kept, folder):
            folder.set_report_aside()
            self._progress.say(
                f"{self._prefix}Some judged trials have lost their evidence, and run again. Their "
                f"earlier report is in {folder.path / 'earlier'}."
            )
        folder.keep_archives((self.decor.folder / "archives").iterdir())
        self.setting = replace(self.setting, has_begun=True)
        folder.save_setting(self.setting)
        folder.save_draft(self.setting.heading)
        folder.set_aside(t for _, _, t in trials if t not in self.kept and t.path.exists())

    @property
    def references(self) -> tuple[str, ...]:
        """The tasks on which the subject's own script runs too.

        It is shown for scale, and the to-do list compares with it.
        """
        scripts = () if self.agent.instrument.agent == "reference" else self._reference.scripts
        return tuple(task for task in self.setting.referenced() if task in scripts)

    def note_drift(self, lines: Iterable[str]) -> None:
        """Keep, for the report, how another machine's third-party packages differ."""
        if new := [line for line in lines if line not in self.setting.drift]:
            self.setting = replace(self.setting, drift=(*self.setting.drift, *new))
            self.folder.save_setting(self.setting)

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
        task, folder = self.setting.task(trial_id.task), self.folder_of(trial_id)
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
            self.results.keep(folder, run_trial(kind_of(task), trial))
        except (BenchError, OSError, MemoryError) as fault:
            return TrialOutcome(trial_id, as_bench_error(fault))
        return TrialOutcome(trial_id)

    def result_of(self, outcome: TrialOutcome) -> TrialReport | None:
        """It is None for a reference script, and where a fault left nothing to judge."""
        folder = self.folder_of(outcome.trial_id)
        if outcome.trial_id.reference or not (outcome.lost or folder.is_sealed):
            return None
        if outcome.lost and not folder.is_sealed:
            self.results.keep(folder, unjudged(folder, outcome.lost))
        return self.results.of(outcome.trial_id.task, folder)

    def end(self, run_fault: BaseException | None) -> None:
        """State why the cell ended early, if it did."""
        if fault := self.fault or run_fault:
            cause = INTERRUPTED if isinstance(fault, KeyboardInterrupt) else str(fault)
            is_refused = isinstance(fault, RefusalError) or isinstance(run_fault, RefusalError)
            status = "refused" if is_refused and not self.stored else "incomplete"
            self.setting = self.setting.stating(cause=cause, status=status)

    def _resume(self, stored: Setting) -> None:
        self.setting = resumed(stored, self.setting, self.folder)
        with self._progress.task(f"{self._prefix}Checking the stored trials", None):
            self.kept = set(trials_to_keep(self.results))
        places = self.setting.places()
        count = sum(self.folder.trial(*place) in self.kept for place in places)
        self._progress.say(f"{self._prefix}Resuming: {count} of {len(places)} trials are kept.")

    @cached_property
    def _reference(self) -> ScriptAgent:
        return ScriptAgent.reference(self.plan.reference_of)

    def _prove_tasks(self) -> Iterator[TaskProof]:
        baseline, subject = self.setting.terms.baseline, self.setting.fingerprint.subject
        is_new = self._repeats_a_run or bool(
            baseline and baseline.summary.fingerprint.subject != subject
        )
        for found in self.plan.tasks:
            if (kind := kind_of(found.task)).has_proof:
                with self._progress.task(f"Proving the task {found.task.name}", None):
                    proof = kind.prove(
                        self.plan, found, self.decor, self.judges, is_new_release=is_new
                    )
                yield proof

    def _narrate(self, event: Event) -> None:
        if isinstance(event, AssignmentBegan):
            self._progress.say(f"  {event.name}:")
        elif isinstance(event, StepChecked):
            self._progress.say(f"    {check_outcome(event)}")
        elif isinstance(event, CommandStarted) and not event.is_script:
            self._progress.say(f"  $ {first_line(event.text, 150)}")
