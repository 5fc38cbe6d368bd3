from typing import get_args

import pytest

from decorbench.exploring.findings import Exploration, ExploredGenerator, Found
from decorbench.paths import SHIPPED
from decorbench.reporting.exploration import exploration_document
from decorbench.reporting.formats import FORMATS
from decorbench.schema.comparison import Feature
from decorbench.scoring.stored import load_report


def page(*found, is_nullable=True):
    generator = ExploredGenerator("table", True, "columns", is_nullable=is_nullable)
    exploration = Exploration(complete=True, tried=9, found=found, generators=(generator,))
    heading = load_report(SHIPPED / "reports/sample/run")
    return FORMATS["markdown"].render(exploration_document(exploration, heading))


@pytest.mark.parametrize("feature", get_args(Feature))
def test_a_finding_of_any_feature_is_shown_with_its_call(feature):
    assert "forge table Probe" in page(Found("table", feature, "forge table Probe", True, ":x"))


@pytest.mark.parametrize(("is_nullable", "lacking"), [(True, "NOT NULL"), (False, "a nullable")])
def test_only_the_nullability_that_a_plain_column_lacks_is_not_found(is_nullable, lacking):
    assert f"length, {lacking}" in page(is_nullable=is_nullable)


def test_markdown_keeps_the_marks_of_a_sentence_outside_its_code():
    text = page(Found("table", "extra_column", "forge", True, "--bare", "no `made_at`, seen_at."))
    assert "(no `made_at`, `seen_at`.)" in text
