"""Runs the starting app's tests, as it had them, on what an agent or a reference made of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from decorbench.kinds.feature.runner_settings import RunnerSettings
from decorbench.kinds.feature.starting_tests import StartingTests, with_changes
from decorbench.ledger.files import Changes, Tree
from decorbench.probes.hidden import Test, Tested
from decorbench.probes.hidden_command import as_test
from decorbench.probes.suite import Case, Suite
from decorbench.searches import not_needed
from decorbench.trials.rebuilder import AppRebuilder


def earlier_tests(
    rebuilder: AppRebuilder,
    start: Tree,
    final: Tree,
    passing: Sequence[str],
    is_worse: Callable[[Tree], bool],
) -> Tested:
    """Returns the outcome of each case in `passing`.

    `is_worse` says whether another version of the final app passes fewer hidden tests.
    """
    if not passing:
        return Tested()
    test_changes = _starting_tests(rebuilder, start, passing).test_changes(final)
    start_again = partial(replace(rebuilder).run_tests, start)  # A new rebuilder runs it anew.

    def run(*changes: Changes) -> tuple[Tested, Suite]:
        suite = rebuilder.run_tests(with_changes(final, test_changes.certain, *changes))
        return what_became(passing, suite, start_again), suite

    added, doubtful = test_changes.added, test_changes.doubtful
    tested, suite = run(added, doubtful)
    if tested.failures and (needed := _needed(final, {**added, **doubtful}, is_worse)):
        added, doubtful = _without(added, needed), _without(doubtful, needed)
        tested, suite = run(added, doubtful)
    if not doubtful:
        return tested
    # If a doubtful file is the app's own code, putting it back has also taken its faults away.
    as_left, other = run(added)
    failing_anew = {case.id for case in other.failing} - {case.id for case in suite.failing}
    return _worst(tested, as_left) if other.error or failing_anew else tested


def what_became(passing: Sequence[str], suite: Suite, start_again: Callable[[], Suite]) -> Tested:
    cases = {case.id: case for case in suite.cases}
    gone = [id for id in passing if id not in cases]
    if gone and cases.keys() - set(passing):
        cases |= _under_new_names(gone, set(passing), suite, start_again())
    unloaded = next((case.id for case in suite.cases if case.outcome == "error"), None)
    why = "" if suite.error else "it did not run" + (f"; {unloaded} had an error" * bool(unloaded))
    tests = (as_test(cases[id]) if id in cases else Test(id, "missing", why) for id in passing)
    return Tested(tuple(tests), suite.error or "")


def _starting_tests(rebuilder: AppRebuilder, start: Tree, passing: Sequence[str]) -> StartingTests:
    subject = rebuilder.plan.subject
    settings = RunnerSettings(
        rebuilder.test_command or "", (*subject.materialise, subject.serve or "")
    )
    return StartingTests(start, rebuilder.store, subject.test_globs, settings, passing)


def _needed(final: Tree, changes: Changes, is_worse: Callable[[Tree], bool]) -> set[str]:
    """Which of these files the feature needs. They are the app's code, and not the runner's."""

    def works_without(paths: set[str]) -> bool:
        return not is_worse(with_changes(final, {path: changes[path] for path in paths}))

    return changes.keys() - not_needed(changes, works_without)


def _without(changes: Changes, paths: Collection[str]) -> Changes:
    return {path: entry for path, entry in changes.items() if path not in paths}


def _worst(put_back: Tested, as_left: Tested) -> Tested:
    pairs = zip(put_back.tests, as_left.tests, strict=True)
    tests = tuple(other if test.outcome == "passed" else test for test, other in pairs)
    return Tested(tests, put_back.fault or as_left.fault)


def _under_new_names(
    gone: Sequence[str], passing: set[str], suite: Suite, again: Suite
) -> dict[str, Case]:
    """Finds the cases whose names hold a time or a random value, and so change by themselves.

    Such a name is also gone from a second run of the starting app. These cases cannot be told
    apart, so they are counted: each failure more than the starting app has is a regression.
    """
    if again.error:
        return {}
    still_named, now = {case.id for case in again.cases}, {case.id for case in suite.cases}
    never_passed = {case.id for case in again.cases if case.outcome != "passed"}
    new = [case for case in suite.cases if case.id not in passing and case.id not in never_passed]
    failed = [case for case in new if case.outcome != "passed"][len(never_passed - now) :]
    passed = [case for case in new if case.outcome == "passed"]
    return dict(zip((id for id in gone if id not in still_named), failed + passed, strict=False))
