import re

from decorbench.comparing.history import read_history
from decorbench.reporting.history import render_history


def chart(page, label):
    return page.split(f"<b>{label}</b>")[1].split("</figure>")[0]


def night(runs, day, trials, **setting):
    # Named against the order of their dates.
    return runs.saved(f"run-{9 - day}", trials, started=f"2026-01-0{day}T03:00:00", **setting)


def test_a_night_with_no_value_is_a_hole_and_never_a_zero(runs):
    night(runs, 1, [runs.trial(lines=4)])
    night(runs, 2, [runs.trial(names="fail")])
    night(runs, 3, [runs.lost()], fingerprint=None)
    night(runs, 4, [], status="refused")
    night(runs, 5, [runs.trial(lines=2), runs.trial(lines=4)])
    drawn = chart(render_history(read_history(runs.folder)), "lines of manual work")
    values = re.findall(r"<title>run-\d: (.*?)</title>", drawn)
    assert values == ["4", "no value", "no value", "no value", "3 (2 to 4)"]
    assert drawn.count("<circle") == 2
    assert 'class="line" d="M64.0 22.0M304.0 44.5"' in drawn


def test_a_change_is_marked_by_its_part_and_another_setting_breaks_the_line(runs):
    for day, changed in enumerate([[], ["subject"], ["subject"], ["subject", "judges"]], 1):
        night(runs, day, [runs.trial()], changed=changed)
    drawn = chart(render_history(read_history(runs.folder)), "finished trials")
    marks = re.findall(r'class="(change|break)".*?<title>(\w+):', drawn)
    assert marks == [("change", "subject"), ("break", "judges")]
    assert re.findall("[ML]", re.search('class="line" d="(.*?)"', drawn)[1]) == list("MLLM")


def test_an_unreadable_run_is_named_and_passed_over(runs, cli):
    night(runs, 1, [runs.trial()])
    (night(runs, 2, []) / "report.json").write_text("{")
    ran = cli("history", runs.folder)
    assert (ran.exit_code, "run-7/report.json is damaged" in ran.stderr) == (0, True)
    assert "run-7/report.json is damaged" in (runs.folder / "history.html").read_text()


def test_a_folder_with_no_run_is_bad_input(cli, tmp_path):
    ran = cli("history", tmp_path)
    assert (ran.exit_code, list(tmp_path.iterdir())) == (2, [])


def test_names_stay_text_and_the_page_stands_alone(runs, cli, tmp_path):
    runs.saved('"><script>\udcff', [runs.trial(task="<img src=x>\x1b")])
    assert cli("history", runs.folder, "--out", tmp_path / "page.html").exit_code == 0
    page = (tmp_path / "page.html").read_text()
    assert r"Task &lt;img src=x&gt;\x1b" in page
    assert not re.search("<(script|img|link)|https?:", page)
