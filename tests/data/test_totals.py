"""Who counts in a total, and how a sum over time shares out its intervals."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.data.totals import Tally
from naive.homes import (
    homes,
    sums,
)


@pytest.fixture
def year(rng):
    return sums(homes(rng, 60, 365, "2022-01-01"), "D")


def loss_shares(metered, inflow):
    supply = am.Readings(inflow.to_frame("inflow").T, role="zone")
    return am.water_balance(am.Readings(metered), supply)["loss_share"]


def test_homes_that_are_connected_during_the_year(rng, year):
    for row in range(15):
        year.iloc[row, : rng.integers(35, 320)] = np.nan
    np.testing.assert_allclose(am.Readings(year).total().volumes.iloc[0], year.sum())
    np.testing.assert_allclose(loss_shares(year, year.sum() / 0.87), 0.13)


def test_a_large_customer_that_closes(year):
    year.iloc[0] *= 40
    year.iloc[0, 200:] = np.nan
    np.testing.assert_allclose(loss_shares(year, year.sum() / 0.87), 0.13)


def test_the_inflow_shows_homes_that_were_there_before_their_meters(rng, year):
    inflow = year.sum() / 0.87
    for row in range(20):
        year.iloc[row, : rng.integers(35, 200)] = np.nan
    np.testing.assert_allclose(loss_shares(year, inflow), 0.13, atol=0.02)


def test_the_inflow_shows_homes_that_outlast_their_meters(year):
    inflow = year.sum() / 0.87
    for row in range(6):
        year.iloc[2 * row : 2 * row + 2, 120 + 30 * row :] = np.nan
    np.testing.assert_allclose(loss_shares(year, inflow), 0.13, atol=0.025)


@pytest.mark.parametrize("homes_come", [False, True])
def test_a_change_in_leakage_is_not_put_down_to_customers_who_come_or_go(year, homes_come):
    for row in range(8):
        year.iloc[row, 120 + 20 * row :] = np.nan
    leakage = np.linspace(2000, 7000, 365)
    if homes_come:
        year[:] = year.to_numpy()[:, ::-1]
        leakage = np.where(np.arange(365) < 60, 7000, 2000)
    inflow = year.sum() + leakage
    expected = 1 - year.sum().resample("MS").sum() / inflow.resample("MS").sum()
    np.testing.assert_allclose(loss_shares(year, inflow), expected)


def test_a_zone_counts_before_its_logger_does(year):
    year.iloc[:10, :100] = np.nan
    total = am.Readings(year, role="zone").total().volumes.iloc[0]
    assert total[:100].mean() == pytest.approx(total[100:].mean(), rel=0.02)


def test_readings_that_are_late_at_the_end_are_no_fall_in_demand(year):
    late = year.copy()
    late.iloc[:20, -2:] = late.iloc[:10, -7:] = np.nan
    total = am.Readings(late).total()
    np.testing.assert_allclose(total.volumes.iloc[0], year.sum(), rtol=0.05)
    assert total.estimated.iloc[0, -2:].all()

    months = sums(year, "MS")
    bills = months.copy()
    bills.iloc[:20, -1] = np.nan
    np.testing.assert_allclose(am.Readings(bills).total().volumes.iloc[0], months.sum(), rtol=0.03)


def test_sums_over_meters_and_over_time_commute(rng, year):
    for row in range(15):
        year.iloc[row, : rng.integers(70, 250)] = np.nan
    readings = am.Readings(year)
    expected = sums(year, "MS").sum()
    np.testing.assert_allclose(readings.total().resample("month").volumes.iloc[0], expected)
    np.testing.assert_allclose(readings.resample("month").total().volumes.iloc[0], expected)


@pytest.mark.parametrize("by", [None, "season"])
def test_base_demand_is_the_water_of_those_in_service(rng, by):
    use = homes(rng, 6, 60)
    use.iloc[0, :700] = use.iloc[1, 1000:] = np.nan
    demands = am.demand_patterns(am.Readings(use), by=by).demands["base_demand"]
    expected = use.sum().groupby(use.columns.month).mean() if by else use.sum().mean()
    spring_and_summer = [expected[5], expected[6]] if by else expected
    np.testing.assert_allclose(demands, spring_and_summer)


def test_a_tally_equals_a_plain_loop(rng):
    times = pd.date_range("2024-01-01", periods=70)
    volumes = rng.integers(0, 3, (8, 70)).astype(float)
    volumes[2:][rng.random((6, 70)) < 0.2] = np.nan
    volumes[:, [0, -1]] = 1
    volumes[5, :21] = volumes[6, 49:] = volumes[7] = np.nan
    estimated = (rng.random((8, 70)) < 0.1) & (np.arange(8) > 0)[:, None]
    expected = np.zeros((3, 70))
    for own, flags in zip(volumes[:7], estimated, strict=False):
        known = np.flatnonzero(~np.isnan(own))
        for day in range(known[0], known[-1] + 1):
            like = [own[other] for other in known if other % 7 == day % 7 and not flags[other]]
            is_gap = np.isnan(own[day])
            shape = np.mean(like) if is_gap or flags[day] else own[day]
            expected[:, day] += shape if is_gap else own[day], shape, 1
    tally = Tally.of(volumes, estimated, times, np.zeros(8, int))
    np.testing.assert_allclose(np.vstack([tally.volume, tally.shape, tally.n_terms]), expected)


@pytest.mark.parametrize(
    ("step", "period", "rule"), [("7D", "month", "MS"), ("45min", "hour", "h"), ("5h", "day", "D")]
)
def test_intervals_that_do_not_nest_are_shared_out(rng, step, period, rule):
    times = pd.date_range("2024-01-08", periods=40, freq=step)
    volumes = pd.DataFrame(rng.integers(0, 4, (3, 40)), columns=times)
    n_quarters = pd.Timedelta(step) // pd.Timedelta("15min")
    quarters = pd.date_range(times[0], periods=40 * n_quarters, freq="15min")
    expected = sums(
        pd.DataFrame(volumes.to_numpy().repeat(n_quarters, axis=1) / n_quarters, columns=quarters),
        rule,
    )
    found = am.Readings(volumes).resample(period)
    np.testing.assert_allclose(found.volumes, expected, atol=1e-9)
    assert found.estimated.iloc[0, 1:-1].any()


def test_an_interval_that_the_columns_contradict_is_refused():
    days = pd.DataFrame(1.0, ["a"], pd.date_range("2024-03-20", periods=20, tz="Europe/Rome"))
    assert len(am.Readings(days, interval="day").times) == 20
    for volumes, interval in (
        (days, "hour"),
        (days.drop(columns=days.columns[5]), "day"),
        (days.iloc[:, ::-1], "day"),
        (days, "month"),
    ):
        with pytest.raises(am.InputError, match="do not follow each other"):
            am.Readings(volumes, interval=interval)


@pytest.mark.parametrize("period", ["h", "D"])
def test_an_inflow_moves_with_its_customers_and_a_block_of_flats_does_not(rng, period):
    everyone = homes(rng, 100, 60)
    houses = everyone[:40]
    mains = (houses.sum() + 100) * rng.normal(1.02, 0.005, houses.shape[1])
    for large, inflow in (mains, "X"), (everyone[40:].sum(), None), (0.7 * mains, None):
        use = sums(pd.concat([houses, large.to_frame("X").T]), period)
        assert am.analyze(am.Readings(use), studies="balance").settings["inflow"] == inflow
        assert ("X" in am.demand_patterns(am.Readings(use)).meters.index) == (inflow is None)
