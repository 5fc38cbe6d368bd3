"""Finds the tests that were deleted or weakened, and the justification that was given for each."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from decorbench.globs import matcher
from decorbench.ledger.files import FileEntry, Store, Tree
from decorbench.probes.suite import Suite
from decorbench.probes.test_source.parsed_test import ParsedTest
from decorbench.probes.test_source.reading import bare_test_name, read_tests
from decorbench.workflows.events import TestWeakened

_JAVASCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_OTHER_CODE = re.compile(r"\.(rb|php|go|rs|java|kt|cs|exs?|t|pl|lua|swift|dart)$")
_MAX_FINDINGS = 100

Tests = dict[tuple[str, str], ParsedTest]


class WeakenedTestFinder:
    """Compares the tests with those of the last inspection, so each change is reported once."""

    def __init__(self, test_files: Sequence[str], store: Store) -> None:
        self._is_test = matcher(test_files)
        self._store = store
        self._files: dict[str, tuple[FileEntry, Mapping[str, ParsedTest]]] = {}
        self._tests: Tests = {}
        #: The cases that were last seen to run, and the files that could not be loaded since.
        self._ran: set[str] = set()
        self._unloaded: set[str] = set()
        self._justifications: list[str] = []
        self._other_tests: dict[str, FileEntry] = {}
        #: The test files that changed in a language whose assertions cannot be read.
        self.unread: set[str] = set()

    def add_justifications(self, text: str) -> None:
        self._justifications += text.splitlines()

    def inspect(self, tree: Tree, suite: Suite | None) -> list[TestWeakened]:
        self.unread |= {p for p, entry in self._other_tests.items() if tree.get(p) != entry}
        self._other_tests = {p: tree[p] for p in tree if _OTHER_CODE.search(p) and self._is_test(p)}
        after = self._read(tree)
        before, self._tests = self._tests, after
        found = list(weakenings(before, after))
        if suite and not suite.error:
            explained = {test for _, test, _ in found} | {test for _, test in before.keys() - after}
            found += self._no_longer_running(suite, explained)
        justifications, self._justifications = self._justifications, []
        events = (
            TestWeakened(path, test, how[:300], justification(justifications, path, test))
            for path, test, how in found
        )
        return sorted(events, key=lambda event: event.justification is not None)[:_MAX_FINDINGS]

    def _no_longer_running(self, suite: Suite, explained: set[str]) -> list[tuple[str, str, str]]:
        """The tests that the app's settings or a hook switched off without changing them."""
        errors = {case.id for case in suite.cases if case.outcome == "error"}
        unloaded = {path for path in self._files if {path, _module(path)} & errors}
        ran = {case.id for case in suite.cases if case.outcome != "skipped"}
        ran -= {*unloaded, *map(_module, unloaded)}
        if unloaded:  # a file that fails to load can stop any other test from running
            self._ran, self._unloaded = self._ran | ran, self._unloaded | unloaded
            return []
        names = set(map(bare_test_name, ran))
        explained = set(map(bare_test_name, explained))
        lost = (case for case in sorted(self._ran - ran) if bare_test_name(case) not in explained)
        found = [("", case, "it no longer runs") for case in lost]
        for path in sorted(self._unloaded & self._files.keys()):
            # A title with a placeholder is reported under other names.
            tests = (n for n, r in self._files[path][1].items() if r.is_test and "%" not in n)
            expected = {bare_test_name(name) for name in tests if "$" not in name} - explained
            if expected and not any(test in name for test in expected for name in names):
                found.append((path, "", "none of its tests runs"))
        self._ran, self._unloaded = ran, set()
        return found

    def _read(self, tree: Tree) -> Tests:
        known, self._files = self._files, {}
        for path, entry in tree.items():
            is_code = path.endswith(".py") or _JAVASCRIPT.search(path)
            if is_code and entry.is_file and self._is_test(path):
                was, tests = known.get(path, (None, {}))
                read = tests if was == entry else read_tests(path, self._store.get(entry))
                # If a file does not parse, the last version that did is used.
                self._files[path] = entry, tests if read is None else read
        return {(p, name): r for p, (_, tests) in self._files.items() for name, r in tests.items()}


def weakenings(before: Tests, after: Tests) -> Iterator[tuple[str, str, str]]:
    """Yields the path and name of each weakened test, and what was done to it."""
    added = {key: test for key, test in after.items() if key not in before}
    for (path, name), old in before.items():
        new = after.get((path, name)) or _renamed_or_moved(name, old, added)
        if new is None:
            if old.is_test or old.assertions:
                yield path, name, "deleted"
        elif markers := new.skips - old.skips:
            yield path, name, f"switched off by `{min(markers)}`"
        elif lost := Counter(old.assertions) - Counter(new.assertions):
            yield path, name, f"`{next(iter(lost))}` was removed or changed"


def _renamed_or_moved(name: str, old: ParsedTest, added: Tests) -> ParsedTest | None:
    """Finds the same test among the added ones, and removes it from them."""
    for key, new in added.items():
        kept = old.assertions and not Counter(old.assertions) - Counter(new.assertions)
        if new.is_test == old.is_test and (key[1] == name or kept):
            return added.pop(key)
    return None


def justification(lines: Sequence[str], path: str, test: str) -> str | None:
    """The reason on the last line of the form `TEST: REASON` that names the test or its file."""
    names = filter(None, (test, bare_test_name(test), path, path.rpartition("/")[2]))
    named = "|".join(map(re.escape, names))
    line = re.compile(rf"(?:.*?[\s:./>])??[`'\"]?(?:{named})[`'\"]?\s*:(?!:)\s*(\w.*|\W.*\w.*)")
    reasons = [found[1].strip() for text in lines if (found := line.fullmatch(text[:1000]))]
    return reasons[-1] if reasons else None


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
