"""The method, from the top: prove the judges, build and audit the decor, run the trials, judge."""

from collections.abc import Sequence
from dataclasses import replace

from decorbench.agents.script import ScriptAgent
from decorbench.agents.seat import Agent
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import Decor, build_decor
from decorbench.errors import DecorError, RefusalError
from decorbench.judging.judges import Judge, judges_digest
from decorbench.judging.proof import require_proofs
from decorbench.ledger.events import CommandStarted, Event
from decorbench.plan.plan import Plan
from decorbench.plan.task import Task
from decorbench.progress import Progress
from decorbench.reporting.report import Report
from decorbench.runs.conclusion import conclude
from decorbench.runs.folder import RunFolder, Schedule
from decorbench.runs.statement import blank_report, state_decor, state_subject, take_fingerprint
from decorbench.trials.sealed import TrialFolder
from decorbench.trials.trial import Trial, run_trial

INTERRUPTED = "it was interrupted. The trials that had ended are kept."


class Run:
    """However it ends, it leaves a report that says how."""

    def __init__(
        self,
        plan: Plan,
        agent: Agent,
        judges: Sequence[Judge],
        folder: RunFolder,
        progress: Progress,
    ) -> None:
        self._plan = plan
        self._agent = agent
        self._judges = judges
        self._folder = folder
        self._progress = progress
        self._tasks = tuple(found.task for found in plan.tasks)
        self._report = blank_report(plan, agent.instrument)

    def carry_out(self) -> Report:
        self._folder.save_schedule(Schedule(self._tasks, self._plan.trials))
        cause = None
        try:
            self._run_trials(self._prepare())
        except RefusalError as refusal:
            return self._save(replace(self._report, status="refused", cause=str(refusal)))
        except DecorError as fault:
            cause = str(fault)
        except KeyboardInterrupt:
            cause = INTERRUPTED
        return self._save(conclude(replace(self._report, cause=cause), self._folder, self._judges))

    def _prepare(self) -> Decor:
        plan = self._plan
        with self._progress.task("Proving the judges", None):
            self._report = replace(self._report, proofs=require_proofs(self._judges))
        decor = build_decor(plan, self._progress)
        with self._progress.task("Auditing the decor", None):
            audit = audit_decor(plan, decor)
        judges = judges_digest(self._judges)
        self._report = replace(
            self._report,
            decor=state_decor(plan, decor, audit),
            subject=state_subject(plan, decor),
            fingerprint=take_fingerprint(plan, decor, self._agent.instrument, judges),
        )
        audit.require_sources_unreachable()
        self._folder.keep_archives(decor.folder / "archives")
        # A run that is killed outright leaves this, and `bench rejudge` can then conclude it.
        self._save(self._report)
        return decor

    def _run_trials(self, decor: Decor) -> None:
        count = self._plan.trials
        with self._agent.ready():
            for number in range(1, count + 1):
                for task in self._tasks:
                    label = f"{task.name}, trial {number} of {count}"
                    folder = self._folder.trial(task.name, number)
                    self._run(label, task, number, folder, decor, self._agent)
        if not self._agent.instrument.scripted:
            reference = ScriptAgent.reference(self._plan.references, [t.name for t in self._tasks])
            for task in self._tasks:
                if task.name in reference.scripts:
                    label = f"{task.name}, reference script"
                    self._run(label, task, 1, self._folder.reference(task.name), decor, reference)

    def _run(
        self, label: str, task: Task, number: int, folder: TrialFolder, decor: Decor, agent: Agent
    ) -> None:
        with self._progress.task(label, None):
            trial = Trial(self._plan, task, number, folder, self._narrate)
            run_trial(trial, decor, agent, self._judges)

    def _narrate(self, event: Event) -> None:
        if isinstance(event, CommandStarted) and not event.is_script:
            first, _, more = event.text.strip().partition("\n")
            self._progress.say(f"  $ {first[:150]}{' ...' if more or first[150:] else ''}")

    def _save(self, report: Report) -> Report:
        self._folder.save_report(report)
        return report
