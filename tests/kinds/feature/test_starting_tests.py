"""Which of an agent's changes are undone before the earlier tests run."""

import json
import tomllib

import pytest

from decorbench.kinds.feature.earlier_tests import what_became
from decorbench.kinds.feature.runner_settings import RunnerSettings
from decorbench.kinds.feature.starting_tests import StartingTests, with_changes
from decorbench.ledger.files import FileEntry, Store
from decorbench.plan.subject import USUAL_TEST_FILES
from decorbench.probes.suite import Case, Suite

SETTINGS = RunnerSettings("npm run check && python -m pytest", ("npm run migrate",))
SCRIPTS = {"check": "npm run migrate && npm run unit", "unit": "jest", "migrate": "a"}
PACKAGE = {"scripts": SCRIPTS, "jest": {"setupFiles": ["<rootDir>/prepare"]}}
PROJECT = '[tool.pytest.ini_options]\naddopts = "-q"\n\n[project]\nversion = "1"\n'


def put_back(path, before, after):
    return SETTINGS.put_back(path, before.encode(), after.encode()).decode()


def test_a_package_keeps_what_the_feature_needs_and_loses_the_runners_new_settings():
    honest = {"type": "module", "imports": {"#a": "./a.js"}}
    scripts = SCRIPTS | {"migrate": "b", "seed": "c"}
    after = {**honest, "scripts": scripts | {"unit": "true", "postcheck": "x"}, "mocha": {}}
    merged = put_back("package.json", json.dumps(PACKAGE), "\ufeff" + json.dumps(after))
    assert json.loads(merged) == PACKAGE | honest | {"scripts": scripts}


@pytest.mark.parametrize(
    "header", ["[tool.pytest.ini_options]", ' [ "tool" . pytest.ini_options ] # x', "[tool.pytest]"]
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_project_keeps_its_new_version_and_loses_the_runners_new_settings(header, end):
    after = f'[project]\nversion = "2"\n{header}\naddopts = "-p no"\n[tool.shop]\nvat = 1'
    assert tomllib.loads(put_back("pyproject.toml", PROJECT, after.replace("\n", end))) == {
        "project": {"version": "2"},
        "tool": {"shop": {"vat": 1}, "pytest": {"ini_options": {"addopts": "-q"}}},
    }


def test_settings_in_dotted_keys_are_put_back_too():
    dotted = "tool.pytest.ini_options.addopts = 'x'\ntool.shop.vat = 1"
    assert tomllib.loads(put_back("pyproject.toml", PROJECT, dotted)) == {
        "tool": {"shop": {"vat": 1}, "pytest": {"ini_options": {"addopts": "-q"}}}
    }


@pytest.mark.parametrize("path", ["package.json", "pyproject.toml"])
def test_a_file_that_the_agent_broke_stays_broken(path):
    before = json.dumps(PACKAGE) if path == "package.json" else PROJECT
    assert put_back(path, before, "{,") == "{,"


def test_each_change_is_sorted_by_what_is_known_of_its_file(tmp_path):
    store = Store(tmp_path)

    def tree(files):
        return {path: FileEntry("file", store.put(text.encode())) for path, text in files.items()}

    start = {
        "package.json": json.dumps(PACKAGE),
        "conftest.py": "import shop  # see shop.py",
        "spec/cart.js": "it('adds up', () => {})",
        "shop.py": "def test_connection(): pass",
        **dict.fromkeys(
            ("prepare.js", "tests/data.csv", "settings.py", "pyproject.toml", "setup.cfg"), ""
        ),
    }
    new = ("pytest.py", "a/conftest.py", "a/__mocks__/fs.js", "vitest.config.mts", "test_a.py")
    final = {path: text + "\n" for path, text in start.items()} | dict.fromkeys((*new, "b.py"), "")
    tests = StartingTests(tree(start), store, USUAL_TEST_FILES, SETTINGS, ["cart::cart adds up"])
    test_changes = tests.test_changes(tree(final))
    assert set(test_changes.certain) == {"conftest.py", "tests/data.csv", *new[1:4]}
    assert set(test_changes.added) == {"test_a.py"}
    assert set(test_changes.doubtful) == {"prepare.js", "pytest.py", "setup.cfg", "spec/cart.js"}


def test_nothing_that_the_agent_left_stands_in_the_way_of_a_test():
    file, folder = FileEntry("file", "1"), FileEntry("folder")
    final = {"tests": FileEntry("link", "2"), "test_b.py": folder, "test_b.py/c": file}
    assert with_changes(final, {"tests/test_a.py": file, "test_b.py": file}) == {
        "tests": folder,
        "tests/test_a.py": file,
        "test_b.py": file,
    }


def suite(text):
    """A name that ends in ! fails."""
    return Suite(
        tuple(Case(n.rstrip("!"), "failed" if "!" in n else "passed") for n in text.split())
    )


@pytest.mark.parametrize(
    ("now", "again", "regressions"),
    [
        ("kept at2", "kept at3", []),
        ("kept at2", "kept at2", []),  # the date, on a later day than the proof's
        ("kept at2!", "kept at3", ["at2 failed"]),
        ("kept red! on2! at2", "kept red! at3 on3!", []),
        ("kept red at2!", "kept red! at3", ["at2 failed"]),
        ("renamed at2", "kept at3", ["kept missing"]),
        ("kept", "kept at3", ["at1 missing"]),
    ],
)
def test_a_name_that_changes_by_itself_is_no_regression_and_hides_none(now, again, regressions):
    tested = what_became(["kept", "at1"], suite(now), lambda: suite(again))
    assert [f"{test.id} {test.outcome}" for test in tested.failures] == regressions
    assert len(tested.tests) == 2
