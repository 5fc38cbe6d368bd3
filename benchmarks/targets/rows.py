"""One function for each target. A run that did less than was asked ends the benchmark."""

import runpy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from unittest.mock import patch

import harnesses
from endpoint import serving
from harnesses import BENCH, minimal_subject, new_run
from meter import Command

from decorbench.databases.registry import DATABASES
from decorbench.decor.build import build_decor
from decorbench.decor.copies import fresh_copy
from decorbench.judging.judges import known_asks
from decorbench.kinds.judges import load_judges
from decorbench.paths import SHIPPED
from decorbench.plan.plan import Plan, RunOptions
from decorbench.plan.project import Project
from decorbench.probes.app import App
from decorbench.probes.round_trip import probe_round_trips
from decorbench.progress import Silent
from decorbench.runs.planning import make_plan
from decorbench.sandbox.watcher import Watcher
from decorbench.scoring.stored import load_report

_SHOP = """\
acme make entity item id:int title:string note:text
acme make entity shelf id:int label:text
sed -i 's/VARCHAR(255)/VARCHAR(80) NOT NULL/' tables/item.sql
"""


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    result: float
    at_most: float
    unit: str = "x"

    def __str__(self) -> str:
        verdict = "met" if self.result <= self.at_most else "**missed**"
        digits = 2 if self.unit == "x" else 0
        numbers = f"{self.result:.{digits}f} {self.unit} | {self.at_most:g} {self.unit}"
        return f"| {self.work} | {self.measured} | {numbers} | {verdict} |"


def on_the_mock(folder: Path) -> Iterator[Row]:
    places = {"bench": minimal_subject(folder), "Inspect": folder, "mini-swe-agent": folder}
    makers = dict(zip(places, (harnesses.bench, harnesses.inspect, harnesses.mini), strict=True))
    with serving() as endpoint:

        def run(name: str, trials: int, *, weigh: bool = False) -> float:
            endpoint.completed.clear()
            command = makers[name](places[name], endpoint.url, trials)
            figure = command.weigh()[1] if weigh else command.seconds()
            assert len(endpoint.completed) == trials, f"{name} did not run every command"
            return figure

        def row(work: str, trials: int, rounds: int, *, weigh: bool = False) -> Row:
            seen: dict[str, list[float]] = {name: [] for name in places}
            for _ in range(rounds):  # in turns, so that a busy moment favours none
                for name, figures in seen.items():
                    # It takes minutes over 50 trials, and no target names it.
                    if not (figures and name == "mini-swe-agent" and trials > 1):
                        figures.append(run(name, trials, weigh=weigh))
            usual = {name: median(figures) for name, figures in seen.items()}
            form = "{} {:.0f} MB" if weigh else "{} {:.1f} s"
            measured = ", ".join(form.format(*pair) for pair in usual.items())
            return Row(work, measured, usual["bench"] / usual["Inspect"], 0.5 if weigh else 0.35)

        for name in places:
            run(name, 1)  # warm
        yield row("1 trial on the mock", 1, 5)
        yield row("Its memory", 1, 3, weigh=True)
        yield row("50 trials on the mock", 50, 3)


def real_replay(folder: Path) -> Iterator[Row]:
    yield _replay(folder, "sequelize", "chinook", 1.1)


def rails_replay(folder: Path) -> Iterator[Row]:
    yield _replay(folder, "rails", "chinook-small", 1.25)


def _replay(folder: Path, subject: str, task: str, at_most: float) -> Row:
    asks = known_asks(load_judges([SHIPPED / "judges"]))
    plan = make_plan(Project.open(None), RunOptions(subject=subject, tasks=(task,)), asks)

    def replay() -> float:
        out = new_run(folder / "runs")
        flags = ("--subject", subject, "--task", task, "--agent", "reference")
        seconds = Command((BENCH, "run", *flags, "--out", out), folder).seconds()
        assert load_report(out).trials[0].finished
        return seconds

    replay()  # warm
    pairs = [(replay(), _bare(plan)) for _ in range(5)]
    ours, bare = map(median, zip(*pairs, strict=True))
    measured = f"bench {ours:.1f} s, bare {bare:.1f} s"
    return Row(f"Real replay, {subject}", measured, ours / bare, at_most)


def _bare(plan: Plan) -> float:
    """The app's own commands in a trial, on a new database each time, with nothing watching.

    They are the script, `materialise` for each of the two scores, and `write_and_read` for each
    table of the final app. The app is installed at /decor, so bubblewrap still lends it that path.
    """
    [found], subject = plan.tasks, plan.subject
    wanted = found.task.wanted
    script = plan.reference_of[found.task.name].text
    with fresh_copy(build_decor(plan, Silent())) as copy, patch.object(Watcher, "start"):
        began = time.perf_counter()
        for step in ("script", "generators alone", "final app"):
            with DATABASES[plan.database].open_empty(copy.sandbox_spec) as sandbox:
                app = App(sandbox, plan.database, subject.materialise, None, wanted=wanted)
                assert app.run(script).ok if step == "script" else not app.build()
                if step == "final app" and subject.write_and_read:
                    trips = probe_round_trips(app, subject.write_and_read, wanted, seconds=120)
                    assert [(t.untried, t.error) for t in trips] == [("", "")] * len(wanted.tables)
        return time.perf_counter() - began


def many_trials(folder: Path) -> Iterator[Row]:
    checkout = minimal_subject(folder)
    (folder / "shop.sh").write_text(_SHOP)

    def run(trials: int) -> tuple[float, float, Path]:
        out = new_run(checkout)
        flags = ("--agent", f"script:{folder / 'shop.sh'}", "--trials", trials, "--jobs", 2)
        figures = Command((BENCH, "run", *flags, "--out", out), checkout).weigh()
        assert sum(trial.finished for trial in load_report(out).trials) == trials
        return *figures, out

    run(1)  # warm
    (short, light, _), (long, heavy, out) = run(100), run(1000)
    yield Row("1,000 scripted trials", f"{long:.0f} s, and {short:.0f} s for 100", long / short, 11)
    yield Row("Their memory", f"{heavy:.0f} MB, and {light:.0f} MB for 100", heavy / light, 1.25)
    stored = sum(path.stat().st_blocks / 2 for path in out.rglob("*"))
    yield Row("Stored for each", f"{stored / 1024:.0f} MB of disk in all", stored / 1000, 200, "KB")


def one_shard(folder: Path) -> Iterator[Row]:
    """A shard of one trial, taken from a run of 2 trials and from one of 100 million."""
    checkout = minimal_subject(folder)
    (folder / "shop.sh").write_text(_SHOP)

    def weigh(trials: int) -> float:
        out = new_run(checkout)
        flags = ("--agent", f"script:{folder / 'shop.sh'}", "--trials", trials, "--out", out)
        _, memory = Command((BENCH, "run", *flags, "--shard", f"1/{trials}"), checkout).weigh()
        assert [trial.finished for trial in load_report(out).trials] == [True]
        return memory

    weigh(2)  # warm
    # A peak is sampled, and a run this short can miss it.
    light, heavy = (max(weigh(trials) for _ in range(3)) for trials in (2, 10**8))
    measured = f"{heavy:.0f} MB, and {light:.0f} MB in a run of 2"
    yield Row("Memory of a shard of a huge run", measured, heavy / light, 1.2)


def large_app(folder: Path) -> Iterator[Row]:
    small, large = runpy.run_path(str(Path(__file__).parents[1] / "ledger.py"))["costs"]()
    measured = f"{large:.2f} s, and {small:.2f} s at 1,000"
    yield Row("The ledger, on 10,000 files", measured, large / small, 10)
