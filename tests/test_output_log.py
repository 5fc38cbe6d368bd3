"""What each step printed is kept, within bounds, and the report leads to it."""

import pytest

from decorbench import output_log
from decorbench.errors import DecorError
from decorbench.output_log import Excerpt, log_step, logging_to, naming_log

NOISE = "for i in $(seq 300); do echo cleaning up $i; done"


def test_an_excerpt_keeps_both_ends_and_counts_what_it_cut():
    excerpt = Excerpt(10)
    for chunk in (b"abc", b"defgh" * 100, b"vwxyz"):
        excerpt.add(chunk)
    assert excerpt.text() == "abcde\n[... 498 bytes cut ...]\nvwxyz"


def test_a_full_log_still_shows_how_steps_end_and_then_says_that_it_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(output_log, "LOG_BYTES", 20_000)
    with logging_to(tmp_path / "log"):
        for number in range(50):
            log_step(f"step {number}", f"exited {number}", "x" * 15_000)
    text = (tmp_path / "log").read_text()
    assert "bytes cut ...]" in text
    assert "[exited 4]" in text
    assert "step 49" not in text
    assert text.count("The log is cut here") == 1
    assert len(text) < 45_000


def test_a_fault_names_the_log_only_if_there_is_one(tmp_path):
    def fault(name, steps):
        with pytest.raises(DecorError) as raised, naming_log(tmp_path / name, name):
            for step in steps:
                log_step(step, "exited 1", "")
            raise DecorError("it failed")
        return str(raised.value)

    assert fault("a.log", ["make"]) == "it failed\nEach step's whole output is in a.log."
    assert fault("b.log", []) == "it failed"


def test_steps_that_exit_0_are_kept_whole(bench):
    bench.edit('["acme new"]', f'["acme new", "echo scaffolded; {NOISE}"]')
    bench.edit('["acme migrate"]', '["acme migrate", "echo migrated $((6 * 7))"]')
    for _ in ("built", "from the cache"):
        ran = bench.run(script=f"{NOISE}\n{bench.RIGHT}")
        assert "scaffolded\ncleaning up 1\n" in (ran.folder / "decor.log").read_text()
    log = (ran.folder / ran.trial.log).read_text()
    assert ("migrated 42\n[exited 0]" in log, "cleaning up 150\n" in log) == (True, True)


def test_a_failed_scaffold_is_quoted_at_its_error_and_names_the_log(bench):
    fails = f"{NOISE}; echo TypeError: the cause is $((6 * 7)); {NOISE}; exit 1"
    bench.edit('["acme new"]', f'["{fails}"]')
    ran = bench.run(script="true")
    assert (ran.exit_code, "TypeError: the cause is 42" in ran.stderr) == (3, True)
    assert "decor.log" in ran.stderr
    assert (ran.folder / "decor.log").read_text().count("cleaning up 150\n") == 2


def test_an_error_that_only_the_database_logged_is_kept_and_shown(bench):
    bench.edit('["acme migrate"]', '["acme migrate >/dev/null 2>&1 || true"]')
    script = "acme make entity item id:int; echo 'CREATE TABLE shelf (,);' > tables/shelf.sql"
    ran = bench.run("--database", "postgres", script=script)
    assert 'syntax error at or near ","' in ran.stdout
    assert 'syntax error at or near ","' in (ran.folder / ran.trial.log).read_text()
