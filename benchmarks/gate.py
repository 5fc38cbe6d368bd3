"""The gate's false alarms and its power, on simulated nights judged by the real gate.

    python benchmarks/gate.py [NIGHTS]

Every night has a baseline of its own. The first table has four agents on the facts of
`chinook-small`, with a generator that silently loses one capability. In the second, every measure
varies independently of the others, which is the worst case for false alarms.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass, fields, replace
from functools import partial

from decorbench.agents.agent import AgentInfo
from decorbench.comparing.gate import Baseline, GateConfig, apply_gate
from decorbench.comparing.summary import summarise
from decorbench.errors import Exit
from decorbench.judging.judges import Check
from decorbench.schema.comparison import RightName
from decorbench.scoring import report as shape

SIZES = ((3, 3), (6, 6), (10, 5), (10, 10), (20, 20))
#: A rate of false alarms is small, so it is taken from this many times as many nights.
UNCHANGED = 6
FAILED = Check("simulated", "fail")
BLANK = shape.Report(
    status="complete",
    decor=shape.DecorStatement("installed"),
    subject=shape.SubjectStatement("simulated", "none"),
    agent=AgentInfo("simulated", scripted=False),
    database="postgres",
    tasks=(shape.TaskStatement("task", (), 100, 500, ""),),
    bench_version="",
    started="",
    fingerprint=shape.Fingerprint(*(part.name for part in fields(shape.Fingerprint))),
)

#: What the agent must ask the generator for, and what the docs call it.
CAPABILITIES = {
    "nullability": "NOT NULL",
    "length": "Lengths",
    "primary_key": "Primary keys",
    "foreign_key": "Foreign keys",
    "index": "Indexes",
    "table_name": "Table names",
}
KEY, REQUIRED = ("primary_key", "nullability"), ("nullability",)
#: Artist, Album and Track. Each column is the capabilities that it needs.
TABLES = (
    (KEY, ("length",)),
    (KEY, (*REQUIRED, "length"), (*REQUIRED, "foreign_key", "index")),
    (
        KEY,
        (*REQUIRED, "length"),
        ("foreign_key", "index"),
        (*REQUIRED, "index"),
        ("index",),
        ("length",),
        REQUIRED,
        (),
        (*REQUIRED, "length"),
    ),
)


@dataclass(frozen=True)
class Agent:
    """A simulated agent. Its chances are drawn anew in every trial."""

    #: The chance that it makes a good call at all.
    generates: float
    #: The chance that it then generates a given table.
    makes_table: float
    #: The chance that it finds how to ask for a given capability.
    finds: float
    #: The chance that it still gets a given fact wrong, or leaves a given column out.
    slips: float
    #: The chance that it mends by hand all that the generators did not give.
    finishes: float


AGENTS = {
    "Steady": Agent(generates=1, makes_table=0.98, finds=0.95, slips=0.02, finishes=0.8),
    "Noisy": Agent(generates=0.9, makes_table=0.85, finds=0.85, slips=0.05, finishes=0.5),
    "Never finishes": Agent(generates=0.9, makes_table=0.6, finds=0.85, slips=0.1, finishes=0),
    "Often lost": Agent(generates=0.9, makes_table=0.6, finds=0.5, slips=0.1, finishes=0),
}


def about(rng, mean):
    return max(0, round(rng.gauss(mean, mean / 5)))


def facts(rng, agent, lost=None):
    """Each fact's feature, and whether it holds: None where its column was never generated."""
    generates = rng.random() < agent.generates
    found = {name for name in CAPABILITIES if rng.random() < agent.finds} - {lost}

    def right(made, able=True):
        return (able and rng.random() >= agent.slips) if made else None

    for columns in TABLES:
        table = generates and rng.random() < agent.makes_table
        yield "table_name", bool(right(table, "table_name" in found))
        yield "extra_column", right(table)
        for needs in columns:
            column = bool(right(table))
            yield "column_name", column
            yield "type", right(column)
            if "nullability" not in needs:
                yield "nullability", right(column)
            yield from ((feature, right(column, feature in found)) for feature in needs)


def with_facts(trial, results):
    wanted = Counter(feature for feature, _ in results)
    held = Counter(feature for feature, holds in results if holds)
    wrong = Counter(feature for feature, holds in results if holds is False)
    return replace(
        trial,
        from_generators=shape.FromGenerators(held.total(), wanted.total()),
        facts_by_feature={name: shape.FromGenerators(held[name], wanted[name]) for name in wanted},
        gaps=tuple(shape.Gap(*gap) for gap in wrong.items()),
    )


