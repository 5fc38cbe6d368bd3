"""Times proofs, judging a trial, and how judging grows with a schema. Run it with no arguments."""

import os
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from decorbench import records
from decorbench.judging import Evidence
from decorbench.judging.judges import Judge, run_judges
from decorbench.judging.proof import require_proofs
from decorbench.kinds.judges import load_judges
from decorbench.paths import SHIPPED, scratch
from decorbench.schema.shape import Schema

ASKS = ("names", "types", "nullability", "keys", "indexes")
NAMINGS = {"exact names": "{}", "prefixed plurals": "app_{}s", "unrelated names": "x{}x"}


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def grown(seed: Schema, count: int, naming: str = "{}") -> Schema:
    """Copies of a real schema's tables, each with one column that no other has."""
    tables = {}
    for number in range(count):
        name, table = list(seed.tables.items())[number % len(seed.tables)]
        own = replace(table.columns[-1], name=f"own_{number}")
        tables[naming.format(f"t{number}_{name}")] = replace(table, columns=(*table.columns, own))
    return replace(seed, tables=tables)


def judge(judges: tuple[Judge, ...], wanted: Schema, built: Schema) -> None:
    run_judges(judges, Evidence(asks=ASKS, wanted=wanted, built=built))


def main() -> None:
    print(f"load the judges: {seconds(lambda: load_judges([SHIPPED / 'judges'])):.3f} s")
    judges = load_judges([SHIPPED / "judges"])
    with scratch() as cache:
        os.environ["BENCH_CACHE"] = str(cache)
        print(f"cold proof: {seconds(lambda: require_proofs(judges), repeats=1):.3f} s")
        print(f"cached proof: {seconds(lambda: require_proofs(judges)):.3f} s")
    umami = records.load(SHIPPED / "tasks" / "umami" / "schema.json", Schema)
    print(
        f"judge {len(umami.tables)} tables: {seconds(partial(judge, judges, umami, umami)):.3f} s"
    )
    for label, naming in NAMINGS.items():
        small, large = (
            seconds(partial(judge, judges, grown(umami, count), grown(umami, count, naming)))
            for count in (130, 1300)
        )
        print(f"{label}: 130 tables {small:.3f} s, 1,300 {large:.3f} s ({large / small:.1f} times)")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
