"""Proves a feature task: its tests fail without the feature, and its discovery checks can fail."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from decorbench.cache import Entry
from decorbench.decor.build import Decor
from decorbench.document import Document
from decorbench.errors import DecorError, InputError, last_lines
from decorbench.globs import matcher
from decorbench.judging.evidence import Call, Evidence
from decorbench.judging.judges import Judge, run_judges
from decorbench.kinds.feature.earlier_tests import earlier_tests
from decorbench.kinds.feature.task import DISCOVERY, FeatureTask
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.recognition import programs_in
from decorbench.ledger.snapshots import Snapshotter
from decorbench.paths import remove, scratch
from decorbench.plan.plan import Plan
from decorbench.plan.task import Discovery, FoundTask, Task
from decorbench.plan.task_files import normalised
from decorbench.probes.hidden import Test, Tested, run_hidden
from decorbench.probes.hidden_command import outcomes_in, run_hidden_command, stands_for_file
from decorbench.probes.test_source.reading import declared_tests
from decorbench.scoring.report import TaskProof
from decorbench.trials.rebuilder import AppRebuilder
from decorbench.trials.starting_app import fresh_app, start_key

_NAMED_AS_TEST = re.compile(r"([._]test|[._]spec|Test)\.\w+$")


def proof_of(plan: Plan, task: Task, decor: Decor, *, retry: bool = False) -> TaskProof:
    """With `retry`, a reference that failed is run again, since it may have failed by chance."""
    script, subject = plan.reference_of.get(task.name), plan.subject
    reference = script.text if script else None
    commands = subject.materialise, subject.serve, subject.test, subject.test_files
    key = start_key(plan, task, decor), task, reference, commands, plan.budget.hashed
    entry = Entry("task-proofs", (subject.name, task.name), key)
    prove = partial(_prove, plan, task, decor, reference)
    if retry and entry.is_sound() and entry.record(TaskProof, prove).reference_fault:
        remove(entry.folder)
    return entry.record(TaskProof, prove)


def hidden_tests(rebuilder: AppRebuilder, tree: Tree, expected: Mapping[str, int] | None) -> Tested:
    """`expected` is the proof's `tests`. It is None while the proof itself is being made."""
    feature, open_app = FeatureTask.of(rebuilder.task).feature, partial(rebuilder.open, tree)
    seconds = feature.seconds or rebuilder.plan.budget.command_seconds
    files = rebuilder.plan.found(rebuilder.task).hidden
    if command := feature.hidden_test:
        return outcomes_in(run_hidden_command(open_app, command, files, seconds), files, expected)
    expected = expected or dict.fromkeys(feature.tests, 1)
    return run_hidden(open_app, rebuilder.copy.decor, files, expected, seconds)


def passes_fewer(rebuilder: AppRebuilder, than: Tested, tree: Tree) -> bool:
    """Whether one of the hidden tests that passed in `than` does not on this app."""
    passed = {test.id: test.cases for test in than.tests if test.outcome == "passed"}
    return bool(passed) and any(
        t.id in passed for t in hidden_tests(rebuilder, tree, passed).failures
    )


def _prove(plan: Plan, task: Task, decor: Decor, reference: str | None) -> TaskProof:
    found, command = plan.found(task), FeatureTask.of(task).feature.hidden_test
    with scratch() as objects, fresh_app(plan, task, decor) as copy:
        rebuilder = AppRebuilder(plan, task, copy, Store(objects))
        start = _snapshot(rebuilder)
        _require_tests_unseen(rebuilder, start)
        untouched = hidden_tests(rebuilder, start, None)
        if untouched.passed:
            raise InputError(
                f"the hidden tests in {found.answer} already pass on the untouched app, so an "
                "agent that did nothing would succeed. Add a test that needs the feature."
            )
        earlier = _passing_earlier_tests(rebuilder, start)
        tested, fault = untouched, None
        if reference is not None:
            tested, fault = _on_reference(rebuilder, start, reference, earlier or ())
        elif command and untouched.fault:
            raise InputError(
                f"{found.folder / 'task.toml'}: on the starting app, {untouched.fault}\n"
                "Mend the command, or add a reference script to show that the tests can pass."
            )
    is_proven = reference is not None and not fault
    tests = {
        test.id: test.cases if is_proven else 1
        for test in tested.tests
        if is_proven or (not stands_for_file(test.id, found.hidden) if command else "::" in test.id)
    }
    passing = tuple(sorted(untouched.passing))
    return TaskProof(
        task.name, tests, len(tests.keys() - passing), is_proven, earlier, passing, fault
    )


def _snapshot(rebuilder: AppRebuilder) -> Tree:
    snapshotter = Snapshotter(rebuilder.copy.app, rebuilder.store)
    snapshotter.scan()
    return snapshotter.tree


