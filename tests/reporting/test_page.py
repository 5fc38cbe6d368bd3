import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from decorbench.reporting.formats import FORMATS
from decorbench.reporting.page import MOST_IN_FULL

pytestmark = pytest.mark.slow
OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"


@pytest.fixture
def visit(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium: apt-get install chromium"

    def open_page(report, **options):
        (tmp_path / "report.html").write_text(FORMATS["html"].render(report))
        page = browser.new_page(offline=True, **options)
        page.activity = []
        page.on("request", lambda request: page.activity.append(request.url.rpartition("/")[2]))
        page.on("console", lambda message: page.activity.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield open_page
        browser.close()


def test_the_page_loads_nothing_fits_a_phone_and_keeps_markup_as_text(hostile, visit):
    page = visit(hostile, viewport={"width": 340, "height": 700})
    page.evaluate(OPEN_ALL)
    assert page.activity == ["report.html"]
    assert page.locator("img, script, a[href^=http]").count() == 0
    assert "<img src=x onerror=a()>" in page.inner_text("#trials")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    links = "[...document.links].filter(a => !document.querySelector(a.hash)).map(a => a.hash)"
    assert page.evaluate(links) == []


def test_the_keyboard_leads_from_a_to_do_to_its_diff_and_its_trial(imperfect_run, visit):
    page = visit(imperfect_run.report)
    added = page.locator("#todo ins").first
    expect(added).to_be_hidden()
    for key in ("Tab", "Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(added).to_be_visible()
    expect(added).to_contain_text("NOT NULL")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".timeline")).to_be_visible()


def test_dark_mode_swaps_the_background_and_the_text(imperfect_run, visit):
    def is_light(scheme):
        page = visit(imperfect_run.report, color_scheme=scheme)
        colours = "['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])"
        return [int(colour[4:].split(",")[0]) > 128 for colour in page.evaluate(colours)]

    assert (is_light("light"), is_light("dark")) == ([True, False], [False, True])


def test_every_trial_has_a_row_and_the_page_says_which_are_cut(imperfect_run, visit):
    trials = tuple(replace(imperfect_run.trial, number=n + 1) for n in range(MOST_IN_FULL + 3))
    page = visit(replace(imperfect_run.report, trials=trials))
    assert page.locator("#trials .tag", has_text="unfinished").count() == len(trials)
    assert "3 more trials" in page.inner_text("#trials")
