"""Tries the tests that the agent wrote on faults planted in the code that it wrote."""

import re
import time
from dataclasses import replace
from pathlib import PurePosixPath

from decorbench.errors import DecorError
from decorbench.globs import matcher
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.files import Tree
from decorbench.probes.suite import Suite
from decorbench.syntax import can_parse
from decorbench.trials.quality.faults import Fault, choose, possible_faults
from decorbench.trials.quality.records import OwnTests, PlantedFault
from decorbench.trials.rebuilder import AppRebuilder

MOST_FAULTS = 6
SOURCE_LIMIT = 2**19
#: Tests have hung once they take this many times their clean run, and the seconds below.
HANG_FACTOR, HANG_SECONDS = 4, 5
#: Code in which no fault can be planted. The report says so, unlike for settings or prose.
_OTHER_CODE = re.compile(r"\.(sql|sh|rb|php|go|rs|java|kt|cs|c|cpp|vue|svelte|html)$")


def try_own_tests(
    rebuilder: AppRebuilder, attribution: Attribution, *, asked: bool
) -> OwnTests | None:
    is_test = matcher(rebuilder.plan.subject.test_globs)
    written = _lines_by_hand(attribution)
    files = tuple(path for path in written if is_test(path))
    if not files:
        return None
    own = OwnTests(files, lines=sum(len(written[path]) for path in files))
    if not asked:
        return replace(own, skips=("a schema task with no workflow or gate asks for no tests",))
    if not rebuilder.test_command:
        return replace(own, skips=("neither the task nor the subject has a `test` command",))
    code = {path: lines for path, lines in written.items() if not is_test(path)}
    try:
        return _try_on_faults(replace(rebuilder), attribution.final, own, code)
    except DecorError as error:  # the trial's other measures are still whole
        return replace(own, skips=(f"the tests could not be run: {error}",))


def _lines_by_hand(attribution: Attribution) -> dict[str, set[int]]:
    written: dict[str, set[int]] = {}
    for path, spans in sorted(attribution.authors.items()):
        line = 1
        for span in spans:
            if span.author.kind == "hand" and attribution.final[path].is_file:
                written.setdefault(path, set()).update(range(line, line + span.lines))
            line += span.lines
    return written


def _try_on_faults(
    rebuilder: AppRebuilder, tree: Tree, own: OwnTests, code: dict[str, set[int]]
) -> OwnTests:
    rebuilder.copy.refresh()
    started = time.monotonic()
    clean = rebuilder.run_tests(tree)
    limit = HANG_FACTOR * (time.monotonic() - started) + HANG_SECONDS
    if not clean.passed:
        return replace(own, passed=None if clean.error else False, skips=(_why_not(clean),))
    if not any(_ran(clean, path, rebuilder.store.get(tree[path])) for path in own.files):
        return replace(own, skips=("the `test` command ran no test from the files that it wrote",))
    possible, skips = _possible(rebuilder, tree, code)
    faults = tuple(_plant(rebuilder, tree, f, limit) for f in choose(possible, MOST_FAULTS))
    return replace(own, passed=True, faults=faults, places=len(possible), skips=tuple(skips))


def _why_not(clean: Suite) -> str:
    if clean.error:
        return clean.error
    if clean.failing:
        return f"{len(clean.failing)} of the app's tests fail as it is, first {clean.failing[0].id}"
    if all(case.outcome == "skipped" for case in clean.cases):
        return "the `test` command ran no test"
    return f"the `test` command exited {clean.exit_code}"


def _ran(suite: Suite, path: str, text: bytes) -> bool:
    """Whether a test that passed is from this file. JUnit XML need not say, so names decide."""
    stem = PurePosixPath(path).stem
    for case in suite.cases:
        *owners, name = case.id.split("::")
        bare = re.sub(r"\[.*\]$| \(\d+\)$", "", name)
        in_file = bare.encode() in text or any(owner.encode() in text for owner in owners[:1])
        if case.outcome == "passed" and (in_file or stem in case.id):
            return True
    return False


def _possible(
    rebuilder: AppRebuilder, tree: Tree, code: dict[str, set[int]]
) -> tuple[list[Fault], list[str]]:
    faults, skips = [], []
    for path, lines in code.items():
        if not can_parse(path):
            if _OTHER_CODE.search(path):
                skips.append(f"{path} is not Python, JavaScript or TypeScript")
        elif len(source := rebuilder.store.get(tree[path])) > SOURCE_LIMIT:
            skips.append(f"{path} is over the limit of {SOURCE_LIMIT // 2**10} kB")
        elif (found := possible_faults(path, source, lines)) is None:
            skips.append(f"{path} does not parse")
        else:
            faults += found
    if not faults and not skips:
        skips.append("the code that it wrote has no condition, bound or permission check")
    return faults, skips


def _plant(rebuilder: AppRebuilder, tree: Tree, fault: Fault, limit: float) -> PlantedFault:
    entry = tree[fault.path]
    source = rebuilder.store.get(entry)
    faulty = fault.planted_in(source)
    changed = {**tree, fault.path: replace(entry, digest=rebuilder.store.put(faulty))}
    rebuilder.copy.refresh()
    suite = rebuilder.run_tests(changed, limit)
    before, after = (
        text.split(b"\n")[fault.line - 1].decode(errors="replace").strip()[:200]
        for text in (source, faulty)
    )
    return PlantedFault(
        fault.kind,
        fault.path,
        fault.line,
        before,
        after,
        "survived" if suite.passed else "hung" if suite.timed_out else "caught",
        tuple(case.id for case in suite.failing[:3]),
    )
