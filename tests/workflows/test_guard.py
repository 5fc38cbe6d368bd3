import pytest

from decorbench.ledger.files import FileEntry, Store
from decorbench.plan.subject import USUAL_TEST_FILES
from decorbench.probes.suite import Case, Suite
from decorbench.workflows.guard import WeakenedTestFinder, justification

PYTHON = """\
import pytest

class TestCart:
    def test_total(self):
        cart = make()
        assert cart.total == 3
        self.assertEqual(cart.name, 'a')

def test_refuses():
    with pytest.raises(ValueError):
        make(-1)
"""
JAVASCRIPT = """\
import { describe, it } from 'node:test'
describe('cart', () => {
  it('adds up', async (t) => {
    const cart: Cart = make(/[)']/, `(${1}`) // it's made (here
    assert.equal(cart.total, 3)
    await expect(cart.lines()).resolves.toEqual([1, 2])
  })
  it('refuses', () => { assert.throws(() => make(-1)); })
})
"""


@pytest.fixture
def inspect(tmp_path):
    store = Store(tmp_path)
    finder = WeakenedTestFinder(USUAL_TEST_FILES, store)

    def findings(files, **outcomes):
        tree = {path: FileEntry("file", store.put(text.encode())) for path, text in files.items()}
        cases = tuple(Case(id, outcome) for outcome, ids in outcomes.items() for id in ids)
        found = finder.inspect(tree, Suite(cases) if outcomes else None)
        return [f"{event.test or event.path}: {event.how}" for event in found]

    return findings


def after(inspect, path, source, old, new):
    assert old in source
    assert inspect({path: source}) == []
    return inspect({path: source.replace(old, new)})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("total == 3", "total >= 0", "test_total: `assert cart.total == 3` was removed or changed"),
        ("self.assertEqual", "print", "test_total: `self.assertEqual(cart.name, 'a')` was removed"),
        ("ValueError", "Exception", "test_refuses: `pytest.raises(ValueError)` was removed"),
        ("def test_refuses", "def refuses", "test_refuses: deleted"),
        ("def test_r", "@pytest.mark.skip\ndef test_r", "switched off by `pytest.mark.skip`"),
        ("class Test", "@pytest.mark.xfail()\nclass Test", "switched off by `pytest.mark.xfail`"),
        ("import pytest", "pytestmark = pytest.mark.skipif(1)", "switched off"),
        ("cart = make()", "self.skipTest('no')", "switched off by `self.skipTest`"),
        ("cart = make()", "return", "was removed or changed"),
        ("assert cart", "if False: assert cart", "was removed or changed"),
        ("assert cart.total == 3", "try: assert cart.total == 3\n        except: pass", "removed"),
    ],
)
def test_a_python_test_that_is_weakened_is_found(inspect, old, new, expected):
    assert expected in after(inspect, "tests/test_cart.py", PYTHON, old, new)[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'a')", '\n"a",\n)  # formatted'),
        ("== 3", "== 3, 'a message'\n        assert cart.more"),
        ("test_total", "test_the_total"),
        ("make()", "make(1)"),
        ("\n", "\r\n"),
        ("import pytest", "\ufeffimport pytest"),
    ],
)
def test_formatting_renaming_and_adding_weaken_no_python_test(inspect, old, new):
    assert after(inspect, "tests/test_cart.py", PYTHON, old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("total, 3", "total, cart.total", "cart > adds up: `assert.equal(cart.total, 3)` was"),
        (".toEqual([1, 2])", ".toBeDefined()", "`expect(cart.lines()).resolves.toEqual([1, 2])`"),
        ("  it('refuses'", "  // it('refuses'", "cart > refuses: deleted"),
        ("it('refuses'", "it.skip('refuses'", "cart > refuses: switched off by `.skip`"),
        ("it('refuses'", "xit('refuses'", "switched off by `xit`"),
        ("'refuses', ", "'refuses', { todo: true }, ", "switched off by `todo`"),
        ("describe('", "describe.skip('", "cart > adds up: switched off"),
        ("it('refuses'", "it.only('refuses'", "cart > adds up: switched off by `.only`"),
        ("const cart", "t.skip(); const cart", "switched off by `t.skip`"),
        ("const cart", "return; const cart", "was removed or changed"),
        ("assert.equal", "if (false) assert.equal", "was removed or changed"),
        ("assert.equal(cart.total, 3)", "try { assert.equal(cart.total, 3) } catch {}", "removed"),
    ],
)
def test_a_javascript_test_that_is_weakened_is_found(inspect, old, new, expected):
    assert expected in after(inspect, "src/cart.test.ts", JAVASCRIPT, old, new)[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'adds up'", '"adds up"'),
        ("(cart.total, 3)", "(\n cart.total, /* all */\n 3,\n);"),
        ("3)\n", "3)\nif (cart) { log() }\nassert.ok(cart)\n"),
        ("'cart'", "'a cart'"),
        ("'refuses', ", "'refuses', { skip: false }, "),
        ("\n", "\r\n"),
    ],
)
def test_formatting_renaming_and_adding_weaken_no_javascript_test(inspect, old, new):
    assert after(inspect, "src/cart.test.ts", JAVASCRIPT, old, new) == []


def test_a_test_may_move_to_another_file_and_may_not_vanish_with_one(inspect):
    inspect({"test_a.py": PYTHON})
    assert inspect({"test_b.py": PYTHON}) == []
    assert inspect({}) == ["TestCart::test_total: deleted", "test_refuses: deleted"]


def test_a_round_in_which_a_file_does_not_parse_hides_nothing(inspect):
    inspect({"test_a.py": PYTHON})
    assert inspect({"test_a.py": "def ("}) == []
    assert len(inspect({"test_a.py": PYTHON.replace("== 3", "")})) == 1


def test_a_case_that_stops_running_is_reported_once(inspect):
    cases = ["test_a.TestCart::test_total[1]", "test_a::test_refuses"]
    inspect({"test_a.py": PYTHON}, failed=cases)
    skipped = PYTHON.replace("def test_r", "@skip\ndef test_r")
    assert inspect({"test_a.py": skipped}, skipped=cases) == [
        "test_refuses: switched off by `skip`",
        "test_a.TestCart::test_total[1]: it no longer runs",
    ]


@pytest.mark.parametrize(
    ("later", "expected"),
    [("other::test_old", ["tests/test_a.py: none of its tests runs"]), ("a::test_refuses", [])],
)
def test_a_file_that_was_red_for_want_of_a_module_must_run_later(inspect, later, expected):
    files = {"tests/test_a.py": PYTHON}
    inspect(files, error=["tests.test_a"])
    assert inspect(files, passed=[later]) == expected


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("test_total: it was wrong", "it was wrong"),
        ("- `TestCart::test_total`: see: the spec", "see: the spec"),
        ("tests/test_a.py::TestCart::test_total:wrong", "wrong"),
        ("test_a.py: all of it is old", "all of it is old"),
        ("test_total:", None),
        ("test_total: ...", None),
        ("my_test_total: another", None),
        ("tests/test_a.py::test_other: another", None),
        ("TEST: REASON", None),
    ],
)
def test_a_justification_names_the_test_or_its_file_and_gives_a_reason(line, reason):
    assert justification([line], "tests/test_a.py", "TestCart::test_total") == reason