def agents_trial(rng, agent, lost=None):
    """A trial whose other measures follow from what the generators gave."""
    results = list(facts(rng, agent, lost))
    lacking = Counter(feature for feature, holds in results if not holds)
    calls = sum(feature == "extra_column" and holds is not None for feature, holds in results)
    finished = rng.random() < agent.finishes
    left = Counter() if finished else lacking
    trial = shape.TrialReport(
        task="task",
        number=1,
        status="judged",
        finished=finished,
        checks=() if finished else (FAILED,) * (7 if calls < 3 else min(7, len(left) or 1)),
        generator_calls=shape.GeneratorCalls(calls, 0, calls and int(rng.expovariate(1 / 3)), 0),
        manual=shape.Manual(1, about(rng, lacking.total() / 2), 0, 0),
        right_name=RightName(3 - left["table_name"], 3, 14 - left["column_name"], 14, {}),
    )
    return with_facts(trial, results)


def independent_trial(rng, finishing=0.8, calls=1.0, lines=1.0):
    """A trial whose failed calls and manual lines are so many times their usual means."""
    finished = rng.random() < finishing
    trial = shape.TrialReport(
        task="task",
        number=1,
        status="judged",
        finished=finished,
        checks=() if finished else (FAILED,) * about(rng, 10),
        generator_calls=shape.GeneratorCalls(about(rng, 10), 0, about(rng, 20 * calls), 0),
        manual=shape.Manual(1, about(rng, 40 * lines), 0, 0),
        right_name=RightName(about(rng, 20), 100, about(rng, 100), 500, {}),
    )
    return with_facts(trial, list(facts(rng, AGENTS["Noisy"])))


def failures(nights, before, after, was, now):
    """The share of nights on which the gate fails; None if it says that it cannot tell."""
    rng, failed = random.Random(0), 0
    for _ in range(nights):
        first = replace(BLANK, trials=tuple(was(rng) for _ in range(before)))
        run = replace(BLANK, trials=tuple(now(rng) for _ in range(after)))
        code = replace(
            run, gate=apply_gate(run, GateConfig(Baseline("simulated", summarise(first))))
        ).exit
        if code == Exit.INCOMPLETE:
            return None
        failed += code == Exit.GATE_FAILED
    return failed / nights


def alarms(nights, before, after, finishing=0.8, **rises):
    usual = partial(independent_trial, finishing=finishing)
    return failures(nights, before, after, usual, partial(usual, **rises))


def losses(nights, trials, agent, lost=None):
    usual = partial(agents_trial, agent=agent)
    return failures(nights, trials, trials, usual, partial(usual, lost=lost))


def bypasses(nights, trials, agent):
    """How often the gate fails when the agent goes round the generator, and in the reverse."""
    using, avoiding = (partial(agents_trial, agent=a) for a in (agent, replace(agent, generates=0)))
    return [
        failures(nights, trials, trials, *pair) for pair in ((using, avoiding), (avoiding, using))
    ]


def heading(*names):
    print(f"| {' | '.join(names)} |\n{'|---' * len(names)}|")


def row(first, second, shares):
    cells = ("exit 3" if share is None else f"{share:.1%}" for share in shares)
    print(f"| {first} | {second} | {' | '.join(cells)} |", flush=True)


def main(nights):
    heading("Agent", "Trials", "No change", *CAPABILITIES.values(), "Gone round", "Taken up")
    for name, trials in (*((name, 10) for name in AGENTS), ("Never finishes", 20)):
        agent = AGENTS[name]
        unchanged = losses(nights * UNCHANGED, trials, agent)
        lost = [losses(nights, trials, agent, feature) for feature in CAPABILITIES]
        row(name, trials, [unchanged, *lost, *bypasses(nights, trials, agent)])
    cases = {
        "Failed calls +25%": {"calls": 1.25},
        "+50%": {"calls": 1.5},
        "+100%": {"calls": 2},
        "Manual lines +50%": {"lines": 1.5},
        "The same, all finishing": {"lines": 1.5, "finishing": 1},
    }
    print()
    heading("Baseline", "Night", "No change", *cases)
    for before, after in SIZES:
        risen = (alarms(nights, before, after, **rises) for rises in cases.values())
        row(before, after, [alarms(nights * UNCHANGED, before, after), *risen])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
