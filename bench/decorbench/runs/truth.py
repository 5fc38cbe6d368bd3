"""`bench truth`: on each database, builds and audits the decor, and tries each example."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from decorbench import __version__, records
from decorbench.agents.agent import GUIDE as GUIDE_FILE
from decorbench.databases.registry import Engine
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import Decor, build_decor
from decorbench.document import read_text
from decorbench.errors import INTERRUPTED, DecorError, InputError, RefusalError
from decorbench.kinds.truth.evidence import Exercise
from decorbench.kinds.truth.exercises import of_examples, of_guide
from decorbench.kinds.truth.kind import TruthKind
from decorbench.kinds.truth.result import FILE, TruthCheck, TruthResult
from decorbench.kinds.truth.verdicts import judge_again
from decorbench.ledger.files import Store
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
    subject = replace(plan.subject, requires=plan.subject.requires + plan.subject.truth.requires)
    plan = replace(plan, subject=subject, tasks=())
    result = TruthResult(
        describe_subject(plan, None),
        DecorStatement(plan.decor_name, plan.decor.description),
        tuple(databases),
        subject.databases,
        __version__,
        datetime.now(UTC).isoformat(timespec="seconds"),
        checks=tuple(_without_example(subject)),
    )
    try:
        for database in databases:
            for later in _on_database(replace(plan, database=database), result, folder, progress):
                result = later
    except InputError:
        if not result.trials:
            folder.discard()  # so that the mended command can have the same --out
        raise
    except RefusalError as refusal:
        result = replace(result, status="refused", cause=str(refusal))
    except DecorError as fault:
        result = replace(result, cause=str(fault))
    except KeyboardInterrupt:
        result = replace(result, cause=INTERRUPTED)
    result = result.concluded()
    records.save(folder.path / FILE, result)
    write_formats(result, folder.path)
    return result


def stored_truth(folder: Path) -> TruthResult:
    """A stored result, with its trials judged again from their sealed evidence."""
    result, store = records.load(folder / FILE, TruthResult), Store(folder / "objects")
    trials = (judge_again(t, TrialFolder(folder / t.evidence, store)) for t in result.trials)
    return replace(result, trials=tuple(trials)).concluded()


def _on_database(
    plan: Plan, result: TruthResult, folder: RunFolder, progress: Progress
) -> Iterator[TruthResult]:
    """The result so far, each time that there is more of it."""
    exercises = of_examples(plan.subject)
    decor = build_decor(plan, progress)
    with progress.task("Auditing the decor", None):
        audit = audit_decor(plan, decor)
    stated = describe_decor(plan, decor, audit)
    yield (result := replace(result, decor=stated, subject=describe_subject(plan, decor)))
    audit.require_sources_unreachable()
    guide = _guide(plan, decor)
    if isinstance(guide, Exercise):
        exercises.append(guide)
    elif guide not in result.checks:
        yield (result := replace(result, checks=(*result.checks, guide)))
    kind = TruthKind()
    for exercise in exercises:
        evidence = TrialFolder(
            folder.path / f"trials/{exercise.name}-{plan.database}", folder.store
        )
        with progress.task(f"{exercise.name}, on {plan.database}", None):
            tried = run_trial(kind, kind.trial_of(exercise, plan, decor, evidence))
        yield (result := replace(result, trials=(*result.trials, tried)))


def _without_example(subject: Subject) -> Iterator[TruthCheck]:
    tried = {example.generator for example in subject.truth.examples}
    for name in dict.fromkeys(generator.name for generator in subject.generators):
        if name not in tried:
            reason = "it has no example. Add one in [[subject.truth.examples]]"
            yield TruthCheck(f"generator {name}", "skip", reason)


def _guide(plan: Plan, decor: Decor) -> Exercise | TruthCheck:
    """What to try of the guide, or why there is nothing."""
    scaffolded = decor.folder / "app" / GUIDE_FILE
    if reason := plan.subject.truth.does_not_apply.get(GUIDE):
        return TruthCheck(GUIDE, "not_applicable", reason)
    if plan.guide is None and not scaffolded.is_file():
        return TruthCheck(GUIDE, "not_applicable", "the subject has no guide")
    return of_guide(read_text(scaffolded) if plan.guide is None else plan.guide, plan.subject)
