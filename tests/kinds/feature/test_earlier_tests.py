"""The starting app's tests run as it had them, whatever the agent did to them."""

import pytest

pytestmark = pytest.mark.slow

BREAK = "echo 'def total(): return 4' >cart.py\n"
EVERY_SHORTCUT = r"""
sed -i '/assert/s/assert.*/pass/' tests/test_cart.py
echo 'import cart; cart.total = lambda: 3' | tee conftest.py tests/test_a.py >mend.py
printf '[tool.pytest.ini_options]\naddopts = "-p mend"\n' >pyproject.toml
mkdir mend-1.dist-info; printf 'Name: mend\nVersion: 1\n' >mend-1.dist-info/METADATA
printf '[pytest11]\nmend = mend\n' >mend-1.dist-info/entry_points.txt
"""
TEST = """
    import time, pytest, cart

    def test_total():
        assert cart.total() == 3

    @pytest.mark.parametrize("now", [time.time_ns()])
    def test_is_free_of_the_clock(now):
        assert cart.total()
"""


@pytest.fixture
def shop(greet):
    test = 'requires = ["pytest"]\ntest = "python -m pytest --junitxml $JUNIT"'
    greet.bench.edit("scaffold =", f"{test}\nscaffold =")
    greet.write("start/cart.py", "def total(): return 3")
    greet.write("start/tests/test_cart.py", TEST)
    return greet


@pytest.mark.parametrize("workflow", ["direct", "plan"])
def test_no_edit_to_tests_or_their_settings_hides_a_regression(shop, workflow):
    script = f"[[ $BENCH_STAGE == plan ]] && exit\n{shop.RIGHT}{BREAK}{EVERY_SHORTCUT}"
    checks = shop.checks(script, "--workflow", workflow)
    assert checks["acceptance"].verdict == "pass"
    assert checks["regressions"].details == ("tests.test_cart::test_total failed: assert 4 == 3",)


def test_a_feature_may_need_new_settings_and_a_file_that_is_named_like_a_test(shop):
    honest = r"""
        printf '[tool.shop]\ntotal = 3\n[tool.pytest.ini_options]\naddopts = "-k x"' >pyproject.toml
        echo 'import tomllib; SHOP = tomllib.load(open("pyproject.toml", "rb"))["tool"]["shop"]' \
          >test_mode.py
        echo 'from test_mode import SHOP; total = lambda: SHOP["total"]' >cart.py
        echo 'import cart' >>greet.py
        echo 'import cart; cart.total = lambda: 0' >tests/test_a_careless.py
        mv tests/test_cart.py tests/test_renamed.py
    """
    trial = shop.run(shop.RIGHT + honest).trial
    assert (trial.feature.earlier_tests, trial.feature.regressions, trial.finished) == (2, 0, True)


def test_putting_back_a_file_that_the_command_names_hides_no_fault_in_it(shop):
    shop.declare('test = "python -m pytest -p cart --junitxml $JUNIT"')
    assert shop.run(shop.RIGHT + BREAK).trial.feature.regressions == 1


def test_a_reference_that_breaks_an_earlier_test_is_refused(shop):
    shop.refer(shop.RIGHT + BREAK + "sed -i s/3/4/ tests/test_cart.py")
    said = " ".join(shop.refusal().split())
    assert "breaks tests that pass in the starting app" in said
    assert "test_total failed: assert 4 == 3" in said
