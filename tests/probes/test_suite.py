import subprocess
import sys

import pytest

from decorbench.probes.suite import Case, read_cases, run_suite
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import SandboxSpec

PASSING = """echo '<testsuite><testcase name="a"/></testsuite>' >$JUNIT"""


@pytest.fixture(scope="module")
def sandbox():
    with open_sandbox(SandboxSpec()) as sandbox:
        yield sandbox


def outcomes_of(command, folder):
    subprocess.run(command, cwd=folder, capture_output=True, timeout=60)
    cases = read_cases((folder / "junit.xml").read_bytes())
    return [(case.id, case.outcome) for case in cases], cases


@pytest.mark.slow
def test_pytest_cases_keep_their_module_and_class(tmp_path):
    (tmp_path / "test_broken.py").write_text("import nothing_of_the_kind")
    (tmp_path / "test.py").write_text("def test_a(): pass")
    (tmp_path / "test_shop.py").write_text(
        "import pytest\n"
        "class TestCart:\n"
        "    def test_a(self): assert 1 == 2\n"
        "@pytest.mark.parametrize('n', ['<é>'])\n"
        "def test_a(n): pass\n"
        "@pytest.mark.xfail\n"
        "def test_b(): assert 0\n"
        "def test_c(no_such_fixture): pass\n"
    )
    options = ["--junitxml=junit.xml", "--continue-on-collection-errors"]
    files = ["test_broken.py", "test.py", "test_shop.py"]
    outcomes, cases = outcomes_of([sys.executable, "-m", "pytest", *options, *files], tmp_path)
    assert outcomes == [
        ("test_broken", "error"),
        ("test::test_a", "passed"),
        ("test_shop.TestCart::test_a", "failed"),
        ("test_shop::test_a[<\\xe9>]", "passed"),
        ("test_shop::test_b", "skipped"),
        ("test_shop::test_c", "error"),
    ]
    assert "assert 1 == 2" in cases[2].message


def test_node_cases_are_told_apart_by_their_suites(tmp_path):
    (tmp_path / "shop.test.js").write_text(r"""
        const { describe, it } = require("node:test");
        describe("cart", () => {
          describe("empty", () => {
            it("works", () => {});
            it("works", () => { throw new Error("not XML: \x00 \x1b[31m ]]> <é>"); });
          });
          it("works", () => {});
        });
        it("later", { todo: true }, () => { throw new Error("not yet"); });
        it("never", { skip: true }, () => {});
    """)
    reporter = ["--test-reporter=junit", "--test-reporter-destination=junit.xml"]
    outcomes, cases = outcomes_of(["node", "--test", *reporter], tmp_path)
    assert outcomes == [
        ("cart::empty::works", "passed"),
        ("cart::empty::works (2)", "failed"),
        ("cart::works", "passed"),
        ("later", "skipped"),
        ("never", "skipped"),
    ]
    assert "]]> <é>" in cases[1].message


def test_a_report_is_read_with_a_bom_and_cdata():
    case = '<testcase name="a"><failure><![CDATA[1 < 2]]></failure></testcase>'
    report = f'\ufeff\r\n<?xml version="1.0"?>\r\n<testsuite>{case}</testsuite>'
    assert read_cases(report.encode()) == (Case("a", "failed", "1 < 2"),)


@pytest.mark.parametrize(
    ("command", "passed", "error"),
    [
        (PASSING, True, None),
        (f"{PASSING}; exit 1", False, None),
        ("echo '<testsuites/>' >$JUNIT", False, None),
        (PASSING.replace("/>", "><skipped/></testcase>"), False, None),
        ("true", False, "wrote no report"),
        ("mkfifo $JUNIT", False, "wrote no report"),
        ("echo '<testsuite><testcase' >$JUNIT", False, "no readable report"),
        (PASSING.replace("testsuite", "html"), False, "no readable report"),
    ],
)
def test_a_pass_takes_a_passing_case_and_exit_0(sandbox, command, passed, error):
    suite = run_suite(sandbox, command, seconds=20)
    assert suite.passed is passed
    assert error in suite.error if error else suite.error is None


def test_tests_that_never_end_keep_their_output(sandbox):
    suite = run_suite(sandbox, f"{PASSING}; echo begun; sleep 60", seconds=0.4)
    assert (suite.passed, suite.timed_out, suite.output.strip()) == (False, True, "begun")


def test_a_server_left_printing_does_not_spoil_the_report():
    with open_sandbox(SandboxSpec()) as sandbox:
        noise = "while sleep 0.001; do echo '<GET /'; done &"
        assert run_suite(sandbox, f"{noise} {PASSING}", seconds=20).passed
