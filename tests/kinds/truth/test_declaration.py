import pytest

from decorbench.errors import InputError
from decorbench.plan.project import Project

SUBJECT = """\
[subject]
name = "acme"
ecosystem = "python"
packages = ["acme"]
generators = [{ name = "entity", program = "acme" }]
"""
EXAMPLE = '[[subject.truth.examples]]\ngenerator = "entity"\nrun = "acme make"\n'


def declared(tmp_path, text):
    (tmp_path / "bench.toml").write_text(SUBJECT + text)
    return Project.open(tmp_path / "bench.toml").config.subject


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXAMPLE.replace("entity", "entiy"), r'toml:7: .*Did you mean "entity"'),
        (EXAMPLE * 2, r'toml:9: .*"entity" is taken'),
        (EXAMPLE + 'name = "Guide"', "is taken"),
        (EXAMPLE + 'name = "../up"', "names a folder"),
        (EXAMPLE + 'does_not_apply = { boot = "no" }', 'toml:9: .*Did you mean "boots"'),
        (EXAMPLE + 'does_not_apply = { boots = " " }', "give the reason"),
        (EXAMPLE + 'requests = [{ path = "books" }]', "toml:9: .*write a path"),
        (EXAMPLE + 'requests = [{ path = "/" }]\ndoes_not_apply.boots = "no"', "never be checked"),
        (EXAMPLE + 'tables = ["a"]\ndoes_not_apply.migrates = "no"', "never be checked"),
        ('[subject.truth.guide]\nleave_out = { serve = "" }', "give the reason"),
    ],
)
def test_what_cannot_work_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        declared(tmp_path, text)


def test_declaring_the_truth_changes_no_fingerprint(tmp_path):
    truth = f'[subject.truth]\nrequires = ["ruff"]\n{EXAMPLE}'
    assert declared(tmp_path, truth).hashed == declared(tmp_path, "").hashed
