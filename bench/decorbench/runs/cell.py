"""One setting's run: prepared once, tried trial by trial in any process, and concluded."""

import gc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from decorbench.agents.agent import Agent
from decorbench.agents.script import ScriptAgent
from decorbench.comparing.gate import GateConfig, check_baseline
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import BuildInputs, Decor, build_decor
from decorbench.errors import BenchError, InputError, InstrumentError
from decorbench.judging.judges import Judge
from decorbench.judging.proof import require_proofs
from decorbench.kinds.feature.proof import prove_tasks
from decorbench.ledger.cost import Cost
from decorbench.ledger.events import CommandStarted, Event, StageBegan
from decorbench.paths import disk_full
from decorbench.plan.budget import Limits
from decorbench.plan.plan import Plan
from decorbench.plan.workflow import Workflow
from decorbench.progress import Progress
from decorbench.runs.conclusion import attempts_set_aside, conclude, unjudged
from decorbench.runs.executors.base import TrialId, TrialOutcome
from decorbench.runs.folder import RunFolder, Schedule, Shard
from decorbench.runs.results import TrialResultStore
from decorbench.runs.resuming import StoredRun
from decorbench.runs.statement import blank_report, state_decor, state_subject, take_fingerprint
from decorbench.runs.trial import run_trial
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.revision import judges_fingerprint
from decorbench.scoring.trial import judge_trial
from decorbench.trials.budget import Spending
from decorbench.trials.evidence import TrialFolder
from decorbench.trials.spec import TrialSpec


@dataclass(frozen=True)
class CellSpec:
    """One setting, as the flags and the project ask for it."""

    plan: Plan
    agent: Agent
    judges: Sequence[Judge]
    terms: GateConfig = field(default_factory=GateConfig)
    #: As --agent and --model gave them.
    named: tuple[str, str | None] = ("", None)
    shard: Shard | None = None


