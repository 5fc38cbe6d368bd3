import shutil

import pytest

from decorbench.paths import SHIPPED
from decorbench.sandbox.programs import PYTHON

pytestmark = pytest.mark.slow

JUDGE = """\
from decorbench.judging import check, fail, ok, probe

@probe
def item(app):
    with app.serving() as server:
        return server.request("GET", "/tables/item.sql").status

@check("served.item", asked_by="served", needs=item)
def item_is_served(trial):
    return ok() if item.seen(trial) == 200 else fail("not served")
"""
SAMPLE = """\
passes = ["served.item"]
observations.item = 200

[[changes]]
name = "not found"
observations.item = 404
fails = ["served.item"]
"""


def verdicts(ran):
    return {check.id: check.verdict for check in ran.trial.checks}


def test_an_authors_judge_is_proven_and_its_probe_serves_the_sealed_app(bench):
    samples = bench.root / "judges" / "samples" / "served"
    samples.mkdir(parents=True)
    (bench.root / "judges" / "served.py").write_text(JUDGE)
    (samples / "right.toml").write_text(SAMPLE)
    bench.edit('"nullability"', '"served"', file="tasks/shop/task.toml")
    (bench.root / "tasks/shop/prompt.md").write_text("Serve a shop.")
    unserved = bench.run(script=bench.RIGHT)
    assert (unserved.exit_code, verdicts(unserved)["served.item"]) == (3, "skip")

    bench.edit("scaffold =", f'serve = "{PYTHON} -m http.server $PORT"\nscaffold =')
    assert set(verdicts(bench.run(script=bench.RIGHT)).values()) == {"pass"}
    assert set(verdicts(bench.run(script="true")).values()) == {"fail"}


def test_a_run_with_a_weakened_judge_is_refused(bench):
    shutil.copytree(SHIPPED / "judges", bench.root / "judges")
    bench.edit("if missing or wrong:", "if missing:", file="judges/schema.py")
    ran = bench.run(script=bench.RIGHT)
    assert ran.exit_code == 4
    assert "failed its proof" in ran.stderr
    assert not ran.report.trials
