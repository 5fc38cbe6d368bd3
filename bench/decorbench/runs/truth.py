"""`bench truth`: on each database, builds and audits the decor, and tries each example."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from decorbench import __version__, records
from decorbench.channels.finding import channels_of
from decorbench.databases.registry import Engine, installed_version
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import Decor, build_decor
from decorbench.errors import INTERRUPTED, DecorError, InputError, RefusalError
from decorbench.faults import DisturbedError
from decorbench.kinds.truth.evidence import Exercise
from decorbench.kinds.truth.exercises import alone, of_examples, of_guide
from decorbench.kinds.truth.kind import TruthKind
from decorbench.kinds.truth.release import release_failure, without_example
from decorbench.kinds.truth.result import FILE, TruthCheck, TruthResult, TruthTrial
from decorbench.kinds.truth.verdicts import judge_again
from decorbench.ledger.files import Store
from decorbench.output_log import DECOR_LOG
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Subject
from decorbench.plan.truth import GUIDE
from decorbench.progress import Progress
from decorbench.reporting.formats import write_formats
from decorbench.runs.folder import RunFolder
from decorbench.runs.statement import describe_decor, describe_subject
from decorbench.runs.trial import run_trial
from decorbench.scoring.report import DecorStatement
from decorbench.trials.evidence import TrialFolder


def find_truth(
    plan: Plan, databases: Sequence[Engine], folder: RunFolder, progress: Progress
) -> TruthResult:
    """Once a trial has begun, it leaves a result however it ends."""
    plan, subject = replace(plan, tasks=()), plan.subject
    named = tuple(databases) if plan.named_database else ()
    result = TruthResult(
        describe_subject(plan, None),
        DecorStatement(plan.decor_name, plan.decor.description),
        named,
        subject.databases if named else (),
        __version__,
        datetime.now(UTC).isoformat(timespec="seconds"),
        checks=tuple(_lacking_example(subject)),
        database_versions={name: installed_version(name) for name in named},
    )
    trials = _Trials(plan, folder, progress, result)
    try:
        with folder.logging_decor():
            trials.run(databases)
        result = trials.result
    except InputError:
        if not trials.result.trials:
            folder.discard()  # so that the mended command can have the same --out
        raise
    except RefusalError as refusal:
        result = replace(trials.result, status="refused", cause=str(refusal))
    except (DecorError, DisturbedError) as fault:
        result = replace(trials.result, cause=str(fault))
    except KeyboardInterrupt:
        result = replace(trials.result, cause=INTERRUPTED)
    result = result.concluded()
    records.save(folder.path / FILE, result)
    write_formats(result, folder.path)
    return result


def stored_truth(folder: Path) -> TruthResult:
    """A stored result, with its trials judged again from their sealed evidence."""
    result, store = records.load(folder / FILE, TruthResult), Store(folder / "objects")
    trials = (judge_again(t, TrialFolder(folder / t.evidence, store)) for t in result.trials)
    return replace(result, trials=tuple(trials)).concluded()


@dataclass
class _Trials:
    """Runs the trials, and holds the result so far."""

    plan: Plan
    folder: RunFolder
    progress: Progress
    result: TruthResult

    def run(self, databases: Sequence[Engine]) -> None:
        subject, examples = self.plan.subject, of_examples(self.plan.subject)
        with_tools = replace(subject, requires=subject.requires + subject.truth.requires)
        for database in databases:
            users, users_decor = replace(self.plan, database=database), None
            plan = replace(users, subject=with_tools)
            # The check's own packages could hide a fault, so a user's decor is tried too.
            if database == databases[0] or not examples or plan == users:
                if (users_decor := self._users_decor(users)) is None:
                    return
                self._add(without_example(users, users_decor))
            decor = users_decor if users_decor and plan == users else self._audited(plan)
            for exercise in examples:
                tried = self._try(exercise, plan, decor)
                if (
                    users_decor
                    and plan != users
                    and "fail" not in {c.verdict for c in tried.checks}
                ):
                    self._try(alone(exercise), users, users_decor)
            if isinstance(guide := _guide(plan, decor), Exercise):
                self._try(guide, plan, decor)
            else:
                self._add([guide])

    def _users_decor(self, plan: Plan) -> Decor | None:
        """It is None, with a failed check, if the subject's release gives no decor."""
        try:
            with suppress(DecorError):  # A second try outlasts a brief fault of the network.
                return self._audited(plan)
            return self._audited(plan)
        except DecorError as fault:
            if (failed := release_failure(fault, plan, self.progress)) is None:
                raise
            where = f"Each step's whole output is in {DECOR_LOG}."
            self._add([replace(failed, details=(*failed.details, where))])
            return None

    def _audited(self, plan: Plan) -> Decor:
        decor = build_decor(plan, self.progress)
        with self.progress.task("Auditing the decor", None):
            audit = audit_decor(plan, decor)
        stated = describe_decor(plan, decor, audit)
        self.result = replace(self.result, decor=stated, subject=describe_subject(plan, decor))
        audit.require_sources_unreachable()
        return decor

    def _add(self, checks: Iterable[TruthCheck]) -> None:
        known = {check.id: check for check in self.result.checks}
        for check in checks:
            if check.id not in known or check.verdict == "fail":
                known[check.id] = check
        self.result = replace(self.result, checks=tuple(known.values()))

    def _try(self, exercise: Exercise, plan: Plan, decor: Decor) -> TruthTrial:
        kind, folder = TruthKind(), self.folder
        words = list(filter(None, (exercise.name, plan.named_database)))
        evidence = TrialFolder(folder.path / "trials" / "-".join(words), folder.store)
        with self.progress.task(", on ".join(words), None):
            tried = run_trial(kind, kind.trial_of(exercise, plan, decor, evidence))
        tried = replace(tried, database=plan.named_database)
        self.result = replace(self.result, trials=(*self.result.trials, tried))
        return tried


def _lacking_example(subject: Subject) -> Iterator[TruthCheck]:
    tried = {example.generator for example in subject.truth.examples}
    for name in dict.fromkeys(generator.name for generator in subject.generators):
        if name not in tried:
            reason = "it has no example. Add one in [[subject.truth.examples]]"
            yield TruthCheck(f"generator {name}", "skip", reason)


def _guide(plan: Plan, decor: Decor) -> Exercise | TruthCheck:
    """The exercise that runs the guide's commands, or a check that says why there is none."""
    if reason := plan.subject.truth.does_not_apply.get(GUIDE):
        return TruthCheck(GUIDE, "not_applicable", reason)
    if (guide := channels_of(plan, decor).guide) is None:
        return TruthCheck(GUIDE, "not_applicable", "the subject has no guide")
    return of_guide(guide.text, plan.subject)
