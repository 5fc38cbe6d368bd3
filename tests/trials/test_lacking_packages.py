"""A generator that installs a package meets a trial's lack of network, which no user would."""

import pytest

GENERATOR = """#!/bin/bash
set -e
case $1 in
  auth) pip install --quiet 'left-out>=2' ;;
  listed) echo 'left-out~=2.1' >>requirements.txt; pip install -r requirements.txt || true ;;
  noted) echo 'left-out~=2.1' >>requirements.txt ;;
  present) pip install acme; touch installed.txt ;;
  add) pip install "$2" ;;
  plain) pip install -r requirements.txt ;;
esac
"""


@pytest.fixture
def run(bench):
    (bench.root / "bench.toml").open("a").write(
        '\n[[subject.generators]]\nname = "plugin"\nprogram = "plugin.sh"\n'
    )
    bench.edit("scaffold = [", f"scaffold = ['''cat >plugin.sh <<'END'\n{GENERATOR}END''', ")
    return lambda script: bench.run(script=f"{bench.RIGHT}\n{script}")


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("bash plugin.sh auth", "left-out>=2"),
        ("bash plugin.sh listed", "left-out~=2.1"),
        ("bash plugin.sh noted; pip install -r requirements.txt", "left-out~=2.1"),
    ],
)
def test_the_trial_is_not_judgeable_and_the_report_has_the_line(run, script, wanted):
    ran = run(script)
    [trial] = ran.report.trials
    assert (ran.exit_code, trial.status) == (3, "not_judgeable")
    assert 'the generator "plugin" installs left-out' in trial.cause
    assert f'requires = ["{wanted}"]' in ran.stdout


def test_what_the_agent_asked_for_itself_is_no_excuse(run):
    script = """
        bash plugin.sh present
        bash plugin.sh add invented
        pip install typed
        echo by-hand >requirements.txt; bash plugin.sh plain
    """
    assert run(script).trial.finished
