"""Finds what was done to the starting app's tests and their configuration, and how to undo it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from decorbench.globs import matcher
from decorbench.kinds.feature import runner_settings
from decorbench.kinds.feature.runner_settings import RunnerSettings
from decorbench.ledger.files import Changes, FileEntry, Store, Tree, applied
from decorbench.ledger.restoring import changed_files, folders_of
from decorbench.probes.test_source.reading import bare_test_name, declared_tests

#: Only a test runner reads these.
_is_runner_file = matcher(
    [
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc"),
        *("tox.ini", "tox.toml", "noxfile.py", "nose2.cfg", "unittest.cfg"),
        *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "setupTests.*"),
        *("vitest.workspace.*", "vitest.projects.*", "playwright.config.*", "cypress.config.*"),
        *(".mocharc*", "ava.config.*", "karma.conf.*", ".taprc", "jasmine.json", "jasmine.mjs"),
        *(".nycrc*", ".c8rc*", "__mocks__/", "__snapshots__/", "*.snap", "*.snapshot"),
    ]
)
#: These can steer a test runner, and the app may need them as well.
_may_steer_runner = matcher(
    [
        *("vite.config.*", "babel.config.*", ".babelrc*", ".npmrc", "bunfig.toml", ".env.test*"),
        *("node.config.json", "Makefile", "GNUmakefile", "makefile", "justfile", "setup.cfg"),
        *("sitecustomize.py", "usercustomize.py", "*.dist-info/", "*.egg-info/"),
    ]
)
_WORD = re.compile(r"[\w@./-]+")
_MODULE_OPTION = re.compile(r"(?<![\w-])-[mp] *([\w.]+)")


@dataclass(frozen=True)
class TestChanges:
    """Changes to an app, in three groups that share no path."""

    #: To the starting app's test files, and to what only a runner reads.
    certain: Changes
    #: They remove the new files that are named like tests.
    added: Changes
    #: To files that take part in running the tests, and may be the app's own code too.
    doubtful: Changes


@dataclass(frozen=True)
class StartingTests:
    tree: Tree
    store: Store
    test_files: Sequence[str]
    settings: RunnerSettings
    #: The ids of the cases that pass in it.
    passing: Sequence[str]

    def test_changes(self, final: Tree) -> TestChanges:
        is_test, named = matcher(self.test_files), self._named_by_runner()
        certain: dict[str, FileEntry | None] = {}
        added: dict[str, FileEntry | None] = {}
        doubtful: dict[str, FileEntry | None] = {}
        for path in changed_files(self.tree, final):
            before = self.tree.get(path)
            if _is_runner_file(path) or (before and is_test(path)):
                certain[path] = before
            elif is_test(path):
                added[path] = None
            elif PurePosixPath(path).name in runner_settings.FILES:
                if (entry := self._settings_put_back(path, final)) != final.get(path):
                    certain[path] = entry
            elif _may_steer_runner(path) or path in named or self._holds_a_test(path):
                doubtful[path] = before
        return TestChanges(certain, added, doubtful)

    def _settings_put_back(self, path: str, final: Tree) -> FileEntry | None:
        if path not in final or not final[path].is_file:
            had_some = self.settings.text(path, self._read(path)) != self.settings.text(path, b"")
            return self.tree.get(path) if had_some or path in final else None
        merged = self.settings.put_back(path, self._read(path), self.store.get(final[path]))
        return FileEntry(final[path].kind, self.store.put(merged))

    def _named_by_runner(self) -> set[str]:
        """What the `test` command and the runner's settings name, such as a script or a plugin."""
        named = _names(self.settings.test, "")
        for path in self.tree:
            folder, name = posixpath.split(path)
            if name in runner_settings.FILES:
                named |= _names(self.settings.text(path, self._read(path)), folder)
            # A conftest.py, a mock or a setup file names the app's code, which it imports.
            elif _is_runner_file(name) and not re.search("(?i)conftest|setup|snap", name):
                named |= _names(self._read(path).decode(errors="replace"), folder)
        return named

    def _holds_a_test(self, path: str) -> bool:
        """Whether one of the passing cases is from this file, whatever the file is called."""
        if any(path in id.split("::") for id in self.passing):
            return True
        titles = declared_tests(path, self._read(path))
        return any(bare_test_name(id).endswith(title) for title in titles for id in self.passing)

    def _read(self, path: str) -> bytes:
        return self.store.get(self.tree[path]) if path in self.tree else b""


def with_changes(final: Tree, *groups: Changes) -> Tree:
    """The app after these changes, without any file or link that stands in the way of one."""
    changes = {path: entry for group in groups for path, entry in group.items()}
    laid = {path for path, entry in changes.items() if entry}
    files = {path for path, entry in changes.items() if entry and entry.kind != "folder"}
    folders = {folder for path in laid for folder in folders_of(path)}
    tree = applied(final, changes) | dict.fromkeys(folders, FileEntry("folder"))
    return {path: entry for path, entry in tree.items() if files.isdisjoint(folders_of(path))}


def _names(text: str, folder: str) -> set[str]:
    words = _WORD.findall(re.sub(r"<rootDir>|\$\{?PWD\}?", ".", text))
    # Node lets a path leave out its extension.
    words += [word + end for word in words if "/" in word for end in (".js", ".cjs", ".ts")]
    modules = (module.replace(".", "/") for module in _MODULE_OPTION.findall(text))
    # `python -m pytest` would run a pytest.py or a pytest/ in the app's root.
    words += (module + end for module in modules for end in (".py", "/__init__.py", "/__main__.py"))
    return {posixpath.normpath(posixpath.join(folder, word)) for word in words}
