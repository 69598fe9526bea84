"""The page in a browser: the first screen, the folds, the lookup and printing."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import aquamotif as am

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

LEAKING = '"><img src=x onerror=alert(2)>'
COPY = "<script>alert(1)</script>"
MOST_PIXELS = 6000


@pytest.fixture(scope="module")
def browser():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser


@pytest.fixture(scope="module")
def analysis():
    town = am.datasets.make_town(60, fault_share=0, seed=1)
    homes = town.meters.index[town.meters["segment"] == "steady"]
    volumes = town.readings.volumes.rename({homes[0]: LEAKING, homes[1]: "mended"})
    volumes.loc[LEAKING, "2023-11-01":] += 20
    volumes.loc["mended", "2023-03-01":"2023-03-20"] += 40
    volumes.loc[COPY] = volumes.loc[LEAKING]
    streets = pd.DataFrame(
        {"street": [f"street {n % 20}" for n in range(len(volumes))]}, volumes.index
    )
    return am.analyze(am.Readings(volumes, unit="L"), attributes=streets)


@pytest.fixture(scope="module")
def path(analysis, tmp_path_factory):
    return analysis.write(tmp_path_factory.mktemp("results"))


@pytest.fixture
def page(browser, path):
    with browser.new_page(offline=True) as page:
        trouble = []
        for event in "dialog", "pageerror", "requestfailed":
            page.on(event, trouble.append)
        page.goto(path.as_uri())
        yield page
    assert trouble == []


def height(page):
    return page.evaluate("document.documentElement.scrollHeight")


def test_the_first_screen_has_the_total_and_only_what_is_going_on(page):
    visits = page.locator("#findings table")
    assert page.locator("#findings img").bounding_box()["y"] < visits.bounding_box()["y"] < 570
    assert visits.locator("td:first-child").all_inner_texts() == [LEAKING, COPY]
    assert "mended" in page.locator("#alerts table").inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_how_groups_were_chosen_is_folded_away(page):
    folded = height(page)
    assert folded <= MOST_PIXELS
    for name in "#segments details", "#shapes":
        picture = page.locator(f"{name} img").first
        expect(picture).to_be_hidden()
        page.locator(f"{name} summary").click()
        expect(picture).to_be_visible()
    assert height(page) > folded + 1000


def test_tables_sort_and_filter(page):
    page.locator("#patterns summary").click()
    table = page.locator("#patterns .table").first
    table.get_by_role("button", name="meters").click()
    sizes = [int(text) for text in table.locator("tbody td:nth-child(3)").all_inner_texts()]
    assert sizes == sorted(sizes) != sorted(sizes, reverse=True)
    page.locator("#attributes summary").click()
    table = page.locator("#attributes .table").first
    table.locator("input").fill("street 12")
    assert table.locator("tbody tr:visible td:first-child").all_inner_texts() == ["street 12"]


def test_a_meter_has_its_curve_its_cases_and_its_group(page, analysis):
    page.fill("#lookup input", "MEND")
    card = page.locator("#card")
    expect(card.locator("h3")).to_have_text("mended")
    expect(card.locator("li")).to_contain_text("at about 40 L an hour")
    expect(card.locator(".case")).to_have_count(1)
    steps = card.locator("path").get_attribute("d").replace("M", "L").split("L")[1:]
    heights = [float(step.split()[1].split("H")[0]) for step in steps]
    daily = analysis.readings.select("mended").resample("day").volumes.iloc[0]
    assert np.corrcoef(heights, daily)[0, 1] < -0.999

    meter = analysis.segments.labels.dropna().index[-1]
    page.fill("#lookup input", meter)
    expect(card).to_contain_text(
        analysis.segments.groups.loc[analysis.segments.labels[meter], "description"]
    )
    page.fill("#lookup input", "M1")
    expect(page.locator("#lookup output button")).to_have_count(8)
    page.fill("#lookup input", "nobody")
    expect(page.locator("#lookup output")).to_have_text("No such meter.")


def test_a_meter_prints_as_one_page_that_names_no_other(page):
    page.locator("#findings table").get_by_role("button", name=COPY).click()
    expect(page.locator("#card h3")).to_have_text(COPY)
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert "A leak, since" in printed
    assert LEAKING not in printed
    assert "mended" not in printed
    assert page.pdf().count(b"/Type /Page\n") == 1


def test_without_a_lookup_the_report_prints(page):
    page.emulate_media(media="print")
    expect(page.locator("#findings table")).to_be_visible()
    expect(page.locator("nav")).to_be_hidden()
    assert 2 <= page.pdf().count(b"/Type /Page\n") <= 10


@pytest.mark.parametrize("name", ["swm_trialA.zip", "InflowData.xlsx", "cambridge_daily.csv.gz"])
def test_real_reports_are_short(browser, data, tmp_path, name):
    readings = am.read_meters(data / name)
    with browser.new_page() as page:
        page.goto(am.analyze(readings).write(tmp_path).as_uri())
        assert height(page) <= MOST_PIXELS
        assert page.locator("body").inner_text().count("--unit") == pd.isna(readings.unit)
