"""Comparisons are over like days and like meters, and their intervals cover the truth."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from naive import zones

DAYS = pd.date_range("2022-01-03", "2023-12-31")


def rhythm(n_meters=3):
    return pd.DataFrame(
        [np.where(DAYS.day_of_week == 6, 20.0, 100.0)] * n_meters, columns=DAYS
    ).rename(str)


def test_the_mix_of_days_and_meters_that_come_or_go_are_no_change():
    litres = rhythm(4)
    litres[pd.to_datetime(["2023-04-10", "2023-04-25"])] = 20.0
    litres.loc["0", :"2023-04-01"] = np.nan
    litres.loc["1", (DAYS.month == 4) & (DAYS.day_of_week < 2)] = np.nan
    study = am.compare(am.Readings(litres), "2023-03", "2023-04", country="IT")
    assert study.set_aside.to_dict() == {"0": "less than half of the stretch before was measured"}
    assert study.meters["change"].tolist() == pytest.approx([1, 1, 1])
    assert study.total[["n_meters", "change"]].tolist() == pytest.approx([3, 1], abs=0.01)


def test_the_total_each_group_and_each_meter():
    litres = rhythm() * np.array([[1], [1], [2]])
    litres.loc[["1", "2"], "2023-06-05":] *= np.array([[0.8], [0]])
    groups = {"0": "homes", "1": "homes", "2": "shops"}
    stretches = ("2023-05-08", "2023-06-04"), ("2023-06-05", "2023-06-18")
    study = am.compare(am.Readings(litres, unit="L"), *stretches, groups=groups)
    assert study.meters["change"].tolist() == pytest.approx([1, 0.8, 0])
    assert study.groups["change"].to_dict() == pytest.approx({"homes": 0.9, "shops": 0})
    assert study.total[["before", "change"]].tolist() == pytest.approx([4 * 620 / 7, 0.45])
    assert study.findings()[0] == (
        "3 meters used 55.0% less (95% interval -55.0% to -55.0%), 5 to 18 June 2023: 159 L a day, "
        "against 354 L a day on like days, 8 May to 4 June 2023."
    )


@pytest.mark.parametrize(
    ("n_days", "before", "after", "most"),
    [
        (728, "2023-05", "2023-06", 0.99),
        (728, ("2023-01-01", "2023-03-31"), ("2023-09-04", "2023-09-10"), 1),
        (728, "2022-06", "2023-06", 0.99),
        (728, "2022", "2023", 1),
        (56, ("2022-01-03", "2022-01-30"), ("2022-01-31", "2022-02-27"), 1),
    ],
)
def test_the_interval_covers_a_cut_where_the_level_wanders(rng, n_days, before, after, most):
    flows = zones.flows(rng, DAYS[:n_days], 400)
    first, last = after if isinstance(after, tuple) else (after, after)
    flows.loc[:, first:last] *= 0.9
    meters = am.compare(am.Readings(flows), before, after).meters
    assert 0.9 <= ((meters["lower"] <= 0.9) & (meters["upper"] >= 0.9)).mean() <= most
    assert meters["change"].mean() == pytest.approx(0.9, abs=0.01)


def test_a_hot_month_hides_no_restriction(rng):
    weather = zones.weather(rng, DAYS)
    weather.loc["2023-07"] += 6
    flows = zones.flows(rng, DAYS, drift=0.005) + 72 * (weather["temperature"] - 18).clip(lower=0)
    flows.loc[:, "2023-07":] -= 360
    study = am.compare(am.Readings(flows), "2023-06", "2023-07", weather=weather)
    total = study.total
    assert total["change"] > 0.97
    assert total["adjusted_lower"] < 1 - 360 / total["before"] < total["adjusted_upper"] < 0.97
    assert "more than such stretches differ" in repr(study)
    with pytest.raises(am.TooLittleData, match="no temperature for most of the stretch after"):
        am.compare(am.Readings(flows), "2023-06", "2023-07", weather=weather[:"2023-07-05"])


@pytest.mark.parametrize("period", ["day", "week", "month"])
def test_a_year_that_has_begun_is_compared_with_the_same_months(period):
    litres = rhythm() * np.where(DAYS.month.isin([7, 8]), 3, 1)
    readings = am.Readings(litres.loc[:, :"2023-05-31"]).resample(period)
    study = am.compare(readings, 2022, 2023)
    assert study.total["change"] == pytest.approx(1, abs=0.01)
    assert study.settings["before"].endswith(("May 2022", "5 June 2022"))


@pytest.mark.parametrize("period", ["day", "month"])
def test_a_season_that_one_year_lacks_is_no_cut(period):
    litres = rhythm() * np.where(DAYS.month.isin([7, 8]), 3, 1)
    litres.loc[:, "2023-06-12":"2023-08-31"] = np.nan
    study = am.compare(am.Readings(litres).resample(period), 2022, 2023)
    assert study.total["change"] == pytest.approx(1, abs=0.01)


def test_a_summary_gives_the_same(tmp_path):
    town = am.datasets.make_town(12, 120)
    summary = am.summarize(town.write(tmp_path / "town.parquet"))
    one, other = (am.compare(own, "2023-02", "2023-03").meters for own in (town.readings, summary))
    pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("2023-05", ("2023-05-31", "2023-06-30"), "overlap"),
        ("2019", "2023", "before holds no whole period"),
        ("2023-05", ("01/06/2023", "02/07/2023"), "such as '2024-12-25'"),
        ("2023-05", ("2023-07-01", "2023-06-01"), "ends before it begins"),
        ("2023-13", "2023-06", "such as '2024-06'"),
        ("2023-06-02", "2023-06-04", "like days"),
    ],
)
def test_refusals(before, after, words):
    with pytest.raises(am.InputError, match=words):
        am.compare(am.Readings(rhythm()), before, after)


def test_cambridge_used_far_less_in_april_2020(data):
    study = am.compare(
        am.read_meters(data / "cambridge_daily.csv.gz"), "2019-04", "2020-04", country="GB"
    )
    assert 0.5 < study.total["change"] < study.total["upper"] < 0.9
