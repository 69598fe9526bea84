import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.studies.calendars import calendar
from naive import planted


def test_curves_bands_and_peaks():
    readings, truth = planted.zone(120, 2, 0)
    found = am.daily_patterns(readings)
    for pattern, curve in found.curves.iterrows():
        days = readings.volumes.to_numpy().reshape(-1, 24)[found.labels == pattern]
        np.testing.assert_allclose(curve, days.mean(axis=0))
        np.testing.assert_allclose(found.bands().loc[pattern, 90], np.quantile(days, 0.9, axis=0))
    np.testing.assert_allclose(found.multipliers.mean(axis=1), 1)
    assert set(found.groups["peaks"]) == {"07:00 and 19:00", "10:00 and 20:00"}
    assert found.crosstab(truth.map({0: "dry", 1: "wet"})).cramers_v == pytest.approx(1)
    assert set(found.scores.index.get_level_values("method")) == {"kmeans", "ward", "spectral"}
    assert am.daily_patterns(readings, method="ward", n_patterns=3).settings["k"] == 3


def test_days_that_are_not_whole_are_set_aside_and_stay_in_totals():
    readings = am.datasets.make_town(
        1, 40, start="2024-03-10", timezone="Europe/Rome", fault_share=0, n_events=0
    ).readings
    volumes, estimated = readings.volumes.iloc[:, 5:] + 1, np.zeros((1, 954), bool)
    volumes.iloc[0, 30:36], volumes.iloc[0, 50:52], estimated[0, 67:85] = np.nan, np.nan, True
    found = am.daily_patterns(am.Readings(volumes, estimated))
    reasons = found.set_aside[found.set_aside != "it fits no group"]
    assert reasons.rename(lambda date: f"{date:%d}").to_dict() == {
        "10": "it is only partly in the readings",
        "11": "it has a gap",
        "13": "it is mostly estimated",
        "31": "the clocks change",
    }
    assert found.days.loc["2024-03-31", "volume"] == volumes.loc[:, "2024-03-31":"2024-03-31"].sum(
        axis=None
    )


@pytest.mark.parametrize(
    ("date", "options", "expected"),
    [
        ("2024-08-15", {}, ["working day", "summer"]),
        ("2024-08-15", {"country": "it"}, ["day off", "summer"]),
        ("2024-10-09", {"country": "ES-VC"}, ["day off", "autumn"]),
        ("2024-01-10", {"country": "AU"}, ["working day", "summer"]),
        ("2020-10-10", {"country": "CN"}, ["working day", "autumn"]),
        ("2024-03-01", {"country": "SA"}, ["day off", "spring"]),
        ("2024-03-02", {"weekend": [6], "hemisphere": "south"}, ["working day", "autumn"]),
        (
            "2024-03-02",
            {"seasons": {m: "wet" if m < 5 else "dry" for m in range(1, 13)}},
            ["day off", "wet"],
        ),
    ],
)
def test_calendars(date, options, expected):
    assert calendar(pd.DatetimeIndex([date]), **options).iloc[0].tolist() == expected


def test_the_districts(districts, data):
    found = {zone: am.daily_patterns(districts, "IT", meter=zone) for zone in districts.meters}
    assert all(len(study.table) == 820 and 2 <= len(study.groups) <= 8 for study in found.values())
    assert found["DMA 5"].crosstab().cramers_v > 0.9
    weather = pd.read_excel(data / "WeatherData.xlsx", index_col=0, engine="openpyxl")
    warmth = weather.iloc[:, 1].set_axis(pd.to_datetime(weather.index, dayfirst=True))
    assert (
        found["DMA 2"].crosstab(warmth).cramers_v > 0.45 > found["DMA 5"].crosstab(warmth).cramers_v
    )


def test_the_preset_sets_no_odd_day_against_all_others(districts):
    for zone in districts.meters[:4]:
        sizes = am.daily_patterns(districts, "IT", meter=zone, preset="paper").groups["size"]
        assert sizes.min() >= 50


def test_a_flat_day_of_two_hour_readings_across_a_change_of_the_clocks():
    times = pd.date_range("2024-01-01", periods=1200, freq="2h", tz="Europe/Madrid")
    found = am.daily_patterns(am.Readings(pd.DataFrame(3.0, ["zone"], times)))
    assert found.groups["description"].tolist() == ["use is flat all day"]
