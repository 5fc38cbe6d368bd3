import json

import pytest
from decorbench.scoring.json_schemas import PUBLISHED, json_schema


@pytest.mark.parametrize("file", PUBLISHED, ids=lambda file: file.name)
def test_the_published_schema_is_the_reports_own(file):
    today = json.loads(json.dumps(json_schema(PUBLISHED[file])))  # JSON has no tuples
    assert json.loads(file.read_text()) == today, "run: python -m decorbench.scoring.json_schemas"
