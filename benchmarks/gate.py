"""The gate's false alarms and its power, on simulated nights judged by the real gate.

    python benchmarks/gate.py [NIGHTS]

Every night has a baseline of its own. All six measures vary, independently, which is the worst
case for false alarms: each count by 20% of its mean, and one trial in five does not finish.
"""

import random
import sys
from dataclasses import fields, replace

from decorbench.agents.seat import Instrument
from decorbench.errors import Exit
from decorbench.gating.gate import Baseline, Terms, hold
from decorbench.gating.summary import summarise
from decorbench.judging.running import Check
from decorbench.reporting import report as shape
from decorbench.schema.comparison import RightName

SIZES = ((3, 3), (6, 6), (10, 5), (10, 10), (20, 20))
FAILED = Check("simulated", "fail")
BLANK = shape.Report(
    status="complete",
    decor=shape.DecorStatement("installed"),
    subject=shape.SubjectStatement("simulated", "none"),
    agent=Instrument("simulated", scripted=False),
    database="postgres",
    tasks=(shape.TaskStatement("task", (), 100, 500, ""),),
    bench_version="",
    started="",
    fingerprint=shape.Fingerprint(*(part.name for part in fields(shape.Fingerprint))),
)


def night(dice, trials, finishing, calls=1.0, lines=1.0):
    """A run whose failed calls and manual lines are so many times their usual means."""

    def about(mean):
        return max(0, round(dice.gauss(mean, mean / 5)))

    def trial(number):
        finished = dice.random() < finishing
        return shape.TrialReport(
            task="task",
            number=number,
            status="judged",
            finished=finished,
            checks=() if finished else (FAILED,) * about(10),
            generator_calls=shape.GeneratorCalls(about(10), 0, about(20 * calls), 0),
            manual=shape.Manual(1, about(40 * lines), 0, 0),
            right_name=RightName(about(20), 100, about(100), 500, {}),
        )

    return replace(BLANK, trials=tuple(map(trial, range(trials))))


def alarms(nights, before, after, finishing=0.8, **rises):
    """The share of nights on which the gate fails; None where it says that it cannot tell."""
    dice, failed = random.Random(0), 0
    for _ in range(nights):
        terms = Terms(Baseline("simulated", summarise(night(dice, before, finishing))))
        run = night(dice, after, finishing, **rises)
        code = replace(run, gate=hold(run, terms)).exit
        if code == Exit.INCOMPLETE:
            return None
        failed += code == Exit.GATE_FAILED
    return failed / nights


def main(nights):
    cases = {
        "No change": {},
        "Failed calls +25%": {"calls": 1.25},
        "+50%": {"calls": 1.5},
        "+100%": {"calls": 2},
        "Manual lines +50%": {"lines": 1.5},
        "The same, all finishing": {"lines": 1.5, "finishing": 1},
    }
    print(f"| Baseline | Night | {' | '.join(cases)} |\n{'|---' * (len(cases) + 2)}|")
    for before, after in SIZES:
        shares = (alarms(nights, before, after, **rises) for rises in cases.values())
        cells = ("exit 3" if share is None else f"{share:.1%}" for share in shares)
        print(f"| {before} | {after} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3000)
