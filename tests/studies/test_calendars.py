import zoneinfo

import pandas as pd
import pytest

import aquamotif as am
from aquamotif.studies.calendars import calendar

JANUARY = pd.date_range("2024-01-01", periods=31)


@pytest.mark.parametrize(
    "country", "AU BR ID TL WS TO VU SB PF RE YT KM SC BI RW CD FK CK AQ HM AUS".split()
)
def test_january_is_summer_in_the_south(country):
    assert set(calendar(JANUARY, country)["season"]) == {"summer"}


@pytest.mark.parametrize("country", ["IT", "US", "CO", "IN", "UK"])
def test_january_is_winter_in_the_north(country):
    assert set(calendar(JANUARY, country)["season"]) == {"winter"}


def test_without_a_country_the_clock_tells_the_hemisphere():
    sydney = zoneinfo.ZoneInfo("Australia/Sydney")
    assert set(calendar(JANUARY, zone=sydney)["season"]) == {"summer"}
    assert set(calendar(JANUARY, hemisphere="north", zone=sydney)["season"]) == {"winter"}


@pytest.mark.parametrize(
    ("country", "day_type"),
    [("DE-Augsburg", "day off"), ("de-augsburg", "day off"), ("DE-Bayern", "working day")],
)
def test_regions_in_any_case(country, day_type):
    assert calendar(pd.DatetimeIndex(["2024-08-08"]), country)["day_type"].item() == day_type


def test_an_unknown_region_is_answered_with_the_known_ones():
    with pytest.raises(am.InputError, match="regions of DE are BB, "):
        calendar(JANUARY, "DE-XX")


@pytest.mark.parametrize(
    ("country", "year", "is_said"), [("DE", 1985, True), ("IN", 1995, True), ("DE", 2024, False)]
)
def test_years_whose_holidays_are_not_known_are_named(country, year, is_said):
    readings = am.datasets.make_town(10, 42, start=f"{year}-03-01").readings
    for study in (
        am.daily_patterns(readings, country),
        am.demand_patterns(readings, by="day_type", country=country),
    ):
        assert (f"not all known for {year}" in " ".join(study.findings())) == is_said
