from dataclasses import dataclass
from pathlib import Path

import pytest

from decorbench.document import Document
from decorbench.errors import InputError
from decorbench.plan.staged_gate import GateGroup, check_staged_gate

GATE = """\
[[staged_gate]]
name = "static"
[[staged_gate.checks]]
name = "lint"
run = "lint"
[[staged_gate.checks]]
"""


@dataclass(frozen=True)
class File:
    staged_gate: tuple[GateGroup, ...]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ('name = "Lint"\nrun = "x"', r'task.toml:7: .*"Lint" is used twice'),
        ('name = "a"\nrun = " # later"', "task.toml:8: .*cannot fail"),
        ('name = "a"\nrun = "x"\ncoverage = {}', "task.toml:9: .*ask for a share"),
        ('name = "a"\nrun = "x"\ncoverage = {lines = 0.9}', "in percent"),
        ('name = "a"\nrun = "x"\ncoverage = {lines = 101}', "<= 100"),
        ('name = "a"\nrun = "x"\ncoverage = {line = 90}', 'Did you mean "lines"'),
        ('name = "a"\nrun = "x"\ncoverage = {lines = 90}', r"write \$COVERAGE_REPORT"),
        ('name = "a"\nrun = "x"\ncoverage = {lines = 90, report = "../a"}', "the app's root"),
        ('name = "a"\nrun = "x"\n[[staged_gate]]\nname = "b"\nchecks = []', "length >= 1"),
    ],
)
def test_a_gate_that_cannot_work_is_refused(check, message):
    document = Document(Path("task.toml"), GATE + check)
    with pytest.raises(InputError, match=message):
        check_staged_gate(document.parse(File).staged_gate, document, ("staged_gate",))
