import os
import subprocess
import sysconfig

import pytest

from decorbench.gating.workflow import github_workflow


def actionlint(text):
    path = os.pathsep.join((os.environ["PATH"], sysconfig.get_path("scripts")))
    command = ["actionlint", "-"]
    return subprocess.run(command, input=text, text=True, capture_output=True, env={"PATH": path})


@pytest.mark.slow
def test_actionlint_accepts_the_workflow_and_would_catch_a_slip():
    accepted = actionlint(github_workflow())
    assert accepted.returncode == 0, accepted.stdout + accepted.stderr
    assert "runner.tmp" in actionlint(github_workflow().replace(".temp", ".tmp")).stdout
