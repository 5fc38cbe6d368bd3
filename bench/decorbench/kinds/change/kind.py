"""The change kind is the schema kind on a database that holds rows, with two more checks."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import replace

from msgspec import structs

from decorbench.decor.build import Decor
from decorbench.document import Document
from decorbench.errors import InputError
from decorbench.kinds.change.loading import ChangeFile, load_change_task
from decorbench.kinds.change.scoring import change_evidence, with_change_scores
from decorbench.kinds.change.task import ChangeTask
from decorbench.kinds.repeating import UnknownAppError, versions_after
from decorbench.kinds.schema.kind import SchemaKind
from decorbench.ledger.files import Tree
from decorbench.plan.plan import Plan
from decorbench.plan.scripts import Script, SubjectScripts
from decorbench.plan.task import FoundTask, Task
from decorbench.probes.migrations import ROLLBACK
from decorbench.replay.generator_steps import generator_steps, without_late_inputs
from decorbench.schema.change.shape import CHANGE
from decorbench.schema.shape import hashed_schema
from decorbench.trials.evidence import TrialRecord
from decorbench.trials.spec import TrialSpec
from decorbench.trials.starting_app import starting_app
from decorbench.trials.work import AgentWork


class ChangeKind(SchemaKind):
    name = "change"
    evidence = staticmethod(change_evidence)
    with_scores = staticmethod(with_change_scores)
    own_asks = (CHANGE, ROLLBACK)
    extends = SchemaKind.name

    def read_file(self, document: Document) -> ChangeFile:
        return document.parse(ChangeFile)

    def load(self, document: Document, known_asks: Collection[str]) -> FoundTask:
        return load_change_task(self.read_file(document), document, known_asks)

    def hashed(self, task: Task) -> object:
        change = ChangeTask.of(task).change
        before = hashed_schema(change.before, task.asks)
        # Only a reference is told `names_keys`, and a reference's script has its own hash.
        asked = {key: value for key, value in vars(change).items() if key != "names_keys"}
        return super().hashed(task), asked | {"before": before}

    def for_subject(self, found: FoundTask, scripts: SubjectScripts) -> FoundTask:
        task = ChangeTask.of(found.task)
        if task.change.setup:
            return found
        script = scripts.setup(task, task.change.before, names_keys=task.change.names_keys)
        if not script:
            raise InputError(
                f"nothing brings a fresh app to the schema that {task.name} starts from. Write "
                f"{scripts.where('setup', task.name)}, or give `setup` in the task's task.toml."
            )
        change = replace(task.change, setup=(script.text,))
        return replace(found, task=structs.replace(task, change=change))

    def reference(self, task: Task, scripts: SubjectScripts) -> Script | None:
        change = ChangeTask.of(task).change
        return scripts.reference(
            task, renames=change.renames, names_keys=change.names_keys, has_rows=change.has_rows
        )

    def notes(self, plan: Plan, task: Task, decor: Decor) -> Iterable[str]:
        starting_app(plan, task, decor)
        return (f"{task.name}: its starting app builds the task's schema, and takes its rows",)

    def observe(self, trial: TrialSpec, work: AgentWork, tree: Tree) -> TrialRecord:
        record = super().observe(trial, work, tree)
        return structs.replace(record, fresh=work.rebuilder.build_fresh(tree))

    def observe_final(self, trial: TrialSpec, work: AgentWork) -> TrialRecord:
        record = super().observe_final(trial, work)
        if not trial.task.losses_in(record.generators_only.schema, record.generators_only.rows):
            return record
        detail = replace(record.generators_only_detail, lost_by=_losing_call(trial, work, record))
        return structs.replace(record, generators_only_detail=detail)

    def behaviour(self, record: TrialRecord) -> object:
        fresh = record.fresh and (record.fresh.schema, bool(record.fresh.rollback))
        return super().behaviour(record), fresh, record.built.rows


def _losing_call(trial: TrialSpec, work: AgentWork, record: TrialRecord) -> int | None:
    """The first call after which the app of the generators alone loses values, if known."""
    rebuilder, attribution = work.rebuilder, work.attribution
    inputs, settings = trial.plan.subject.inputs, record.generators_only_detail.settings
    steps = generator_steps(work.events, attribution, inputs, rebuilder.store, settings)
    broken = {error.call for error in record.generators_only_detail.broken}
    steps = [s for s in without_late_inputs(steps) if not (s.call and s.call.id in broken)]
    # What such a call wrote fits an edit that this app lacks, so the two together prove nothing.
    if any(step.is_writing_call and not (step.is_pure or step.repeat) for step in steps):
        return None
    calls = {n + 1: s.call.id for n, s in enumerate(steps) if s.call and s.is_writing_call}
    places = list(calls)
    if len(places) < 2:
        return next(iter(calls.values()), None)
    try:
        trees = versions_after(steps, attribution.scaffold, rebuilder).trees
    except UnknownAppError:
        return None

    def loses(place: int) -> bool:
        built = rebuilder.build(trees[place])
        return bool(trial.task.losses_in(built.schema, built.rows))

    return calls[places[bisect_left(places, True, hi=len(places) - 1, key=loses)]]
