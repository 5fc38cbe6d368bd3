import shutil
import subprocess

import pytest

from decorbench.onboarding.github import github_workflow


def actionlint(text):
    return subprocess.run(["actionlint", "-"], input=text, text=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflow_and_would_catch_a_slip():
    accepted = actionlint(github_workflow())
    assert accepted.returncode == 0, accepted.stdout + accepted.stderr
    assert "runner.tmp" in actionlint(github_workflow().replace(".temp", ".tmp")).stdout