class Cell:
    #: Set by `prepare`.
    decor: Decor

    def __init__(
        self,
        arm: CellSpec,
        folder: RunFolder,
        progress: Progress,
        name: str = "",
        earlier: StoredRun | None = None,
    ) -> None:
        self.plan, self.agent, self.judges, self.named = arm.plan, arm.agent, arm.judges, arm.named
        self.folder = folder
        self.earlier = earlier
        self.tasks = tuple(found.task for found in self.plan.tasks)
        self.report = blank_report(self.plan, self.agent.instrument)
        baseline = arm.terms.baseline or (earlier.schedule.terms.baseline if earlier else None)
        terms = replace(arm.terms, baseline=baseline)
        self.schedule = Schedule(
            self.tasks, self.plan.trials, terms=terms, seed=self.plan.seed, shard=arm.shard
        )
        self.report = replace(self.report, shard=str(arm.shard) if arm.shard else None)
        self._progress = progress
        self._prefix = name and f"{name}: "
        self._verdicts = TrialResultStore(folder, self.schedule)
        self._references_kept: set[str] = set()
        self._to_try_again: list[TrialFolder] = []
        if not earlier:
            folder.save_schedule(self.schedule)

    def prepare(self, build_inputs: BuildInputs | None = None) -> None:
        plan = self.plan
        with self._progress.task("Proving the judges", None):
            self.report = replace(self.report, proofs=require_proofs(self.judges))
        self.decor = decor = build_decor(plan, self._progress, build_inputs)
        with self._progress.task("Auditing the decor", None):
            audit = audit_decor(plan, decor)
        judges = judges_fingerprint(self.judges)
        self.report = replace(
            self.report,
            decor=state_decor(plan, decor, audit),
            subject=state_subject(plan, decor),
            fingerprint=take_fingerprint(plan, decor, self.agent.instrument, judges),
        )
        audit.require_sources_unreachable()
        if self.earlier:
            self._take_up(self.earlier)
        task_proofs = prove_tasks(plan, decor, self.judges, self._progress)
        self.report = replace(self.report, task_proofs=task_proofs)
        for warning in check_baseline(self.schedule.terms, self.report, plan.trials):
            self._progress.say(warning)

    def begin(self) -> None:
        """Make the folder ready for trials. Cut short at any line, it can still be resumed."""
        self.folder.keep_archives(self.decor.folder / "archives")
        self.schedule = replace(self.schedule, fingerprint=self.report.fingerprint)
        self.folder.save_schedule(self.schedule)
        # A run that is killed outright leaves this, and `bench rejudge` can then conclude it.
        self.folder.save_draft(self.report)
        self.folder.set_aside(self._to_try_again)

    @property
    def references(self) -> tuple[str, ...]:
        """The tasks on which the subject's own script runs too.

        It is shown beside a model. Beside another script, it only shows what the generators can do.
        """
        agent, scripts = self.agent.instrument, set(self._reference.scripts)
        if agent.scripted:
            scripts &= {t.name for t in self.tasks if not t.feature and agent.agent != "reference"}
        return tuple(task for task in self.schedule.referenced() if task in scripts)

    def note_drift(self, lines: Iterable[str]) -> None:
        """Keep, for the report, how another machine's third parties differ from this one's."""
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

    def attempt(
        self, trial_id: TrialId, spending: Spending, *, narrated: bool = False
    ) -> TrialOutcome:
        """Run, seal and judge one trial. It changes nothing here, so any process may do it."""
        gc.collect(1)  # left to itself, the collector lets hundreds of trials' cycles pile up
        task = next(task for task in self.tasks if task.name == trial_id.task)
        folder, listener = self.folder_of(trial_id), self._narrate if narrated else lambda _: None
        plan, agent = self.plan, self.agent
        if trial_id.reference:  # it knows no stages, and costs nothing
            plan, agent = replace(plan, workflow=Workflow()), self._reference
            spending = Spending(Limits())
        trial = TrialSpec(plan, task, trial_id.number, folder, listener, spending)
        try:
            run_trial(trial, self.decor, agent, self.judges)
            return TrialOutcome(trial_id, self._judge(folder))
        except BenchError as fault:
            return TrialOutcome(trial_id, fault=fault)
        except OSError as error:
            other = InstrumentError(f"this machine failed a trial: {error}.")
            return TrialOutcome(trial_id, fault=disk_full(error) or other)

    def receive(self, ended: TrialOutcome) -> TrialReport | None:
        """The trial's verdict, unless it is a reference script's or left nothing to go by."""
        folder, trial = self.folder_of(ended.trial_id), ended.trial
        if ended.trial_id.reference:
            return None
        if folder.is_sealed and not (trial and trial.status == "judged"):
            trial = self._judge(folder)
        elif trial and trial.cause:  # its process was lost
            trial = unjudged(folder, trial.cause)
        if trial:
            self._verdicts.add(trial)
        return trial

    def has_ended(self, trial_id: TrialId) -> bool:
        if trial_id.reference:
            return trial_id.task in self._references_kept
        return (trial_id.task, trial_id.number) in self._verdicts.abridged

    def paid_earlier(self) -> list[Cost]:
        attempts = (*self._verdicts.abridged.values(), *attempts_set_aside(self.folder))
        return [attempt.cost for attempt in attempts if attempt.cost]

    def refuse(self, cause: str) -> Report:
        return self._save(replace(self.report, status="refused", cause=cause))

    def conclude(self, cause: str | None) -> Report:
        report, known = replace(self.report, cause=cause), self._verdicts.abridged
        return self._save(conclude(report, self.folder, self.judges, self.schedule.terms, known))

    def close(self) -> None:
        self._verdicts.close()

    def _take_up(self, earlier: StoredRun) -> None:
        """Judge what is stored, and change none of it."""
        earlier.require_same_setting(self.report, self.folder)
        self.schedule = replace(self.schedule, drift=earlier.drift_until(self.report))
        self.report = replace(self.report, started=(earlier.report or self.report).started)
        places = self.schedule.places()
        with self._progress.task(f"{self._prefix}Checking the stored trials", None):
            for place in places:
                if trial := self._stored(self.folder.trial(*place)):
                    self._verdicts.add(trial)
            kept = (task for task in self.references if self._stored(self.folder.reference(task)))
            self._references_kept = set(kept)
        count = len(self._verdicts.abridged)
        self._progress.say(f"{self._prefix}Resuming: {count} of {len(places)} trials are kept.")

    def _stored(self, folder: TrialFolder) -> TrialReport | None:
        """The verdict that stands, or None where the trial is yet to be run."""
        try:
            if folder.is_sealed and not folder.is_torn:
                trial = self._judge(folder)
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

    def _judge(self, folder: TrialFolder) -> TrialReport:
        return judge_trial(folder, self.tasks, self.plan.database, self.judges)

    def _narrate(self, event: Event) -> None:
        if isinstance(event, StageBegan):
            self._progress.say(f"  {event.stage}, round {event.round}:")
        elif isinstance(event, CommandStarted) and not event.is_script:
            first, _, more = event.text.strip().partition("\n")
            self._progress.say(f"  $ {first[:150]}{' ...' if more or first[150:] else ''}")

    def _save(self, report: Report) -> Report:
        self.folder.save_report(report, self._verdicts.whole(report.trials))
        return report
