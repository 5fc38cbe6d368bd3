import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.slow
def test_the_tutorial_prints_what_its_page_shows(tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    steps = [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]
    script = "".join(f"{{ {command}; }} || exit; printf '\\0'\n" for command, _ in steps)
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    environment = os.environ | {"PATH": path, "TMPDIR": str(tmp_path)}
    ran = subprocess.run(
        ["bash", "-c", script], cwd=ROOT, env=environment, text=True, capture_output=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "exit 1" in steps[-2][1]
    for (_, shown), printed in zip(steps, ran.stdout.split("\0")[:-1], strict=True):
        for line in squeezed(shown):
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, real) for real in squeezed(printed)), (line, printed)