def _require_tests_unseen(rebuilder: AppRebuilder, start: Tree) -> None:
    found = rebuilder.plan.found(rebuilder.task)
    shown = {
        f"the starting app's {path}": normalised(rebuilder.store.get(start[path])) for path in start
    }
    shown["prompt.md"] = normalised(rebuilder.task.prompt.text.encode())
    for name, file in found.hidden.items():
        text = normalised(file.content)
        # Any other file may be a fixture, which the app can rightly have too.
        is_test = declared_tests(name, text) or (text and _NAMED_AS_TEST.search(name))
        for place in (place for place in shown if is_test and text in shown[place]):
            raise InputError(f"{place} holds {found.answer / name}, which the agent must not see.")


def _passing_earlier_tests(rebuilder: AppRebuilder, start: Tree) -> tuple[str, ...] | None:
    if not rebuilder.test_command or rebuilder.task.start.is_empty:
        return None
    suite = rebuilder.run_tests(start)
    if suite.timed_out:  # A busy machine must not cache a proof that lists no earlier test.
        raise DecorError(f"on the starting app of {rebuilder.task.name}, {suite.error}")
    if suite.error and rebuilder.task.test:
        file = rebuilder.plan.found(rebuilder.task).folder / "task.toml"
        raise InputError(f"{file}: test: on the starting app, {suite.error}")
    if suite.error and any(map(matcher(rebuilder.plan.subject.test_globs), start)):
        raise InputError(
            f"the starting app of {rebuilder.task.name} has tests, and the subject's `test` "
            f"does not run them, so no regression could be seen: {suite.error}"
        )
    return None if suite.error else tuple(c.id for c in suite.cases if c.outcome == "passed")


def _on_reference(
    rebuilder: AppRebuilder, start: Tree, reference: str, passing: Sequence[str]
) -> tuple[Tested, str | None]:
    """The hidden tests after the reference script, and what is wrong with that script."""
    with rebuilder.open(start) as app:
        given = app.sandbox.provide("script.sh", reference)
        ran = app.run(f"bash {given}", seconds=rebuilder.plan.budget.seconds)
    final = _snapshot(rebuilder)
    tested = hidden_tests(rebuilder, final, None)
    if not tested.passed:
        details = f"{_failure_lines(tested)}\nThe script {ran.describe()}"
        return tested, f"the reference does not pass the hidden tests\n{details}"
    earlier = earlier_tests(
        rebuilder, start, final, passing, partial(passes_fewer, rebuilder, tested)
    )
    if earlier.failures:
        return tested, (
            f"the reference breaks tests that pass in the starting app\n{_failure_lines(earlier)}\n"
            "They run as that app had them. If the task must change what one checks, take it out."
        )
    return tested, None


def _failure_lines(tested: Tested) -> str:
    return last_lines("\n".join(map(str, (tested.fault, *tested.failures[:12]))))


def require_right_samples(found: FoundTask, judges: Sequence[Judge]) -> None:
    for index, probe in enumerate(FeatureTask.of(found.task).feature.probes):
        for key, wanted in (("accept", "pass"), ("reject", "fail")):
            if fault := _sample_fault(probe, getattr(probe, key), wanted, judges):
                document = Document.open(found.folder / "task.toml")
                raise document.error(("probes", index, key), fault)


def _sample_fault(
    probe: Discovery, sample: str, wanted: str, judges: Sequence[Judge]
) -> str | None:
    try:
        evidence = _as_evidence(probe, sample)
    except ValueError as error:
        return f"it is no command line: {error}."
    for check in run_judges(judges, evidence):
        if check.id == f"discover.{probe.name}" and check.verdict != wanted:
            reason = f" ({check.reason})" if check.reason else ""
            return f"{check.id} must {wanted} on this sample, and gave {check.verdict}{reason}."
    return None


def _as_evidence(probe: Discovery, sample: str) -> Evidence:
    """A trial that delivered the feature, and in which only the sample happened."""
    delivered = Tested((Test("sample", "passed"),))
    trial = Evidence(asks=(DISCOVERY,), hidden=delivered, discoveries=(probe,))
    if probe.generator:
        return replace(trial, calls=(Call(sample),))
    if probe.ran:
        return replace(trial, programs=programs_in([sample]))
    if probe.pattern is None:
        return replace(trial, files={sample.removeprefix("./"): ""})
    anywhere = replace(probe, exists=probe.exists and "*", absent=probe.absent and "*")
    # The ending says which language's comments to leave out.
    path = "sample" + PurePosixPath("".join(probe.globs[:1])).suffix
    return replace(trial, files={path: sample}, discoveries=(anywhere,))
