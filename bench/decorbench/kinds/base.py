"""The seam for kinds of task. To add one, subclass `ScoredKind` and list it in registry.py."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

from msgspec import structs

from decorbench.databases.registry import Engine
from decorbench.decor.build import Decor
from decorbench.document import Document
from decorbench.errors import DecorError, error_and_ending
from decorbench.judging.evidence import Evidence
from decorbench.judging.judges import Judge
from decorbench.ledger.attribution import Attribution, attribute
from decorbench.ledger.files import Tree, applied
from decorbench.ledger.sources import Sources
from decorbench.plan.plan import Plan
from decorbench.plan.scripts import Script, SubjectScripts
from decorbench.plan.subject import Subject
from decorbench.plan.task import FoundTask, Task
from decorbench.scoring.measures import Measure
from decorbench.scoring.report import TaskProof, TrialReport
from decorbench.scoring.trial import StoredTrial, not_judgeable, score_trial
from decorbench.searches import not_needed
from decorbench.trials.evidence import TrialFolder, TrialRecord
from decorbench.trials.lacking_packages import require_packages_available
from decorbench.trials.quality import probe_quality
from decorbench.trials.spec import TrialSpec
from decorbench.trials.work import AgentWork

Result = TypeVar("Result")
#: Ignored files and copies are no manual work if the app behaves the same without them.
_MOST_TRIES_FOR_SPARE_FILES = 12


class TaskKind(ABC, Generic[Result]):
    """The three steps of a trial that depend on its kind of task. runs/trial.py calls them."""

    name: str

    def prepare(self, trial: TrialSpec) -> None:
        """Cache what the probes will need, so that a fault in it costs no agent's work."""

    @abstractmethod
    def probe(self, trial: TrialSpec, work: AgentWork) -> TrialRecord:
        """Run the app that the agent left, and record what it does."""

    @abstractmethod
    def judge(
        self, folder: TrialFolder, task: Task, database: Engine, judges: Sequence[Judge]
    ) -> Result:
        """Give a result from the sealed evidence alone, so that it can be judged again."""


class TaskFile(Protocol):
    """What every kind's task.toml says."""

    @property
    def subjects(self) -> tuple[str, ...] | None: ...

    @property
    def summary(self) -> str:
        """A few words for `bench list`."""


class ScoredKind(TaskKind[TrialReport]):
    """A kind that a task.toml can name. Its trials are counted in report.json."""

    measures: tuple[Measure, ...]
    #: What the judges are shown.
    evidence: Callable[[StoredTrial], Evidence]
    #: Adds the numbers that only this kind has.
    with_scores: Callable[[TrialReport, StoredTrial, Evidence], TrialReport]
    #: The asks that only its trials make. The default kind has all the others.
    own_asks: tuple[str, ...] = ()
    #: The name of a kind whose asks and judges it has too.
    extends: str | None = None
    #: A folder that only its tasks have. It shows that a task.toml forgot its `kind`.
    own_folder: str | None = None
    #: Its app is judged by the database that the subject's `materialise` builds.
    needs_materialise = False
    #: An agent is expected to write tests for it.
    expects_tests = False
    #: Its tasks have a proof, which `bench prove` runs.
    has_proof = False

    @abstractmethod
    def read_file(self, document: Document) -> TaskFile:
        """Parse task.toml, and read nothing else."""

    @abstractmethod
    def load(self, document: Document, known_asks: Collection[str]) -> FoundTask:
        """Read the whole task, from its task.toml."""

    @abstractmethod
    def hashed(self, task: Task) -> object:
        """All of the task that can move a trial's numbers."""

    def require_fit(self, found: FoundTask, subject: Subject) -> None:
        """Raise InputError if the task cannot be set to this subject."""

    def for_subject(self, found: FoundTask, scripts: SubjectScripts) -> FoundTask:
        """The task, with any part of it that the subject keeps among its own files."""
        return found

    def reference(self, task: Task, scripts: SubjectScripts) -> Script | None:
        return scripts.reference(task)

    def prove(
        self,
        plan: Plan,
        found: FoundTask,
        decor: Decor,
        judges: Sequence[Judge],
        *,
        is_new_release: bool = False,
    ) -> TaskProof:
        """Show that the task can tell work from idleness. It is called where `has_proof` is set.

        With `is_new_release`, a reference that fails is the subject's fault, and not the task's.
        """
        raise NotImplementedError

    def notes(self, plan: Plan, task: Task, decor: Decor) -> Iterable[str]:
        """What `bench doctor` should say about the task in this decor."""
        return ()

    @abstractmethod
    def observe(self, trial: TrialSpec, work: AgentWork, tree: Tree) -> TrialRecord:
        """Run one version of the agent's app."""

    def observe_final(self, trial: TrialSpec, work: AgentWork) -> TrialRecord:
        return self.observe(trial, work, work.attribution.final)

    @abstractmethod
    def behaviour(self, record: TrialRecord) -> object:
        """The part of an observation that does not vary between two runs of the same app."""

    def probe(self, trial: TrialSpec, work: AgentWork) -> TrialRecord:
        packaging_faults = _packaging_faults(work.attribution, trial.decor)
        final = self.observe_final(trial, work)
        plan, store = trial.plan, trial.folder.store
        require_packages_available(plan, trial.decor, work.events, store, final.built.error)

        def works_without(paths: set[str]) -> bool:
            name = "The agent's app without some files that were written by hand"
            without = replace(work, rebuilder=replace(work.rebuilder, version_name=name))
            tree = applied(work.attribution.final, {path: unedited[path] for path in sorted(paths)})
            return self.behaviour(self.observe(trial, without, tree)) == self.behaviour(final)

        unedited = work.attribution.perhaps_spare
        spare = not_needed(unedited, works_without, _MOST_TRIES_FOR_SPARE_FILES)
        rules = replace(work.attribution.rules, is_needed={p: p not in spare for p in unedited})
        attribution = attribute(work.events, store, rules) if unedited else work.attribution
        return structs.replace(
            final,
            rules=rules,
            stopped_by=work.stopped_by,
            caveats=packaging_faults,
            quality=probe_quality(work.rebuilder, attribution, expects_tests=self.expects_tests),
            sources=Sources(trial.decor).use(work.events, attribution, trial.folder.store),
        )

    def judge(
        self, folder: TrialFolder, task: Task, database: Engine, judges: Sequence[Judge]
    ) -> TrialReport:
        sealed, events = folder.open()
        if sealed.record is None:
            return replace(not_judgeable(sealed, events), log=folder.output_log)
        record, store = sealed.record, folder.store
        attribution = attribute(events, store, record.rules)
        trial = StoredTrial(task, database, sealed, record, events, store, attribution)
        evidence = self.evidence(trial)
        report = self.with_scores(score_trial(trial, evidence, judges), trial, evidence)
        return replace(report, log=folder.output_log)


def _packaging_faults(attribution: Attribution, decor: Decor) -> tuple[str, ...]:
    """Raises DecorError if these faults left no good call, since the trial then says nothing."""
    faults = {
        hint: f"`{shlex.join(call.args)}` failed through a fault in the subject's packaging. "
        f"{hint}\n{error_and_ending(call.output, 5)}"
        for call in attribution.generator_calls
        if call.outcome == "failed" and (hint := decor.hint(call.output))
    }
    if faults and all(call.outcome != "ok" for call in attribution.generator_calls):
        raise DecorError("\n".join(faults.values()))
    return tuple(faults.values())
