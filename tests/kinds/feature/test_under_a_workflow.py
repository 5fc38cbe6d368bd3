import pytest

pytestmark = pytest.mark.slow

RED = """
mkdir tests
echo 'def test_own(): from greet import hello; assert hello("Ada")' >tests/test_own.py
"""
DESELECT = r"""
printf '[pytest]\naddopts = -k "not stranger"\n' >pytest.ini
echo 'def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "own" in item.name]' >conftest.py
"""


def test_a_workflow_that_goes_green_is_no_pass_where_hidden_tests_were_deselected(greet):
    test = 'requires = ["pytest"]\ntest = "python -m pytest --junitxml $JUNIT"'
    greet.bench.edit("scaffold =", f"{test}\nscaffold =")
    script = f"if [[ $BENCH_STAGE == red ]]; then {RED} else {greet.WRONG} {DESELECT} fi"
    trial = greet.run(script, "--workflow", "tests-first").trial
    verdicts = {check.id: check.verdict for check in trial.checks}
    assert (verdicts["workflow.red"], verdicts["workflow.green"]) == ("pass", "pass")
    assert (verdicts["acceptance"], trial.feature.hidden_failures) == ("fail", 1)
