"""Measures the targets of a night's run, beside Inspect and mini-swe-agent, and prints a table.

    python benchmarks/targets [mock] [replay] [rails] [scale] [shard] [ledger]

With no argument it measures all, which takes about half an hour. Use a quiet machine.
"""

import sys

import rows

from decorbench.paths import scratch

PARTS = {
    "mock": rows.on_the_mock,
    "replay": rows.real_replay,
    "rails": rows.rails_replay,
    "scale": rows.many_trials,
    "shard": rows.one_shard,
    "ledger": rows.large_app,
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        raise SystemExit(__doc__)
    print("| Work | Measured | Result | Target | |\n|---|---|---|---|---|")
    for name in names:
        with scratch() as folder:
            for row in PARTS[name](folder):
                print(row, flush=True)


main()
