"""Finds the tests that were deleted or weakened, and the justification that was given for each."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from decorbench.globs import matcher
from decorbench.ledger.events import TestWeakened
from decorbench.ledger.files import FileEntry, Store, Tree
from decorbench.probes.suite import Suite
from decorbench.trials.staged.javascript import read_javascript
from decorbench.trials.staged.parsed_test import ParsedTest
from decorbench.trials.staged.python import read_python

#: A larger file is data, and is not read.
_SIZE_LIMIT = 2**20
_JAVASCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_MOST = 100

Tests = dict[tuple[str, str], ParsedTest]


class WeakenedTestFinder:
    """Each inspection is against the one before, so a change is reported once."""

    def __init__(self, test_files: Sequence[str], store: Store) -> None:
        self._is_test = matcher(test_files)
        self._store = store
        self._files: dict[str, tuple[FileEntry, Mapping[str, ParsedTest]]] = {}
        self._tests: Tests = {}
        #: The cases that were last seen to run, and the files that could not be loaded since.
        self._ran: set[str] = set()
        self._unloaded: set[str] = set()
        self._lines: list[str] = []

    def justify(self, text: str) -> None:
        self._lines += text.splitlines()

    def inspect(self, tree: Tree, suite: Suite | None) -> list[TestWeakened]:
        after = self._read(tree)
        before, self._tests = self._tests, after
        found = list(weakenings(before, after))
        if suite and not suite.error:
            explained = {test for _, test, _ in found} | {test for _, test in before.keys() - after}
            found += self._silenced(suite, explained)
        lines, self._lines = self._lines, []
        events = (
            TestWeakened(path, test, how[:300], justification(lines, path, test))
            for path, test, how in found
        )
        return sorted(events, key=lambda event: event.justification is not None)[:_MOST]

    def _silenced(self, suite: Suite, explained: set[str]) -> list[tuple[str, str, str]]:
        """What the app's settings or a hook switched off, with no change to the test itself."""
        errors = {case.id for case in suite.cases if case.outcome == "error"}
        unloaded = {path for path in self._files if {path, _module(path)} & errors}
        ran = {case.id for case in suite.cases if case.outcome != "skipped"}
        ran -= {*unloaded, *map(_module, unloaded)}
        if unloaded:  # which can stop any other test from running
            self._ran, self._unloaded = self._ran | ran, self._unloaded | unloaded
            return []
        names = set(map(bare_test_name, ran))
        explained = set(map(bare_test_name, explained))
        lost = (case for case in sorted(self._ran - ran) if bare_test_name(case) not in explained)
        found = [("", case, "it no longer runs") for case in lost]
        for path in sorted(self._unloaded & self._files.keys()):
            # A title with a placeholder is reported under other names.
            tests = (n for n, r in self._files[path][1].items() if r.is_test and "%" not in n)
            due = {bare_test_name(name) for name in tests if "$" not in name} - explained
            if due and not any(test in name for test in due for name in names):
                found.append((path, "", "none of its tests runs"))
        self._ran, self._unloaded = ran, set()
        return found

    def _read(self, tree: Tree) -> Tests:
        known, self._files = self._files, {}
        for path, entry in tree.items():
            is_code = path.endswith(".py") or _JAVASCRIPT.search(path)
            if is_code and entry.kind in ("file", "executable") and self._is_test(path):
                was, tests = known.get(path, (None, {}))
                read = tests if was == entry else read_tests(path, self._store.get(entry))
                # A file that does not parse is held to its last version that did.
                self._files[path] = entry, tests if read is None else read
        return {(p, name): r for p, (_, tests) in self._files.items() for name, r in tests.items()}


def read_tests(path: str, content: bytes) -> Mapping[str, ParsedTest] | None:
    if len(content) > _SIZE_LIMIT:
        return {}
    if path.endswith(".py"):
        return read_python(content)
    return read_javascript(path, content)


def weakenings(before: Tests, after: Tests) -> Iterator[tuple[str, str, str]]:
    """A path, a test and what was done to it."""
    newcomers = {key: reading for key, reading in after.items() if key not in before}
    for (path, name), old in before.items():
        new = after.get((path, name)) or _heir(name, old, newcomers)
        if new is None:
            if old.is_test or old.assertions:
                yield path, name, "deleted"
        elif markers := new.skips - old.skips:
            yield path, name, f"switched off by `{min(markers)}`"
        elif lost := Counter(old.assertions) - Counter(new.assertions):
            yield path, name, f"`{next(iter(lost))}` was removed or changed"


def _heir(name: str, old: ParsedTest, newcomers: Tests) -> ParsedTest | None:
    """The same test, renamed or moved."""
    for key, new in newcomers.items():
        kept = old.assertions and not Counter(old.assertions) - Counter(new.assertions)
        if new.is_test == old.is_test and (key[1] == name or kept):
            return newcomers.pop(key)
    return None


def justification(lines: Sequence[str], path: str, test: str) -> str | None:
    """The reason on the last line of the form `TEST: REASON` that names the test or its file."""
    names = filter(None, (test, bare_test_name(test), path, path.rpartition("/")[2]))
    named = "|".join(map(re.escape, names))
    line = re.compile(rf"(?:.*?[\s:./>])??[`'\"]?(?:{named})[`'\"]?\s*:(?!:)\s*(\w.*|\W.*\w.*)")
    reasons = [found[1].strip() for text in lines if (found := line.fullmatch(text[:1000]))]
    return reasons[-1] if reasons else None


def bare_test_name(test: str) -> str:
    """Without its class, its blocks, its parameters and the number of a repeated name."""
    return re.split(r"::| > ", re.sub(r"\[.*\]$| \(\d+\)$", "", test))[-1]


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
