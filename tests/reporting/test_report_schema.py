import json

from decorbench.places import SHIPPED
from decorbench.reporting.report import json_schema


def test_the_published_schema_is_the_reports_own():
    published = json.loads((SHIPPED / "reports/report.schema.json").read_text())
    today = json.loads(json.dumps(json_schema()))  # JSON has no tuples
    assert published == today, "run: python -m decorbench.reporting.report"
