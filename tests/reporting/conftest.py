import shutil
from contextlib import nullcontext
from dataclasses import dataclass, replace

import pytest
from playwright.sync_api import sync_playwright

from decorbench.agents.agent import AgentInfo
from decorbench.judging.judges import Check
from decorbench.ledger.events import ModelTurn
from decorbench.ledger.sources import Copied, SourceUse
from decorbench.scoring.report import Gate, GateFinding, TrialReport

#: Markup for every format, a terminal's escape, and a byte that is not UTF-8.
HOSTILE = (
    "<img src=x onerror=a()> ]]> `` [a](http://a.test) @all #1 www.a.test \x1b[2J \udcff \uffff"
)


@dataclass
class TurnAgent:
    """Runs commands a turn at a time, as a model does. A tuple is a command and its answers."""

    turns: tuple
    instrument = AgentInfo("turns", scripted=True)

    def ready(self):
        return nullcontext()

    def work(self, task, shell):
        for turn in self.turns:
            command, *answers = turn if isinstance(turn, tuple) else (turn,)
            shell.record(ModelTurn("", command, 1, 1, 0.0))
            shell.run(command)
            for keys in answers:
                shell.answer(keys)


@pytest.fixture
def typed(bench, monkeypatch):
    def run(*turns):
        with monkeypatch.context() as patch:
            patch.setattr(
                "decorbench.agents.choose.choose_agent", lambda *_, **__: TurnAgent(turns)
            )
            return bench.run()

    return run


@pytest.fixture
def open_page():
    """Opens a file in a real browser. Its `activity` has each request and each console message."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium: apt-get install chromium"

    def visit(file, **options):
        page = browser.new_page(offline=True, **options)
        page.activity = []
        page.on("request", lambda request: page.activity.append(request.url.rpartition("/")[2]))
        page.on("console", lambda message: page.activity.append(message.text))
        page.goto(file.as_uri())
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield visit
        browser.close()


@pytest.fixture(scope="session")
def shared_runs():
    return {}


@pytest.fixture
def imperfect_run(request, shared_runs):
    """One real run that the tests share. It has failed calls and corrections, and no `shelf`."""
    if not shared_runs:
        shared_runs["run"] = request.getfixturevalue("typed")(
            "acme --help",
            "acme mak entity item",
            "acme make entity item title:varchar",
            "acme make entity item note:blob",
            "acme make entity item --quietly; acme make entity item --quietly",
            r"acme make entity item id:int title:string note:text $'<b>\e[2J@all:int'",
            "sed -i 's/VARCHAR(255)/& NOT NULL/' tables/item.sql; echo x >> settings.ini",
        )
    return shared_runs["run"]


@pytest.fixture
def hostile(imperfect_run):
    """That run's report with every section, and hostile text wherever others' text can reach."""
    report, trial = imperfect_run.report, imperfect_run.trial

    def each(items, *fields):
        return tuple(replace(item, **dict.fromkeys(fields, HOSTILE)) for item in items)

    stumbles = each(trial.friction.stumbles, "typed", "said", "then")
    trial = replace(
        trial,
        checks=(Check("x.fail", "fail", HOSTILE, (HOSTILE,)), Check("x.skip", "skip", HOSTILE)),
        shortfalls=each(trial.shortfalls, "table", "built"),
        friction=replace(trial.friction, stumbles=stumbles),
        timeline=each(trial.timeline, "text", "output"),
        grid=each(trial.grid, "table", "final"),
        edits=tuple(replace(e, path=HOSTILE, added=(HOSTILE,)) for e in trial.edits),
        sources=SourceUse(("lib/named.py", HOSTILE), (Copied("mine.py", "lib/copied.py", 7),)),
    )
    lost = TrialReport(
        task="shop", number=2, status="not_judgeable", cause=f"no database {HOSTILE}"
    )
    findings = (GateFinding("lines", "fail", HOSTILE), GateFinding("tables", "undecided", "few"))
    return replace(
        report,
        status="incomplete",
        subject=replace(report.subject, name=HOSTILE),
        trials=(trial, lost),
        scripted_reference=(imperfect_run.trial,),
        gate=Gate(HOSTILE, findings),
    )
