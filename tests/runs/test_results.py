import copy
from contextlib import closing
from dataclasses import replace

from decorbench.paths import SHIPPED
from decorbench.reporting.formats import files
from decorbench.reporting.location import Location
from decorbench.runs.folder import RunFolder
from decorbench.runs.result_store import TrialResultStore
from decorbench.scoring.detail import Step
from decorbench.scoring.stored import load_report

STORED = RunFolder(SHIPPED / "tests/stored/version-1/run")


def test_a_long_run_holds_little_and_reports_everything(tmp_path):
    stored, folder = load_report(STORED.path), RunFolder(tmp_path)
    trials = tuple(
        replace(copy.deepcopy(stored.trials[0]), number=n, timeline=(Step(n, "command", "\udcff"),))
        for n in range(1, 46)
    )
    with closing(TrialResultStore(folder)) as verdicts:
        for trial in reversed(trials):
            verdicts.add(trial)
        held = tuple(verdicts.summaries["shop", n] for n in range(1, 46))
        folder.save_report(replace(stored, trials=verdicts.for_page(held)), verdicts.whole(held))
    assert (held[-1].timeline, held[-1].edits is held[-2].edits) == ((), True)
    whole = load_report(tmp_path)
    assert whole == replace(stored, trials=trials)
    for file, format in files().items():
        assert (tmp_path / file).read_text() == format.render(whole, Location.beside(tmp_path))
