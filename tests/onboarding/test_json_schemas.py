import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from decorbench.onboarding.json_schemas import FOLDER, published
from decorbench.paths import SHIPPED

TYPED = {
    "bench.schema.json": ("examples/*/bench.toml", "decors/subjects/*/subject.toml"),
    "task.schema.json": ("tasks/*/task.toml", "examples/*/tasks/*/task.toml"),
}


def errors(schema, text):
    validator = Draft202012Validator(json.loads((FOLDER / schema).read_text()))
    return [error.message for error in validator.iter_errors(tomllib.loads(text))]


def test_the_published_schemas_are_todays():
    today = json.loads(json.dumps(published()))  # JSON has no tuples
    stored = {file.name: json.loads(file.read_text()) for file in FOLDER.glob("*.schema.json")}
    assert stored == today, "run: python -m decorbench.onboarding.json_schemas"


@pytest.mark.parametrize("schema", TYPED)
def test_an_editor_accepts_every_shipped_file_and_refuses_a_mistyped_key(schema):
    files = [file for pattern in TYPED[schema] for file in SHIPPED.glob(pattern)]
    assert len(files) > 5
    for file in files:
        assert errors(schema, file.read_text()) == [], file
    assert errors(schema, f"verison = 1\n{files[0].read_text()}")


def test_a_choice_may_be_in_any_letter_case_and_must_be_one_of_the_choices():
    found = [errors("bench.schema.json", f'run.database = "{name}"') for name in ("SQLite", "sql")]
    assert list(map(len, found)) == [0, 1]
