"""Prints a comparison, for `bench compare` and for `bench run --versus`."""

import sys
from pathlib import Path
from typing import NoReturn

from decorbench.cli.screen import show
from decorbench.errors import Exit
from decorbench.gating.comparison import compare_runs
from decorbench.gating.summary import load_summary
from decorbench.gating.terminal import render_comparison


def finish_comparison(run_a: Path, run_b: Path) -> NoReturn:
    a, b = load_summary(run_a), load_summary(run_b)
    show(render_comparison(compare_runs(a, b), str(run_a), str(run_b)))
    sys.exit(Exit.COMPLETE if a.complete and b.complete else Exit.INCOMPLETE)
