"""What the staged gate and the planted faults showed of the final app."""

from dataclasses import dataclass
from typing import Literal

from decorbench.plan.staged_gate import GateCheck
from decorbench.probes.coverage import Coverage
from decorbench.sandbox.sandbox import Ending

FaultKind = Literal["dropped permission check", "moved bound", "flipped condition"]


@dataclass(frozen=True)
class CaseCounts:
    passed: int
    failing: int


@dataclass(frozen=True)
class CheckRun:
    """What one of the gate's commands did."""

    ending: Ending
    exit_code: int | None
    output: str
    limit_seconds: float
    #: None where it left no readable report at $JUNIT.
    tests: CaseCounts | None = None
    coverage: Coverage | None = None
    #: What the command needs, and the decor does not have.
    missing_tool: str | None = None


@dataclass(frozen=True)
class GateStep:
    group: str
    check: GateCheck
    #: None where the check was not reached.
    run: CheckRun | None = None
    #: The name of the check that failed before it.
    stopped_by: str | None = None


@dataclass(frozen=True)
class PlantedFault:
    kind: FaultKind
    path: str
    line: int
    before: str
    after: str
    #: Tests that hang have noticed the fault too.
    outcome: Literal["caught", "hung", "survived"]
    #: The first few tests that failed.
    caught_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class OwnTests:
    """The tests that the agent wrote or changed."""

    files: tuple[str, ...]
    #: On the final app as it is. None where that is not known.
    passed: bool | None = None
    faults: tuple[PlantedFault, ...] = ()
    #: How many places could have taken a fault.
    places: int = 0
    #: Why no fault was planted, or none in some of the files.
    skips: tuple[str, ...] = ()
    #: Those of the files' lines that are by hand. They are part of the manual work.
    lines: int = 0


@dataclass(frozen=True)
class Quality:
    gate: tuple[GateStep, ...] = ()
    #: None where the agent wrote no test.
    own_tests: OwnTests | None = None
    #: Set when the trial is judged, since it takes the verdict on the hidden tests.
    own_tests_pass_hidden_fail: bool = False
