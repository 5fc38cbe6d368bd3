"""A feature task that could not tell work from idleness is refused before any agent runs."""

import shutil

import pytest

from decorbench.errors import InputError
from decorbench.kinds.registry import kind_of, load_task

PROBE = '[[probes]]\nname = "p"\naccept = "a"\nreject = "b"\n'


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("secnods = 5", r'task.toml:3: secnods: unknown key. Did you mean "seconds"'),
        ("seconds = 0", r"task.toml:3: seconds"),
        (PROBE, "exactly one of generator, ran, exists and absent; found none"),
        (PROBE + 'ran = "a"\nexists = "a"', "found ran and exists"),
        (PROBE + 'ran = "a("', r"task.toml:7: probes\[0\].ran: it cannot be read"),
        (PROBE + 'ran = "a"\npattern = "a"', "goes with exists or absent"),
        (2 * (PROBE + 'ran = "a"\n'), 'two probes are named "p"'),
        ('[[probes]]\nname = "p"\nran = "a"', "a sample to `accept` and one to `reject`"),
    ],
)
def test_a_wrong_key_is_named(greet, keys, said):
    greet.declare(keys)
    with pytest.raises(InputError, match=said):
        load_task(greet.folder, ())


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("hidden/test_greet.py", "def helper(): pass", "there are no hidden tests in"),
        ("hidden/test_greet.py", "\ndef test_a(:", r"test_greet.py:2: syntax error"),
        ("hidden/conftest.py", "return", r"conftest.py:1: syntax error"),
        ("prompt.md", " \n", "prompt.md is missing or empty"),
        ("prompt.md", "A\0d\0d\0", "holds a NUL character"),
        ("task.toml", "version = 1", 'needs kind = "feature"'),
        ("task.toml", 'setup = []\nkind = "feture"', 'Did you mean "feature"'),
    ],
)
def test_a_wrong_file_is_named(greet, file, text, said):
    greet.write(file, text)
    with pytest.raises(InputError, match=said):
        load_task(greet.folder, ())


def test_files_saved_on_windows_or_run_by_pytest_are_the_same_task(greet):
    clean = load_task(greet.folder, ()).task
    for file in (path for path in greet.folder.rglob("*") if path.is_file()):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    greet.write("hidden/__pycache__/test_greet.pyc", "")
    assert load_task(greet.folder, ()).task == clean
    greet.write("hidden/expectations.py", "")
    hashed = kind_of(clean).hashed
    assert hashed(load_task(greet.folder, ()).task) != hashed(clean)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('subjects = ["django"]', "the task is for django, not for acme"),
        (PROBE + 'generator = "entiti"', 'Did you mean "entity"'),
        (PROBE + 'exists = "b"', "task.toml:5: probes[0].accept: discover.p must pass"),
        (PROBE + 'exists = "*"', "task.toml:6: probes[0].reject: discover.p must fail"),
        ('setup = ["acme frobnicate"]', "setup: `acme frobnicate` exited 1"),
        ('test = "true"', "test: on the starting app, the tests wrote no report"),
    ],
)
def test_what_cannot_work_for_the_subject_is_refused(greet, keys, said):
    greet.declare(keys)
    assert said in greet.refusal()


@pytest.mark.slow
def test_missing_tests_and_tests_that_already_pass_are_refused(greet, bench):
    shutil.rmtree(greet.folder / "hidden")
    assert "there are no hidden tests" in greet.refusal()
    greet.write("hidden/test_nothing.py", "def test_nothing(): pass")
    assert "already pass on the untouched app" in greet.refusal()
    assert bench("prove").exit_code == 2


@pytest.mark.slow
def test_tests_that_the_starting_app_shows_are_refused(greet):
    shutil.copytree(greet.folder / "hidden", greet.folder / "start/tests")
    assert "the starting app's tests/test_greet.py holds" in greet.refusal()


@pytest.mark.slow
def test_a_reference_must_pass(greet, bench):
    greet.refer(greet.WRONG)
    assert "test_is_a_stranger failed" in greet.refusal()
    greet.refer(greet.RIGHT)
    proven = bench("prove")
    assert proven.exit_code == 0, proven.stdout
    assert "greet, proven: 2 of 2 hidden tests failed on the untouched app" in proven.stdout


@pytest.mark.slow
def test_earlier_tests_that_cannot_be_run_are_refused(greet, bench):
    bench.edit("scaffold =", 'test = "no-such-runner"\nscaffold =')
    assert greet.run(greet.RIGHT).trial.finished  # there is none to regress
    greet.write("start/tests/test_old.py", "def test_old(): pass")
    assert "no regression could be seen" in " ".join(greet.refusal().split())
